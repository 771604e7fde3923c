//! Mistakes in a text file, and how their places are shown.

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

/// One `PLACE:LINE:COLUMN: MESSAGE` line for each mistake in `source`, in order.
pub fn describe(place: &str, source: &[u8], mut mistakes: Vec<Mistake>) -> String {
    mistakes.sort_by_key(|mistake| mistake.at);
    let (mut line, mut column, mut counted) = (
        1,
        1,
        if source.starts_with(BOM) {
            BOM.len()
        } else {
            0
        },
    );
    let lines = mistakes.iter().map(|mistake| {
        for at in counted..mistake.at {
            match source[at] {
                b'\r' if source.get(at + 1) == Some(&b'\n') => {}
                b'\r' | b'\n' => (line, column) = (line + 1, 1),
                0x80..0xc0 => {}
                _ => column += 1,
            }
        }
        counted = counted.max(mistake.at);
        format!("{place}:{line}:{column}: {}", mistake.message)
    });
    lines.collect::<Vec<_>>().join("\n")
}

pub(super) const BOM: &[u8] = "\u{feff}".as_bytes();

/// `bytes` as text, or the reason that they are not UTF-8.
pub fn decode(bytes: &[u8]) -> Result<&str, Mistake> {
    if matches!(
        bytes,
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [0, _, ..] | [_, 0, ..]
    ) {
        return Err(Mistake::new(
            0,
            "the file is not UTF-8 (it looks like UTF-16 or UTF-32); save it as UTF-8",
        ));
    }
    str::from_utf8(bytes).map_err(|error| {
        Mistake::new(
            error.valid_up_to(),
            "the file is not UTF-8 here; save it as UTF-8",
        )
    })
}
