//! Collects a routine's output in bounded memory, as plain text.
//!
//! Cleaning and masking come before any cut, so that neither a progress bar can push out an error, nor a cut can
//! leave half a secret.

use crate::results::log::MAX_LOG_BYTES;
use crate::sandbox::credentials::Credentials;
use crate::text;

/// Kept beyond the log's size and dropped after masking, for a secret that the start of the buffer cuts through.
const MARGIN: usize = 64 << 10;
const TAIL_LINES: usize = 40;
const TAIL_CHARACTERS: usize = 4000;
const ESCAPE: u8 = 0x1b;
const BELL: u8 = 0x07;

#[derive(Default)]
pub struct Capture {
    kept: Vec<u8>,
    line_start: usize,
    /// A carriage return came, so the next text replaces the line.
    overwrites: bool,
    sequence: Option<Sequence>,
    was_cut: bool,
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
            let excess = self.kept.len() - MAX_LOG_BYTES - MARGIN;
            self.kept.drain(..excess);
            (self.line_start, self.was_cut) = (self.line_start.saturating_sub(excess), true);
        }
    }

    /// The final mebibyte, masked, with `ending` as a last paragraph.
    pub fn finish(self, credentials: &Credentials, ending: Option<String>) -> String {
        let mut output = String::from_utf8_lossy(&self.kept).into_owned();
        drop(self.kept);
        output.retain(|character| !text::is_hidden(character));
        let mut output = credentials.mask(output);
        if self.was_cut {
            // Secrets are masked line by line, so only the first line can hold half of one.
            let margin = text::head(&output, MARGIN.min(output.len() / 2));
            output.drain(..margin.find('\n').map_or(margin.len(), |end| end + 1));
        }
        output.truncate(output.trim_end().len());
        if let Some(ending) = ending {
            output.extend([if output.is_empty() { "" } else { "\n\n" }, &ending]);
        }
        // One byte is left for the log's final newline.
        text::tail(&output, MAX_LOG_BYTES - 1).into()
    }
}

/// The end of `output` that a result holds.
pub fn tail(output: &str) -> &str {
    let by_lines = output
        .rmatch_indices('\n')
        .nth(TAIL_LINES - 1)
        .map_or(0, |(at, _)| at + 1);
    let by_characters = output
        .char_indices()
        .nth_back(TAIL_CHARACTERS - 1)
        .map_or(0, |(at, _)| at);
    &output[by_lines.max(by_characters)..]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::seeded::Seeded;

    fn cleaned(chunks: &[&[u8]]) -> String {
        let mut capture = Capture::default();
        chunks.iter().for_each(|chunk| capture.push(chunk));
        capture.finish(&Credentials::default(), None)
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
