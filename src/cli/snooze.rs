//! `snooze`.

use super::command::SnoozeArgs;
use super::console;
use super::exit::Ending;
use crate::error::Result;
use crate::registry::Registry;
use crate::repo::Project;
use crate::results::snooze;
use crate::results::state::State;
use crate::time::Time;

pub fn snooze(project: &Project, args: &SnoozeArgs) -> Result<Ending> {
    let name = args.name;
    Registry::load(project)?.named(name)?;
    let Some(length) = args.length else {
        let state = if snooze::remove(project, name)? {
            "is no longer snoozed"
        } else {
            "was not snoozed"
        };
        return console::answer(&format!("routines: {name} {state}\n"));
    };
    let until = Time::now()?.plus(length);
    snooze::add(
        project,
        name,
        State::load(project)?.entry(name),
        until,
        args.reason,
    )?;
    console::answer(&format!(
        "routines: {name} is snoozed until {until}, or until a new failure joins\n"
    ))
}
