//! Collects a routine's output in bounded memory, as plain text.
//!
//! Cleaning and masking come before any cut, so that neither a progress bar can push out an error, nor a cut can
//! leave half a secret.

use crate::results::failure::{Failure, Identity, Sieve, Source, line_start};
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
    /// A carriage return came, so the next text replaces the line.
    overwrites: bool,
    sequence: Option<Sequence>,
    /// The start of the first line in `kept` is gone.
    was_cut: bool,
    /// Gets the lines that leave `kept`.
    sieve: Sieve,
    root: String,
    has_passed: bool,
    earlier: Option<Identity>,
}

/// A routine's output, masked.
pub struct Captured {
    /// The final mebibyte.
    pub output: String,
    /// What all of the output says broke, unless the run has passed.
    pub failure: Option<Failure>,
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
        let start = self.kept.len();
        self.kept.extend_from_slice(bytes);
        let is_in_text = self.sequence.is_none() && !self.overwrites;
        let plain = if is_in_text { plain_length(bytes) } else { 0 };
        self.clean_from(start + plain);
        if self.kept.len() > MAX_LOG_BYTES * 3 / 2 {
            self.make_room();
        }
    }

    /// Takes escape sequences, control characters and overwritten text out of `kept`, from `start` on.
    fn clean_from(&mut self, start: usize) {
        let kept = &mut self.kept[..];
        let mut sequence = self.sequence;
        let mut overwrites = self.overwrites;
        let mut end = start;
        let mut at = start;
        while at < kept.len() {
            let byte = kept[at];
            at += 1;
            sequence = match (sequence, byte) {
                (None, b' '..) if !overwrites => {
                    kept[end] = byte;
                    end += 1;
                    continue;
                }
                (_, b'\n') => {
                    kept[end] = byte;
                    end += 1;
                    overwrites = false;
                    None
                }
                (_, ESCAPE) => Some(Sequence::Begun),
                (Some(Sequence::Begun), b'[') => Some(Sequence::Control),
                (Some(Sequence::Begun), b']' | b'P' | b'X' | b'^' | b'_') => {
                    Some(Sequence::Command)
                }
                (Some(Sequence::Begun), b' '..=b'/') | (Some(Sequence::Control), b' '..=b'?') => {
                    sequence
                }
                (Some(Sequence::Begun | Sequence::Control), b'0'..=b'~')
                | (Some(Sequence::Command), BELL) => None,
                (Some(Sequence::Command), _) => sequence,
                (_, b'\r') => {
                    overwrites = true;
                    None
                }
                (_, b'\t' | b' '..) => {
                    if overwrites {
                        overwrites = false;
                        end = line_start(kept, end);
                        self.was_cut &= end > 0;
                    }
                    kept[end] = byte;
                    end += 1;
                    None
                }
                _ => None,
            };
        }
        self.kept.truncate(end);
        self.sequence = sequence;
        self.overwrites = overwrites;
    }

    /// Hands the oldest lines to the sieve. Only a line that is longer than the margin is cut through.
    fn make_room(&mut self) {
        let excess = self.kept.len() - MAX_LOG_BYTES - MARGIN;
        let whole = line_start(&self.kept, excess);
        let mut lines = &self.kept[..whole];
        if self.was_cut {
            let cut_line = lines.iter().position(|&byte| byte == b'\n');
            lines = &lines[cut_line.map_or(0, |end| end + 1)..];
        }
        self.sieve.push(lines);
        let must_cut = excess - whole > MARGIN;
        self.was_cut = must_cut || (self.was_cut && whole == 0);
        let gone = if must_cut { excess } else { whole };
        self.kept.drain(..gone);
    }

    /// Says that the run passed, so that no time goes into looking for a failure.
    pub fn note_pass(&mut self) {
        self.has_passed = true;
    }

    /// Ends the output, with `ending` as a last paragraph.
    pub fn finish(mut self, credentials: &Credentials, ending: Option<String>) -> Captured {
        // What the sieve gets must not depend on how reads happened to be split.
        if self.kept.len() > MAX_LOG_BYTES + MARGIN {
            self.make_room();
        }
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
        let mut failure = None;
        if !self.has_passed {
            let (sieved, unread) = self.sieve.finish();
            failure = Some(Failure::of(&Source {
                sieved: &masked(sieved, credentials),
                unread,
                tail: &output,
                root: &self.root,
                earlier: self.earlier.as_ref(),
            }));
        }
        // One byte is left for the log's final newline.
        output.drain(..output.len() - text::tail(&output, MAX_LOG_BYTES - 1).len());
        Captured { output, failure }
    }
}

/// How many bytes at the start need no cleaning, in whole blocks of eight: no control character but tab and newline.
fn plain_length(bytes: &[u8]) -> usize {
    const EACH: u64 = u64::MAX / 0xff;
    let mut rest = bytes;
    while let [a, b, c, d, e, f, g, h, ref after @ ..] = *rest {
        let block = u64::from_le_bytes([a, b, c, d, e, f, g, h]);
        // In each byte, the top bit is set if the other seven are at least the number taken from 0x80.
        let low = block & (EACH * 0x7f);
        let from_tab = low + EACH * (0x80 - 0x09);
        let after_newline = low + EACH * (0x80 - 0x0b);
        let from_space = low + EACH * (0x80 - 0x20);
        let plain = block | from_space | (from_tab & !after_newline);
        if !plain & (EACH * 0x80) != 0 {
            break;
        }
        rest = after;
    }
    bytes.len() - rest.len()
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

    #[test]
    fn only_plain_blocks_skip_cleaning() {
        for byte in 0..=u8::MAX {
            for at in 0..16 {
                let mut bytes = [b'a'; 16];
                bytes[at] = byte;
                let is_plain = matches!(byte, b'\t' | b'\n' | b' '..);
                assert_eq!(plain_length(&bytes), if is_plain { 16 } else { at / 8 * 8 });
            }
        }
    }

    fn captured(output: &str, read_bytes: usize) -> Captured {
        let mut capture = Capture::default();
        for chunk in output.as_bytes().chunks(read_bytes) {
            capture.push(chunk);
        }
        capture.finish(
            &Credentials::from_values(vec!["made-up-secret".into()]),
            None,
        )
    }

    #[test]
    fn an_early_error_in_huge_output_is_quoted_and_masked() {
        let early = "cart.py:7: made-up-\x1b[1msec\u{202e}ret opens redis://:made-up@cache\n";
        let noise = format!("ok {}\n", "x".repeat(400)).repeat(6000);
        let captured = captured(&(String::from(early) + &noise), 4096);
        let failure = captured.failure.unwrap();
        assert_eq!(failure.excerpt, "cart.py:7: *** opens redis://:***@cache");
        assert_eq!(failure.new, [failure.excerpt]);
        assert!(!captured.output.contains("cart.py"));
    }

    #[test]
    fn a_flood_is_the_same_failure_wherever_reads_are_split() {
        let padding = "x".repeat(900);
        let output: String = (0..3000)
            .map(|case| format!("FAIL case_{case} {padding}\n"))
            .collect();
        let identity = |read_bytes| captured(&output, read_bytes).failure.unwrap().identity;
        assert_eq!(identity(1000), identity(16 << 10));
    }

    #[test]
    fn a_pass_gets_no_excerpt() {
        let mut capture = Capture::default();
        capture.push(b"error: expected by the test");
        capture.note_pass();
        let captured = capture.finish(&Credentials::default(), None);
        assert_eq!(captured.output, "error: expected by the test");
        assert!(captured.failure.is_none());
    }
}
