//! Corrects what a line seemed to be, by the lines around it. Each step builds on those before.

use super::kind::{self, Kind};
use super::outline::Line;
use super::sections;
use super::words::{self, ARROWS, ends_in, opens_with};

pub fn mark(lines: &mut [Line]) {
    mark_diffs(lines);
    mark_listings(lines);
    mark_quotations(lines);
    mark_traces(lines);
    mark_values(lines);
    mark_messages(lines);
    mark_titles(lines);
    sections::mark(lines);
    mark_pending(lines);
    mark_skipped(lines);
    mark_bullets(lines);
    mute_asides(lines);
    mark_siblings(lines);
    mark_logs(lines);
}

/// In a diff, the header is the error, and unchanged lines are source code whatever they say.
fn mark_diffs(lines: &mut [Line]) {
    let mut is_in_diff = false;
    for at in 0..lines.len() {
        let text = lines[at].text;
        let opens_files = text.starts_with("--- ")
            && lines
                .get(at + 1)
                .is_some_and(|next| next.text.starts_with("+++ "));
        if opens_files || text.starts_with("Diff in ") {
            is_in_diff = true;
            lines[at].kind = Kind::Error;
        } else if text.starts_with("@@ ") || text.starts_with("+++ ") {
            is_in_diff = true;
            lines[at].kind = Kind::Blank;
        } else if is_in_diff && (text == "+" || text == "-") {
            // Which empty line a diff picks depends on the lines around it.
            lines[at].kind = Kind::Source;
        } else if is_in_diff && opens_with(text, "+-") && !text.starts_with("---") {
            lines[at].kind = Kind::Value;
        } else if is_in_diff && text.starts_with(' ') {
            lines[at].kind = Kind::Source;
        } else {
            is_in_diff = false;
        }
    }
}

/// Right under an error, two lines numbered in order are enough, and need no colon.
fn mark_quotations(lines: &mut [Line]) {
    let number_of = |line: &Line| line.text.split_whitespace().next()?.parse::<usize>().ok();
    for at in 2..lines.len() {
        let is_next = number_of(&lines[at - 1])
            .is_some_and(|number| number_of(&lines[at]) == Some(number.wrapping_add(1)));
        let above = &lines[at - 2];
        if is_next
            && (above.kind == Kind::Source
                || (above.kind == Kind::Error && words::has_path(above.text)))
        {
            lines[at - 1].kind = Kind::Source;
            lines[at].kind = Kind::Source;
        }
    }
}

/// A shell that traces its commands puts `+` before each, as a diff does. Its own commands give it away.
fn mark_traces(lines: &mut [Line]) {
    const SIGNS: &str = "++ |+ cd |+ set |+ exit |+ echo |+ '[' ";
    let is_sign = |line: &Line| SIGNS.split('|').any(|sign| line.text.starts_with(sign));
    let is_removed = |line: &Line| line.kind == Kind::Value && line.text.starts_with('-');
    if !lines.iter().any(is_sign)
        || lines
            .iter()
            .any(|line| is_removed(line) || line.text.starts_with("@@ "))
    {
        return;
    }
    for line in lines {
        if line.text.starts_with('+') && line.text.trim_start_matches('+').starts_with(' ') {
            line.kind = Kind::Progress;
        }
    }
}

/// Three lines in a row that are numbered in order, as in `11: code`, are source code.
fn mark_listings(lines: &mut [Line]) {
    let mut next_number = None;
    let mut start = 0;
    for at in 0..lines.len() {
        let numbered = words::after_any(lines[at].text, " =>");
        let number = numbered
            .split_once(':')
            .and_then(|(number, _)| number.parse::<usize>().ok());
        if number.is_none() || number != next_number {
            start = at;
        }
        next_number = number.map(|number| number.wrapping_add(1));
        if at >= start + 2 {
            for line in &mut lines[at - 2..=at] {
                if line.kind != Kind::Error {
                    line.kind = Kind::Source;
                }
            }
        }
    }
}

