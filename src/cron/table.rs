//! The list of tasks for a person at a terminal: one line for each, within 80 columns.

use super::listing::{FIRING_IS_OFF, NO_TASKS};
use super::store::{Live, Tasks};
use crate::text;
use crate::time::{DAY, HOUR, MINUTE, Time};

const LINE_WIDTH: usize = 80;
const HEADINGS: Row<&str> = ["id", "schedule", "next", "last delivery", "prompt"];
/// Of all columns but the prompt, which gets what they leave.
const MAX_WIDTHS: [usize; 4] = [20, 16, 8, 20];
/// Enough of a session's id to tell it from the others.
const SESSION_BYTES: usize = 8;

type Row<T> = [T; 5];

pub fn text(tasks: &Tasks, now: Time) -> String {
    let mut rows = vec![HEADINGS.map(String::from)];
    for live in &tasks.live {
        rows.push(row(live, now));
    }
    let mut lines = match tasks.live.len() + tasks.damaged.len() {
        0 => vec![NO_TASKS.into()],
        _ => align(&rows),
    };
    for (_, cause) in &tasks.damaged {
        lines.push(fit(&format!("damaged: {cause}"), LINE_WIDTH));
    }
    if super::is_disabled() {
        lines.push(FIRING_IS_OFF.replacen(": ", ":\n", 1));
    }
    lines.join("\n") + "\n"
}

fn row(live: &Live, now: Time) -> Row<String> {
    let task = &live.task;
    let schedule = if task.recurring {
        &task.expression.text
    } else {
        "once"
    };
    let next = match live.next.due.since(now) {
        ..=0 => "due".into(),
        wait => format!("in {}", roughly(wait)),
    };
    let mut last = String::from("none");
    if let Some(delivered) = task.history.delivered {
        last = format!("{} ago", roughly(now.since(delivered).max(0)));
        if let Some(session) = &task.history.owner {
            let id = session.trim_start_matches("session_");
            last += " to ";
            last += text::head(id, SESSION_BYTES);
        }
    }
    let prompt = task.prompt.trim().into();
    [task.label().into(), schedule.into(), next, last, prompt]
}

fn roughly(length: i64) -> String {
    let (unit, letter) = match length {
        _ if length >= 2 * DAY => (DAY, 'd'),
        _ if length >= 2 * HOUR => (HOUR, 'h'),
        _ => (MINUTE, 'm'),
    };
    format!("{}{letter}", (length + unit / 2) / unit)
}

fn align(rows: &[Row<String>]) -> Vec<String> {
    let mut lines = vec![String::new(); rows.len()];
    for (column, max_width) in MAX_WIDTHS.iter().enumerate() {
        let mut widest = 0;
        for row in rows {
            widest = widest.max(width(&fit(&row[column], *max_width)));
        }
        for (line, row) in lines.iter_mut().zip(rows) {
            let cell = fit(&row[column], *max_width);
            *line += &cell;
            *line += &" ".repeat(widest + 2 - width(&cell));
        }
    }
    for (line, row) in lines.iter_mut().zip(rows) {
        *line += &fit(&row[4], LINE_WIDTH - width(line));
    }
    lines
}

/// The most columns that a terminal may take for `text`. Wide characters start at U+1100.
fn width(text: &str) -> usize {
    let is_wide = |character: &char| *character >= '\u{1100}' && *character != '…';
    text.chars().count() + text.chars().filter(is_wide).count()
}

/// `text` on one line, cut to `columns`.
fn fit(text: &str, columns: usize) -> String {
    // No character takes more than four bytes, so the rest could never show.
    let start = text::head(text, 4 * (columns + 1));
    let mut shown = text::visible(&start.replace(['\n', '\t'], " "));
    if width(&shown) > columns {
        while width(&shown) >= columns {
            shown.pop();
        }
        shown.push('…');
    }
    shown
}
