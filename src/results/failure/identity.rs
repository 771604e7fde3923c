//! What makes two failures the same: which key lines they have, and how often.
//!
//! Only hashes are kept, never text. Lines beyond the bound are folded into one more hash, so any change among them
//! makes the failure new.

use super::stable;
use crate::sort;
use std::fmt::Write;

const MOST_LINES: usize = 1000;
/// A line that occurs more often than this is a flood, whose size means nothing.
const MOST_REPEATS: u8 = u8::MAX;
const HASH_DIGITS: usize = 10;
/// Set in the hash that stands for folded lines, and in no line's own hash.
const FOLDED: u64 = 1 << stable::HASH_BITS;

/// A failure's key lines, without what differs from run to run.
#[derive(Clone, Default, Debug)]
pub struct Identity {
    /// Sorted by hash.
    entries: Vec<Entry>,
}

#[derive(Clone, Copy, Debug)]
struct Entry {
    hash: u64,
    count: u8,
    /// The line was among the last to join the failure.
    is_recent: bool,
}

/// How a line of this run compares with an earlier identity.
#[derive(Clone, Copy, PartialEq, Debug)]
pub(super) enum Novelty {
    Known,
    /// It was there, but less often.
    Oftener,
    Absent,
}

impl Identity {
    /// Counts `hashes`. `unread` is a checksum of the output that no hash covers.
    pub(super) fn of_hashes(mut hashes: Vec<u64>, unread: u64) -> Identity {
        sort::ascending(&mut hashes);
        let mut identity = Identity::default();
        let mut folded = unread;
        for equal in hashes.chunk_by(|left, right| left == right) {
            let count = u8::try_from(equal.len()).unwrap_or(MOST_REPEATS);
            if identity.entries.len() < MOST_LINES {
                identity.raise(equal[0], count);
            } else {
                folded = folded.wrapping_add(equal[0] * u64::from(count));
            }
        }
        if folded != 0 {
            identity.raise(FOLDED | (folded % FOLDED), 1);
        }
        identity
    }

    /// This identity with lines of our own, such as a timeout.
    pub fn with_lines(mut self, lines: &[String]) -> Identity {
        let hashes = lines.iter().map(|line| stable::hash("", line, ""));
        self.merge(&Identity::of_hashes(hashes.collect(), 0));
        self
    }

    /// Whether this has a line, or more of one, that `known` lacks.
    pub fn adds_to(&self, known: &Identity) -> bool {
        self.entries
            .iter()
            .any(|entry| entry.count > known.count(entry.hash))
    }

    /// Adds the lines of `other`. Beyond the bound, lines that `other` lacks are forgotten first.
    pub fn merge(&mut self, other: &Identity) {
        for entry in &other.entries {
            self.raise(entry.hash, entry.count);
        }
        // Room for a full identity's folded hash, and for some lines of our own beside it.
        let mut excess = self.entries.len().saturating_sub(MOST_LINES + 64);
        self.entries.retain(|entry| {
            let goes = excess > 0 && other.count(entry.hash) == 0;
            excess -= usize::from(goes);
            !goes
        });
    }

    /// For each line: `+` if it is recent or else `.`, its hash, and its count unless that is 1, in hex.
    pub fn to_text(&self) -> String {
        let mut text = String::new();
        for entry in &self.entries {
            text.push(if entry.is_recent { '+' } else { '.' });
            let _ = write!(text, "{:01$x}", entry.hash, HASH_DIGITS);
            if entry.count > 1 {
                let _ = write!(text, "{:x}", entry.count);
            }
        }
        text
    }

    /// Reads [`Identity::to_text`]. What cannot be read is left out, and so counts as new when it is next seen.
    pub fn parse(text: &str) -> Identity {
        let mut identity = Identity::default();
        let marks = text.matches(['+', '.']);
        for (mark, digits) in marks.zip(text.split(['+', '.']).skip(1)) {
            if let Some((hash, count)) = digits.split_at_checked(HASH_DIGITS)
                && let Ok(hash) = u64::from_str_radix(hash, 16)
            {
                let count = u8::from_str_radix(count, 16).unwrap_or(1);
                identity.raise(hash, count).is_recent = mark == "+";
            }
        }
        identity
    }

    /// How the line with `hash` compares with `earlier`. A line that either side folded is taken as known.
    pub(super) fn novelty(&self, hash: u64, earlier: &Identity) -> Novelty {
        match earlier.count(hash) {
            0 if earlier.may_have_folded(hash) => Novelty::Known,
            0 => Novelty::Absent,
            count if count < self.count(hash) => Novelty::Oftener,
            _ => Novelty::Known,
        }
    }

    pub(super) fn is_recent(&self, hash: u64) -> bool {
        self.find(hash).is_ok_and(|at| self.entries[at].is_recent)
    }

    pub(super) fn mark_recent(&mut self, hash: u64) {
        if let Ok(at) = self.find(hash) {
            self.entries[at].is_recent = true;
        }
    }

    /// The lines with the greatest hashes are the ones that get folded.
    fn may_have_folded(&self, hash: u64) -> bool {
        self.entries.len() > MOST_LINES && hash > self.entries[MOST_LINES - 1].hash
    }

    fn find(&self, hash: u64) -> Result<usize, usize> {
        self.entries.binary_search_by_key(&hash, |entry| entry.hash)
    }

    fn count(&self, hash: u64) -> u8 {
        self.find(hash).map_or(0, |at| self.entries[at].count)
    }

    /// Makes the line with `hash` occur at least `count` times.
    fn raise(&mut self, hash: u64, count: u8) -> &mut Entry {
        let at = self.find(hash).unwrap_or_else(|at| {
            let entry = Entry {
                hash,
                count,
                is_recent: false,
            };
            self.entries.insert(at, entry);
            at
        });
        let entry = &mut self.entries[at];
        entry.count = entry.count.max(count);
        entry
    }
}

/// The order in which lines joined does not count.
impl PartialEq for Identity {
    fn eq(&self, other: &Identity) -> bool {
        !self.adds_to(other) && !other.adds_to(self)
    }
}
