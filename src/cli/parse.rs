//! Sorts arguments into a command's name, flags and operands, and checks them against the table.
//!
//! It touches neither the disk nor the clock, and knows nothing of what a flag means.

use super::help;
use super::table::{self, Flag, Syntax};
use crate::agents::{CALLER_NAMES, EVENT_NAMES};
use crate::error::{Error, Result, refuse};
use crate::text::{one_line, suggestion};
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

pub enum Parsed<'a> {
    Arguments(Arguments<'a>),
    /// The topic is a command, a group such as `cron`, or empty for the whole program.
    Help {
        topic: String,
    },
    Version,
}

/// Arguments that fit a row of the table.
pub struct Arguments<'a> {
    pub syntax: &'static Syntax,
    pub operands: Vec<&'a str>,
    flags: Vec<GivenFlag<'a>>,
    typed: &'a [OsString],
}

struct GivenFlag<'a> {
    name: &'static str,
    /// Empty for a switch.
    value: &'a OsStr,
}

impl<'a> Arguments<'a> {
    pub fn has(&self, name: &str) -> bool {
        self.path(name).is_some()
    }

    /// The flag's value. When it is given twice, the last counts.
    pub fn path(&self, name: &str) -> Option<&'a Path> {
        let flag = self.flags.iter().rfind(|flag| flag.name == name)?;
        Some(Path::new(flag.value))
    }

    pub fn text(&self, name: &str) -> Option<&'a str> {
        self.path(name)?.to_str()
    }

    /// Every value of a flag that repeats.
    pub fn texts(&self, name: &str) -> Vec<&'a str> {
        let given = self.flags.iter().filter(|flag| flag.name == name);
        given.filter_map(|flag| flag.value.to_str()).collect()
    }

    pub fn as_typed(&self) -> String {
        self.typed.join(OsStr::new(" ")).to_string_lossy().into()
    }
}

/// An error ends with the usage line of the command, as far as that was made out.
pub fn parse(arguments: &[OsString]) -> Result<Parsed<'_>> {
    let mut parser = Parser::new(arguments);
    parser.read().map_err(|error| {
        let cause = one_line(error.message());
        Error::usage(format!("{cause}\n{}", help::usage_hint(&parser.topic)))
    })
}

/// Whether `arguments`, right or wrong, are a call of `hook`.
pub fn is_hook_call(arguments: &[OsString]) -> bool {
    let mut parser = Parser::new(arguments);
    let _ = parser.read();
    if !parser.topic.is_empty() {
        return parser.topic == "hook";
    }
    // The mistake came before the command's name, as in `--newer-option hook claude start`.
    let mut rest = arguments
        .iter()
        .skip_while(|argument| *argument != "hook")
        .skip(1);
    let is_one_of = |argument: Option<&OsString>, names: &[&str]| {
        argument.is_some_and(|argument| names.iter().any(|name| argument == name))
    };
    is_one_of(rest.next(), CALLER_NAMES) || is_one_of(rest.next(), EVENT_NAMES)
}

struct Parser<'a> {
    typed: &'a [OsString],
    unread: std::slice::Iter<'a, OsString>,
    /// The words of the command's name so far.
    topic: String,
    /// Set once `topic` is a whole name.
    syntax: Option<&'static Syntax>,
    operands: Vec<&'a str>,
    flags: Vec<GivenFlag<'a>>,
    wants_help: bool,
}

impl<'a> Parser<'a> {
    fn new(typed: &'a [OsString]) -> Parser<'a> {
        Parser {
            typed,
            unread: typed.iter(),
            topic: String::new(),
            syntax: None,
            operands: Vec::new(),
            flags: Vec::new(),
            wants_help: false,
        }
    }

    fn read(&mut self) -> Result<Parsed<'a>> {
        let mut flags_have_ended = false;
        while let Some(argument) = self.unread.next() {
            let (name, attached) = split_at_equals(argument);
            if flags_have_ended || !is_flag(name) {
                self.take_word(utf8(argument)?)?;
                continue;
            }
            match name {
                b"--" if attached.is_none() => flags_have_ended = true,
                b"--help" | b"-h" => self.wants_help = true,
                b"--version" | b"-V" => return Ok(Parsed::Version),
                _ => self.take_flag(&String::from_utf8_lossy(name), attached)?,
            }
        }
        if self.wants_help {
            return Ok(Parsed::Help {
                topic: self.topic.clone(),
            });
        }
        if self.topic.is_empty() {
            self.take_word("status")?;
        }
        let Some(syntax) = self.syntax else {
            let choices = table::next_words(&self.topic).join(", ");
            refuse!(Usage, "a command is needed: one of {choices}");
        };
        let given = Arguments {
            syntax,
            operands: std::mem::take(&mut self.operands),
            flags: std::mem::take(&mut self.flags),
            typed: self.typed,
        };
        check_operands(syntax.operands, &given.operands)?;
        check_exclusive_flags(&given)?;
        Ok(Parsed::Arguments(given))
    }

    fn take_word(&mut self, word: &'a str) -> Result<()> {
        if self.syntax.is_some() {
            self.operands.push(word);
            return Ok(());
        }
        if word == "help" {
            self.wants_help = true;
            return Ok(());
        }
        let known = table::next_words(&self.topic);
        if !known.contains(&word) {
            refuse!(Usage, "unknown command '{word}'{}", advice(word, &known));
        }
        if !self.topic.is_empty() {
            self.topic.push(' ');
        }
        self.topic.push_str(word);
        self.syntax = table::find(&self.topic);
        Ok(())
    }

