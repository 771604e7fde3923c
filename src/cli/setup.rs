//! `init`, `trust` and `doctor`: each calls its module and prints what that reports.

use super::command::InitArgs;
use super::console;
use super::exit::Ending;
use crate::agents::trust;
use crate::error::{Result, refuse};
use crate::repo::Project;
use crate::setup::doctor::{Level, examine};
use crate::setup::init;
use crate::text::one_line;

pub fn init(project: &Project, args: InitArgs) -> Result<Ending> {
    let report = if args.is_removal {
        init::remove(project, &args.request)?
    } else {
        init::install(project, &args.request)?
    };
    let root = shown_root(project);
    let mut text = if report.changes.is_empty() {
        format!("routines: nothing to change in {root}\n")
    } else {
        format!("routines: in {root}\n{}", indented(&report.changes))
    };
    if !report.advice.is_empty() {
        text += &format!("Still to do:\n{}", indented(&report.advice));
    }
    console::print(&text)?;
    if !report.errors.is_empty() {
        let causes: Vec<_> = report.errors.iter().map(|error| error.message()).collect();
        refuse!(
            File,
            "{}\nthose files were left alone; correct them and run init again",
            causes.join("\n")
        );
    }
    Ok(Ending::Done)
}

pub fn trust(project: &Project, is_trusted: bool) -> Result<Ending> {
    trust::set(project.root(), is_trusted)?;
    let effect = if is_trusted { "may act" } else { "do not act" };
    let root = shown_root(project);
    console::answer(&format!("routines: user-level hooks {effect} in {root}\n"))
}

pub fn doctor(project: &Project) -> Result<Ending> {
    let mut text = String::new();
    let mut ending = Ending::Done;
    for (level, line) in examine(project) {
        let label = match level {
            Level::Ok => "ok",
            Level::Note => "note",
            Level::Problem => "problem",
        };
        text += &format!("{label:8} {}\n", one_line(&line));
        if level == Level::Problem {
            ending = Ending::Failed;
        }
    }
    console::print(&text)?;
    Ok(ending)
}

fn shown_root(project: &Project) -> String {
    one_line(&project.root().to_string_lossy())
}

fn indented(lines: &[String]) -> String {
    lines
        .iter()
        .map(|line| format!("  {}\n", one_line(line)))
        .collect()
}
