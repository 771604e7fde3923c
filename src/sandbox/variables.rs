//! The environment that a routine starts with.

use super::credentials::Credentials;
use super::tools;
use crate::registry::Routine;
use std::env;
use std::ffi::{CStr, CString, OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

/// Set to the routine's name inside a routine.
pub const ROUTINE_NAME: &str = "ROUTINES_ROUTINE";

const ALWAYS_SET: &[(&str, &str)] = &[
    crate::python_tool::ROUTINE_MARKER,
    ("GIT_TERMINAL_PROMPT", "0"),
    ("PYTHONUNBUFFERED", "1"),
    ("TERM", "dumb"),
];

/// `NAME=VALUE`, as a program takes it.
pub struct Variable {
    text: CString,
    name_length: usize,
}

impl Variable {
    /// Neither the environment nor a valid registry can hold a NUL.
    fn new(name: &OsStr, value: &OsStr) -> Variable {
        Variable {
            text: CString::new([name.as_bytes(), b"=", value.as_bytes()].concat())
                .unwrap_or_default(),
            name_length: name.len(),
        }
    }

    fn name(&self) -> Option<&[u8]> {
        self.text.as_bytes().get(..self.name_length)
    }
}

/// Our own environment, less the credentials.
pub fn inherited(credentials: &Credentials) -> Vec<Variable> {
    env::vars_os()
        .filter(|(name, _)| !credentials.names.contains(name))
        .map(|(name, value)| Variable::new(&name, &value))
        .collect()
}

/// What is set for this routine. Its own `env` has the last word.
pub fn of_routine(
    routine: &Routine,
    root: &Path,
    temporary: &Path,
    for_tools: &[(&str, OsString)],
) -> Vec<Variable> {
    let mut variables: Vec<_> = routine
        .env
        .iter()
        .map(|(name, value)| Variable::new(name.as_ref(), value.as_ref()))
        .collect();
    let no_retries = tools::NO_RETRIES
        .iter()
        .filter(|(name, _)| routine.network && env::var_os(name).is_none());
    let fixed = ALWAYS_SET
        .iter()
        .chain(no_retries)
        .map(|(name, value)| (*name, value.as_ref()));
    let placed = [
        (ROUTINE_NAME, routine.name.as_ref()),
        ("PWD", root.as_os_str()),
        ("TMPDIR", temporary.as_os_str()),
    ];
    for (name, value) in fixed.chain(placed).chain(
        for_tools
            .iter()
            .map(|(name, value)| (*name, value.as_os_str())),
    ) {
        if routine.env.iter().all(|(own, _)| own != name) {
            variables.push(Variable::new(name.as_ref(), value));
        }
    }
    variables
}

/// `own`, and the inherited variables that it does not replace.
pub fn merged<'a>(inherited: &'a [Variable], own: &'a [Variable]) -> Vec<&'a CStr> {
    let kept = inherited
        .iter()
        .filter(|variable| own.iter().all(|own| own.name() != variable.name()));
    kept.chain(own)
        .map(|variable| variable.text.as_c_str())
        .collect()
}