    fn take_flag(&mut self, name: &str, attached: Option<&'a OsStr>) -> Result<()> {
        let known = table::flags_of(self.syntax);
        let Some(flag) = known.clone().find(|flag| flag.name == name) else {
            let nearest = suggestion(name, known.map(|flag| flag.name));
            refuse!(Usage, "unknown option '{name}'{nearest}");
        };
        let value = self.take_value(flag, attached)?;
        if !flag.takes_path() {
            check_choice(name, utf8(value)?, flag.choices)?;
        }
        self.flags.push(GivenFlag {
            name: flag.name,
            value,
        });
        Ok(())
    }

    fn take_value(&mut self, flag: &Flag, attached: Option<&'a OsStr>) -> Result<&'a OsStr> {
        if flag.is_switch() {
            if attached.is_some() {
                refuse!(Usage, "{} takes no value", flag.name);
            }
            return Ok(OsStr::new(""));
        }
        let value = attached.or_else(|| {
            let next = self.unread.next()?.as_os_str();
            (!next.as_bytes().starts_with(b"--")).then_some(next)
        });
        match value {
            Some(value) if !value.is_empty() => Ok(value),
            _ => refuse!(Usage, "{} needs a value, {}", flag.name, flag.value),
        }
    }
}

/// `--name=value` as its two halves.
fn split_at_equals(argument: &OsStr) -> (&[u8], Option<&OsStr>) {
    let bytes = argument.as_bytes();
    match bytes.iter().position(|byte| *byte == b'=') {
        Some(at) => (&bytes[..at], Some(OsStr::from_bytes(&bytes[at + 1..]))),
        None => (bytes, None),
    }
}

/// A prompt may well start with a dash, but no flag holds a space.
fn is_flag(name: &[u8]) -> bool {
    name.len() > 1 && name[0] == b'-' && !name.iter().any(u8::is_ascii_whitespace)
}

fn utf8(argument: &OsStr) -> Result<&str> {
    match argument.to_str() {
        Some(text) => Ok(text),
        None => refuse!(Usage, "the argument '{}' is not UTF-8", argument.display()),
    }
}

/// Optional operands get what the required ones leave over.
fn check_operands(expected: &[table::Operand], given: &[&str]) -> Result<()> {
    let required = expected
        .iter()
        .filter(|operand| !operand.is_optional)
        .count();
    let mut spare = given.len().saturating_sub(required);
    let mut unmatched = given.iter();
    for operand in expected {
        let extra = if operand.repeats {
            spare
        } else {
            spare.min(operand.is_optional.into())
        };
        spare -= extra;
        for _ in 0..usize::from(!operand.is_optional) + extra {
            let Some(word) = unmatched.next() else {
                refuse!(Usage, "{} is missing", operand.name);
            };
            check_choice(operand.name, word, operand.choices)?;
        }
    }
    match unmatched.next() {
        None => Ok(()),
        Some(word) if expected.is_empty() => refuse!(Usage, "unexpected argument '{word}'"),
        Some(word) => refuse!(
            Usage,
            "unexpected argument '{word}'; put an argument that has spaces or * in quotes"
        ),
    }
}

fn check_exclusive_flags(given: &Arguments) -> Result<()> {
    let mut present = given.syntax.exclusive.iter().filter(|name| given.has(name));
    if let (Some(first), Some(second)) = (present.next(), present.next()) {
        refuse!(
            Usage,
            "{second} is not allowed with {first}; give one of them"
        );
    }
    Ok(())
}

fn check_choice(name: &str, word: &str, choices: &[&str]) -> Result<()> {
    if !choices.is_empty() && !choices.contains(&word) {
        refuse!(
            Usage,
            "'{word}' is not a choice for {name}{}",
            advice(word, choices)
        );
    }
    Ok(())
}

/// The choice that `word` is nearest to, or else all of them.
fn advice(word: &str, choices: &[&str]) -> String {
    let nearest = suggestion(word, choices.iter().copied());
    if nearest.is_empty() {
        format!("; choose from {}", choices.join(", "))
    } else {
        nearest
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::seeded::Seeded;

    #[test]
    fn any_arguments_resolve_or_are_refused_without_a_panic() {
        let mut words = vec![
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
            "1",
        ];
        for syntax in table::COMMANDS {
            words.extend(syntax.name.split(' '));
            words.extend(syntax.flags.iter().map(|flag| flag.name));
        }
        let mut random = Seeded(10);
        for _ in 0..20_000 {
            let length = random.below(5);
            let arguments: Vec<OsString> =
                (0..length).map(|_| random.pick(&words).into()).collect();
            match parse(&arguments) {
                Ok(Parsed::Arguments(given)) => {
                    if let Err(error) = (given.syntax.resolve)(&given) {
                        assert_eq!(error.kind(), crate::ErrorKind::Usage, "{arguments:?}");
                    }
                }
                Ok(_) => panic!("{arguments:?} asked for no help"),
                Err(error) => assert!(error.message().contains("usage: routines"), "{error}"),
            }
        }
    }

    #[test]
    fn optional_and_repeated_operands_take_what_is_left_over() {
        let one = || table::operand("A", &["a"], "");
        let optional = || table::Operand {
            is_optional: true,
            ..table::operand("B", &["b"], "")
        };
        let any = || table::Operand {
            repeats: true,
            ..optional()
        };
        for (expected, given, fits) in [
            (vec![optional()], "", true),
            (vec![optional()], "b b", false),
            (vec![optional(), one()], "a", true),
            (vec![optional(), one()], "b a", true),
            (vec![optional(), one()], "b", false),
            (vec![any()], "", true),
            (vec![one(), any()], "a b b b", true),
            (vec![one(), any()], "a b a", false),
            (vec![one(), any()], "", false),
        ] {
            let words: Vec<_> = given.split_whitespace().collect();
            assert_eq!(check_operands(&expected, &words).is_ok(), fits, "{given}");
        }
    }
}
