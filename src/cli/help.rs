//! `--help` and the man page.

use super::console;
use super::parse::Call;
use super::table::{ABOUT, COMMANDS, Command, Flag, GLOBAL_FLAGS, commands_under};
use crate::error::Result;

const VARIABLES: &[(&str, &str)] = &[
    ("ROUTINES_DISABLE=1", "Hooks do nothing"),
    (
        "ROUTINES_DISABLE_CRON=1",
        "No prompt is created or fired; list and delete still work",
    ),
    (
        "ROUTINES_NOW=TIME",
        "An RFC 3339 time that stands in for the wall clock",
    ),
    ("NO_COLOR=1", "No colour on a terminal"),
];
const EXIT_CODES: &[(&str, &str)] = &[
    ("0", "Done; for run, no routine failed"),
    ("1", "A routine or check failed, or doctor found a problem"),
    (
        "2",
        "A wrong argument, a bad registry or an unusable state folder",
    ),
    ("3", "check handoff: something needs a look"),
];

/// Terms, each with what it means.
type Rows = Vec<(String, String)>;

fn flag_term(flag: &Flag) -> String {
    format!("{} {}", flag.name, flag.value).trim_end().into()
}

fn with_choices(about: &str, choices: &[&str]) -> String {
    if choices.is_empty() {
        about.into()
    } else {
        format!("{about}: {}", choices.join(", "))
    }
}

fn flag_rows(flags: &[Flag]) -> Rows {
    flags
        .iter()
        .map(|flag| (flag_term(flag), with_choices(flag.about, flag.choices)))
        .collect()
}

fn argument_rows(command: &Command) -> Rows {
    let operands = command.operands.iter().map(|operand| {
        (
            operand.name.into(),
            with_choices(operand.about, operand.choices),
        )
    });
    operands.chain(flag_rows(command.flags)).collect()
}

fn fixed_rows(rows: &[(&str, &str)]) -> Rows {
    rows.iter()
        .map(|&(term, meaning)| (term.into(), meaning.into()))
        .collect()
}

fn usage(topic: &str) -> String {
    let Some(command) = COMMANDS.iter().find(|command| command.name == topic) else {
        return format!(
            "routines [-C DIR] [--registry FILE] [--state DIR] {}",
            format!("{topic} COMMAND").trim_start()
        );
    };
    let operands = command.operands.iter().map(|operand| {
        if operand.is_optional {
            format!(" [{}]", operand.name)
        } else {
            format!(" {}", operand.name)
        }
    });
    let choice =
        (!command.exclusive.is_empty()).then(|| format!(" [{}]", command.exclusive.join(" | ")));
    let free_flags = command
        .flags
        .iter()
        .filter(|flag| !command.exclusive.contains(&flag.name));
    let flags = free_flags.map(|flag| {
        format!(
            " [{}]{}",
            flag_term(flag),
            if flag.repeats { "..." } else { "" }
        )
    });
    format!(
        "routines {topic}{}",
        operands.chain(choice).chain(flags).collect::<String>()
    )
}

/// The line that follows a usage error.
pub fn hint(topic: &str) -> String {
    format!("usage: {} (see --help)", usage(topic))
}

fn section(title: &str, rows: &Rows) -> String {
    let width = rows.iter().map(|(term, _)| term.len()).max().unwrap_or(0);
    let lines: String = rows
        .iter()
        .map(|(term, meaning)| format!("  {term:width$}  {meaning}\n"))
        .collect();
    if rows.is_empty() {
        lines
    } else {
        format!("\n{title}:\n{lines}")
    }
}

pub fn page(topic: &str) -> String {
    let (usage, options) = (
        usage(topic),
        section("Options of every command", &flag_rows(GLOBAL_FLAGS)),
    );
    if let Some(command) = COMMANDS.iter().find(|command| command.name == topic) {
        return format!(
            "{}\n\nusage: {usage}\n{}{options}",
            command.about,
            section("Arguments", &argument_rows(command))
        );
    }
    let commands = section(
        "Commands",
        &commands_under(topic)
            .map(|command| (command.name.into(), command.about.into()))
            .collect(),
    );
    format!(
        "routines: {ABOUT}\n\nusage: {usage}\n{commands}{options}{}",
        section("Variables", &fixed_rows(VARIABLES))
    )
}

pub fn man(_: &Call) -> Result<u8> {
    let roff = |text: &str| format!("\\&{}", text.replace('\\', "\\e").replace('-', "\\-"));
    let list = |rows: Rows| {
        rows.iter()
            .map(|(term, meaning)| format!(".TP\n.B {}\n{}\n", roff(term), roff(meaning)))
            .collect::<String>()
    };
    let command = |command: &Command| {
        format!(
            ".SS {}\n{}\n.PP\n{}.\n{}",
            command.name,
            roff(&usage(command.name)),
            roff(command.about),
            list(argument_rows(command))
        )
    };
    console::print(&format!(
        ".TH ROUTINES 1 \"\" \"routines {}\"\n.nh\n.ad l\n.SH NAME\nroutines \\- {ABOUT}\n.SH SYNOPSIS\n{}\n.SH OPTIONS\n{}.SH COMMANDS\n{}\
         .SH ENVIRONMENT\n{}.SH EXIT STATUS\n{}",
        crate::VERSION,
        roff(&usage("")),
        list(flag_rows(GLOBAL_FLAGS)),
        COMMANDS.iter().map(command).collect::<String>(),
        list(fixed_rows(VARIABLES)),
        list(fixed_rows(EXIT_CODES)),
    ))
}
