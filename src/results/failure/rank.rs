//! Orders lines by how much they help to say what broke and where.
//!
//! Each line gets a cost: that of its report, which grows with the reports before it, plus that of its part in the
//! report. So a few failures are shown in depth, and many by their first lines.

use super::kind::Kind;
use super::outline::{Line, REACH};
use super::{sections, stable, words};
use crate::sort;

/// Added to what is not part of the most recently joined reports.
const OLD: usize = 24;
const NEAREST_FILE: usize = 5;
const PARENT: usize = 8;
const TOTAL: usize = 9;
const STRAY: usize = 14;
const MOST_STRAYS: usize = 6;
/// Lines that cost more are not worth their space, even if there is room.
const FILLER: usize = 30;
/// The lines above an error that may name its test.
const LEAD_IN: usize = 3;
const SEEN_SLOTS: usize = 1 << 16;

/// A line that is worth showing.
pub struct Choice {
    pub at: usize,
    pub has_joined: bool,
}

/// The lines worth showing, best first. `joined` tells for each line whether it opens a recently joined report.
pub fn best_first(lines: &[Line], joined: &[bool]) -> Vec<Choice> {
    let mut costs = Costs {
        lines,
        is_located: lines
            .iter()
            .any(|line| line.is_located() || (line.kind == Kind::Trouble && line.has_file())),
        best: vec![(usize::MAX, false); lines.len()],
    };
    let any_joined = joined.contains(&true);
    let old = if any_joined { OLD } else { 0 };
    let mut heads = [Vec::new(), Vec::new()];
    for (at, line) in lines.iter().enumerate() {
        if line.head == Some(at) {
            heads[usize::from(joined[at])].push(at);
        }
    }
    costs.add_reports(&heads[0], old, false);
    costs.add_reports(&heads[1], 0, true);
    let totals = (0..lines.len())
        .rev()
        .filter(|&at| matches!(lines[at].kind, Kind::Total | Kind::Verdict));
    for (count, at) in totals.take(3).enumerate() {
        costs.offer(at, old + TOTAL + 4 * count, false);
    }
    // Details may stand far from the error that they belong to.
    let mut strays = 0;
    for (at, line) in lines.iter().enumerate() {
        let is_stray = line.head.is_none() && matches!(line.kind, Kind::Value | Kind::Place);
        let follows_report = heads
            .iter()
            .any(|heads| heads.first().is_some_and(|&first| first < at));
        let is_detail = (is_stray && follows_report) || line.falls_short();
        if is_detail && strays < MOST_STRAYS && !words::is_in_library(line.text) {
            costs.offer(at, old + STRAY + 2 * strays, false);
            strays += 1;
        }
    }
    if heads.iter().all(Vec::is_empty) {
        for (count, at) in (0..lines.len()).rev().take(FILLER).enumerate() {
            costs.offer(at, count, false);
        }
    }
    let mut order = Vec::new();
    for (at, &(cost, _)) in costs.best.iter().enumerate() {
        if cost != usize::MAX {
            order.push((cost, at));
        }
    }
    sort::ascending(&mut order);
    order
        .into_iter()
        .map(|(_, at)| Choice {
            at,
            has_joined: costs.best[at].1,
        })
        .collect()
}

struct Costs<'a> {
    lines: &'a [Line<'a>],
    /// Whether some report says where it is.
    is_located: bool,
    /// Each line's lowest cost so far, and whether a joined report wants it.
    best: Vec<(usize, bool)>,
}

