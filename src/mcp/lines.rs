//! Cuts the input into lines. A line past the limit is thrown away as it comes, so it costs no memory.

pub const MAX_LINE_MIB: usize = 16;

pub enum Line {
    Whole(Vec<u8>),
    TooLong,
}

#[derive(Default)]
pub struct Lines {
    unfinished: Vec<u8>,
    is_discarding: bool,
}

impl Lines {
    /// The lines that `bytes` complete.
    pub fn push(&mut self, bytes: &[u8]) -> Vec<Line> {
        let mut lines = Vec::new();
        for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
            let ends_line = piece.ends_with(b"\n");
            if !self.is_discarding {
                self.unfinished
                    .extend(piece.strip_suffix(b"\n").unwrap_or(piece));
                if self.unfinished.len() > MAX_LINE_MIB << 20 {
                    self.unfinished = Vec::new();
                    self.is_discarding = true;
                    lines.push(Line::TooLong);
                } else if ends_line {
                    lines.push(Line::Whole(std::mem::take(&mut self.unfinished)));
                }
            }
            if ends_line {
                self.is_discarding = false;
            }
        }
        lines
    }
}
