//! The word guard and `policy`: a lint on commands that look like actions. Confinement does the enforcing.

use crate::json::quote;
use crate::python_tool;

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
        if self
            .allow
            .as_ref()
            .is_some_and(|prefixes| !prefixes.iter().any(|prefix| starts_with(command, prefix)))
        {
            objections.push((
                0,
                "the command starts with no prefix in policy.allow; change it, or add its prefix there".into(),
            ));
        }
        let script = script_index(command);
        for (index, argument) in command.iter().enumerate() {
            let script_words = if script == Some(index) {
                unquoted_words(argument)
            } else {
                Vec::new()
            };
            for word in [argument.as_str()].into_iter().chain(script_words) {
                let name = word
                    .split_once('=')
                    .filter(|_| word.starts_with('-'))
                    .map_or(word, |(flag, _)| flag);
                let is_listed = |list: &[String]| is_among(name, list) || is_among(word, list);
                let is_outward = is_among(name, OUTWARD)
                    || is_among(name, OUTWARD_FLAGS)
                    || python_tool::is_outward(command, name);
                if is_listed(&self.deny) {
                    objections.push((
                        index,
                        format!(
                            "{} is an outward action by policy.deny; routines only check",
                            quote(word)
                        ),
                    ));
                } else if is_outward && !is_listed(harmless) {
                    let fix = "if it is harmless here, list it in \"allow_words\"";
                    objections.push((
                        index,
                        format!(
                            "'{word}' looks like an outward action; routines only check; {fix}"
                        ),
                    ));
                }
            }
        }
        objections
    }
}

fn is_among(word: &str, list: &[impl AsRef<str>]) -> bool {
    list.iter()
        .any(|listed| listed.as_ref().eq_ignore_ascii_case(word))
}

fn starts_with(command: &[String], prefix: &[String]) -> bool {
    let matches = |(argument, pattern): (&String, &String)| {
        pattern
            .strip_suffix('*')
            .map_or(argument == pattern, |start| argument.starts_with(start))
    };
    prefix.len() <= command.len() && command.iter().zip(prefix).all(matches)
}

/// The argument that is the script of `sh -c`, also behind `env` or `timeout` and with flags such as `-euc`.
fn script_index(command: &[String]) -> Option<usize> {
    let shell = command
        .iter()
        .position(|argument| SHELLS.contains(&argument.rsplit('/').next().unwrap_or_default()))?;
    let is_flag = |index: &usize| command[*index].starts_with('-');
    let takes_script = |index: &usize| {
        is_flag(index) && !command[*index].starts_with("--") && command[*index].contains('c')
    };
    let is_option_name = |index: &usize| is_flag(&(index - 1)) && command[index - 1].ends_with('o');
    let flag = (shell + 1..command.len()).find(takes_script)?;
    (flag + 1..command.len()).find(|index| !is_flag(index) && !is_option_name(index))
}

/// The words of a script that have no quoted part and are not in a comment.
fn unquoted_words(script: &str) -> Vec<&str> {
    let (mut words, mut start, mut is_quoted) = (Vec::new(), 0, false);
    // What ends the present quotation or comment.
    let mut closer = None;
    let mut bytes = script.bytes().chain([b'\n']).enumerate();
    while let Some((at, byte)) = bytes.next() {
        match (closer, byte) {
            (None | Some(b'"'), b'\\') => {
                let continues_line =
                    bytes.next().is_some_and(|(_, next)| next == b'\n') && at == start;
                (start, is_quoted) = if continues_line {
                    (at + 2, false)
                } else {
                    (start, true)
                };
            }
            (Some(b'\n'), b'\n') => (closer, start) = (None, at + 1),
            (Some(end), _) => closer = closer.filter(|_| byte != end),
            (None, b'\'' | b'"') => (closer, is_quoted) = (Some(byte), true),
            (None, b'#') if at == start => closer = Some(b'\n'),
            (None, _) if byte.is_ascii_whitespace() || b";&|()<>`".contains(&byte) => {
                words
                    .extend(Some(&script[start..at]).filter(|word| !is_quoted && !word.is_empty()));
                (start, is_quoted) = (at + 1, false);
            }
            (None, _) => {}
        }
    }
    words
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