/// After `Expected:` or `but was`, the value is on the next line. A comparison that ends in `ok` has passed.
fn mark_values(lines: &mut [Line]) {
    for at in 1..lines.len() {
        let above = &lines[at - 1];
        // As in `Expected`, a value, `to equal` and another value.
        let is_matcher = |line: &Line| line.text.trim_start().starts_with("to ");
        let is_announced = above.kind == Kind::Value
            && (ends_in(above.text, ":")
                || above.text.ends_with(" was")
                || above.text.trim_start() == "Expected"
                || is_matcher(above)
                || is_matcher(&lines[at]));
        if is_announced && matches!(lines[at].kind, Kind::Plain | Kind::Total | Kind::Path) {
            lines[at].kind = Kind::Value;
        }
        let mut start = at;
        while lines[at].text == "ok" && start > 0 && lines[start - 1].kind == Kind::Value {
            start -= 1;
            lines[start].kind = Kind::Pass;
        }
    }
}

/// A line with no label is an error if it leads to a position or to quoted code, and source code if carets do.
fn mark_messages(lines: &mut [Line]) {
    for at in 1..lines.len() {
        let text = lines[at].text.trim_start();
        let is_announced = lines[at - 1].text.contains(": ")
            && ends_in(lines[at - 1].text, ":")
            && lines[at - 1].indent() < lines[at].indent();
        let points = lines[at].kind == Kind::Place && (opens_with(text, ARROWS) || is_announced);
        let underlines = opens_with(text, "^~");
        let quotes_code = lines[at].kind == Kind::Source
            && lines[at - 1].kind == Kind::Plain
            && lines[at - 1].indent() == 0
            && words::has_path(lines[at - 1].text);
        let above = &mut lines[at - 1];
        if (points || quotes_code)
            && matches!(
                above.kind,
                Kind::Plain | Kind::Trouble | Kind::Value | Kind::Total | Kind::Verdict
            )
        {
            above.kind = Kind::Error;
        } else if underlines
            && !opens_with(above.text.trim_start(), "^E+-")
            && above.kind != Kind::Blank
        {
            above.kind = Kind::Source;
        }
    }
}

/// A table's header is no failure, and neither is a title over a warning or over a test that passes.
fn mark_titles(lines: &mut [Line]) {
    let mut above: Option<usize> = None;
    for at in 0..lines.len() {
        let kind = lines[at].kind;
        if kind == Kind::Blank {
            continue;
        }
        let indent = lines[at].indent();
        if let Some(title) = above.map(|above| &mut lines[above]) {
            let is_over_pass =
                kind == Kind::Pass && title.kind == Kind::Trouble && opens_with(title.text, "#");
            let is_over_warning =
                kind == Kind::Warning && indent > title.indent() && ends_in(title.text, "━─-");
            if is_over_pass || is_over_warning {
                title.kind = kind;
            } else if is_table_header(title.text) {
                title.kind = Kind::Total;
            }
        }
        above = Some(at);
    }
}

/// Whether `text` is three or more columns, each of words that start with a capital.
fn is_table_header(text: &str) -> bool {
    let mut columns = 0;
    for column in text.split("  ") {
        match column.trim().as_bytes() {
            [] => {}
            [b'A'..=b'Z', rest @ ..]
                if rest
                    .iter()
                    .all(|&byte| byte.is_ascii_alphabetic() || byte == b' ') =>
            {
                columns += 1
            }
            _ => return false,
        }
    }
    columns >= 3
}

/// Tests that are put off are numbered as failures are, but under a heading of their own.
fn mark_pending(lines: &mut [Line]) {
    let mut is_pending = false;
    for line in lines {
        let first = line.text.split_whitespace().next().unwrap_or_default();
        if first.strip_suffix(')').is_some_and(words::is_number) {
            if is_pending {
                line.kind = Kind::Pass;
            }
        } else if line.kind != Kind::Blank && line.indent() == 0 {
            is_pending = first == "Pending:";
        }
    }
}

