//! A page of the manual, read block by block. A test must account for each block, in the page's order.

use super::shop::Shop;
use crate::support::*;

const FENCE: &str = "```";

pub struct Page {
    name: &'static str,
    /// The text between fences: prose, a block, prose, and so on. A block begins with its language.
    parts: Vec<String>,
    /// How many blocks have been taken.
    taken: usize,
    stale: Vec<String>,
}

impl Page {
    pub fn open(name: &'static str) -> Page {
        Page {
            name,
            parts: source_text(name).split(FENCE).map(String::from).collect(),
            taken: 0,
            stale: Vec::new(),
        }
    }

    /// The next block, which must be in `language`.
    #[track_caller]
    pub fn take(&mut self, language: &str) -> String {
        self.taken += 1;
        let block = &self.parts[2 * self.taken - 1];
        let (found, body) = block.split_once('\n').unwrap();
        assert_eq!(found, language, "{}:\n{body}", self.name);
        body.into()
    }

    /// The next block must be `actual`.
    #[track_caller]
    pub fn shows(&mut self, actual: &str) {
        assert!(!actual.is_empty(), "nothing was said");
        let sample = self.take("text");
        self.compare("text", &sample, &format!("{}\n", actual.trim_end()));
    }

    /// Runs the `$` lines of the next block. The other lines must be what they print.
    #[track_caller]
    pub fn plays(&mut self, shop: &Shop) {
        let sample = self.take("console");
        let mut actual = String::new();
        for command in sample.lines().filter_map(|line| line.strip_prefix("$ ")) {
            actual += &format!("$ {command}\n{}", shop.types(command));
        }
        self.compare("console", &sample, &actual);
    }

    fn compare(&mut self, language: &str, sample: &str, actual: &str) {
        if steady(sample) != steady(actual) {
            self.stale.push(format!(
                "The page has:\n{sample}\nThe binary gave:\n{actual}"
            ));
            self.parts[2 * self.taken - 1] = format!("{language}\n{actual}");
        }
    }

    #[track_caller]
    pub fn finish(self) {
        assert_eq!(self.taken, self.parts.len() / 2, "a block was not checked");
        if std::env::var_os("ROUTINES_UPDATE_SAMPLES").is_some() {
            std::fs::write(source(self.name), self.parts.join(FENCE)).unwrap();
            return;
        }
        assert!(
            self.stale.is_empty(),
            "{}\n{} is stale. If the binary is right: ROUTINES_UPDATE_SAMPLES=1 cargo test samples",
            self.stale.join("\n"),
            self.name
        );
    }
}

/// `text` without what differs from run to run: durations in seconds, and the ids of commits and tasks.
fn steady(text: &str) -> String {
    let pieces: Vec<_> = text
        .split_inclusive([' ', '\n', '"', ':', ';', ','])
        .collect();
    let mut steady = String::new();
    for (index, piece) in pieces.iter().enumerate() {
        let word = piece.trim_end_matches([' ', '\n', '"', ':', ';', ',', '.']);
        let unit = pieces.get(index + 1).map(|next| next.trim_end());
        if unit == Some("s") && word.contains('.') && word.parse::<f64>().is_ok() {
            steady = format!("{} SECONDS ", steady.trim_end());
        } else if word.len() >= 7 && word.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            steady += &piece.replace(word, "ID");
        } else {
            steady += piece;
        }
    }
    steady
}

#[test]
fn only_durations_and_ids_may_differ() {
    for (one, other, is_same) in [
        ("a  ok   0.1 s\n", "a  ok  12.0 s\n", true),
        ("id: 1466a752\n", "id: 00ffa1b2\n", true),
        ("a  ok   0.1 s\n", "a  fail 0.1 s\n", false),
        ("assert 3 == 5\n", "assert 4 == 5\n", false),
        ("waits 120 s\n", "waits 8 s\n", false),
        ("minimist 1.2\n", "minimist 1.3\n", false),
    ] {
        assert_eq!(steady(one) == steady(other), is_same, "{one}{other}");
    }
}
