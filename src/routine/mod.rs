//! Routines: the registry, what is due, running them safely, and their results.

pub mod background;
pub mod brief;
mod capture;
mod classify;
pub mod confine;
mod credentials;
mod due;
mod execute;
pub mod github;
mod guard;
pub mod handoff;
pub mod lock;
pub mod log;
pub mod outcome;
pub mod overview;
pub mod program;
pub mod registry;
pub mod report;
pub mod run;
mod scratch;
pub mod state;
mod supervisor;
mod tools;
mod validate;
pub mod variables;
