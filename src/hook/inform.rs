//! `start` and `prompt`: start what is due, then tell the session what it has not heard, and its due prompts.

use super::checks::Checks;
use super::memory::Memory;
use super::message::{self, Setting};
use super::news::{self, Facts, News};
use super::plan::Moment;
use super::prompts::Prompts;
use super::{Call, gate};
use crate::agents::Event;
use crate::error::Result;
use crate::repo::Project;
use crate::repo::holds::Hold;
use crate::report::overview::{Overview, Row};
use crate::text::name_list;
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

/// All that is known once the due routines have been started.
struct Situation<'a> {
    call: &'a Call<'a>,
    /// `None` if there is no registry, or it cannot be used.
    overview: Option<&'a Overview<'a>>,
    problems: Vec<String>,
    hold: Option<Hold>,
    now: Time,
    /// Whether the routines of the session's start could not be started, so that the next prompt must try again.
    owes_start: bool,
}

pub fn answer(call: &Call) -> Result<()> {
    let remembered = call.session().peek();
    let clock = Time::now();
    let now = clock.clone().unwrap_or_else(|_| Time::by_system_clock());
    let mut problems = Vec::from_iter(call.project.store.tracked_problem());
    let mut checks = None;
    match clock.and_then(|now| Checks::load(call.project, now)) {
        Ok(loaded) => checks = loaded,
        Err(error) => problems.push(format!("no check can run until this is fixed: {error}")),
    }

    let mut owes_start = false;
    let mut hold = None;
    if let Some(checks) = &mut checks {
        if call.event == Event::Start || remembered.owes_start {
            owes_start = !checks.start_due(Moment::Start, patience(call));
        } else {
            checks.start_due(Moment::Prompt, Duration::ZERO);
        }
        problems.extend(checks.problems.clone());
        hold = checks.hold.clone();
    }
    if is_discarded(call) {
        return Ok(());
    }

    let overview = checks.as_ref().map(Checks::overview);
    let mut unconfined = None;
    if let Some(overview) = &overview {
        problems.extend(overview.problems());
        problems.extend_from_slice(overview.damage);
        unconfined = unconfined_notice(overview);
        problems.extend(unconfined.clone());
    }
    let mut prompts = Prompts::read(call, checks.as_ref(), now);
    problems.extend(prompts.problems.clone());
    problems.dedup();

    let mut situation = Situation {
        call,
        overview: overview.as_ref(),
        problems,
        hold,
        now,
        owes_start,
    };
    situation.respond(&remembered, &mut prompts)?;
    if unconfined.is_some() {
        note_told_unconfined(call.project);
    }
    prompts.commit()
}

/// Whether the agent throws our answer to this event away.
fn is_discarded(call: &Call) -> bool {
    call.event == Event::Start && (call.agent.discards_start)(call.payload)
}

/// How long to wait for results. A prompt never waits.
fn patience(call: &Call) -> Duration {
    if call.event == Event::Start && !is_discarded(call) {
        START_PATIENCE
    } else {
        Duration::ZERO
    }
}

