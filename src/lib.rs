//! Recurring read-only checks and scheduled prompts that stay with a git clone.
//!
//! The library does what the `routines` command does with checks: load the registry, see what is due, run it, and
//! read the results.
//!
//! ```
//! use routines::{Options, Project, Registry, Run, Selection, Start, State, Status, Time};
//! # let clone = std::env::temp_dir().join(format!("routines-example-{}", std::process::id()));
//! # std::fs::create_dir_all(clone.join("docs"))?;
//! # std::fs::write(clone.join("docs/routines.json"), r#"{"routines": [{"name": "links", "cadence": "daily",
//! #     "timeout_s": 10, "command": ["sh", "-c", "echo 2 dead links; exit 3"], "why": "Links rot"}]}"#)?;
//!
//! let project = Project::find(&clone)?;
//! let registry = Registry::load(&project)?;
//! assert!(registry.routines[0].is_due(&State::load(&project)?, Time::now()?));
//!
//! if let Start::Ready(run) = Run::prepare(&project, &registry, &Selection::Due, false)? {
//!     run.execute(&Options::default(), &mut |_event| {})?;
//! }
//!
//! let state = State::load(&project)?;
//! let finding = state.finding("links").ok_or("no finding")?;
//! assert_eq!((finding.status, finding.output.as_str()), (Status::Attention, "2 dead links"));
//! # std::fs::remove_dir_all(clone)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#[forbid(unsafe_code)]
mod agents;
#[forbid(unsafe_code)]
mod checks;
#[forbid(unsafe_code)]
mod cli;
#[forbid(unsafe_code)]
mod cron;
#[forbid(unsafe_code)]
mod error;
#[forbid(unsafe_code)]
mod hook;
#[forbid(unsafe_code)]
mod json;
#[forbid(unsafe_code)]
mod library;
#[forbid(unsafe_code)]
mod mcp;
#[forbid(unsafe_code)]
mod python_tool;
#[forbid(unsafe_code)]
mod registry;
#[forbid(unsafe_code)]
mod repo;
#[forbid(unsafe_code)]
mod report;
#[forbid(unsafe_code)]
mod results;
#[forbid(unsafe_code)]
mod run;
#[forbid(unsafe_code)]
mod sandbox;
#[cfg(test)]
mod seeded;
#[forbid(unsafe_code)]
mod setup;
#[forbid(unsafe_code)]
mod sort;
mod sys;
#[forbid(unsafe_code)]
mod text;
#[forbid(unsafe_code)]
mod time;

pub use cli::main;
pub use error::{Error, ErrorKind, Result};
pub use registry::{Cadence, Contents, Registry, Routine};
pub use repo::Project;
pub use results::outcome::{Outcome, Status};
pub use results::state::State;
pub use run::{Ended, Event, Options, Run, Selection, Start};
pub use time::Time;

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Whether an on/off variable is on. A switch that stops things also obeys `true`, `yes` and `on`.
fn is_switched_on(variable: &str) -> bool {
    std::env::var_os(variable).is_some_and(|value| {
        ["1", "true", "yes", "on"]
            .iter()
            .any(|on| value.eq_ignore_ascii_case(on))
    })
}
