//! What broke: the lines of a finding's output that say so, and the identity that tells one failure from another.
//!
//! The rules go by the shapes of lines, and never by the name of a tool. When in doubt, a failure is new.
//!
//! | Step | File |
//! | --- | --- |
//! | Thin out output that is too long to keep | `sieve` |
//! | Untangle several commands' lines | `streams` |
//! | Judge each line by itself | `kind`, `signs`, `words` |
//! | Judge it again among its neighbours | `context`, `sections`, `files` |
//! | Group lines into reports, and find the key lines | `outline` |
//! | Hash and count those | `numbers`, `stable`, `identity` |
//! | Choose what to show | `rank` |

mod context;
mod files;
mod identity;
mod kind;
mod numbers;
mod outline;
mod rank;
mod sections;
mod sieve;
mod signs;
mod stable;
mod streams;
#[cfg(test)]
mod tests;
mod words;

pub use identity::Identity;
pub use sections::without_rule;
pub use sieve::{Sieve, line_start};

use crate::json::{Json, object};
use crate::text;
use identity::Novelty;
use outline::Line;

const EXCERPT_BYTES: usize = 1000;
/// What is stored for [`Failure::text`] to choose from.
const STORED_BYTES: usize = 1800;
const LINE_BYTES: usize = 320;
const MOST_NEW: usize = 10;
/// Lines before this many final ones go through the sieve.
const MOST_LINES: usize = 20_000;
/// How close a line that merely occurs more often must be to a new one, to be taken for part of the same news.
const NEARBY: usize = 3;

/// What a finding's output says broke.
#[derive(Clone, Default, Debug)]
pub struct Failure {
    /// The most telling lines, in the output's order.
    pub excerpt: String,
    /// The first key lines that the run before lacked.
    pub new: Vec<String>,
    pub identity: Identity,
    /// Best first.
    quotes: Vec<Quote>,
}

/// A line that is worth showing.
#[derive(Clone, Debug)]
struct Quote {
    text: String,
    /// Its place in the output.
    at: usize,
    /// It belongs to what most recently joined the failure.
    has_joined: bool,
}

/// Masked output, and what is known about its run.
#[derive(Default)]
pub struct Source<'a> {
    /// What a [`Sieve`] kept of the output before `tail`.
    pub sieved: &'a str,
    /// The sieve's checksum of what it had no room for.
    pub unread: u64,
    pub tail: &'a str,
    /// The worktree's path.
    pub root: &'a str,
    /// The failure of the run before.
    pub earlier: Option<&'a Identity>,
}

impl Failure {
    /// The failure in stored output.
    pub fn of_output(output: &str) -> Failure {
        Failure::of(&Source {
            tail: output,
            ..Source::default()
        })
    }

    pub fn of(source: &Source) -> Failure {
        let surplus = source
            .tail
            .rmatch_indices('\n')
            .nth(MOST_LINES)
            .map_or(0, |(at, _)| at + 1);
        let mut sieve = Sieve::default();
        if surplus > 0 {
            sieve.push(&source.tail.as_bytes()[..surplus]);
        }
        let (middle, unread) = sieve.finish();
        let texts = source
            .sieved
            .lines()
            .chain(middle.lines())
            .chain(source.tail[surplus..].lines());
        let lines = outline::read(texts, source.root);

        let hashes = lines.iter().filter_map(|line| line.hash).collect();
        let mut failure = Failure {
            identity: Identity::of_hashes(hashes, source.unread.wrapping_add(unread)),
            ..Failure::default()
        };
        let new = new_lines(
            &lines,
            &failure.identity,
            source.earlier.unwrap_or(&Identity::default()),
        );
        for &at in new.iter().take(MOST_NEW) {
            failure
                .new
                .push(shortened(lines[at].whole.trim_start(), LINE_BYTES));
        }
        let joined = match source.earlier {
            Some(earlier) if new.is_empty() => recent_lines(&lines, earlier),
            Some(_) => new,
            None => Vec::new(),
        };
        failure.quote(&lines, &joined);
        failure.excerpt = failure.render(EXCERPT_BYTES, false);
        failure
    }

    /// What to show within `budget` bytes: what most recently joined the failure, then the rest.
    pub fn text(&self, budget: usize) -> String {
        self.render(budget, true)
    }

    /// The lines that are worth showing, best first.
    pub fn best_lines(&self) -> impl Iterator<Item = &str> {
        self.quotes.iter().map(|quote| quote.text.as_str())
    }

