//! Untangles the output of several commands, where a runner puts each one's name before its lines.
//!
//! ```text
//! packages/cart test:   1) adds the tax
//! packages/shop test:   9 passing
//! packages/cart test:      AssertionError: 1100 !== 900
//! ```
//!
//! Each command's lines are brought together, and judged without the name.

use super::words::{self, Sign, bare};
use crate::{sort, text};

const MOST_STREAMS: usize = 256;
const LONGEST_NAME: usize = 80;
/// A command prints so many lines in a row at some point. The name of a field does not repeat like that.
const BURST: usize = 3;

/// A line, and what is left of it without the command's name.
#[derive(Clone, Copy)]
pub struct Named<'a> {
    pub whole: &'a str,
    pub name: &'a str,
    pub text: &'a str,
}

pub fn untangle<'a>(texts: impl Iterator<Item = &'a str>) -> Vec<Named<'a>> {
    let mut lines: Vec<_> = texts.map(|text| split(text.trim_end())).collect();
    // Each command's name, and where its first line is.
    let mut streams: Vec<(&str, usize)> = Vec::new();
    for run in lines.chunk_by(|one, other| one.name == other.name) {
        let name = run[0].name;
        // A list of messages about one thing has no indented or empty lines.
        let has_layout = |line: &Named| line.text.is_empty() || line.text.starts_with(' ');
        if run.len() >= BURST
            && run.iter().any(has_layout)
            && is_command(name)
            && streams.len() < MOST_STREAMS
            && streams.iter().all(|(known, _)| *known != name)
        {
            streams.push((name, usize::MAX));
        }
    }
    let mut order = Vec::new();
    for (at, line) in lines.iter_mut().enumerate() {
        if let Some((_, first)) = streams.iter_mut().find(|(name, _)| *name == line.name) {
            *first = at.min(*first);
            order.push((*first, at));
        } else {
            line.name = "";
            line.text = line.whole;
            order.push((at, at));
        }
    }
    sort::ascending(&mut order);
    order.into_iter().map(|(_, at)| lines[at]).collect()
}

/// Splits after `cart:test:`, `[cart]` or `cart-1  |`.
fn split(whole: &str) -> Named<'_> {
    let start = text::head(whole, LONGEST_NAME).as_bytes();
    let is_end = |at: &usize| {
        b":]|".contains(&start[*at])
            && whole
                .as_bytes()
                .get(at + 1)
                .is_none_or(|next| *next == b' ')
    };
    let (name, rest) = whole.split_at((0..start.len()).find(is_end).map_or(0, |at| at + 1));
    Named {
        whole,
        name,
        text: rest.strip_prefix(' ').unwrap_or(rest),
    }
}

/// Whether `name` can be a command's, and is not a level such as `[INFO]`, a position or a file.
fn is_command(name: &str) -> bool {
    let lower = name.to_ascii_lowercase();
    let tokens = words::split(&lower);
    let is_other = |token: &&str| {
        let is_level = matches!(
            words::sign(bare(token)),
            Some(Sign::Error | Sign::Warning | Sign::Note | Sign::Pass | Sign::Value)
        );
        is_level || words::position_in(token).is_some() || words::has_extension(bare(token))
    };
    let is_numbered = name.starts_with('[') && words::is_number(bare(name));
    !name.starts_with(' ')
        && (1..=2).contains(&tokens.len())
        && (words::has_letter(name) || is_numbered)
        && !tokens.iter().any(is_other)
}
