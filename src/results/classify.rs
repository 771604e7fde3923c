//! What an exit and its output mean. When in doubt a failure stays a failure.

use super::execution::{Execution, Exit, Leftovers, WriteReport};
use super::failure::Identity;
use super::offline::{is_offline, reports_a_test};
use super::outcome::{Outcome, SkipReason, Status};
use crate::registry::Routine;
use crate::text::{self, last_line, name_list};

const EXIT_ATTENTION: i32 = 3;
const EXIT_SKIPPED: i32 = 75;
const EXIT_NOT_FOUND: i32 = 127;
const TAIL_LINES: usize = 40;
const TAIL_CHARACTERS: usize = 4000;
const MAX_WOULD_CHANGE: usize = 100;
const NOTE_LIST_BYTES: usize = 160;

/// What the verdict depends on beyond the routine and its execution.
#[derive(Default)]
pub struct Circumstances<'a> {
    /// Whether a missing Python module may just not be installed: it is not the project's own, and the routine has
    /// never completed in this worktree.
    pub module_may_be_missing: bool,
    /// The variables that the routine did not get.
    pub removed_variables: &'a [String],
}

pub fn classify(routine: &Routine, execution: Execution, circumstances: &Circumstances) -> Outcome {
    let output = execution.output.as_str();
    let mut outcome = match &execution.exit {
        Exit::NotStarted(cause) => return cannot_start(&routine.command[0], cause),
        Exit::Frozen => {
            Outcome::skipped(SkipReason::Frozen, "the machine stood still while it ran")
        }
        Exit::Timeout if is_offline(output, None, routine.network) => offline(routine, "timeout"),
        Exit::Timeout => Outcome {
            timeout_s: Some(routine.timeout_s),
            ..Outcome::new(Status::Timeout, "ran past its timeout and was stopped")
        },
        Exit::Code(code) => Outcome {
            code: Some(*code),
            ..by_exit_code(routine, *code, output, circumstances)
        },
    };
    outcome.output = tail(output).into();
    outcome.seconds = (execution.seconds * 10.0).round() / 10.0;
    outcome.failure = execution.failure.unwrap_or_default();
    if outcome.status.needs_a_look() {
        note_removed_variables(&mut outcome, output, circumstances.removed_variables);
    }
    // What it printed before it was stopped, or while it passed, is not what is wrong.
    if matches!(outcome.status, Status::Timeout | Status::Ok) {
        outcome.failure.identity = Identity::default();
    }
    let mut would_change = &[][..];
    if let Some(writes) = &execution.writes {
        note_writes(&mut outcome, writes);
        would_change = &writes.would_change;
    }
    if outcome.status.needs_a_look() {
        complete_identity(&mut outcome, would_change);
    } else {
        outcome.failure = Default::default();
    }
    match execution.leftovers {
        Leftovers::None => {}
        Leftovers::Stopped => outcome.add_note("stopped the processes that it left running"),
        Leftovers::Survived => outcome.add_note("left processes running that could not be stopped"),
    }
    outcome
}

/// Adds what tells this failure from others beside its output: the files that it would change or, failing all else, its note.
fn complete_identity(outcome: &mut Outcome, would_change: &[String]) {
    let identity = std::mem::take(&mut outcome.failure.identity);
    let mut lines = Vec::new();
    for path in would_change {
        lines.push(format!("would change {path}"));
    }
    if lines.is_empty() && identity == Identity::default() {
        lines.push(outcome.note.clone());
    }
    outcome.failure.identity = identity.with_lines(&lines);
}

