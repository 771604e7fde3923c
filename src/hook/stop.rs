//! `stop`: run the gates, continue the turn for a new failure or a due prompt, and start what the turn has outdated.

use super::checks::{Checks, Wanted};
use super::memory::{Memory, Told};
use super::message::{self, GATE_OPENING, Setting};
use super::news::{self, Facts, Item, News};
use super::plan::{self, Moment};
use super::prompts::Prompts;
use super::{Call, gate, inform};
use crate::error::Result;
use crate::report::overview::Row;
use crate::results::lock::Origin;
use crate::text;
use crate::time::Time;
use std::time::{Duration, Instant};

/// Two seconds short of the timeout that `init` gives a hook.
const GATE_PATIENCE: Duration = Duration::from_secs(8);
/// A result that comes while we wait for the lock may be for earlier content, which calls for a second try.
const GATE_TRIES: usize = 2;
/// Enough of a continuation to know it again, and too little for an agent to have escaped any of it.
const OPENING_BYTES: usize = 40;

pub fn answer(call: &Call, wait: Option<Duration>) -> Result<()> {
    let now = Time::now()?;
    let session = call.session();
    let remembered = session.peek();
    let mut memory = remembered.clone();
    memory.continuation_opening = None;
    memory.continuations = if call.payload.is_continued() {
        memory.continuations + 1
    } else {
        0
    };
    let may_continue = memory.continuations < call.agent.max_continuations;

    // What is wrong with the registry or the state is told at the next prompt.
    let mut checks = Checks::load(call.project, now).ok().flatten();
    if let Some(checks) = &mut checks {
        run_gates(checks, &mut memory, wait.unwrap_or(GATE_PATIENCE));
        // A headless session is over, and nobody would hear the results.
        if (call.agent.is_attended)(call.payload) {
            checks.start_due(Moment::Stop, Duration::ZERO);
        }
    }
    let overview = checks.as_ref().map(Checks::overview);
    let rows = overview.as_ref().map_or(&[][..], |overview| &overview.rows);
    let worktree = text::fingerprint([&*call.project.root().to_string_lossy()]);

    let mut gated = Vec::new();
    for row in rows.iter().filter(|_| may_continue) {
        if let Some(failures) = gate::continues(row, &memory, &worktree) {
            memory.gated.insert(row.name().into(), failures);
            gated.push(row);
        }
    }
    memory.turn.continued += u64::from(!gated.is_empty());
    let mut for_model = gate_message(call, &gated, &memory);
    let mut prompts = Prompts::read(call, now);
    if may_continue {
        // If they cannot be claimed, the next prompt says why.
        let _ = prompts.claim(call, for_model.len(), now);
    }
    memory.continuation_opening = prompts
        .after(&for_model)
        .map(|text| text::head(&text, OPENING_BYTES).into());

    let mut problems: Vec<_> = checks
        .iter()
        .flat_map(|checks| checks.problems.clone())
        .collect();
    if !memory.turn.unfinished.is_empty() {
        problems.push(inform::unfinished_notice(&memory.turn.unfinished));
    }
    let facts = Facts {
        rows,
        problems: &problems,
        worktree: &worktree,
        now,
    };
    let mut for_person = news::gather(&facts, &memory.person, false);
    // This event sees only some of the problems, so the others are not forgotten.
    for_person
        .heard
        .notices
        .extend(memory.person.notices.iter().cloned());
    for_person.heard.notices.sort();
    for_person.heard.notices.dedup();
    let mut line = message::for_person(&for_person);
    if overview.is_some() {
        memory.person = for_person.heard;
    }

    // A continuation that is not on record could repeat for ever, and so could the person's line.
    let has_state = checks.is_some() || prompts.after("").is_some();
    let locked = (memory != remembered && has_state).then(|| {
        session
            .lock()
            .and_then(|locked| locked.save(&memory).map(|()| locked))
    });
    if let Some(Err(error)) = &locked {
        for_model.clear();
        line = line.map(|_| {
            format!(
                "routines: the turn was not checked: {}",
                text::one_line(error.message())
            )
        });
    }
    let continuation = prompts
        .after(&for_model)
        .map(|text| (call.agent.continuation)(&text));
    call.print(continuation, line.as_deref())?;
    if let Some(Ok(locked)) = locked.filter(|_| !gated.is_empty()) {
        for row in gated {
            memory
                .model
                .failures
                .insert(row.name().into(), Told::of(row, &worktree));
        }
        let _ = locked.save(&memory);
    }
    prompts.commit()
}

/// Runs the gates whose inputs changed during the turn, and notes those that got no result.
fn run_gates(checks: &mut Checks, memory: &mut Memory, patience: Duration) {
    let began = Instant::now();
    for row in checks.overview().rows.iter().filter(|row| row.routine.gate) {
        let baseline = gate::baseline(row, &memory.turn);
        memory.turn.gates.insert(row.name().into(), baseline);
    }
    for tried in 0..=GATE_TRIES {
        let mut routines = Vec::new();
        memory.turn.unfinished.clear();
        for (index, row) in checks.overview().rows.iter().enumerate() {
            let has_changed = memory
                .turn
                .gates
                .get(row.name())
                .is_some_and(|baseline| gate::has_changed(row, baseline));
            if has_changed && gate::lacks_result(row) {
                routines.push((index, plan::least_duration(row)));
                memory.turn.unfinished.push(row.name().into());
            }
        }
        let is_going = checks.overview().activity.holder().is_some();
        let patience = patience.saturating_sub(began.elapsed());
        let is_over = tried == GATE_TRIES || (tried > 0 && (is_going || patience.is_zero()));
        if routines.is_empty()
            || is_over
            || !checks.run(Wanted {
                origin: Origin::Gate,
                routines,
                patience,
            })
        {
            return;
        }
    }
}

/// Empty if no gate continues the turn.
fn gate_message<'a>(call: &Call, gated: &[&'a Row<'a>], memory: &Memory) -> String {
    if gated.is_empty() {
        return String::new();
    }
    let mut news = News::default();
    for row in gated {
        let had_failure = memory
            .turn
            .gates
            .get(row.name())
            .is_some_and(|baseline| baseline.failure != Default::default());
        news.items
            .push((row, if had_failure { Item::Joined } else { Item::New }));
    }
    let program = call.program();
    message::for_model(
        &news,
        &Setting {
            program: &program,
            opening: Some(GATE_OPENING),
            pending: &[],
        },
    )
}
