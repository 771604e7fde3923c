//! The `<cron-fire>` envelope that a prompt arrives in.

use super::task::Fire;
use crate::text;
use crate::time::{HOUR, Time};

/// Our own tags, and those that agents wrap a hook's text in.
const RESERVED_TAGS: &[&str] = &[
    "cron-fire",
    "prompt",
    "system-reminder",
    "system_reminder",
    "hook_context",
    "hook_result",
    "hook_prompt",
    "task-notification",
];

/// `prompt` in the envelope of `fire`. A valid id and expression need no escaping.
pub fn envelope(fire: &Fire, prompt: &str, now: Time) -> String {
    let Fire {
        task,
        count,
        is_stale,
        ..
    } = fire;
    let late = if now.0 - fire.due.0 > HOUR {
        format!(" dueAt=\"{}\"", fire.due.local(true))
    } else {
        String::new()
    };
    format!(
        "<cron-fire jobId=\"{}\" cron=\"{}\" recurring=\"{}\" coalescedCount=\"{count}\" stale=\"{is_stale}\"{late}>\n\
         <prompt>\n{}\n</prompt>\n</cron-fire>",
        task.id,
        task.expression.text,
        task.recurring,
        as_text(prompt),
    )
}

/// `text` as it is, except for what could open or close a reserved tag, or drive a terminal.
pub fn as_text(text: &str) -> String {
    let text = text::visible(&text.replace("\r\n", "\n"));
    let mut pieces = text.split('<');
    let first = String::from(pieces.next().unwrap_or_default());
    pieces.fold(first, |escaped, piece| {
        let mut name = piece
            .trim_start_matches(|character: char| character == '/' || character.is_whitespace());
        name = name
            .split(|character: char| {
                !character.is_ascii_alphanumeric() && !"-_".contains(character)
            })
            .next()
            .unwrap_or(name);
        escaped
            + if RESERVED_TAGS
                .iter()
                .any(|tag| tag.eq_ignore_ascii_case(name))
            {
                "&lt;"
            } else {
                "<"
            }
            + piece
    })
}