    pub fn to_json(&self) -> Json {
        let mut quotes = Vec::new();
        for quote in &self.quotes {
            let mark = if quote.has_joined { '+' } else { ' ' };
            quotes.push(format!("{}:{mark}{}", quote.at, quote.text));
        }
        object! {"lines": Json::list(quotes), "new": Json::list(&self.new), "identity": self.identity.to_text()}
    }

    pub fn from_json(mut json: Json) -> Option<Failure> {
        let mut failure = Failure {
            new: json.take("new")?.into_strings()?,
            identity: Identity::parse(json.text("identity")?),
            ..Failure::default()
        };
        for stored in json.take("lines")?.into_strings()? {
            let (at, marked) = stored.split_once(':')?;
            let (mark, text) = marked.split_at_checked(1)?;
            failure.quotes.push(Quote {
                text: text.into(),
                at: at.parse().ok()?,
                has_joined: mark == "+",
            });
        }
        failure.excerpt = failure.render(EXCERPT_BYTES, false);
        Some(failure)
    }

    /// Stores the best of `lines`, favouring the reports that the `joined` ones are part of.
    fn quote(&mut self, lines: &[Line], joined: &[usize]) {
        let mut opens_joined = vec![false; lines.len()];
        for &at in joined {
            opens_joined[lines[at].head.unwrap_or(at)] = true;
            self.identity
                .mark_recent(lines[at].hash.unwrap_or_default());
        }
        let mut bytes = 0;
        for choice in rank::best_first(lines, &opens_joined) {
            let line = &lines[choice.at];
            let text = shortened(line.whole, LINE_BYTES);
            let is_repeat = self.quotes.iter().any(|quote| {
                quote.text.trim_start() == text.trim_start()
                    && lines[quote.at].heading == line.heading
            });
            if !is_repeat {
                bytes += text.len() + 1;
                self.quotes.push(Quote {
                    text,
                    at: choice.at,
                    has_joined: choice.has_joined,
                });
            }
            if bytes > STORED_BYTES {
                break;
            }
        }
    }

    fn render(&self, budget: usize, joined_first: bool) -> String {
        let mut chosen: Vec<((bool, usize), String)> = Vec::new();
        // The last line needs no newline.
        let mut room = budget + 1;
        for quote in &self.quotes {
            if quote.text.len() >= room && !chosen.is_empty() {
                continue;
            }
            let text = shortened(&quote.text, room - 1);
            room -= text.len() + 1;
            let order = (joined_first && !quote.has_joined, quote.at);
            let at = chosen.partition_point(|(other, _)| *other < order);
            chosen.insert(at, (order, text));
        }
        let texts: Vec<String> = chosen.into_iter().map(|(_, text)| text).collect();
        texts.join("\n")
    }
}

/// The key lines that `earlier` lacks.
fn new_lines(lines: &[Line], identity: &Identity, earlier: &Identity) -> Vec<usize> {
    let mut novelties = Vec::new();
    for line in lines {
        novelties.push(
            line.hash
                .map_or(Novelty::Known, |hash| identity.novelty(hash, earlier)),
        );
    }
    // Equal lines cannot be told apart, so the new one among them is taken to be near other news, if there is any.
    let any_absent = novelties.contains(&Novelty::Absent);
    let mut new = Vec::new();
    for (at, novelty) in novelties.iter().enumerate() {
        let nearby = &novelties[at.saturating_sub(NEARBY)..novelties.len().min(at + NEARBY)];
        if *novelty != Novelty::Known && (!any_absent || nearby.contains(&Novelty::Absent)) {
            new.push(at);
        }
    }
    new
}

/// The key lines that were the last to join `earlier`.
fn recent_lines(lines: &[Line], earlier: &Identity) -> Vec<usize> {
    (0..lines.len())
        .filter(|&at| lines[at].hash.is_some_and(|hash| earlier.is_recent(hash)))
        .collect()
}

/// `line` within `bytes`, without its middle if need be.
fn shortened(line: &str, bytes: usize) -> String {
    const GAP: &str = "…";
    match bytes.checked_sub(GAP.len()) {
        Some(room) if line.len() > bytes => [
            text::head(line, room - room / 3),
            GAP,
            text::tail(line, room / 3),
        ]
        .concat(),
        _ => text::head(line, bytes).into(),
    }
}
