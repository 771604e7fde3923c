//! Mistakes in a text file. They hold byte offsets, which become lines and columns only when they are shown.

use crate::sort;

const BOM: &[u8] = "\u{feff}".as_bytes();

/// A mistake at a byte offset.
#[derive(Debug, Clone, PartialEq)]
pub struct Mistake {
    pub at: usize,
    pub message: String,
}

impl Mistake {
    pub(super) fn new(at: usize, message: impl Into<String>) -> Mistake {
        Mistake {
            at,
            message: message.into(),
        }
    }
}

/// One `PLACE:LINE:COLUMN: MESSAGE` line for each mistake in `source`, in order. Columns count characters.
pub fn describe(place: &str, source: &[u8], mut mistakes: Vec<Mistake>) -> String {
    sort::by(&mut mistakes, |one, other| one.at.cmp(&other.at));
    let mut line = 1;
    let mut column = 1;
    let mut at = text_start(source);
    let mut descriptions = Vec::new();
    for mistake in mistakes {
        while at < mistake.at {
            match source[at] {
                b'\r' if source.get(at + 1) == Some(&b'\n') => {}
                b'\r' | b'\n' => {
                    line += 1;
                    column = 1;
                }
                // The later bytes of a UTF-8 character.
                0x80..0xc0 => {}
                _ => column += 1,
            }
            at += 1;
        }
        descriptions.push(format!("{place}:{line}:{column}: {}", mistake.message));
    }
    descriptions.join("\n")
}

/// The offset after the byte order mark, if there is one.
pub(super) fn text_start(source: &[u8]) -> usize {
    if source.starts_with(BOM) {
        BOM.len()
    } else {
        0
    }
}

/// `bytes` as text, or the reason that they are not UTF-8.
pub fn decode(bytes: &[u8]) -> Result<&str, Mistake> {
    if matches!(
        bytes,
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [0, _, ..] | [_, 0, ..]
    ) {
        let message = "the file is not UTF-8 (it looks like UTF-16 or UTF-32); save it as UTF-8";
        return Err(Mistake::new(0, message));
    }
    str::from_utf8(bytes).map_err(|error| {
        Mistake::new(
            error.valid_up_to(),
            "the file is not UTF-8 here; save it as UTF-8",
        )
    })
}
