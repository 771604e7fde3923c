//! The environment that a routine starts with.

use crate::python_tool;
use crate::registry::Routine;
use crate::sys::spawn::Variable;
use std::env;
use std::ffi::OsString;
use std::path::Path;

/// Set to the routine's name inside a routine.
pub const ROUTINE_NAME: &str = "ROUTINES_ROUTINE";

const ALWAYS_SET: &[(&str, &str)] = &[
    python_tool::ROUTINE_MARKER,
    ("GIT_TERMINAL_PROMPT", "0"),
    // `git status` would otherwise take `index.lock` from under the agent.
    ("GIT_OPTIONAL_LOCKS", "0"),
    ("PYTHONUNBUFFERED", "1"),
    ("TERM", "dumb"),
];
/// For `network` routines: offline, these tools would retry for up to a minute.
const NO_RETRIES: &[(&str, &str)] = &[("CARGO_NET_RETRY", "0"), ("npm_config_fetch_retries", "0")];

/// What every routine gets: our own variables but for the `removed` ones, and some settings.
pub fn shared(removed: &[OsString]) -> Vec<Variable> {
    let mut variables = Vec::new();
    for (name, value) in env::vars_os() {
        if !removed.contains(&name) && ALWAYS_SET.iter().all(|(set, _)| name != *set) {
            variables.push((name, value));
        }
    }
    for (name, value) in ALWAYS_SET {
        variables.push((name.into(), value.into()));
    }
    variables
}

/// What is set for this routine, which runs in `folder`. Of two with one name, the later counts.
///
/// `removed` holds the variables that look like credentials.
pub fn of_routine(routine: &Routine, folder: &Path, removed: &[Variable]) -> Vec<Variable> {
    let mut variables = vec![
        (ROUTINE_NAME.into(), routine.name.clone().into()),
        ("PWD".into(), folder.into()),
    ];
    for (name, value) in NO_RETRIES {
        if routine.network && env::var_os(name).is_none() {
            variables.push((name.into(), value.into()));
        }
    }
    for (name, value) in removed {
        if routine.keep_env.iter().any(|kept| name == kept.as_str()) {
            variables.push((name.clone(), value.clone()));
        }
    }
    for (name, value) in &routine.env {
        variables.push((name.into(), value.into()));
    }
    variables
}
