//! Collects a routine's output in bounded memory, as plain text.
//!
//! Cleaning and masking come before any cut, so that neither a progress bar can push out an error, nor a cut can
//! leave half a secret.

use crate::results::failure::{Failure, Identity, Sieve, Source};
use crate::results::log::MAX_LOG_BYTES;
use crate::sandbox::credentials::Credentials;
use crate::text;
use std::path::Path;

/// Kept beyond the log's size and dropped after masking, for a secret that the start of the buffer cuts through.
const MARGIN: usize = 64 << 10;
const ESCAPE: u8 = 0x1b;
const BELL: u8 = 0x07;

#[derive(Default)]
pub struct Capture {
    kept: Vec<u8>,
    line_start: usize,
    /// A carriage return came, so the next text replaces the line.
    overwrites: bool,
    sequence: Option<Sequence>,
    /// The start of the first line in `kept` is gone.
    was_cut: bool,
    /// Gets the lines that leave `kept`.
    sieve: Sieve,
    root: String,
    earlier: Option<Identity>,
}

/// A routine's output, masked.
pub struct Captured {
    /// The final mebibyte.
    pub output: String,
    /// What all of the output says broke, should the run have failed.
    pub failure: Failure,
}

/// Where we are in a terminal escape sequence.
#[derive(Clone, Copy)]
enum Sequence {
    Begun,
    /// After `ESC [`, until a final letter.
    Control,
    /// After `ESC ]` and its kin, until a bell or the next escape.
    Command,
}

impl Capture {
    /// For a run in the worktree `root`, after one that failed with `earlier`.
    pub fn new(root: &Path, earlier: Option<Identity>) -> Capture {
        Capture {
            root: root.to_string_lossy().into(),
            earlier,
            ..Capture::default()
        }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            self.sequence = match (self.sequence, byte) {
                (_, b'\n') => {
                    self.kept.push(byte);
                    (self.line_start, self.overwrites) = (self.kept.len(), false);
                    None
                }
                (_, ESCAPE) => Some(Sequence::Begun),
                (Some(Sequence::Begun), b'[') => Some(Sequence::Control),
                (Some(Sequence::Begun), b']' | b'P' | b'X' | b'^' | b'_') => {
                    Some(Sequence::Command)
                }
                (Some(Sequence::Begun), b' '..=b'/') | (Some(Sequence::Control), b' '..=b'?') => {
                    self.sequence
                }
                (Some(Sequence::Begun | Sequence::Control), b'0'..=b'~')
                | (Some(Sequence::Command), BELL) => None,
                (Some(Sequence::Command), _) => self.sequence,
                (_, b'\r') => {
                    self.overwrites = true;
                    None
                }
                (_, b'\t' | b' '..) => {
                    if std::mem::take(&mut self.overwrites) {
                        self.kept.truncate(self.line_start);
                        self.was_cut &= self.line_start > 0;
                    }
                    self.kept.push(byte);
                    None
                }
                _ => None,
            };
        }
        if self.kept.len() > MAX_LOG_BYTES * 3 / 2 {
            self.make_room();
        }
    }

    /// Hands the oldest lines to the sieve. Only a line that is longer than the margin is cut through.
    fn make_room(&mut self) {
        let is_newline = |byte: &u8| *byte == b'\n';
        let excess = self.kept.len() - MAX_LOG_BYTES - MARGIN;
        let whole = self.kept[..excess]
            .iter()
            .rposition(is_newline)
            .map_or(0, |at| at + 1);
        if whole > 0 {
            let cut_line = self
                .kept
                .iter()
                .position(is_newline)
                .filter(|_| self.was_cut);
            self.sieve
                .push(&self.kept[cut_line.map_or(0, |at| at + 1)..whole]);
        }
        self.was_cut = excess - whole > MARGIN;
        let gone = if self.was_cut { excess } else { whole };
        self.kept.drain(..gone);
        self.line_start = self.line_start.saturating_sub(gone);
    }

    /// Ends the output, with `ending` as a last paragraph.
    pub fn finish(self, credentials: &Credentials, ending: Option<String>) -> Captured {
        let output = String::from_utf8_lossy(&self.kept).into_owned();
        drop(self.kept);
        let mut output = masked(output, credentials);
        if self.was_cut {
            // Secrets are masked line by line, so only the first line can hold half of one.
            let margin = text::head(&output, MARGIN.min(output.len() / 2));
            output.drain(..margin.find('\n').map_or(margin.len(), |end| end + 1));
        }
        output.truncate(output.trim_end().len());
        if let Some(ending) = ending {
            output.extend([if output.is_empty() { "" } else { "\n\n" }, &ending]);
        }
        let (sieved, unread) = self.sieve.finish();
        let failure = Failure::of(&Source {
            sieved: &masked(sieved, credentials),
            unread,
            tail: &output,
            root: &self.root,
            earlier: self.earlier.as_ref(),
        });
        // One byte is left for the log's final newline.
        output.drain(..output.len() - text::tail(&output, MAX_LOG_BYTES - 1).len());
        Captured { output, failure }
    }
}

/// Hidden characters go first, since they could split a secret.
fn masked(mut output: String, credentials: &Credentials) -> String {
    output.retain(|character| !text::is_hidden(character));
    credentials.mask(output)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::seeded::Seeded;

    fn cleaned(chunks: &[&[u8]]) -> String {
        let mut capture = Capture::default();
        chunks.iter().for_each(|chunk| capture.push(chunk));
        capture.finish(&Credentials::default(), None).output
    }

    #[test]
    fn sequences_go_and_returns_overwrite() {
        let raw =
            b"\x1b[1;31mred\x1b(B\x1b[m\r\n\x1b]0;title\x07a\x1b]8;;url\x1b\\b\0\n10%\r99%\rdone\r\n\x1b]open\nnext";
        assert_eq!(cleaned(&[raw]), "red\nab\ndone\n\nnext");
    }

    #[test]
    fn the_result_is_plain_and_the_same_wherever_reads_are_split() {
        let mut random = Seeded(6);
        for _ in 0..3000 {
            let raw: Vec<u8> = (0..random.below(24))
                .map(|_| random.pick(b"\x1b[]m1a\r\n\x07\xc2\x9b\xc3\xa9\x7f"))
                .collect();
            let (whole, (first, second)) =
                (cleaned(&[&raw]), raw.split_at(random.below(raw.len() + 1)));
            assert_eq!(cleaned(&[first, second]), whole);
            assert!(!whole.contains(text::is_hidden), "{raw:?}");
        }
    }
}
