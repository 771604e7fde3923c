//! `start` and `prompt`: start what is due, then tell the session what it has not heard, and its due prompts.

use super::checks::Checks;
use super::memory::Memory;
use super::message::{self, Setting};
use super::news::{self, Facts};
use super::plan::Moment;
use super::prompts::Prompts;
use super::{Call, gate};
use crate::agents::Event;
use crate::error::Result;
use crate::repo::holds::Hold;
use crate::report::overview::{Overview, Row};
use crate::text::{self, name_list};
use crate::time::Time;
use std::time::Duration;

/// How long a session's start waits for due routines.
const START_PATIENCE: Duration = Duration::from_secs(2);
/// In the state folder once a session has heard that writes cannot be watched here.
const TOLD_UNCONFINED: &str = ".told-unconfined";

/// What one event comes to.
struct Answer {
    for_model: String,
    for_person: Option<String>,
    memory: Memory,
}

pub fn answer(call: &Call) -> Result<()> {
    let is_start = call.event == Event::Start;
    let is_discarded = is_start && (call.agent.discards_start)(call.payload);
    let session = call.session();
    let remembered = session.peek();
    let clock = Time::now();
    let now = clock.clone().unwrap_or_else(|_| Time::by_system_clock());
    let mut problems = Vec::from_iter(call.project.store.tracked_problem());
    let mut checks = clock
        .and_then(|now| Checks::load(call.project, now))
        .unwrap_or_else(|error| {
            problems.push(format!("no check can run until this is fixed: {error}"));
            None
        });

    let moment = if is_start || remembered.owes_start {
        Moment::Start
    } else {
        Moment::Prompt
    };
    let patience = if is_start && !is_discarded {
        START_PATIENCE
    } else {
        Duration::ZERO
    };
    let is_started = checks
        .as_mut()
        .is_none_or(|checks| checks.start_due(moment, patience));
    if is_discarded {
        return Ok(());
    }

    let overview = checks.as_ref().map(Checks::overview);
    let unconfined = overview.as_ref().and_then(unconfined_notice);
    problems.extend(checks.iter().flat_map(|checks| checks.problems.clone()));
    problems.extend(overview.iter().flat_map(|overview| {
        overview
            .problems()
            .into_iter()
            .chain(overview.damage.to_vec())
    }));
    problems.extend(unconfined.clone());
    let mut prompts = Prompts::read(call, checks.as_ref(), now);
    problems.extend(prompts.problems.clone());
    problems.dedup();

    let mut situation = Situation {
        call,
        overview: overview.as_ref(),
        problems,
        hold: checks.as_ref().and_then(|checks| checks.hold.clone()),
        now,
        owes_start: moment == Moment::Start && !is_started,
    };
    let mut answer = situation.answer(&remembered);
    if call.agent.is_context_reliable
        && let Err(problem) = prompts.claim(call, answer.for_model.len(), now)
    {
        situation.problems.push(problem);
        answer = situation.answer(&remembered);
    }
    if situation.hold.is_none() && prompts.hold.is_some() {
        situation.hold = prompts.hold.take();
        answer = situation.answer(&remembered);
    }
    // News that cannot be recorded is told again, so a failure to lock or save is no error.
    let locked = (answer.memory != remembered)
        .then(|| session.lock().ok())
        .flatten();
    if let Some(locked) = locked.as_ref().filter(|locked| locked.memory != remembered) {
        answer = situation.answer(&locked.memory);
    }
    let context = prompts
        .after(&answer.for_model)
        .map(|text| (call.agent.context)(call.event, &text));
    call.print(context, answer.for_person.as_deref())?;
    if let Some(locked) = locked {
        let _ = locked.save(&answer.memory);
    }
    if unconfined.is_some() {
        let _ = call
            .project
            .store
            .create()
            .and_then(|folder| folder.open(TOLD_UNCONFINED));
    }
    prompts.commit()
}

struct Situation<'a> {
    call: &'a Call<'a>,
    overview: Option<&'a Overview<'a>>,
    problems: Vec<String>,
    hold: Option<Hold>,
    now: Time,
    owes_start: bool,
}

