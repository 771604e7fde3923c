//! `stop`: run the gates, continue the turn for a new failure or a due prompt, and start what the turn has outdated.
//!
//! A gate continues a turn only once that is on record, or it could do so for ever.

use super::checks::{Checks, Wanted};
use super::memory::{Locked, Memory, Told, Turn};
use super::message::{self, GATE_OPENING, Setting};
use super::news::{self, Facts, Item, News};
use super::plan::{self, Moment};
use super::prompts::Prompts;
use super::{Call, gate, inform};
use crate::error::Result;
use crate::repo::holds::Hold;
use crate::report::overview::Row;
use crate::results::lock::Origin;
use crate::sort;
use crate::text;
use crate::time::Time;
use std::time::{Duration, Instant};

/// Two seconds short of the timeout that a plain `init` gives a hook.
const GATE_PATIENCE: Duration = Duration::from_secs(8);
/// A result that comes while we wait for the lock may be for earlier content, which calls for a second try.
const GATE_TRIES: usize = 2;
/// Enough of a continuation to know it again, and too little for an agent to have escaped any of it.
const OPENING_BYTES: usize = 40;
const UNCERTAIN_OPENING: &str = "routines: a check has a new failure. It had not run on the files as this turn found them, so the cause may be older.";

/// All that is known once the gates have run.
struct Situation<'a> {
    call: &'a Call<'a>,
    /// `None` if there is no registry, or it cannot be used.
    facts: Option<Facts<'a>>,
    /// With the baselines of this worktree, and the gates that are unfinished.
    turn: Turn,
}

/// What the turn's end comes to.
struct Answer {
    /// Empty unless a gate continues the turn.
    for_model: String,
    for_person: Option<String>,
    memory: Memory,
    /// What the model knows once `for_model` has been printed, by routine.
    told: Vec<(String, Told)>,
}

pub fn answer(call: &Call, wait: Option<Duration>) -> Result<()> {
    let deadline = Instant::now() + wait.unwrap_or(GATE_PATIENCE);
    let now = Time::now()?;
    let worktree = call.worktree_id();
    let remembered = call.session().peek();
    let mut turn = remembered.turn.clone();

    // What is wrong with the registry or the state is told at the next prompt.
    let mut checks = Checks::load(call.project, now).ok().flatten();
    let mut problems = Vec::new();
    if let Some(checks) = &mut checks {
        gate::settle_baselines(&mut turn, &checks.overview().rows, &worktree);
        turn.unfinished = run_gates(checks, &turn, deadline);
        // A headless session is over, and nobody would hear the results.
        if (call.agent.is_attended)(call.payload) {
            checks.start_due(Moment::Stop, Duration::ZERO);
        }
        problems.extend(checks.hold.as_ref().map(Hold::for_person));
        problems.extend(checks.problems.clone());
        if !turn.unfinished.is_empty() {
            // The cause, such as a full disk, if the run could record one.
            let cause = checks.overview().activity.problem();
            problems.extend(cause.filter(|cause| !checks.problems.contains(cause)));
            problems.push(inform::unfinished_notice(&turn.unfinished));
        }
    }

    let overview = checks.as_ref().map(Checks::overview);
    let facts = overview.as_ref().map(|overview| Facts {
        rows: &overview.rows,
        problems: &problems,
        worktree: &worktree,
        now,
    });
    let prompts = Prompts::read(call, checks.as_ref(), now);
    Situation { call, facts, turn }.respond(&remembered, prompts, now)
}

/// Runs the gates whose inputs changed during the turn, and names those that are still without a result.
fn run_gates(checks: &mut Checks, turn: &Turn, deadline: Instant) -> Vec<String> {
    for _ in 0..GATE_TRIES {
        let mut routines = Vec::new();
        for (index, row) in checks.overview().rows.iter().enumerate() {
            if gate::must_run(row, turn) {
                routines.push((index, plan::least_duration(row)));
            }
        }
        if routines.is_empty() {
            return Vec::new();
        }
        let is_started = checks.run(Wanted {
            origin: Origin::Gate,
            routines,
            patience: deadline.saturating_duration_since(Instant::now()),
        });
        let is_still_going = checks.overview().activity.holder().is_some();
        if !is_started || is_still_going || Instant::now() >= deadline {
            break;
        }
    }
    let mut unfinished = Vec::new();
    for row in &checks.overview().rows {
        if gate::must_run(row, turn) {
            unfinished.push(row.name().into());
        }
    }
    unfinished
}

