//! Every command and option. The parser, the help, the man page and the completions all come from this table.

use super::parse::Call;
use super::{completions, cron, help, hook, inspect, run, setup};
use crate::agents::{AGENT_NAMES, EVENT_NAMES};
use crate::error::Result;

pub const ABOUT: &str =
    "recurring read-only checks and scheduled prompts that stay with a git clone";

pub struct Command {
    /// One word, or a group and a word.
    pub name: &'static str,
    pub about: &'static str,
    pub operands: &'static [Operand],
    pub flags: &'static [Flag],
    /// Flags of which at most one may be given.
    pub exclusive: &'static [&'static str],
    pub run: fn(&Call) -> Result<u8>,
}

pub struct Operand {
    pub name: &'static str,
    pub is_optional: bool,
    pub choices: &'static [&'static str],
    pub about: &'static str,
}

pub struct Flag {
    pub name: &'static str,
    /// Empty for a switch.
    pub value: &'static str,
    pub repeats: bool,
    pub choices: &'static [&'static str],
    pub about: &'static str,
}

const fn command(name: &'static str, run: fn(&Call) -> Result<u8>, about: &'static str) -> Command {
    Command {
        name,
        about,
        operands: &[],
        flags: &[],
        exclusive: &[],
        run,
    }
}

const fn operand(
    name: &'static str,
    choices: &'static [&'static str],
    about: &'static str,
) -> Operand {
    Operand {
        name,
        is_optional: false,
        choices,
        about,
    }
}

const fn option(name: &'static str, value: &'static str, about: &'static str) -> Flag {
    Flag {
        name,
        value,
        repeats: false,
        choices: &[],
        about,
    }
}

const fn switch(name: &'static str, about: &'static str) -> Flag {
    option(name, "", about)
}

pub const GLOBAL_FLAGS: &[Flag] = &[
    option("-C", "DIR", "Act as if started in DIR"),
    option(
        "--registry",
        "FILE",
        "The registry to read (default docs/routines.json)",
    ),
    option(
        "--state",
        "DIR",
        "Where results and tasks are kept (default work/routines)",
    ),
    switch("--help", "Show help; also -h"),
    switch("--version", "Show the version; also -V"),
];

const JSON: Flag = switch("--json", "Print JSON");
const CLAIMING_SESSION: Flag = option(
    "--session",
    "ID",
    "Claim as this session (default: the calling agent's)",
);
const EXPRESSION: Operand = operand(
    "EXPR",
    &[],
    "Five cron fields in local time, in quotes, or a shorthand such as @daily",
);

