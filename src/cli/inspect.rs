//! The commands that only read: `list`, `due`, `status`, `log` and `check handoff`.

use super::console;
use super::parse::Call;
use crate::checks::handoff::{Check, Verdict};
use crate::error::{Result, refuse};
use crate::json::{Json, object};
use crate::registry::{Registry, Routine};
use crate::repo::Project;
use crate::report;
use crate::report::brief;
use crate::report::overview::Overview;
use crate::results::log;
use crate::results::state::State;
use crate::run::Selection;
use crate::text::{one_line, visible};
use crate::time::Time;

fn load(call: &Call) -> Result<(Project, Registry, State)> {
    let project = call.project()?;
    let registry = Registry::load(&project)?;
    let state = State::load(&project)?;
    state.damage.iter().for_each(|damage| console::warn(damage));
    Ok((project, registry, state))
}

pub fn list(call: &Call) -> Result<u8> {
    let routines = Registry::load(&call.project()?)?.routines;
    if call.has("--json") {
        return console::print(&Json::list(routines.iter().map(routine_json)).pretty());
    }
    console::print(&routines.iter().map(routine_lines).collect::<String>())
}

fn routine_lines(routine: &Routine) -> String {
    let Routine {
        name, timeout_s, ..
    } = routine;
    let needs = if routine.requires.is_empty() {
        String::new()
    } else {
        format!("  (needs {})", routine.requires.join(", "))
    };
    let (cadence, ci) = (
        routine.cadence.name(),
        if routine.ci { "  [ci]" } else { "" },
    );
    let command = one_line(&(routine.command.join(" ") + &needs));
    format!(
        "{name:22} {cadence:7} {timeout_s:5} s  {command}{ci}\n{:22} {}\n",
        "",
        one_line(&routine.why)
    )
}

fn routine_json(routine: &Routine) -> Json {
    object! {
        "name": &routine.name,
        "cadence": routine.cadence.name(),
        "timeout_s": routine.timeout_s,
        "command": Json::list(&routine.command),
        "why": &routine.why,
        "requires": Json::list(&routine.requires),
        "ci": routine.ci,
        "attention_codes": Json::list(routine.attention_codes.iter().map(|code| i64::from(*code))),
        "network": routine.network,
        "env": routine.env.iter().fold(object! {}, |env, (name, value)| env.with(name, value)),
        "writes": Json::list(&routine.writes),
        "confine": routine.confine,
    }
}

pub fn due(call: &Call) -> Result<u8> {
    let (_, registry, state) = load(call)?;
    let names: Vec<_> = Selection::Due
        .pick(&registry, &state)?
        .into_iter()
        .map(|index| registry.routines[index].name.as_str())
        .collect();
    let text = match names[..] {
        _ if call.has("--json") => Json::list(names).line(),
        [] => "nothing is due".into(),
        _ => names.join("\n"),
    };
    console::print(&(text + "\n"))
}

pub fn status(call: &Call) -> Result<u8> {
    let (project, registry, state) = load(call)?;
    let overview = Overview::live(&project, &registry, &state)?;
    console::print(&match (call.has("--json"), call.has("--brief")) {
        (true, _) => report::json(&overview).pretty(),
        (_, true) => brief::plain(&overview) + "\n",
        _ => report::table(&overview, console::painter()),
    })
}

pub fn log(call: &Call) -> Result<u8> {
    let ((project, registry, state), name) = (load(call)?, call.operands[0]);
    registry.positions(&[name.into()])?;
    let Some(last) = state.last(name) else {
        refuse!(
            Usage,
            "{name} has not run here; run it with `routines run --name {name}`"
        )
    };
    let output = visible(&log::read(&project, name, last)?);
    console::print(&if output.is_empty() {
        output
    } else {
        output + "\n"
    })
}

pub fn handoff(call: &Call) -> Result<u8> {
    let max_age_days = call.number("--max-age-days", 0.0..=1e6)?.unwrap_or(3.0);
    let warn_fraction = call.number("--warn-fraction", 0.0..=100.0)?.unwrap_or(0.9);
    let project = call.project()?;
    let configured = Registry::load_if_present(&project)?.and_then(|registry| registry.handoff);
    let lines = Check {
        root: project.root(),
        max_age_days,
        warn_fraction,
        now: Time::now()?,
    }
    .lines(configured);
    console::print(
        &lines
            .iter()
            .map(|(_, line)| one_line(line) + "\n")
            .collect::<String>(),
    )?;
    Ok(match lines.iter().map(|(verdict, _)| *verdict).max() {
        Some(Verdict::Fails) => 1,
        Some(Verdict::NeedsALook) => 3,
        _ => 0,
    })
}