impl Situation<'_> {
    /// Decides, prints and records, in that order.
    fn respond(&mut self, remembered: &Memory, prompts: &mut Prompts) -> Result<()> {
        let call = self.call;
        let mut answer = self.decide(remembered);
        // Prompts get the room that the news leaves. Claiming them may show a problem or a hold, which is more news.
        if call.agent.is_context_reliable
            && let Err(problem) = prompts.claim(call, answer.for_model.len(), self.now)
        {
            self.problems.push(problem);
            answer = self.decide(remembered);
        }
        if self.hold.is_none() && prompts.hold.is_some() {
            self.hold = prompts.hold.take();
            answer = self.decide(remembered);
        }

        // News that cannot be recorded is told again, so a failure to lock or save is no error.
        let mut locked = None;
        if answer.memory != *remembered {
            locked = call.session().lock().ok();
        }
        if let Some(locked) = &locked
            && locked.memory != *remembered
        {
            // Another hook of the session has saved meanwhile.
            answer = self.decide(&locked.memory);
        }

        let text = prompts.after(&answer.for_model);
        let context = text.map(|text| (call.agent.context)(call.event, &text));
        call.print(context, answer.for_person.as_deref())?;
        if let Some(locked) = locked {
            let _ = locked.save(&answer.memory);
        }
        Ok(())
    }

    fn decide(&self, before: &Memory) -> Answer {
        let call = self.call;
        let rows = self.overview.map_or(&[][..], |overview| &overview.rows);
        let worktree = call.worktree_id();
        let mut models_problems = self.problems.clone();
        models_problems.extend(unfinished_gates(rows, before));
        models_problems.extend(rows.iter().filter_map(self_changing_notice));
        let mut persons_problems = models_problems.clone();
        if let Some(hold) = &self.hold {
            models_problems.insert(0, hold.for_model());
            persons_problems.insert(0, hold.for_person());
        }
        let models_facts = Facts {
            rows,
            problems: &models_problems,
            worktree: &worktree,
            now: self.now,
        };
        let persons_facts = Facts {
            problems: &persons_problems,
            ..models_facts
        };
        // A resumed or compacted session may have lost what it was told.
        let repeats = call.event == Event::Start && !call.payload.is_new_session();
        let for_model = news::gather(&models_facts, &before.model, repeats);
        let for_person = news::gather(&persons_facts, &before.person, false);

        let mut memory = Memory {
            owes_start: self.owes_start,
            continuation_opening: None,
            ..before.clone()
        };
        if is_new_turn(call, before) {
            memory.turn = gate::new_turn(rows, &worktree, self.now);
        }
        Answer {
            for_model: self.message_for_model(&for_model),
            for_person: message::for_person(&for_person),
            memory: Memory {
                model: for_model.heard,
                person: for_person.heard,
                ..memory
            },
        }
    }

    fn message_for_model(&self, news: &News) -> String {
        let pending = self.pending();
        let is_silent = pending.is_empty() && news.is_empty();
        let program = if is_silent {
            String::new()
        } else {
            self.call.program()
        };
        let setting = Setting {
            program: &program,
            opening: None,
            pending: &pending,
        };
        message::for_model(news, &setting)
    }

    /// The routines whose results did not come in time for a session's start.
    fn pending(&self) -> Vec<&str> {
        let mut names = Vec::new();
        if let Some(overview) = self.overview
            && self.call.event == Event::Start
            && overview.activity.holder().is_some()
        {
            for row in &overview.rows {
                let is_queued = row.is_due() && !self.owes_start;
                if row.is_running || is_queued {
                    names.push(row.name());
                }
            }
        }
        names
    }
}

fn is_new_turn(call: &Call, memory: &Memory) -> bool {
    if call.event == Event::Start {
        // A session may be compacted in the middle of a turn, which then goes on.
        memory.turn.gates.is_empty()
    } else {
        !is_echo(call, memory) && !call.payload.is_steering()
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

/// Told once for the worktree, not once for each session.
fn unconfined_notice(overview: &Overview) -> Option<String> {
    let reason = overview.rows.iter().find_map(why_unconfined)?;
    let Ok(Some(folder)) = overview.project.store.open() else {
        return None;
    };
    if folder.has(TOLD_UNCONFINED) {
        return None;
    }
    Some(format!(
        "checks run unconfined here, so they could change files: {reason}"
    ))
}

/// Why a routine that should be confined was not, the last time that it ran here.
fn why_unconfined<'a>(row: &'a Row) -> Option<&'a str> {
    let last = row.last()?;
    if !row.routine.confine || last.reused_from.is_some() {
        return None;
    }
    last.unconfined_because.as_deref()
}

/// If this fails, the notice is told again.
fn note_told_unconfined(project: &Project) {
    if let Ok(folder) = project.store.create() {
        let _ = folder.open(TOLD_UNCONFINED);
    }
}
