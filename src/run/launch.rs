//! From a routine to its job; or to its result, where that is known without starting it.

use super::Host;
use super::job::Job;
use crate::registry::Routine;
use crate::registry::program::{self, OWN_PROGRAM};
use crate::repo::{Project, git};
use crate::results::classify::{self, Circumstances};
use crate::results::entry::Entry;
use crate::results::execution::Execution;
use crate::results::failure::Failure;
use crate::results::outcome::{Outcome, SkipReason, Status};
use crate::results::standing::{self, Look};
use crate::sandbox::variables;
use crate::sys::process;
use crate::sys::spawn::Variable;
use crate::text::name_list;
use std::ffi::OsString;

/// The result of a routine that cannot start as the registry has it.
pub fn obstacle(routine: &Routine, project: &Project) -> Option<Outcome> {
    if !routine.unknown_keys.is_empty() {
        let note = format!("cannot start: {}", routine.unknown_keys.join("; "));
        return Some(Outcome::skipped(SkipReason::CannotStart, note));
    }
    let missing = standing::missing_paths(routine, project);
    if !missing.is_empty() {
        let is_ignored = |path: &&String| {
            let path = format!("./{}", path.trim_end_matches('/'));
            git::ignores(project.root(), &path) || git::ignores(project.root(), &(path + "/"))
        };
        let reason = if missing.iter().any(is_ignored) {
            SkipReason::NotInstalled
        } else {
            SkipReason::NotCommitted
        };
        return Some(Outcome::skipped(
            reason,
            format!("not here yet: {}", name_list(&missing, 400)),
        ));
    }
    let missing_folder = routine
        .cwd
        .as_ref()
        .filter(|cwd| !project.root().join(cwd).is_dir())?;
    Some(Outcome::skipped(
        SkipReason::CannotStart,
        format!("cannot start: its cwd {missing_folder} is not a folder"),
    ))
}

/// The finding of a routine with a pattern that matches no file. It would otherwise pass for ever, unchanged.
pub fn unmatched_inputs(routine: &Routine, look: &Look) -> Option<Outcome> {
    let inputs = routine.scope(false)?;
    let patterns = look.snapshot.as_ref()?.unmatched(inputs);
    if patterns.is_empty() {
        return None;
    }
    let lines = patterns
        .iter()
        .take(10)
        .map(|pattern| format!("\"inputs\" has {pattern}, which matches no file"));
    let output = lines.collect::<Vec<_>>().join("\n");
    Some(Outcome {
        failure: Failure::of_output(&output),
        output,
        content: look.digest(inputs).map(String::from),
        ..Outcome::new(
            Status::Fail,
            format!("no file matches the inputs {}", name_list(&patterns, 160)),
        )
    })
}

/// The error is what came of a routine that needs no supervisor.
pub fn job(
    routine: &Routine,
    entry: Option<&Entry>,
    project: &Project,
    removed: &[Variable],
    host: Host,
) -> Result<Job, Box<Execution>> {
    let root = project.root();
    let folder = program::folder(routine, root);
    let expand = |argument: &String| match host {
        // In a library's host, the running program is not ours.
        Host::Library(_) if argument == OWN_PROGRAM => "routines".into(),
        _ => program::expand(argument, &folder, root),
    };
    let arguments: Vec<OsString> = routine.command.iter().map(expand).collect();
    let is_own_program = routine.command[0] == OWN_PROGRAM;
    let path = match host {
        Host::Library(check)
            if is_own_program && arguments.get(1).is_some_and(|word| word == "check") =>
        {
            let (code, output) = check(&arguments[1..], &folder);
            return Err(Execution::of_check(code, output.trim_end()).into());
        }
        Host::Program if is_own_program => process::own_image().ok(),
        _ if arguments[0].as_encoded_bytes().contains(&b'/') => Some(folder.join(&arguments[0])),
        _ => program::find(&arguments[0], &folder, routine.search_path()),
    };
    Ok(Job {
        name: routine.name.clone(),
        program: path.ok_or_else(|| Execution::not_started("it is not on PATH"))?,
        arguments,
        variables: variables::of_routine(routine, &folder, removed),
        folder,
        timeout_s: routine.timeout_s,
        is_watched: routine.confine,
        requires_confinement: routine.requires_confinement,
        writes: routine.writes.clone(),
        earlier: entry
            .and_then(Entry::finding)
            .map(|finding| finding.failure.identity.clone()),
    })
}

/// Gathers what the verdict depends on, and gives it.
pub fn judge(
    routine: &Routine,
    entry: Option<&Entry>,
    project: &Project,
    removed: &[Variable],
    execution: Execution,
) -> Outcome {
    let has_completed = entry.is_some_and(|entry| entry.has_completed);
    let module = if has_completed {
        None
    } else {
        classify::missing_module(&execution.output)
    };
    let mut removed_variables = Vec::new();
    for (name, _) in removed {
        let name = name.to_string_lossy().into_owned();
        if !routine.keep_env.contains(&name) && routine.env.iter().all(|(own, _)| *own != name) {
            removed_variables.push(name);
        }
    }
    let circumstances = Circumstances {
        module_may_be_missing: module
            .is_some_and(|module| !is_own_module(module, routine, project)),
        removed_variables: &removed_variables,
    };
    classify::classify(routine, execution, &circumstances)
}

/// Whether a Python module of this name is part of the project, and so no missing dependency.
fn is_own_module(module: &str, routine: &Routine, project: &Project) -> bool {
    for folder in [project.root(), &program::folder(routine, project.root())] {
        for place in [folder.join(module), folder.join("src").join(module)] {
            if place.is_dir() || place.with_extension("py").exists() {
                return true;
            }
        }
    }
    false
}