fn by_exit_code(
    routine: &Routine,
    code: i32,
    output: &str,
    circumstances: &Circumstances,
) -> Outcome {
    let ending = format!("exit {code}");
    let is_attention = routine.attention_codes.contains(&code);
    // A tool's general failure code may be an attention code too, but 3 is always meant.
    let may_be_excused =
        code >= 0 && code != EXIT_SKIPPED && !(is_attention && code == EXIT_ATTENTION);
    if may_be_excused && is_offline(output, Some(code), routine.network) {
        return offline(routine, &ending);
    }
    if code == 0 {
        return Outcome::new(Status::Ok, "");
    }
    if code == EXIT_NOT_FOUND
        && let Some(program) = missing_program(output)
    {
        return Outcome::skipped(
            SkipReason::CannotStart,
            format!("cannot start {program}: not found ({ending})"),
        );
    }
    if may_be_excused
        && circumstances.module_may_be_missing
        && let Some(module) = missing_module(output)
    {
        return Outcome::skipped(
            SkipReason::MissingModule,
            format!("missing dependency {module} ({ending})"),
        );
    }
    if is_attention {
        Outcome::new(Status::Attention, format!("needs a look ({ending})"))
    } else if code == EXIT_SKIPPED {
        Outcome::skipped(
            SkipReason::Declined,
            format!("not available here ({ending})"),
        )
    } else {
        Outcome::new(Status::Fail, ending)
    }
}

fn offline(routine: &Routine, ending: &str) -> Outcome {
    let reason = if routine.network {
        SkipReason::Offline
    } else {
        SkipReason::SeemsOffline
    };
    Outcome::skipped(reason, format!("looks offline ({ending})"))
}

fn cannot_start(program: &str, cause: &str) -> Outcome {
    let message = format!("cannot start {}: {cause}", text::head(program, 200));
    Outcome {
        code: Some(EXIT_SKIPPED),
        output: message.clone(),
        ..Outcome::skipped(SkipReason::CannotStart, message)
    }
}

/// The program that a shell or `env` says it did not find.
fn missing_program(output: &str) -> Option<&str> {
    for line in output.lines().rev().take(TAIL_LINES) {
        let endings = [
            ": not found",
            ": command not found",
            ": No such file or directory",
        ];
        let before = endings
            .iter()
            .find_map(|ending| line.trim_end().strip_suffix(ending));
        let name = match (before, line.split_once(": command not found: ")) {
            (Some(before), _) => before.rsplit(": ").next()?,
            (None, Some((_, name))) => name,
            (None, None) => continue,
        };
        return Some(text::head(name.trim_matches(['\'', '"', '‘', '’']), 100));
    }
    None
}

/// The top-level Python module that the last line of `output` says is missing.
pub fn missing_module(output: &str) -> Option<&str> {
    let line = last_line(output);
    if reports_a_test(line) {
        return None;
    }
    let (_, name) = line.split_once(": No module named ")?;
    let mut words = name
        .trim_start_matches('\'')
        .split(|character: char| !is_word(character));
    words.next().filter(|name| (1..=100).contains(&name.len()))
}

fn is_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

fn note_removed_variables(outcome: &mut Outcome, output: &str, removed: &[String]) {
    let is_named = |name: &&String| {
        output
            .split(|character| !is_word(character))
            .any(|word| word == *name)
    };
    let named: Vec<_> = removed
        .iter()
        .filter(|name| output.contains(*name))
        .filter(is_named)
        .collect();
    if !named.is_empty() {
        let names = name_list(&named, NOTE_LIST_BYTES);
        outcome.add_note(&format!(
            "it names {names}, which we remove as a credential; \"keep_env\" passes it on"
        ));
    }
}

fn note_writes(outcome: &mut Outcome, writes: &WriteReport) {
    let has_failed = outcome.status.needs_a_look();
    if !writes.would_change.is_empty() {
        if outcome.status == Status::Ok {
            outcome.status = Status::Attention;
        }
        outcome.would_change = writes
            .would_change
            .iter()
            .take(MAX_WOULD_CHANGE)
            .cloned()
            .collect();
        outcome.add_note(&format!(
            "would change {}",
            name_list(&writes.would_change, NOTE_LIST_BYTES)
        ));
    }
    if has_failed && !writes.rewritten.is_empty() {
        outcome.add_note(&format!(
            "it cannot read back what it wrote to {}",
            name_list(&writes.rewritten, NOTE_LIST_BYTES)
        ));
    }
    // `git diff` tries for this lock and carries on without it.
    let refused = writes
        .refused
        .iter()
        .filter(|path| has_failed || !path.ends_with("/index.lock"));
    let refused: Vec<_> = refused.collect();
    if !refused.is_empty() {
        outcome.add_note(&format!(
            "was not allowed to write or link {}",
            name_list(&refused, NOTE_LIST_BYTES)
        ));
    }
    if writes.moved > 0 {
        let files = if writes.moved == 1 { "file" } else { "files" };
        outcome.add_note(&format!(
            "moved {} new {files} to {}",
            writes.moved, writes.moved_to
        ));
    }
    if !writes.left.is_empty() {
        outcome.add_note(&format!(
            "could not clear away {}",
            name_list(&writes.left, NOTE_LIST_BYTES)
        ));
    }
    if writes.missed_calls {
        outcome.add_note("not fully watched");
    }
}

