//! Results: what an exit means, whether a result is still true, what is due, and the files that record all that.

pub mod classify;
pub mod due;
pub mod entry;
pub mod execution;
pub mod failure;
pub mod lock;
pub mod log;
mod offline;
pub mod outcome;
pub mod shared;
pub mod snooze;
pub mod standing;
pub mod state;
