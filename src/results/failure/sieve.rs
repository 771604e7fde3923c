//! Keeps what may matter from output that is too long to keep: errors, with the lines around them.
//!
//! Lines are kept whole or not at all, so that they can be masked afterwards. Most bytes are only looked at once.

use super::kind::{self, Kind};

const MOST_BYTES: usize = 1 << 20;
const MOST_LINES: usize = 20_000;
const LONGEST_LINE: usize = 16 << 10;
const LINES_BEFORE: usize = 4;
const LINES_AFTER: usize = 20;
/// How many lines that differ only in their digits are kept with the lines around them, and how many at all.
const MOST_IN_CONTEXT: u16 = 20;
const MOST_ALIKE: u16 = 1200;
const SHAPES: usize = 1 << 16;

/// Four bytes from each word or mark that makes a line worth judging.
const CLUES: &[&[u8; 4]] = &[
    b"rror",
    b"err!",
    b"fail",
    b"fata",
    b"pani",
    b"xcep",
    b"aceb",
    b"sser",
    b"not ",
    b"nnot",
    b"such",
    b"deni",
    b"nabl",
    b"ndef",
    b"xpec",
    b"bort",
    b"faul",
    b"crit",
    b"nval",
    b"efus",
    b"ssin",
    b"iff ",
    b"n't ",
    b"\xe2\x9c\x97 ",
    b"\xe2\x9c\x98 ",
    b"\xe2\x9c\x96 ",
    b"\xe2\x9c\x95 ",
    b"\xe2\x97\x8f ",
    b"\xe2\x9d\x8c ",
    b" \xc3\x97 ",
];

#[derive(Default)]
pub struct Sieve {
    kept: String,
    lines: usize,
    /// How many more lines to keep after the last error.
    owed: usize,
    /// How often each shape of line was an error, by hash. Made on first use.
    shapes: Vec<u16>,
    /// The clue, if any, that has each hash.
    clues: Vec<u32>,
    unread: u64,
}

impl Sieve {
    /// Takes whole lines, each with its newline.
    pub fn push(&mut self, bytes: &[u8]) {
        if self.shapes.is_empty() {
            self.prepare();
        }
        let mut done = self.keep_owed(bytes, 0);
        let mut at = done;
        while at < bytes.len() {
            if self.kept.len() > MOST_BYTES || self.lines > MOST_LINES {
                self.unread += (bytes.len() - at) as u64;
                return;
            }
            let Some(clue) = self.find_clue(&bytes[at..]) else {
                return;
            };
            let start = line_start(bytes, at + clue);
            at = line_end(bytes, at + clue);
            let Some(alike) = self.count_error(&bytes[start..at]) else {
                continue;
            };
            let mut from = start;
            if alike <= MOST_IN_CONTEXT {
                for _ in 0..LINES_BEFORE {
                    from = line_start(bytes, from.saturating_sub(1)).max(done);
                }
                self.owed = LINES_AFTER;
            }
            for line in bytes[from..at].split_inclusive(|&byte| byte == b'\n') {
                self.keep(line);
            }
            done = self.keep_owed(bytes, at);
            at = done;
        }
    }

    /// The kept lines, and a measure of the errors that there was no room for.
    pub fn finish(self) -> (String, u64) {
        (self.kept, self.unread)
    }

    fn prepare(&mut self) {
        self.shapes = vec![0; SHAPES];
        self.clues = vec![0; CLUE_SLOTS];
        for clue in CLUES {
            let clue = folded(**clue);
            self.clues[slot(clue)] = clue;
        }
    }

    fn find_clue(&self, bytes: &[u8]) -> Option<usize> {
        let clues = &self.clues[..CLUE_SLOTS];
        let mut at = 0;
        while let Some(four) = bytes[at..].first_chunk() {
            let four = folded(*four);
            if clues[slot(four)] == four {
                return Some(at + 1);
            }
            at += 1;
        }
        None
    }

    /// If `line` is an error to keep, how many like it there have been.
    fn count_error(&mut self, line: &[u8]) -> Option<u16> {
        let mut shape = 0_usize;
        for &byte in line {
            if !byte.is_ascii_digit() {
                shape = shape.wrapping_mul(31).wrapping_add(byte.into());
            }
        }
        let count = &mut self.shapes[shape % SHAPES];
        if *count >= MOST_ALIKE
            || !matches!(
                kind::of(&String::from_utf8_lossy(line)),
                Kind::Error | Kind::Trouble
            )
        {
            return None;
        }
        *count += 1;
        Some(*count)
    }

    /// Keeps the lines from `at` that belong to the last error, and returns where they end.
    fn keep_owed(&mut self, bytes: &[u8], mut at: usize) -> usize {
        while self.owed > 0 && at < bytes.len() {
            let end = line_end(bytes, at);
            self.keep(&bytes[at..end]);
            self.owed -= 1;
            at = end;
        }
        at
    }

    fn keep(&mut self, line: &[u8]) {
        if line.len() <= LONGEST_LINE {
            self.kept.push_str(&String::from_utf8_lossy(line));
            self.lines += 1;
        }
    }
}

const CLUE_SLOTS: usize = 1 << 12;

/// Four bytes as a number, with letters in lower case.
fn folded(four: [u8; 4]) -> u32 {
    u32::from_le_bytes(four) | 0x2020_2020
}

fn slot(four: u32) -> usize {
    (four.wrapping_mul(0x9e37_79b1) >> 20) as usize
}

fn line_start(bytes: &[u8], at: usize) -> usize {
    bytes[..at]
        .iter()
        .rposition(|&byte| byte == b'\n')
        .map_or(0, |end| end + 1)
}

fn line_end(bytes: &[u8], at: usize) -> usize {
    bytes[at..]
        .iter()
        .position(|&byte| byte == b'\n')
        .map_or(bytes.len(), |end| at + end + 1)
}
