//! Scheduled prompts: cron expressions, the tasks that belong to a repository, and their delivery.
//!
//! Callers pass the time in. Only `wait` reads the clock.

pub mod create;
pub mod delivery;
mod describe;
mod envelope;
pub mod expression;
pub mod listing;
pub mod registered;
pub mod rights;
pub mod schedule;
pub mod store;
pub mod table;
pub mod task;
mod task_file;
pub mod wait;

/// Whether the kill switch is on: nothing is created or fired, while list and delete still work.
pub fn is_disabled() -> bool {
    crate::is_switched_on("ROUTINES_DISABLE_CRON")
}