impl Situation<'_> {
    /// Decides, records and prints, in that order.
    fn respond(&self, remembered: &Memory, mut prompts: Prompts, now: Time) -> Result<()> {
        let call = self.call;
        let mut answer = self.decide(remembered);
        if self.may_continue(&answer.memory) {
            // If they cannot be claimed, the next prompt says why.
            let _ = prompts.claim(call, answer.for_model.len(), now);
        }
        answer.note_opening(&prompts);

        // A folder that does not use us gets no state folder.
        let is_in_use = self.facts.is_some() || prompts.after("").is_some();
        let mut locked = None;
        if is_in_use && answer.memory != *remembered {
            match self.record(&mut answer, remembered, &prompts) {
                Ok(lock) => locked = Some(lock),
                Err(error) => answer.withdraw(error.message()),
            }
        }

        let text = prompts.after(&answer.for_model);
        let continuation = text.map(|text| (call.agent.continuation)(&text));
        call.print(continuation, answer.for_person.as_deref())?;
        if !answer.told.is_empty()
            && let Some(locked) = locked
        {
            answer.memory.model.failures.extend(answer.told);
            // At worst the next prompt tells them again.
            let _ = locked.save(&answer.memory);
        }
        prompts.commit()
    }

    /// Saves the answer's memory. If another hook of the session has saved meanwhile, the answer is made anew.
    fn record(
        &self,
        answer: &mut Answer,
        remembered: &Memory,
        prompts: &Prompts,
    ) -> Result<Locked> {
        let locked = self.call.session().lock()?;
        if locked.memory != *remembered {
            *answer = self.decide(&locked.memory);
            answer.note_opening(prompts);
        }
        locked.save(&answer.memory)?;
        Ok(locked)
    }

    fn may_continue(&self, memory: &Memory) -> bool {
        memory.continuations < self.call.agent.max_continuations
    }

    fn decide(&self, before: &Memory) -> Answer {
        let mut memory = before.clone();
        memory.turn = Turn {
            continued: before.turn.continued,
            ..self.turn.clone()
        };
        memory.continuations = self.call.payload.continuations(before.continuations);
        let mut answer = Answer {
            for_model: String::new(),
            for_person: None,
            memory,
            told: Vec::new(),
        };
        if let Some(facts) = &self.facts {
            if self.may_continue(&answer.memory) {
                answer.add_new_failures(self.call, facts);
            }
            answer.add_line_for_person(facts);
        }
        answer
    }
}

impl Answer {
    /// Continues the turn, if it brought a gate a new failure.
    fn add_new_failures(&mut self, call: &Call, facts: &Facts) {
        let mut news = News::default();
        for row in facts.rows {
            if let Some(gated) = gate::continues(row, &self.memory, facts.worktree) {
                let name = String::from(row.name());
                news.items.push((row, item(row, &self.memory.turn)));
                self.memory.gated.insert(name.clone(), gated);
                self.told.push((name, Told::of(row, facts.worktree)));
            }
        }
        if news.items.is_empty() {
            return;
        }
        self.memory.turn.continued += 1;
        let setting = Setting {
            program: &call.program(),
            opening: Some(opening(&news, &self.memory.turn)),
            pending: &[],
        };
        self.for_model = message::for_model(&news, &setting);
    }

    fn add_line_for_person(&mut self, facts: &Facts) {
        let news = news::gather(facts, &self.memory.person, false);
        self.for_person = message::for_person(&news);
        let mut heard = news.heard;
        // This event sees only some of the problems, so the others are not forgotten.
        heard.notices.append(&mut self.memory.person.notices);
        sort::ascending(&mut heard.notices);
        heard.notices.dedup();
        self.memory.person = heard;
    }

    /// Notes how the continuation begins, so that it is known again if the agent sends it back as a prompt.
    fn note_opening(&mut self, prompts: &Prompts) {
        let text = prompts.after(&self.for_model);
        self.memory.continuation_opening = text.map(|text| text::head(&text, OPENING_BYTES).into());
    }

    /// Takes back what could not be recorded, and tells the person why instead.
    fn withdraw(&mut self, cause: &str) {
        if self.for_person.is_some() || !self.for_model.is_empty() {
            let cause = text::one_line(cause);
            self.for_person = Some(format!("routines: the turn was not checked: {cause}"));
        }
        self.for_model.clear();
    }
}

/// The turn is blamed only if each of the gates was checked as the turn found it.
fn opening(news: &News, turn: &Turn) -> &'static str {
    for (row, _) in &news.items {
        if !turn
            .gates
            .get(row.name())
            .is_some_and(|baseline| baseline.is_certain)
        {
            return UNCERTAIN_OPENING;
        }
    }
    GATE_OPENING
}

fn item(row: &Row, turn: &Turn) -> Item {
    match turn.gates.get(row.name()) {
        Some(baseline) if baseline.failure != Default::default() => Item::Joined,
        _ => Item::New,
    }
}
