//! The word guard and `policy`: a lint on commands that look like actions. Confinement does the enforcing.

use crate::json::quote;
use crate::python_tool;
use crate::text::is_among_any_case;

const OUTWARD: &[&str] = &[
    "push", "upload", "post", "comment", "submit", "deploy", "approve", "launch", "release", "add",
    "render", "pin", "unpin", "record", "publish", "install", "commit",
];
const OUTWARD_FLAGS: &[&str] = &["--approve", "--push", "--upload", "--post", "--submit"];
const SHELLS: &[&str] = &["sh", "bash", "dash", "zsh", "ksh"];

/// The registry's own rules for commands.
#[derive(Default)]
pub struct Policy {
    pub allow: Option<Vec<Vec<String>>>,
    pub deny: Vec<String>,
}

impl Policy {
    /// What is wrong with `command`, each with the index of the argument at fault.
    pub fn objections(&self, command: &[String], harmless: &[String]) -> Vec<(usize, String)> {
        let mut objections = Vec::new();
        if !self.allows(command) {
            let message = "the command starts with no prefix in policy.allow; change it, or add its prefix there";
            objections.push((0, message.into()));
        }
        let script = script_index(command);
        for (index, argument) in command.iter().enumerate() {
            let mut words = vec![argument.as_str()];
            if script == Some(index) {
                words.extend(unquoted_words(argument));
            }
            for word in words {
                if let Some(objection) = self.objection_to(word, command, harmless) {
                    objections.push((index, objection));
                }
            }
        }
        objections
    }

    fn allows(&self, command: &[String]) -> bool {
        match &self.allow {
            Some(prefixes) => prefixes.iter().any(|prefix| starts_with(command, prefix)),
            None => true,
        }
    }

    fn objection_to(&self, word: &str, command: &[String], harmless: &[String]) -> Option<String> {
        // `--push=origin` counts as `--push`.
        let name = match word.split_once('=') {
            Some((flag, _value)) if flag.starts_with('-') => flag,
            _ => word,
        };
        let is_listed_in =
            |list: &[String]| is_among_any_case(name, list) || is_among_any_case(word, list);
        if is_listed_in(&self.deny) {
            let word = quote(word);
            return Some(format!(
                "{word} is an outward action by policy.deny; routines only check"
            ));
        }
        let is_outward = is_among_any_case(name, OUTWARD)
            || is_among_any_case(name, OUTWARD_FLAGS)
            || python_tool::is_outward(command, name);
        if is_outward && !is_listed_in(harmless) {
            let fix = "if it is harmless here, list it in \"allow_words\"";
            return Some(format!(
                "'{word}' looks like an outward action; routines only check; {fix}"
            ));
        }
        None
    }
}

/// A word of `prefix` that ends in `*` matches any ending.
fn starts_with(command: &[String], prefix: &[String]) -> bool {
    let matches = |(argument, pattern): (&String, &String)| match pattern.strip_suffix('*') {
        Some(start) => argument.starts_with(start),
        None => argument == pattern,
    };
    prefix.len() <= command.len() && command.iter().zip(prefix).all(matches)
}

/// The argument that is the script of `sh -c`, also behind `env` or `timeout` and with flags such as `-euc`.
fn script_index(command: &[String]) -> Option<usize> {
    let is_shell = |path: &String| SHELLS.contains(&path.rsplit('/').next().unwrap_or_default());
    let shell = command.iter().position(is_shell)?;
    let mut has_seen_c = false;
    for index in shell + 1..command.len() {
        let argument = &command[index];
        let previous = &command[index - 1];
        // As `pipefail` in `-eo pipefail`.
        let is_option_name = previous.starts_with('-') && previous.ends_with('o');
        if argument.starts_with('-') {
            has_seen_c |= !argument.starts_with("--") && argument.contains('c');
        } else if has_seen_c && !is_option_name {
            return Some(index);
        }
    }
    None
}

/// The words of a script that have no quoted part and are not in a comment.
fn unquoted_words(script: &str) -> Vec<&str> {
    let mut words = Vec::new();
    let mut rest = script;
    while let Some(first) = rest.bytes().next() {
        let length = if first == b'#' {
            rest.find('\n').unwrap_or(rest.len())
        } else if rest.starts_with("\\\n") {
            2
        } else if parts_words(first) {
            1
        } else {
            let word = &rest[..word_length(rest)];
            if !word.contains(['\'', '"', '\\']) {
                words.push(word);
            }
            word.len()
        };
        rest = &rest[length..];
    }
    words
}

fn parts_words(byte: u8) -> bool {
    byte.is_ascii_whitespace() || b";&|()<>`".contains(&byte)
}

/// The length of the word that `text` starts with, quoted parts included.
fn word_length(text: &str) -> usize {
    let mut open_quote = None;
    let mut bytes = text.bytes().enumerate();
    while let Some((at, byte)) = bytes.next() {
        match (open_quote, byte) {
            (None | Some(b'"'), b'\\') => {
                bytes.next();
            }
            (Some(quote), _) if byte == quote => open_quote = None,
            (None, b'\'' | b'"') => open_quote = Some(byte),
            (None, _) if parts_words(byte) => return at,
            _ => {}
        }
    }
    text.len()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::seeded::Seeded;

    #[test]
    fn quotes_and_comments_hide_words_and_operators_part_them() {
        let script = "a&&b 'c d' \"e \\\" f\" g\\ h # it's i\nj \\\nk;$(l) m#n";
        assert_eq!(
            unquoted_words(script),
            ["a", "b", "j", "k", "$", "l", "m#n"]
        );
    }

    #[test]
    fn no_script_yields_a_word_with_a_quote_or_space() {
        let mut random = Seeded(5);
        for _ in 0..5000 {
            let script: String = (0..random.below(12))
                .map(|_| random.pick(&['a', 'é', ' ', '\'', '"', '\\', '#', '\n', ';']))
                .collect();
            assert!(
                unquoted_words(&script)
                    .iter()
                    .all(|word| !word.contains([' ', '\'', '"', '\\', '\n'])),
                "{script:?}"
            );
        }
    }
}