/// The end of `output` that a result holds.
fn tail(output: &str) -> &str {
    let by_lines = output
        .rmatch_indices('\n')
        .nth(TAIL_LINES - 1)
        .map_or(0, |(at, _)| at + 1);
    let by_characters = output
        .char_indices()
        .nth_back(TAIL_CHARACTERS - 1)
        .map_or(0, |(at, _)| at);
    &output[by_lines.max(by_characters)..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_exit_has_its_status_and_note_and_only_foreseen_skips_pass_strict() {
        let no_module = "ModuleNotFoundError: No module named 'numpy.linalg'";
        let network = r#", "network": true"#;
        for (fields, exit, output, expected, passes_strict) in [
            ("", Exit::Code(0), "permission denied", "ok: ", true),
            (
                "",
                Exit::Code(3),
                "",
                "attention: needs a look (exit 3)",
                false,
            ),
            (
                "",
                Exit::Code(75),
                "",
                "skipped: not available here (exit 75)",
                true,
            ),
            ("", Exit::Code(-9), "no such host", "fail: exit -9", false),
            (
                "",
                Exit::Code(1),
                "x: no such host",
                "skipped: looks offline (exit 1)",
                false,
            ),
            ("", Exit::Code(1), "i/o timeout", "fail: exit 1", false),
            (
                network,
                Exit::Code(1),
                "i/o timeout\nbye",
                "skipped: looks offline (exit 1)",
                true,
            ),
            (
                network,
                Exit::Timeout,
                "Network is down",
                "skipped: looks offline (timeout)",
                true,
            ),
            (
                "",
                Exit::Timeout,
                "Network is down",
                "timeout: ran past its timeout and was stopped",
                false,
            ),
            (
                "",
                Exit::Frozen,
                "",
                "skipped: the machine stood still while it ran",
                false,
            ),
            (
                "",
                Exit::Code(1),
                no_module,
                "skipped: missing dependency numpy (exit 1)",
                false,
            ),
            (
                "",
                Exit::Code(127),
                "sh: 1: tsc: not found",
                "skipped: cannot start tsc: not found (exit 127)",
                false,
            ),
            (
                "",
                Exit::Code(127),
                "zsh:1: command not found: x",
                "skipped: cannot start x: not found (exit 127)",
                false,
            ),
            (
                "",
                Exit::Code(127),
                "env: ‘x’: No such file or directory",
                "skipped: cannot start x: not found (exit 127)",
                false,
            ),
            (
                "",
                Exit::Code(127),
                "127 tests failed",
                "fail: exit 127",
                false,
            ),
            (
                "",
                Exit::Code(1),
                "sh: 1: tsc: not found",
                "fail: exit 1",
                false,
            ),
            (
                "",
                Exit::NotStarted("it is not on PATH".into()),
                "",
                "skipped: cannot start check: it is not on PATH",
                false,
            ),
        ] {
            let execution = Execution {
                exit,
                output: output.into(),
                ..Execution::default()
            };
            let circumstances = Circumstances {
                module_may_be_missing: true,
                ..Circumstances::default()
            };
            let outcome = classify(&Routine::for_test(fields), execution, &circumstances);
            assert_eq!(
                format!("{}: {}", outcome.status.name(), outcome.note),
                expected
            );
            assert_eq!(!outcome.fails(true), passes_strict, "{expected}");
        }
    }
}
