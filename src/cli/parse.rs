//! Reads arguments by the table, without touching the machine.

use super::help;
use super::table::{COMMANDS, Command, Flag, GLOBAL_FLAGS, next_words};
use crate::error::{Error, Result, refuse};
use crate::text::{one_line, suggestion};
use std::ffi::{OsStr, OsString};
use std::ops::RangeInclusive;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

pub enum Parsed<'a> {
    Call(Call<'a>),
    /// For a command, a group, or with no words the whole program.
    Help(String),
    Version,
}

/// A command with arguments that fit its row of the table.
pub struct Call<'a> {
    pub command: &'static Command,
    pub arguments: &'a [OsString],
    pub operands: Vec<&'a str>,
    flags: Vec<(&'static str, &'a OsStr)>,
}

#[derive(Default)]
struct Parser<'a> {
    topic: String,
    command: Option<&'static Command>,
    operands: Vec<&'a str>,
    flags: Vec<(&'static str, &'a OsStr)>,
    wants_help: bool,
}

/// The result, and the command as far as it was made out.
pub fn parse(arguments: &[OsString]) -> (Option<&'static Command>, Result<Parsed<'_>>) {
    let mut parser = Parser::default();
    let parsed = parser.read(arguments).map_err(|cause| {
        Error::usage(format!(
            "{}\n{}",
            one_line(cause.message()),
            help::hint(&parser.topic)
        ))
    });
    (parser.command, parsed)
}

impl<'a> Parser<'a> {
    fn read(&mut self, arguments: &'a [OsString]) -> Result<Parsed<'a>> {
        let (mut rest, mut flags_ended) = (arguments.iter(), false);
        while let Some(argument) = rest.next() {
            let mut halves = argument.as_bytes().splitn(2, |byte| *byte == b'=');
            let (name, attached) = (
                halves.next().unwrap_or_default(),
                halves.next().map(OsStr::from_bytes),
            );
            // A prompt may well start with a dash; no flag holds a space.
            let is_flag =
                name.len() > 1 && name[0] == b'-' && !name.iter().any(u8::is_ascii_whitespace);
            match name {
                _ if flags_ended || !is_flag => self.word(argument)?,
                b"--" if attached.is_none() => flags_ended = true,
                b"--help" | b"-h" => self.wants_help = true,
                b"--version" | b"-V" => return Ok(Parsed::Version),
                _ => self.flag(&String::from_utf8_lossy(name), attached, &mut rest)?,
            }
        }
        let command = match self.command {
            _ if self.wants_help => return Ok(Parsed::Help(self.topic.clone())),
            Some(command) => command,
            None => refuse!(
                Usage,
                "a command is needed: one of {}",
                next_words(&self.topic).join(", ")
            ),
        };
        self.check_operands(command)?;
        let given: Vec<_> = command
            .exclusive
            .iter()
            .filter(|name| self.flags.iter().any(|(given, _)| given == *name))
            .collect();
        if let [first, second, ..] = given[..] {
            refuse!(
                Usage,
                "{second} is not allowed with {first}; give one of them"
            );
        }
        Ok(Parsed::Call(Call {
            command,
            arguments,
            operands: std::mem::take(&mut self.operands),
            flags: std::mem::take(&mut self.flags),
        }))
    }

    fn word(&mut self, argument: &'a OsStr) -> Result<()> {
        let word = utf8(argument)?;
        if self.command.is_some() {
            self.operands.push(word);
        } else if word == "help" {
            self.wants_help = true;
        } else {
            let known = next_words(&self.topic);
            if !known.contains(&word) {
                refuse!(Usage, "unknown command '{word}'{}", hint(word, &known));
            }
            self.topic
                .extend([if self.topic.is_empty() { "" } else { " " }, word]);
            self.command = COMMANDS.iter().find(|command| command.name == self.topic);
        }
        Ok(())
    }

    fn flag(
        &mut self,
        name: &str,
        attached: Option<&'a OsStr>,
        rest: &mut std::slice::Iter<'a, OsString>,
    ) -> Result<()> {
        let known = || {
            self.command
                .iter()
                .flat_map(|command| command.flags)
                .chain(GLOBAL_FLAGS)
        };
        let Some(flag): Option<&'static Flag> = known().find(|flag| flag.name == name) else {
            refuse!(
                Usage,
                "unknown option '{name}'{}",
                suggestion(name, known().map(|flag| flag.name))
            );
        };
        let value = match (flag.value, attached) {
            ("", None) => OsStr::new(""),
            ("", Some(_)) => refuse!(Usage, "{name} takes no value"),
            _ => {
                let following = || {
                    rest.next()
                        .map(OsString::as_os_str)
                        .filter(|value| !value.as_bytes().starts_with(b"--"))
                };
                attached
                    .or_else(following)
                    .filter(|value| !value.is_empty())
                    .ok_or_else(|| Error::usage(format!("{name} needs a value, {}", flag.value)))?
            }
        };
        if !matches!(flag.value, "DIR" | "FILE" | "PATH") {
            check_choice(name, utf8(value)?, flag.choices)?;
        }
        self.flags.push((flag.name, value));
        Ok(())
    }