pub const COMMANDS: &[Command] = &[
    Command {
        flags: &[
            Flag {
                repeats: true,
                choices: AGENT_NAMES,
                ..option(
                    "--agent",
                    "AGENT",
                    "Set up this agent (default: those found)",
                )
            },
            option(
                "--bin",
                "PATH",
                "Have hooks call the binary at this path from the clone's top",
            ),
            switch("--mcp", "Also register the MCP server"),
            switch("--ci", "Also write a daily GitHub Actions workflow"),
            switch("--dry-run", "Say what would change, and change nothing"),
            switch(
                "--remove",
                "Take out what init put in; the registry and results stay",
            ),
        ],
        ..command(
            "init",
            setup::init,
            "Set up this clone: a starter registry and agents' hooks",
        )
    },
    Command {
        flags: &[JSON],
        ..command("list", inspect::list, "List the routines")
    },
    Command {
        flags: &[JSON],
        ..command("due", inspect::due, "Name the routines that are due")
    },
    Command {
        flags: &[
            JSON,
            switch("--brief", "Print the counts and a line for each finding"),
        ],
        ..command(
            "status",
            inspect::status,
            "Show each routine's last result, and what needs a look",
        )
    },
    Command {
        flags: &[
            switch("--due", "Only those that are due"),
            switch("--ci", "Only those marked ci"),
            switch("--failed", "Only those that need a look"),
            Flag {
                repeats: true,
                ..option("--name", "NAME", "This routine, whatever else is selected")
            },
            switch("--background", "Start the run detached, and return at once"),
            option("--budget", "S", "Start no routine after S seconds"),
            switch(
                "--strict",
                "Wait for another run; fail on attention and on a program that cannot start",
            ),
            option(
                "--jobs",
                "N",
                "Run up to N at once (default: the registry's jobs, or 1)",
            ),
        ],
        exclusive: &["--due", "--ci", "--failed"],
        ..command(
            "run",
            run::run,
            "Run routines (default: all) and record the results",
        )
    },
    Command {
        operands: &[operand("NAME", &[], "A routine")],
        ..command(
            "log",
            inspect::log,
            "Print a routine's last output, up to its final 1 MiB",
        )
    },
    Command {
        flags: &[
            option(
                "--max-age-days",
                "D",
                "An older handoff needs a look (default 3)",
            ),
            option(
                "--warn-fraction",
                "F",
                "A file this full needs a look (default 0.9)",
            ),
        ],
        ..command(
            "check handoff",
            inspect::handoff,
            "Check the instruction files' sizes and the handoff's age",
        )
    },
    Command {
        operands: &[
            Operand {
                is_optional: true,
                ..EXPRESSION
            },
            operand(
                "PROMPT",
                &[],
                "What the agent should do; - reads it from standard input",
            ),
        ],
        flags: &[
            option(
                "--in",
                "DURATION",
                "In place of EXPR: fire once, after 90s, 20m, 2h or 3d",
            ),
            switch("--once", "Fire only at the next match"),
            switch("--keep", "Do not expire after 7 days"),
            option("--session", "ID", "Deliver it to this session alone"),
        ],
        ..command("cron create", cron::create, "Schedule a prompt")
    },
    Command {
        flags: &[JSON],
        ..command(
            "cron list",
            cron::list,
            "List scheduled prompts, soonest first",
        )
    },
    Command {
        operands: &[operand("ID", &[], "A task's 8 hex digits")],
        ..command("cron delete", cron::delete, "Cancel a scheduled prompt")
    },
    Command {
        flags: &[CLAIMING_SESSION],
        ..command(
            "cron poll",
            cron::poll,
            "Print and claim the prompts that are due",
        )
    },
    Command {
        flags: &[
            CLAIMING_SESSION,
            option("--timeout", "S", "Give up after S seconds"),
        ],
        ..command(
            "cron wait",
            cron::wait,
            "Sleep until a prompt is due, then print and claim it",
        )
    },
    Command {
        operands: &[EXPRESSION],
        flags: &[
            option(
                "--after",
                "TIME",
                "Start from this RFC 3339 time (default: now)",
            ),
            option("--count", "N", "How many (default 1)"),
        ],
        ..command(
            "cron next",
            cron::next,
            "Print when an expression fires, without jitter",
        )
    },
    command(
        "doctor",
        setup::doctor,
        "Say why something is not running, and how to fix it",
    ),
    Command {
        flags: &[switch("--remove", "Stop trusting it")],
        ..command(
            "trust",
            setup::trust,
            "Let user-level hooks act in this clone",
        )
    },
    Command {
        operands: &[
            operand("AGENT", AGENT_NAMES, "The caller"),
            operand("EVENT", EVENT_NAMES, "What happened"),
        ],
        flags: &[switch("--user", "Act only in trusted clones")],
        ..command(
            "hook",
            hook::hook,
            "Answer an agent's hook, whose payload is on standard input",
        )
    },
    command("mcp", hook::mcp, "Serve MCP on standard input and output"),
    Command {
        operands: &[operand("SHELL", &["bash", "zsh", "fish"], "Which shell")],
        ..command(
            "completions",
            completions::print,
            "Print a shell's completion script",
        )
    },
    command("man", help::man, "Print the man page"),
];

/// The commands whose names begin with the words in `topic`.
pub fn commands_under(topic: &str) -> impl Iterator<Item = &'static Command> {
    COMMANDS.iter().filter(move |command| {
        topic.is_empty()
            || command
                .name
                .strip_prefix(topic)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with(' '))
    })
}

/// The words that may follow `topic`.
pub fn next_words(topic: &str) -> Vec<&'static str> {
    let mut words: Vec<_> = commands_under(topic)
        .filter_map(|command| command.name[topic.len()..].split_whitespace().next())
        .collect();
    words.dedup();
    words
}