/// In a list of ticked tests, a dash in the place of the tick marks one that was skipped.
fn mark_skipped(lines: &mut [Line]) {
    for at in 1..lines.len() {
        for (dashed, ticked) in [(at - 1, at), (at, at - 1)] {
            let indent = lines[dashed].indent();
            if indent > 0
                && lines[dashed].text[indent..].starts_with("-  ")
                && lines[ticked].indent() == indent
                && opens_with(&lines[ticked].text[indent..], kind::PASS_MARKS)
            {
                lines[dashed].kind = Kind::Pass;
            }
        }
    }
}

/// Where one item of a list is marked as failed, the others have passed, although they look like a diff.
fn mark_bullets(lines: &mut [Line]) {
    let is_item = |line: &Line| {
        let text = line.text.trim_start();
        line.indent() > 0 && (kind::is_changed(text) || opens_with(text, kind::FAIL_MARKS))
    };
    let has_failed = |line: &Line| {
        opens_with(line.text.trim_start(), kind::FAIL_MARKS) || line.text.ends_with("[FAILED]")
    };
    for list in lines
        .chunk_by_mut(|one, next| is_item(one) && is_item(next) && one.indent() == next.indent())
    {
        let has_bullet = |bullet| {
            list.iter()
                .any(|line| line.text.trim_start().starts_with(bullet))
        };
        let is_diff = has_bullet('+') && has_bullet('-');
        if list.len() > 5 && !is_diff && list.iter().any(has_failed) {
            for line in list.iter_mut().filter(|line| !has_failed(line)) {
                line.kind = Kind::Pass;
            }
        }
    }
}

/// What stands indented under a warning, a note or a pass is part of it, unless it is an error of its own.
fn mute_asides(lines: &mut [Line]) {
    let mut aside: Option<(Kind, usize)> = None;
    for line in lines {
        match (line.kind, aside) {
            (Kind::Blank | Kind::Source, _) => {}
            (Kind::Error, _) => aside = None,
            (_, Some((kind, indent))) if line.indent() > indent => {
                line.kind = if kind == Kind::Pass { kind } else { Kind::Note };
            }
            (Kind::Warning | Kind::Pass, _) => aside = Some((line.kind, line.indent())),
            _ => aside = None,
        }
    }
}

/// Where one `FILE: message` is an error, so are the others, although their words may not show it.
fn mark_siblings(lines: &mut [Line]) {
    let is_model = |line: &Line| line.kind == Kind::Error && is_about_file(line.text);
    if !lines.iter().any(is_model) {
        return;
    }
    for line in lines {
        let is_undecided = matches!(line.kind, Kind::Plain | Kind::Trouble | Kind::Value);
        if is_undecided && is_about_file(line.text) {
            line.kind = Kind::Error;
        }
    }
}

/// Whether `text` is `FILE: message`, with no position. One that ends in a colon only leads to a message.
fn is_about_file(text: &str) -> bool {
    let Some((label, message)) = text.trim_start().split_once(": ") else {
        return false;
    };
    let file = label.split(':').next().unwrap_or_default();
    !label.contains(' ')
        && words::is_path(file)
        && words::position_in(label).is_none()
        && !ends_in(message, ":")
}

/// What tests log may start with a position, as an error does. It shows by standing indented right above passes.
///
/// Parallel tests mix their lines, so then no such line is an error unless its words say so.
fn mark_logs(lines: &mut [Line]) {
    let is_above_pass = |pair: &&[Line]| {
        pair[1].kind == Kind::Pass && pair[1].indent() < pair[0].indent() && may_be_log(&pair[0])
    };
    if lines.windows(2).filter(is_above_pass).count() < 3 {
        return;
    }
    for line in lines.iter_mut().filter(|line| may_be_log(line)) {
        line.kind = Kind::Plain;
    }
}

fn may_be_log(line: &Line) -> bool {
    let Some((position, message)) = line.text.trim_start().split_once(' ') else {
        return false;
    };
    line.kind == Kind::Error
        && line.indent() > 0
        && words::position_in(position).is_some()
        && matches!(kind::of(message), Kind::Plain | Kind::Progress)
}
