//! `init`, `trust` and `doctor`.

use super::console;
use super::parse::Call;
use crate::agents::{AGENTS, trust};
use crate::error::{Error, Result, refuse};
use crate::setup::doctor::{Level, examine};
use crate::setup::init::{self, Request};
use crate::text::one_line;

pub fn init(call: &Call) -> Result<u8> {
    if call.has("--registry") || call.has("--state") {
        refuse!(
            Usage,
            "hooks use docs/routines.json and work/routines, so init takes neither --registry nor --state"
        );
    }
    let (project, names) = (call.project()?, call.texts("--agent"));
    let agents = AGENTS
        .iter()
        .copied()
        .filter(|agent| names.contains(&agent.name))
        .collect();
    let request = Request {
        agents,
        bin: call.path("--bin"),
        mcp: call.has("--mcp"),
        ci: call.has("--ci"),
        dry_run: call.has("--dry-run"),
    };
    let report = if call.has("--remove") {
        init::remove(&project, &request)
    } else {
        init::install(&project, &request)?
    };
    let list = |heading: &str, lines: &[String]| {
        lines.iter().fold(format!("{heading}\n"), |list, line| {
            format!("{list}  {}\n", one_line(line))
        })
    };
    let heading = if report.changes.is_empty() {
        "routines: nothing to change in"
    } else {
        "routines: in"
    };
    let changes = list(
        &format!("{heading} {}", one_line(&project.root().to_string_lossy())),
        &report.changes,
    );
    console::print(&if report.advice.is_empty() {
        changes
    } else {
        changes + &list("Still to do:", &report.advice)
    })?;
    let errors: Vec<_> = report
        .errors
        .into_iter()
        .map(|error| error.to_string())
        .collect();
    if errors.is_empty() {
        Ok(0)
    } else {
        Err(Error::usage(
            errors.join("\n") + "\nthose files were left alone; correct them and run init again",
        ))
    }
}

pub fn trust(call: &Call) -> Result<u8> {
    let (project, trusted) = (call.project()?, !call.has("--remove"));
    trust::set(project.root(), trusted)?;
    let effect = if trusted {
        "may act in"
    } else {
        "do not act in"
    };
    console::print(&format!(
        "routines: user-level hooks {effect} {}\n",
        one_line(&project.root().to_string_lossy())
    ))
}

pub fn doctor(call: &Call) -> Result<u8> {
    let lines = examine(&call.project()?);
    let line = |(level, text): &(Level, String)| {
        format!(
            "{:8} {}\n",
            ["ok", "note", "problem"][*level as usize],
            one_line(text)
        )
    };
    console::print(&lines.iter().map(line).collect::<String>())?;
    Ok(lines
        .iter()
        .any(|(level, _)| *level == Level::Problem)
        .into())
}
