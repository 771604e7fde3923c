//! What depends on this machine and this shell: switches, confinement and the time zone.

use super::Diagnosis;
use crate::json::quote;
use crate::repo::Project;
use crate::run;
use crate::time::{Time, Zone};
use std::env;

const SWITCHES: [(&str, &str); 2] = [
    ("ROUTINES_DISABLE", "hooks do nothing"),
    ("ROUTINES_DISABLE_CRON", "no prompt is created or fired"),
];

pub fn examine(diagnosis: &mut Diagnosis, project: &Project) {
    examine_switches(diagnosis);
    examine_confinement(diagnosis, project);
    examine_zone(diagnosis);
}

fn examine_switches(diagnosis: &mut Diagnosis) {
    for (variable, effect) in SWITCHES {
        if crate::is_switched_on(variable) {
            diagnosis.problem(format!("{variable} is set, so {effect}; unset it"));
        }
    }
    if env::var_os("ROUTINES_NOW").is_some() {
        let line = "ROUTINES_NOW is set, so the clock stands still; unset it outside tests";
        diagnosis.note(line.into());
    }
}

fn examine_confinement(diagnosis: &mut Diagnosis, project: &Project) {
    match run::confinement_obstacle(project) {
        None => diagnosis.ok("confinement: on; a trial write was watched".into()),
        Some(obstacle) => diagnosis.note(format!(
            "confinement: off, so routines run as by hand: {obstacle}"
        )),
    }
}

fn examine_zone(diagnosis: &mut Diagnosis) {
    if let Some(name) = Zone::unknown_in_environment() {
        let name = quote(&name);
        let fix = "correct it, or install the zone files (tzdata)";
        diagnosis.problem(format!(
            "time zone: UTC, because TZ={name} was not found; {fix}"
        ));
    } else if let Ok(now) = Time::now() {
        let zone = Zone::local();
        let name = zone.name();
        let time = zone.format(now);
        diagnosis.ok(format!("time zone: {name}, where it is {time}"));
    }
}
