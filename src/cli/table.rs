//! Every command and option. The parser, the help, the man page and the completions all come from this table.

use super::command::Command;
use super::parse::Arguments;
use super::resolve;
use crate::agents::{AGENT_NAMES, CALLER_NAMES, EVENT_NAMES};
use crate::error::Result;

pub const ABOUT: &str =
    "recurring read-only checks and scheduled prompts that stay with a git clone";

type Resolver = for<'a> fn(&Arguments<'a>) -> Result<Command<'a>>;

/// What one command accepts.
pub struct Syntax {
    /// One word, or a group and a word.
    pub name: &'static str,
    pub about: &'static str,
    pub operands: &'static [Operand],
    pub flags: &'static [Flag],
    /// Flags of which at most one may be given.
    pub exclusive: &'static [&'static str],
    pub resolve: Resolver,
}

pub struct Operand {
    pub name: &'static str,
    pub is_optional: bool,
    pub repeats: bool,
    pub choices: &'static [&'static str],
    pub about: &'static str,
}

pub struct Flag {
    pub name: &'static str,
    /// What the help calls its value, such as `DIR`. Empty for a switch.
    pub value: &'static str,
    pub repeats: bool,
    pub choices: &'static [&'static str],
    pub about: &'static str,
}

impl Flag {
    pub fn is_switch(&self) -> bool {
        self.value.is_empty()
    }

    /// A path need not be UTF-8.
    pub fn takes_path(&self) -> bool {
        matches!(self.value, "DIR" | "FILE" | "PATH")
    }
}

const fn command(name: &'static str, resolve: Resolver, about: &'static str) -> Syntax {
    Syntax {
        name,
        about,
        operands: &[],
        flags: &[],
        exclusive: &[],
        resolve,
    }
}