    fn check_operands(&self, command: &Command) -> Result<()> {
        if let Some(extra) = self.operands.get(command.operands.len()) {
            let advice = if command.operands.is_empty() {
                ""
            } else {
                "; put an argument that has spaces or * in quotes"
            };
            refuse!(Usage, "unexpected argument '{extra}'{advice}");
        }
        let has_all = self.operands.len() == command.operands.len();
        for (index, operand) in command
            .operands
            .iter()
            .filter(|operand| has_all || !operand.is_optional)
            .enumerate()
        {
            let Some(given) = self.operands.get(index) else {
                refuse!(Usage, "{} is missing", operand.name)
            };
            check_choice(operand.name, given, operand.choices)?;
        }
        Ok(())
    }
}

fn utf8(argument: &OsStr) -> Result<&str> {
    argument.to_str().ok_or_else(|| {
        Error::usage(format!(
            "the argument '{}' is not UTF-8",
            argument.display()
        ))
    })
}

fn hint(word: &str, choices: &[&str]) -> String {
    Some(suggestion(word, choices.iter().copied()))
        .filter(|near| !near.is_empty())
        .unwrap_or_else(|| format!("; choose from {}", choices.join(", ")))
}

fn check_choice(name: &str, given: &str, choices: &[&str]) -> Result<()> {
    if !choices.is_empty() && !choices.contains(&given) {
        refuse!(
            Usage,
            "'{given}' is not a choice for {name}{}",
            hint(given, choices)
        );
    }
    Ok(())
}

impl<'a> Call<'a> {
    fn given(&self, flag: &str) -> impl DoubleEndedIterator<Item = &'a OsStr> {
        self.flags
            .iter()
            .filter(move |(name, _)| *name == flag)
            .map(|(_, value)| *value)
    }

    pub fn has(&self, flag: &str) -> bool {
        self.given(flag).next().is_some()
    }

    /// Of a repeated flag that takes one value, the last counts.
    pub fn path(&self, flag: &str) -> Option<&'a Path> {
        self.given(flag).next_back().map(Path::new)
    }

    pub fn text(&self, flag: &str) -> Option<&'a str> {
        self.path(flag)?.to_str()
    }

    pub fn texts(&self, flag: &str) -> Vec<&'a str> {
        self.given(flag).filter_map(OsStr::to_str).collect()
    }

    pub fn number<T: std::str::FromStr + PartialOrd + std::fmt::Display>(
        &self,
        flag: &str,
        range: RangeInclusive<T>,
    ) -> Result<Option<T>> {
        let read = |text: &str| {
            let wrong = || {
                Error::usage(format!(
                    "{flag} must be a number from {} to {}, not '{text}'",
                    range.start(),
                    range.end()
                ))
            };
            text.parse()
                .ok()
                .filter(|number| range.contains(number))
                .ok_or_else(wrong)
        };
        self.text(flag).map(read).transpose()
    }

    pub fn seconds(&self, flag: &str) -> Result<Option<std::time::Duration>> {
        Ok(self
            .number(flag, 0.0..=1e9)?
            .map(|seconds: f64| std::time::Duration::from_secs_f64(seconds.abs())))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::seeded::Seeded;

    #[test]
    fn any_arguments_give_a_call_that_fits_its_row_or_a_usage_hint() {
        let names = COMMANDS.iter().flat_map(|command| {
            command
                .name
                .split(' ')
                .chain(command.flags.iter().map(|flag| flag.name))
        });
        let words: Vec<_> = names
            .chain([
                "--",
                "-",
                "",
                "=",
                "--name=é",
                "--json=1",
                "-C",
                "claude",
                "start",
                "- x",
            ])
            .collect();
        let mut random = Seeded(10);
        for _ in 0..20_000 {
            let arguments: Vec<OsString> = (0..random.below(5))
                .map(|_| random.pick(&words).into())
                .collect();
            match parse(&arguments).1 {
                Ok(Parsed::Call(call)) => {
                    let least = call
                        .command
                        .operands
                        .iter()
                        .filter(|operand| !operand.is_optional)
                        .count();
                    assert!(
                        (least..=call.command.operands.len()).contains(&call.operands.len()),
                        "{arguments:?}"
                    );
                }
                Ok(_) => panic!("{arguments:?} asked for no help"),
                Err(error) => assert!(error.message().contains("usage: routines"), "{error}"),
            }
        }
    }
}
