//! `--help` and the man page. Both are made from the table, so they cannot drift from the parser.

use super::exit;
use super::table::{self, ABOUT, COMMANDS, Flag, GLOBAL_FLAGS, Syntax};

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

/// A term and what it means.
struct Row {
    term: String,
    meaning: String,
}

impl Row {
    fn new(term: &str, about: &str, choices: &[&str]) -> Row {
        let mut meaning = String::from(about);
        if !choices.is_empty() {
            meaning += &format!(": {}", choices.join(", "));
        }
        Row {
            term: term.into(),
            meaning,
        }
    }
}

/// The line that follows a usage error.
pub fn usage_hint(topic: &str) -> String {
    format!("usage: {} (see --help)", usage(topic))
}

/// The help for a command, a group of commands, or with an empty `topic` the whole program.
pub fn page(topic: &str) -> String {
    let usage = usage(topic);
    let options = section("Options of every command", &flag_rows(GLOBAL_FLAGS));
    if let Some(syntax) = table::find(topic) {
        let arguments = section("Arguments", &argument_rows(syntax));
        return format!("{}\n\nusage: {usage}\n{arguments}{options}", syntax.about);
    }
    let mut rows = Vec::new();
    for syntax in table::commands_under(topic) {
        rows.push(Row::new(syntax.name, syntax.about, &[]));
    }
    let commands = section("Commands", &rows);
    let variables = section("Variables", &variable_rows());
    format!("routines: {ABOUT}\n\nusage: {usage}\n{commands}{options}{variables}")
}

pub fn man_page() -> String {
    let mut page = format!(
        ".TH ROUTINES 1 \"\" \"routines {}\"\n.nh\n.ad l\n",
        crate::VERSION
    );
    page += &format!(".SH NAME\nroutines \\- {ABOUT}\n");
    page += &format!(".SH SYNOPSIS\n{}\n", roff(&usage("")));
    page += ".SH OPTIONS\n";
    page += &roff_list(&flag_rows(GLOBAL_FLAGS));
    page += ".SH COMMANDS\n";
    for syntax in COMMANDS {
        page += &format!(".SS {}\n{}\n", syntax.name, roff(&usage(syntax.name)));
        page += &format!(".PP\n{}.\n", roff(syntax.about));
        page += &roff_list(&argument_rows(syntax));
    }
    page += ".SH ENVIRONMENT\n";
    page += &roff_list(&variable_rows());
    page += ".SH EXIT STATUS\n";
    for (ending, meaning) in exit::DOCUMENTED {
        page += &roff_list(&[Row::new(&ending.code().to_string(), meaning, &[])]);
    }
    page
}

fn usage(topic: &str) -> String {
    let Some(syntax) = table::find(topic) else {
        let command = match topic {
            "" => "[COMMAND]".into(),
            group => format!("{group} COMMAND"),
        };
        return format!("routines [-C DIR] [--registry FILE] [--state DIR] {command}");
    };
    let mut line = format!("routines {topic}");
    for operand in syntax.operands {
        line += &usage_item(operand.name, operand.is_optional, operand.repeats);
    }
    if !syntax.exclusive.is_empty() {
        line += &usage_item(&syntax.exclusive.join(" | "), true, false);
    }
    for flag in syntax.flags {
        if !syntax.exclusive.contains(&flag.name) {
            line += &usage_item(&flag_term(flag), true, flag.repeats);
        }
    }
    line
}

fn usage_item(term: &str, is_optional: bool, repeats: bool) -> String {
    let dots = if repeats { "..." } else { "" };
    if is_optional {
        format!(" [{term}]{dots}")
    } else {
        format!(" {term}{dots}")
    }
}

fn flag_term(flag: &Flag) -> String {
    if flag.is_switch() {
        flag.name.into()
    } else {
        format!("{} {}", flag.name, flag.value)
    }
}

fn flag_rows(flags: &[Flag]) -> Vec<Row> {
    let row = |flag| Row::new(&flag_term(flag), flag.about, flag.choices);
    flags.iter().map(row).collect()
}

fn argument_rows(syntax: &Syntax) -> Vec<Row> {
    let mut rows = Vec::new();
    for operand in syntax.operands {
        rows.push(Row::new(operand.name, operand.about, operand.choices));
    }
    rows.extend(flag_rows(syntax.flags));
    rows
}

fn variable_rows() -> Vec<Row> {
    VARIABLES
        .iter()
        .map(|(name, meaning)| Row::new(name, meaning, &[]))
        .collect()
}

fn section(title: &str, rows: &[Row]) -> String {
    let Some(width) = rows.iter().map(|row| row.term.len()).max() else {
        return String::new();
    };
    let mut text = format!("\n{title}:\n");
    for Row { term, meaning } in rows {
        text += &format!("  {term:width$}  {meaning}\n");
    }
    text
}

/// `text` as a line that roff shows as it is. The leading `\&` keeps a first dot from starting a request.
fn roff(text: &str) -> String {
    format!("\\&{}", text.replace('\\', "\\e").replace('-', "\\-"))
}

fn roff_list(rows: &[Row]) -> String {
    let mut list = String::new();
    for row in rows {
        list += &format!(".TP\n.B {}\n{}\n", roff(&row.term), roff(&row.meaning));
    }
    list
}