pub const fn operand(
    name: &'static str,
    choices: &'static [&'static str],
    about: &'static str,
) -> Operand {
    Operand {
        name,
        is_optional: false,
        repeats: false,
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
        "Keep results and tasks here (default .routines)",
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

pub const COMMANDS: &[Syntax] = &[
    Syntax {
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
            switch(
                "--gate",
                "Continue a turn that breaks a check; wait 120 s for checks",
            ),
            switch("--dry-run", "Say what would change, and change nothing"),
            switch(
                "--remove",
                "Take out what init put in; the registry and results stay",
            ),
        ],
        exclusive: &["--gate", "--remove"],
        ..command(
            "init",
            resolve::init,
            "Set up this clone: a starter registry and agents' hooks",
        )
    },
    Syntax {
        flags: &[JSON],
        ..command("list", resolve::list, "List the routines")
    },
    Syntax {
        flags: &[JSON],
        ..command("due", resolve::due, "Name the routines that are due")
    },
    Syntax {
        operands: &[Operand {
            is_optional: true,
            ..operand(
                "NAME",
                &[],
                "Only this routine, with its excerpt, command and last ten runs",
            )
        }],
        flags: &[
            JSON,
            switch("--brief", "Print the counts and a line for each finding"),
        ],
        exclusive: &["--json", "--brief"],
        ..command(
            "status",
            resolve::status,
            "Show the results, and what needs a look (the default)",
        )
    },
    Syntax {
        operands: &[Operand {
            is_optional: true,
            repeats: true,
            ..operand("NAME", &[], "This routine, whatever else is selected")
        }],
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
            resolve::run,
            "Run routines (default: all) and record the results",
        )
    },
    Syntax {
        operands: &[operand("NAME", &[], "A routine")],
        ..command(
            "log",
            resolve::log,
            "Print a routine's last output, up to its final 1 MiB",
        )
    },
    Syntax {
        operands: &[operand("NAME", &[], "A routine")],
        flags: &[
            option(
                "--for",
                "DURATION",
                "For how long, such as 2h or 3d (default 7d)",
            ),
            option("--reason", "TEXT", "Why it has to wait"),
            switch("--remove", "End the snooze"),
        ],
        exclusive: &["--for", "--remove"],
        ..command(
            "snooze",
            resolve::snooze,
            "Keep a failure out of agents' sessions for a while",
        )
    },
    Syntax {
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
            resolve::check_handoff,
            "Check the instruction files' sizes and the handoff's age",
        )
    },
    Syntax {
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
        ..command("cron create", resolve::cron_create, "Schedule a prompt")
    },
    Syntax {
        flags: &[JSON],
        ..command(
            "cron list",
            resolve::cron_list,
            "List scheduled prompts, soonest first",
        )
    },
    Syntax {
        operands: &[operand("ID", &[], "A task's 8 hex digits")],
        ..command(
            "cron delete",
            resolve::cron_delete,
            "Cancel a scheduled prompt",
        )
    },
    Syntax {
        flags: &[CLAIMING_SESSION],
        ..command(
            "cron poll",
            resolve::cron_poll,
            "Print and claim the prompts that are due",
        )
    },
    Syntax {
        flags: &[
            CLAIMING_SESSION,
            option("--timeout", "S", "Give up after S seconds"),
        ],
        ..command(
            "cron wait",
            resolve::cron_wait,
            "Sleep until a prompt is due, then print and claim it",
        )
    },
    Syntax {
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
            resolve::cron_next,
            "Print when an expression fires, without jitter",
        )
    },
    command(
        "doctor",
        |_| Ok(Command::Doctor),
        "Say why something is not running, and how to fix it",
    ),
    Syntax {
        flags: &[
            switch("--always", "End the holds in this repository"),
            switch("--remove", "Take back both, and stop user-level hooks"),
        ],
        exclusive: &["--always", "--remove"],
        ..command(
            "trust",
            resolve::trust,
            "Accept the commits of HEAD, and let user-level hooks act here",
        )
    },
    Syntax {
        operands: &[
            operand("AGENT", CALLER_NAMES, "The caller"),
            operand("EVENT", EVENT_NAMES, "What happened"),
        ],
        flags: &[
            switch("--user", "Act only in trusted clones"),
            option("--session", "ID", "For plain, which reads no payload"),
            option(
                "--wait",
                "S",
                "At stop, wait this long for gates (default 8)",
            ),
        ],
        ..command(
            "hook",
            resolve::hook,
            "Answer an agent's hook, whose payload is on standard input",
        )
    },
    command(
        "mcp",
        |_| Ok(Command::Mcp),
        "Serve MCP on standard input and output",
    ),
    Syntax {
        operands: &[operand("SHELL", &["bash", "zsh", "fish"], "Which shell")],
        ..command(
            "completions",
            resolve::completions,
            "Print a shell's completion script",
        )
    },
    command("man", |_| Ok(Command::Man), "Print the man page"),
];

/// The command with exactly this name.
pub fn find(name: &str) -> Option<&'static Syntax> {
    COMMANDS.iter().find(|syntax| syntax.name == name)
}

/// The flags that may follow a command, or with `None` those that may come before one.
pub fn flags_of(syntax: Option<&Syntax>) -> impl Iterator<Item = &'static Flag> + Clone + use<> {
    let own = syntax.map_or(&[][..], |syntax| syntax.flags);
    own.iter().chain(GLOBAL_FLAGS)
}

/// The commands whose names begin with the words in `topic`.
pub fn commands_under(topic: &str) -> impl Iterator<Item = &'static Syntax> {
    COMMANDS
        .iter()
        .filter(move |syntax| match syntax.name.strip_prefix(topic) {
            Some(rest) => topic.is_empty() || rest.is_empty() || rest.starts_with(' '),
            None => false,
        })
}

/// The words that may follow `topic`.
pub fn next_words(topic: &str) -> Vec<&'static str> {
    let mut words = Vec::new();
    for syntax in commands_under(topic) {
        words.extend(syntax.name[topic.len()..].split_whitespace().next());
    }
    words.dedup();
    words
}
