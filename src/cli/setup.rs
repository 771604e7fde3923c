//! `init`, `trust` and `doctor`: each calls its module and prints what that reports.

use super::command::InitArgs;
use super::console;
use super::exit::Ending;
use crate::agents::trust;
use crate::error::{Result, refuse};
use crate::repo::Project;
use crate::repo::holds::{self, Trust};
use crate::setup::doctor::{Level, examine};
use crate::setup::init;
use crate::text::{self, one_line};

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

pub fn trust(project: &Project, choice: Trust) -> Result<Ending> {
    let accepted = holds::trust(project, choice)?;
    trust::set(project, choice != Trust::Remove)?;
    let holds = match (choice, accepted) {
        (Trust::Head, Some(commit)) => format!(
            "routines: accepted {} and the commits before it
",
            text::head(&commit, 12)
        ),
        (Trust::Head, None) => String::new(),
        (Trust::Always, _) => {
            "routines: other people's commits no longer hold checks in this repository
"
            .into()
        }
        (Trust::Remove, _) => {
            "routines: other people's commits hold checks, also those that `trust` accepted
"
            .into()
        }
    };
    let effect = if choice == Trust::Remove {
        "do not act"
    } else {
        "may act"
    };
    let root = shown_root(project);
    console::answer(&format!(
        "{holds}routines: user-level hooks {effect} in {root}
"
    ))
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