impl Situation<'_> {
    fn answer(&self, before: &Memory) -> Answer {
        let call = self.call;
        let is_start = call.event == Event::Start;
        let rows = self.overview.map_or(&[][..], |overview| &overview.rows);
        let mut problems = self.problems.clone();
        problems.extend(unfinished_gates(rows, before));
        problems.extend(rows.iter().filter_map(self_changing_notice));
        let worktree = text::fingerprint([&*call.project.root().to_string_lossy()]);
        let mut persons_problems = problems.clone();
        if let Some(hold) = &self.hold {
            problems.insert(0, hold.for_model());
            persons_problems.insert(0, hold.for_person());
        }
        let facts = Facts {
            rows,
            problems: &problems,
            worktree: &worktree,
            now: self.now,
        };
        // A resumed or compacted session may have lost what it was told.
        let for_model = news::gather(
            &facts,
            &before.model,
            is_start && !call.payload.is_new_session(),
        );
        let for_person = news::gather(
            &Facts {
                problems: &persons_problems,
                ..facts
            },
            &before.person,
            false,
        );

        let is_running = self
            .overview
            .is_some_and(|overview| overview.activity.holder().is_some());
        let is_pending = |row: &&Row| {
            is_start && is_running && (row.is_running || (row.is_due() && !self.owes_start))
        };
        let pending: Vec<_> = rows.iter().filter(is_pending).map(Row::name).collect();
        let is_silent = pending.is_empty() && for_model.is_empty();
        let program = if is_silent {
            String::new()
        } else {
            call.program()
        };
        let setting = Setting {
            program: &program,
            opening: None,
            pending: &pending,
        };

        let mut memory = Memory {
            owes_start: self.owes_start,
            continuation_opening: None,
            ..before.clone()
        };
        // A session may be compacted in the middle of a turn, which then goes on.
        let is_new_turn = if is_start {
            before.turn.gates.is_empty()
        } else {
            !is_echo(call, before) && !call.payload.is_steering()
        };
        if is_new_turn {
            memory.turn = gate::new_turn(rows, &worktree, self.now);
        }
        Answer {
            for_model: message::for_model(&for_model, &setting),
            for_person: message::for_person(&for_person),
            memory: Memory {
                model: for_model.heard,
                person: for_person.heard,
                ..memory
            },
        }
    }
}

/// Whether this prompt is our own continuation, sent back by the agent.
fn is_echo(call: &Call, memory: &Memory) -> bool {
    let Some(opening) = &memory.continuation_opening else {
        return false;
    };
    call.payload
        .prompt()
        .map_or(call.agent.echoes_continuation, |prompt| {
            prompt.contains(opening)
        })
}

fn unfinished_gates(rows: &[Row], memory: &Memory) -> Option<String> {
    let is_unfinished = |row: &&Row| {
        memory.turn.unfinished.iter().any(|name| name == row.name()) && gate::lacks_result(row)
    };
    let names: Vec<_> = rows.iter().filter(is_unfinished).map(Row::name).collect();
    (!names.is_empty()).then(|| unfinished_notice(&names))
}

pub fn unfinished_notice(names: &[impl AsRef<str>]) -> String {
    format!(
        "the gate {} had not finished when the turn ended, so its changes are unchecked",
        name_list(names, 100)
    )
}

fn self_changing_notice(row: &Row) -> Option<String> {
    let note = row.entry?.self_changing_note()?;
    Some(format!("{}: {note}", row.name()))
}

fn unconfined_notice(overview: &Overview) -> Option<String> {
    let mut confined = overview.rows.iter().filter(|row| row.routine.confine);
    let reason = confined.find_map(|row| {
        row.last()
            .filter(|last| last.reused_from.is_none())?
            .unconfined_because
            .as_ref()
    })?;
    let is_told = overview.project.store.open().ok()??.has(TOLD_UNCONFINED);
    (!is_told).then(|| format!("checks run unconfined here, so they could change files: {reason}"))
}
