//! The gate's rules: a turn that brought a new failure is continued, once for that failure.

use super::memory::{Baseline, Memory, Told, Turn};
use crate::report::overview::Row;
use crate::time::Time;

/// So that a model which trades one failure for another cannot go on for ever.
const MAX_CONTINUATIONS: u64 = 3;

/// The gates as a turn begins.
pub fn new_turn(rows: &[Row], worktree: &str, now: Time) -> Turn {
    let mut turn = Turn::default();
    for row in rows.iter().filter(|row| row.routine.gate) {
        let baseline = Baseline {
            content: row.standing.content.clone(),
            failure: Told::of(row, worktree).identity,
            is_certain: row.standing.is_current == Some(true) && row.skip().is_none(),
        };
        turn.gates.insert(row.name().into(), baseline);
        // Set only here, so that a session without gates has nothing to record.
        turn.worktree = worktree.into();
        turn.began = Some(now);
    }
    turn
}

/// Corrects the baselines by what is known at the turn's end, before the gates run.
pub fn settle_baselines(turn: &mut Turn, rows: &[Row], worktree: &str) {
    let has_moved = turn.worktree != worktree;
    for row in rows.iter().filter(|row| row.routine.gate) {
        let baseline = settled_baseline(row, turn, has_moved);
        turn.gates.insert(row.name().into(), baseline);
        turn.worktree = worktree.into();
    }
}

fn settled_baseline(row: &Row, turn: &Turn, has_moved: bool) -> Baseline {
    let last = row.finding().or(row.last());
    let undisturbed = last.filter(|last| last.changed_during.is_empty());
    let mut of_last = Baseline {
        content: undisturbed.and_then(|last| last.content.clone()),
        failure: Told::of(row, "").identity,
        is_certain: false,
    };
    let recorded = turn.gates.get(row.name());
    let Some(recorded) = recorded.filter(|recorded| recorded.content.is_some()) else {
        return of_last;
    };
    // A run that ended during the turn may have seen the files as the turn found them.
    if recorded.content == of_last.content {
        of_last.is_certain = row.skip().is_none();
        return of_last;
    }
    // What was wrong in this worktree before the agent came is not the turn's doing either.
    if has_moved && last.is_some_and(|last| last.started <= turn.began) {
        of_last.failure.merge(&recorded.failure);
        return of_last;
    }
    recorded.clone()
}

/// Whether it is a gate whose inputs changed during the turn, and that has no result for them yet.
pub fn must_run(row: &Row, turn: &Turn) -> bool {
    let Some(baseline) = turn.gates.get(row.name()) else {
        return false;
    };
    // The model may have undone its change. Left standing, that failure would count as old in the next turn.
    let may_be_undone = turn.continued > 0 && row.finding().is_some();
    (has_changed(row, baseline) || may_be_undone) && lacks_result(row)
}

fn has_changed(row: &Row, baseline: &Baseline) -> bool {
    row.routine.gate && row.standing.content.is_some() && row.standing.content != baseline.content
}

/// Whether it has no result yet for the files as they are.
pub fn lacks_result(row: &Row) -> bool {
    match row.skip() {
        Some(_) => row.is_due(),
        None => row.last().is_none() || row.is_outdated(),
    }
}

/// `Some` if `row` continues the turn. It holds every failure that has done so since the last pass, this one included.
pub fn continues(row: &Row, memory: &Memory, worktree: &str) -> Option<Told> {
    let baseline = memory.turn.gates.get(row.name())?;
    let is_proven =
        row.standing.is_current == Some(true) && row.skip().is_none() && row.flips().is_none();
    if !has_changed(row, baseline)
        || !is_proven
        || row.snooze.is_some()
        || memory.turn.continued >= MAX_CONTINUATIONS
    {
        return None;
    }
    let mut present = Told::of(row, worktree);
    let gated = memory
        .gated
        .get(row.name())
        .filter(|gated| gated.is_same_time_as(&present));
    let gated = gated
        .map(|gated| gated.identity.clone())
        .unwrap_or_default();
    let mut known = baseline.failure.clone();
    known.merge(&gated);
    if !present.identity.adds_to(&known) {
        return None;
    }
    present.identity.merge(&gated);
    Some(present)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::registry::Routine;
    use crate::results::entry::Entry;
    use crate::results::outcome::Outcome;
    use crate::results::standing::Standing;

    /// Whether each `stop` of a story continues the turn. `ok`, and failures such as `A` or `AB`, are results.
    fn continued(story: &str) -> Vec<bool> {
        let routine = Routine::for_test(r#", "gate": true"#);
        let mut entry = Entry::default();
        let mut memory = Memory::default();
        let mut content = Some("0".to_string());
        let mut answers = Vec::new();
        for (number, step) in story.split(' ').enumerate() {
            let is_current = entry.last.as_ref().map(|last| last.content == content);
            let row = Row::for_test(
                &routine,
                &entry,
                Standing {
                    is_current,
                    content: content.clone(),
                    due: None,
                },
            );
            match step {
                "edit" => content = Some(number.to_string()),
                "prompt" => memory.turn = new_turn(&[row], "w", Time::by_system_clock()),
                "ending" => settle_baselines(&mut memory.turn, &[row], "w"),
                "stop" => {
                    let gated = continues(&row, &memory, "w");
                    answers.push(gated.is_some());
                    memory.turn.continued += u64::from(gated.is_some());
                    memory.gated.extend(gated.map(|gated| ("a".into(), gated)));
                }
                result => entry.record(&routine, Outcome::for_test(result, content.clone())),
            }
        }
        answers
    }

    #[test]
    fn which_turns_are_continued() {
        for (story, expected) in [
            ("ok prompt edit ok stop", &[false][..]),
            ("ok prompt edit A stop stop", &[true, false]),
            ("ok prompt edit A stop edit A stop", &[true, false]),
            ("ok prompt edit A edit stop", &[false]),
            ("ok prompt A stop", &[false]),
            ("A prompt edit A stop", &[false]),
            ("AB prompt edit A stop", &[false]),
            ("A prompt edit AB stop", &[true]),
            ("ok edit prompt A edit ending A stop", &[false]),
            (
                "ok prompt edit A stop edit B stop edit A stop",
                &[true, true, false],
            ),
            (
                "ok prompt edit A stop edit B stop edit C stop edit D stop",
                &[true, true, true, false],
            ),
            (
                "ok prompt edit A stop edit ok stop prompt edit A stop",
                &[true, false, true],
            ),
        ] {
            assert_eq!(continued(story), expected, "{story}");
        }
    }
}