impl Costs<'_> {
    fn offer(&mut self, at: usize, cost: usize, has_joined: bool) {
        if self.lines[at].kind != Kind::Blank {
            let best = &mut self.best[at];
            *best = (best.0.min(cost), best.1 || has_joined);
        }
    }

    /// Reports count from both ends, since some tools put the cause first and others last.
    fn add_reports(&mut self, heads: &[usize], base: usize, has_joined: bool) {
        let mut tiers: [Vec<usize>; 4] = Default::default();
        let mut seen = vec![false; SEEN_SLOTS];
        let mut gists = vec![false; SEEN_SLOTS];
        for &head in heads {
            let line = &self.lines[head];
            let tier = match line.kind {
                _ if !is_first(&mut seen, line.hash.unwrap_or_default()) => 3,
                Kind::Error if !is_logged(line.text) => 0,
                Kind::Error | Kind::Trouble | Kind::Warning | Kind::Value => 1,
                _ => 2,
            };
            // Each message once, before the same message about other files.
            let is_echo = tier < 2 && !is_first(&mut gists, stable::gist(line.text));
            let tier = tier + usize::from(is_echo);
            tiers[tier].push(head);
        }
        let mut base = base;
        for tier in tiers.iter().filter(|tier| !tier.is_empty()) {
            for (before, &head) in tier.iter().enumerate() {
                let after = tier.len() - 1 - before;
                self.add_report(head, base + before.min(2 * after + 2), has_joined);
            }
            base += 4 + tier.len().min(8);
        }
    }

    /// Where no error says where it is, the files that were named last may.
    fn add_nearest_files(&mut self, head: usize, cost: usize, has_joined: bool) {
        let lines = self.lines;
        let names_file = |at: &usize| {
            let line = &lines[*at];
            let is_traced_command = line.kind == Kind::Progress && line.text.starts_with('+');
            (is_traced_command || matches!(line.kind, Kind::Plain | Kind::Path | Kind::Value))
                && words::has_path(line.text)
                && !words::is_in_library(line.text)
        };
        let nearest = (head.saturating_sub(REACH)..head).rev().filter(names_file);
        for (count, at) in nearest.take(2).enumerate() {
            self.offer(at, cost + 8 * count, has_joined);
        }
    }

    /// The titles that an indented error stands under.
    fn add_parents(&mut self, head: usize, cost: usize, has_joined: bool) {
        let lines = self.lines;
        let mut indent = lines[head].indent();
        for at in (head.saturating_sub(REACH)..head).rev() {
            let line = &lines[at];
            if line.kind != Kind::Blank && line.indent() < indent {
                if line.kind != Kind::Plain || line.indent() == 0 {
                    return;
                }
                indent = line.indent();
                self.offer(at, cost, has_joined);
            }
        }
    }

    fn add_report(&mut self, head: usize, base: usize, has_joined: bool) {
        let lines = self.lines;
        self.offer(head, base, has_joined);
        if let Some(heading) = lines[head].heading {
            self.offer(heading, base, has_joined);
        }
        let mut places = 0;
        let mut details = 0;
        let mut others = 0;
        for (at, line) in lines.iter().enumerate().skip(head + 1) {
            if line.head != Some(head) {
                break;
            }
            let (count, first_cost, step) = match line.kind {
                Kind::Blank | Kind::Progress => continue,
                Kind::Plain | Kind::Path | Kind::Source
                    if line.hash.is_none() && is_in_library_frame(lines, at) =>
                {
                    continue;
                }
                Kind::Place | Kind::Path if words::is_in_library(line.text) => continue,
                // The heading of the next file's reports.
                Kind::Path if line.indent() < lines[head].indent() => break,
                // The head only announces this line, as `1) Failure:` does.
                _ if at == head + 1 && words::ends_in(lines[head].text, ":") => {
                    (&mut details, 0, 0)
                }
                Kind::Place => (&mut places, 2, 5),
                _ if line.hash.is_some() => (&mut details, 2, 1),
                Kind::Source if line.text.trim_start().starts_with('>') => (&mut details, 6, 1),
                Kind::Source | Kind::Note => (&mut others, 12, 1),
                _ if line.indent() <= lines[head].indent() && others > 2 => continue,
                _ => (&mut others, 7, 2),
            };
            let cost = first_cost + step * *count;
            *count += 1;
            if cost <= FILLER || line.hash.is_some() {
                self.offer(at, base + cost, has_joined);
            }
        }
        if sections::title_in(lines[head].text).is_some() {
            // What stands above a title belongs to another report.
            return;
        }
        if !self.is_located {
            self.add_nearest_files(head, base + NEAREST_FILE, has_joined);
        }
        self.add_parents(head, base + PARENT, has_joined);
        let above = (0..head)
            .rev()
            .take(2 * LEAD_IN)
            .filter(|&at| lines[at].kind != Kind::Blank);
        for (count, at) in above.take(LEAD_IN).enumerate() {
            let line = &lines[at];
            let cost = match line.kind {
                Kind::Place if !words::is_in_library(line.text) => 3,
                Kind::Plain | Kind::Path | Kind::Value | Kind::Source | Kind::Trouble
                    if line.head != Some(at) =>
                {
                    8
                }
                _ => break,
            };
            self.offer(
                at,
                base + cost + 3 * count,
                has_joined && line.head.is_none(),
            );
        }
    }
}

/// A frame may take two lines: a function above its position, or a position above its code. The second is indented more.
fn is_in_library_frame(lines: &[Line], at: usize) -> bool {
    let is_frame = |line: &Line| line.kind == Kind::Place && words::is_in_library(line.text);
    let indent = lines[at].indent();
    let above = &lines[at - 1];
    (is_frame(above) && above.indent() < indent)
        || lines
            .get(at + 1)
            .is_some_and(|below| is_frame(below) && below.indent() > indent)
}

/// Marks `hash` as seen, and tells whether it was not yet. A collision only moves a line further back.
fn is_first(seen: &mut [bool], hash: u64) -> bool {
    !std::mem::replace(&mut seen[hash as usize % SEEN_SLOTS], true)
}

/// Whether `text` has a time of day, as what a program logs while its tests pass does.
fn is_logged(text: &str) -> bool {
    text.as_bytes().windows(7).any(|time| {
        matches!(
            time,
            [
                b'0'..=b'9',
                b':',
                b'0'..=b'5',
                b'0'..=b'9',
                b':',
                b'0'..=b'5',
                b'0'..=b'9'
            ]
        )
    })
}
