//! Keeps what may matter from output that is too long to keep: errors, with the lines around them.
//!
//! Lines are kept whole or not at all, so that they can be masked afterwards. A possible error that there is no room or
//! time for goes into a checksum, so that any change among those makes the failure new.
//!
//! The loops over single bytes are written with indexes, because a build for size does not inline iterators.

use super::kind::{self, Kind};

const MOST_BYTES: usize = 1 << 20;
const MOST_LINES: usize = 20_000;
const LONGEST_LINE: usize = 16 << 10;
const LINES_BEFORE: usize = 4;
const LINES_AFTER: usize = 20;
/// How many lines that differ only in their digits are kept with the lines around them, and how many at all.
const MOST_IN_CONTEXT: u16 = 20;
const MOST_ALIKE: u16 = 1200;
/// Judging a line is slow, so only this many are judged, and one more for each `BYTES_PER_JUDGEMENT` of output.
const FREE_JUDGEMENTS: u64 = 20_000;
const BYTES_PER_JUDGEMENT: u64 = 64 << 10;
const SHAPE_SLOTS: usize = 1 << 14;
const CLUE_SLOTS: usize = 1 << 12;

/// Four bytes from each word or mark that makes a line worth judging.
const CLUES: &str = "rror|err!|fail|fata|pani|xcep|aceb|sser|not |nnot|such|deni|nabl|ndef|xpec|bort|faul|crit|nval|\
    efus|ssin|iff |n't |✗ |✘ |✖ |✕ |● |❌ | × ";

#[derive(Default)]
pub struct Sieve {
    kept: String,
    lines: usize,
    /// How many more lines to keep after the last error.
    owed: usize,
    /// The lines judged so far, by hash. Made on first use.
    shapes: Vec<Shape>,
    /// The clue, if any, that has each hash.
    clues: Vec<u32>,
    bytes_seen: u64,
    judgements: u64,
    unread: u64,
}

/// Lines that differ only in their digits.
#[derive(Clone, Copy, Default)]
struct Shape {
    hash: u64,
    is_error: bool,
    kept: u16,
}

/// A line with a clue in it.
struct Suspect {
    start: usize,
    end: usize,
    /// A hash of all but its digits.
    shape: u64,
    /// A hash of its digits, or 0 if it has none.
    digits: u64,
}

impl Sieve {
    /// Takes whole lines, each with its newline.
    pub fn push(&mut self, bytes: &[u8]) {
        if self.shapes.is_empty() {
            self.prepare();
        }
        let mut done = self.keep_owed(bytes, 0);
        let mut at = done;
        while let Some(clue) = self.find_clue(bytes, at) {
            let line = Suspect::around(bytes, clue);
            at = line.end;
            let Some(alike) = self.admit(bytes, &line) else {
                continue;
            };
            let mut from = line.start;
            if alike <= MOST_IN_CONTEXT {
                for _ in 0..LINES_BEFORE {
                    from = line_start(bytes, from.saturating_sub(1)).max(done);
                }
                self.owed = LINES_AFTER;
            }
            while from < line.end {
                from = self.keep_line(bytes, from);
            }
            done = self.keep_owed(bytes, line.end);
            at = done;
        }
        self.bytes_seen += bytes.len() as u64;
    }

    /// The kept lines, and a checksum of the possible errors that were not kept.
    pub fn finish(self) -> (String, u64) {
        (self.kept, self.unread)
    }

    fn prepare(&mut self) {
        self.shapes = vec![Shape::default(); SHAPE_SLOTS];
        self.clues = vec![0; CLUE_SLOTS];
        for clue in CLUES.split('|') {
            let four = clue.bytes().fold(0, shifted_in);
            self.clues[clue_slot(four)] = four;
        }
    }

