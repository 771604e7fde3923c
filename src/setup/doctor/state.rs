//! Whether results and tasks can be read and saved, and what in them keeps a run from starting.

use super::Diagnosis;
use crate::cron::store::Tasks;
use crate::registry::Registry;
use crate::repo::Project;
use crate::report::overview::{Overview, Row};
use crate::results::lock::Activity;
use crate::results::outcome::Status;
use crate::results::state::State;
use crate::sys::files;
use crate::time::Time;

pub fn examine(diagnosis: &mut Diagnosis, project: &Project, registry: &Registry) {
    if let Some(advice) = project.store.moving_advice() {
        diagnosis.note(format!("state: {advice}"));
    }
    if let Some(problem) = project.store.tracked_problem() {
        diagnosis.problem(format!("state: {problem}"));
    }
    let Some(state) = diagnosis.require(State::load(project)) else {
        return;
    };
    examine_writing(diagnosis, project);
    for damage in &state.damage {
        diagnosis.problem(format!(
            "{damage}; `routines run` keeps a copy and starts afresh"
        ));
    }
    let activity = Activity::of(project);
    if let Some(run) = activity.holder() {
        let names = run.routines.join(", ");
        diagnosis.note(format!(
            "a run is going, so no other starts; running: {names}"
        ));
    }
    if let Some(problem) = activity.problem() {
        diagnosis.problem(problem);
    }
    examine_skips(diagnosis, registry, &state);
    if let Some(now) = diagnosis.require(Time::now()) {
        examine_due(diagnosis, &Overview::live(project, registry, &state, now));
        examine_tasks(diagnosis, project, registry, now);
    }
}

fn examine_writing(diagnosis: &mut Diagnosis, project: &Project) {
    let path = project.store.path();
    let place = project.show(path);
    // The state folder is made at the first write, in the nearest folder that exists.
    let existing = path.ancestors().find(|folder| folder.exists());
    let fix = "free space, correct its permissions, or give --state";
    match files::check_writable(existing.unwrap_or(path)) {
        Ok(()) => diagnosis.ok(format!("state: {place} can be written")),
        Err(error) => {
            diagnosis.problem(format!("state: {place} cannot be written ({error}); {fix}"))
        }
    }
}

/// Names the routines that started, and then were skipped.
fn examine_skips(diagnosis: &mut Diagnosis, registry: &Registry, state: &State) {
    for routine in &registry.routines {
        let name = &routine.name;
        if let Some(last) = state.last(name)
            && last.status == Status::Skipped
            && last.code.is_some()
        {
            diagnosis.note(format!(
                "routine {name}: skipped at {}, {}; see `routines log {name}`",
                last.started_text(),
                last.note
            ));
        }
    }
}

fn examine_due(diagnosis: &mut Diagnosis, overview: &Overview) {
    if let Some(unknown) = overview.unknown {
        diagnosis.note(format!("changed files go unnoticed: {unknown}"));
    }
    if !overview.rows.is_empty() && !overview.rows.iter().any(Row::is_due) {
        let reason = "every routine has run in its period, or was tried in the last hour";
        diagnosis.ok(format!("nothing is due: {reason}"));
    }
}

fn examine_tasks(diagnosis: &mut Diagnosis, project: &Project, registry: &Registry, now: Time) {
    let Some(tasks) = diagnosis.require(Tasks::peek(project, &registry.prompts, now)) else {
        return;
    };
    for (id, cause) in tasks.damaged {
        if registry.prompts.iter().any(|prompt| prompt.name == id) {
            diagnosis.problem(cause);
        } else {
            diagnosis.problem(format!(
                "damaged task {cause}; mend it, or run `routines cron delete {id}`"
            ));
        }
    }
}
