//! The commands that only read: `list`, `due`, `status`, `log` and `check handoff`.

use super::command::{Format, StatusView};
use super::console;
use super::exit::Ending;
use crate::checks::handoff::{self, Thresholds, Verdict};
use crate::error::{Result, refuse};
use crate::json::{Json, object};
use crate::registry::{Registry, Routine};
use crate::repo::Project;
use crate::report::overview::Overview;
use crate::report::{brief, detail, screen, status_json, table};
use crate::results::log;
use crate::results::outcome::Outcome;
use crate::results::state::State;
use crate::text::{one_line, visible};
use crate::time::Time;

pub fn list(project: &Project, format: Format) -> Result<Ending> {
    let registry = Registry::load(project)?;
    let routines = &registry.routines;
    let text = match format {
        Format::Json => Json::list(routines.iter().map(routine_json)).pretty(),
        Format::Text => routines.iter().map(routine_lines).collect(),
    };
    console::answer(&text)
}

pub fn due(project: &Project, format: Format) -> Result<Ending> {
    let registry = Registry::load(project)?;
    let state = load_state(project)?;
    let mut names = Vec::new();
    for row in Overview::live(project, &registry, &state, Time::now()?).rows {
        if row.is_due() {
            names.push(row.name());
        }
    }
    let text = match format {
        Format::Json => Json::list(names).line(),
        Format::Text if names.is_empty() => "nothing is due".into(),
        Format::Text => names.join("\n"),
    };
    console::answer(&(text + "\n"))
}

pub fn status(project: &Project, name: Option<&str>, view: StatusView) -> Result<Ending> {
    let registry = Registry::load(project)?;
    let state = load_state(project)?;
    let mut overview = Overview::live(project, &registry, &state, Time::now()?);
    if !matches!(view, StatusView::Json) {
        overview = overview.with_hold();
    }
    if let Some(name) = name {
        registry.named(name)?;
        overview.rows.retain(|row| row.name() == name);
    }
    let named = name.and(overview.rows.first());
    let text = match (view, named, console::screen()) {
        (StatusView::Brief, _, _) => brief::text(&overview) + "\n",
        (StatusView::Json, Some(row), _) => status_json::detail(row).pretty(),
        (StatusView::Json, None, _) => status_json::list(&overview).pretty(),
        (StatusView::Table, Some(row), screen) => detail::text(&overview, row, screen.as_ref()),
        (StatusView::Table, None, Some(screen)) => screen::text(&overview, &screen),
        (StatusView::Table, None, None) => table::text(&overview, Outcome::shown_output),
    };
    console::answer(&text)
}

pub fn log(project: &Project, name: &str) -> Result<Ending> {
    let registry = Registry::load(project)?;
    let state = load_state(project)?;
    // Refuses a name that the registry lacks, with the nearest one.
    registry.named(name)?;
    let Some(last) = state.last(name) else {
        refuse!(
            Usage,
            "{name} has not run here; run it with `routines run {name}`"
        );
    };
    let mut output = visible(&log::read(project, name, last)?);
    if !output.is_empty() {
        output.push('\n');
    }
    console::answer(&output)
}

pub fn handoff(project: &Project, thresholds: Thresholds) -> Result<Ending> {
    let (ending, text) = handoff_report(project, thresholds)?;
    console::print(&text)?;
    Ok(ending)
}

pub fn handoff_report(project: &Project, thresholds: Thresholds) -> Result<(Ending, String)> {
    let configured =
        Registry::load_if_present(project)?.and_then(|registry| registry.handoff.clone());
    let lines = handoff::check(project.root(), configured, thresholds, Time::now()?);
    let text: String = lines
        .iter()
        .map(|line| one_line(&line.text) + "\n")
        .collect();
    let ending = match lines.iter().map(|line| line.verdict).max() {
        Some(Verdict::Fails) => Ending::Failed,
        Some(Verdict::NeedsALook) => Ending::NeedsALook,
        Some(Verdict::Fine) | None => Ending::Done,
    };
    Ok((ending, text))
}

/// Loads the results, and warns of any that are damaged.
fn load_state(project: &Project) -> Result<State> {
    let state = State::load(project)?;
    for damage in &state.damage {
        console::warn(damage);
    }
    Ok(state)
}

fn routine_lines(routine: &Routine) -> String {
    let mut command = routine.command.join(" ");
    if !routine.requires.is_empty() {
        command += &format!("  (needs {})", routine.requires.join(", "));
    }
    if routine.ci {
        command += "  [ci]";
    }
    format!(
        "{:22} {:7} {:5} s  {}\n{:22} {}\n",
        routine.name,
        routine.cadence.name(),
        routine.timeout_s,
        one_line(&command),
        "",
        one_line(&routine.why)
    )
}

fn routine_json(routine: &Routine) -> Json {
    let attention_codes = routine.attention_codes.iter().map(|code| i64::from(*code));
    let mut env = object! {};
    for (name, value) in &routine.env {
        env = env.with(name, value);
    }
    object! {
        "name": &routine.name,
        "cadence": routine.cadence.name(),
        "timeout_s": routine.timeout_s,
        "command": Json::list(&routine.command),
        "why": &routine.why,
        "requires": Json::list(&routine.requires),
        "ci": routine.ci,
        "attention_codes": Json::list(attention_codes),
        "network": routine.network,
        "env": env,
        "writes": Json::list(&routine.writes),
        "confine": if routine.requires_confinement { Json::from("required") } else { routine.confine.into() },
        "inputs": routine.inputs.as_ref().map(|inputs| Json::list(inputs.patterns())),
        "cwd": routine.cwd.as_ref(),
        "gate": routine.gate,
        "keep_env": Json::list(&routine.keep_env),
    }
}