    /// Where the next clue from `at` on is: one of `CLUES`, or a position such as `cart.c:7`.
    fn find_clue(&self, bytes: &[u8], mut at: usize) -> Option<usize> {
        let clues = &self.clues[..CLUE_SLOTS];
        let mut four = 0;
        while at < bytes.len() {
            four = shifted_in(four, bytes[at]);
            // A letter, a colon and a digit, going by the bits that each of those has in common.
            let is_position = four & 0x00e0_fff0 == 0x0060_3a30;
            if is_position || clues[clue_slot(four)] == four {
                return Some(at);
            }
            at += 1;
        }
        None
    }

    /// If `line` is an error to keep, how many like it have been kept, with itself.
    fn admit(&mut self, bytes: &[u8], line: &Suspect) -> Option<u16> {
        let shape = &mut self.shapes[(line.shape % SHAPE_SLOTS as u64) as usize];
        let earned = (self.bytes_seen + line.start as u64) / BYTES_PER_JUDGEMENT;
        if shape.hash != line.shape {
            if self.judgements >= FREE_JUDGEMENTS + earned {
                self.leave_unread(line);
                return None;
            }
            self.judgements += 1;
            let kind = kind::of(&String::from_utf8_lossy(&bytes[line.start..line.end]));
            *shape = Shape {
                hash: line.shape,
                is_error: matches!(kind, Kind::Error | Kind::Trouble),
                kept: 0,
            };
        }
        let is_flood = shape.kept >= MOST_ALIKE;
        // One more of the very same line says nothing new.
        if !shape.is_error || (is_flood && line.digits == 0) {
            return None;
        }
        let is_full = self.kept.len() > MOST_BYTES || self.lines > MOST_LINES;
        if is_flood || is_full || line.end - line.start > LONGEST_LINE {
            self.leave_unread(line);
            return None;
        }
        shape.kept += 1;
        Some(shape.kept)
    }

    fn leave_unread(&mut self, line: &Suspect) {
        // Mixed well, so that changes to two lines do not cancel out in the sum.
        let hash = (line.shape ^ line.digits).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        self.unread = self.unread.wrapping_add(hash ^ (hash >> 29));
    }

    /// Keeps the lines from `at` that belong to the last error, and returns where they end.
    fn keep_owed(&mut self, bytes: &[u8], mut at: usize) -> usize {
        while self.owed > 0 && at < bytes.len() {
            at = self.keep_line(bytes, at);
            self.owed -= 1;
        }
        at
    }

    /// Keeps the line that starts at `start`, and returns where it ends.
    fn keep_line(&mut self, bytes: &[u8], start: usize) -> usize {
        let end = Suspect::around(bytes, start).end;
        if end - start <= LONGEST_LINE {
            self.kept += &String::from_utf8_lossy(&bytes[start..end]);
            self.lines += 1;
        }
        end
    }
}

impl Suspect {
    /// The line that holds the byte at `at`.
    fn around(bytes: &[u8], at: usize) -> Suspect {
        let start = line_start(bytes, at);
        let mut end = start;
        let mut shape = 0_u64;
        let mut digits = 0_u64;
        while end < bytes.len() {
            let byte = bytes[end];
            end += 1;
            match byte {
                b'\n' => break,
                b'0'..=b'9' => digits = digits.wrapping_mul(33).wrapping_add(byte as u64),
                _ => shape = shape.wrapping_mul(33).wrapping_add(byte as u64),
            }
        }
        Suspect {
            start,
            end,
            shape,
            digits,
        }
    }
}

/// The last four bytes as a number, after one more. Letters are put in lower case.
#[inline(always)]
fn shifted_in(four: u32, byte: u8) -> u32 {
    four << 8 | (byte | 0x20) as u32
}

#[inline(always)]
fn clue_slot(four: u32) -> usize {
    (four.wrapping_mul(0x9e37_79b1) >> 20) as usize
}

/// Where the line starts that holds the byte at `at`.
pub fn line_start(bytes: &[u8], mut at: usize) -> usize {
    while at > 0 && bytes[at - 1] != b'\n' {
        at -= 1;
    }
    at
}
