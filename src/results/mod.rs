//! Results: what an exit means, what is due, and the files that record both.

pub mod classify;
pub mod due;
pub mod lock;
pub mod log;
pub mod outcome;
pub mod state;
