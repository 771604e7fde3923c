//! What one command does, judged by its words.
//!
//! The tables cannot be complete, so only a program that they list is taken to do nothing but check.

use super::shell::base_name;
use crate::text::is_among;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Hazard {
    Rewrites,
    Watches,
    Browser,
    Network,
}
use Hazard::{Browser, Network, Rewrites, Watches};

impl Hazard {
    pub fn describe(self) -> &'static str {
        match self {
            Rewrites => "may rewrite files",
            Watches => "keeps running",
            Browser => "needs a browser",
            Network => "may install or use the network",
        }
    }
}

/// Flags that mean the same to every program.
const FLAGS: [(Hazard, &str); 4] = [
    (
        Rewrites,
        "--fix --fix-only --write --apply --in-place --autofix --autocorrect --bless -update --update \
         --updateSnapshot --update-snapshot --update-snapshots --snapshot-update --test-update-snapshots \
         --inline-snapshot --force-regen --snapshot --add-noqa overwrite",
    ),
    (Watches, "--watch --watchAll --looponfail --ui"),
    (Browser, "--browser --browsers --headed --headless"),
    (Network, "--with --install-types"),
];

/// Programs, and the arguments with which they are a hazard. With none listed, they always are.
const PROGRAMS: [(Hazard, &str, &str); 14] = [
    (
        Rewrites,
        "pre-commit prek lefthook lint-staged pretty-quick pyupgrade",
        "",
    ),
    (
        Rewrites,
        "prettier gofmt gofumpt goimports shfmt codespell typos",
        "-w",
    ),
    (
        Rewrites,
        "sed perl clang-format autopep8 yapf autoflake",
        "-i",
    ),
    (Rewrites, "jest vitest ava bun react-scripts", "-u"),
    (Rewrites, "markdownlint", "-f"),
    (Rewrites, "go cargo", "fix generate tidy"),
    (
        Rewrites,
        "git",
        "add apply checkout clean commit reset restore stash",
    ),
    (Watches, "nodemon watchexec ptw", ""),
    (
        Watches,
        "tsc vue-tsc jest vitest mocha ava cargo",
        "-w watch",
    ),
    (
        Browser,
        "playwright cypress karma wdio testcafe nightwatch web-test-runner wtr test-storybook",
        "",
    ),
    (Browser, "ng", "test e2e"),
    (
        Network,
        "curl wget docker docker-compose tox nox hatch uvx pipx pnpx aud pip-audit govulncheck",
        "",
    ),
    (
        Network,
        "npm pnpm yarn bun pip pip3 uv poetry pdm pipenv cargo go rustup apt-get brew",
        "install i ci add sync update get download dlx audit outdated publish",
    ),
    (Network, "git", "clone fetch pull push submodule"),
];

/// Programs that rewrite files unless told otherwise, each with the argument, if any, that makes it a formatter.
const FORMATTERS: [(&str, &str); 3] = [
    ("black isort rustfmt oxfmt mdformat", ""),
    ("cargo go deno dprint taplo terraform", "fmt"),
    ("ruff", "format"),
];
const ONLY_CHECKING: &str = "--check --check-only --diff";

/// Programs that change no source file unless a table above says so, and the subcommands for which that holds.
const CHECKERS: [(&str, &str); 5] = [
    (
        "eslint oxlint prettier stylelint markdownlint markdownlint-cli2 standard xo svelte-check tsd knip publint \
         jest vitest mocha ava tap tape uvu jasmine pytest unittest ruff mypy pyright flake8 pylint black isort \
         codespell typos rustfmt oxfmt gofmt gofumpt goimports staticcheck shellcheck shfmt yamllint \
         cd cat diff exit false true fi done for grep head tail ls set export wc which",
        "",
    ),
    ("cargo go", "test nextest check clippy vet fmt build list"),
    ("biome", "check ci lint format"),
    ("git", "diff status ls-files grep rev-parse"),
    ("node bun tsc vue-tsc", "--test test --check --noEmit"),
];

/// The hazard in a flag anywhere in `command`, also as a variable's value.
pub fn in_flags(command: &[String]) -> Option<Hazard> {
    for word in command.iter().filter(|word| !word.ends_with("=false")) {
        // Such as `UPDATE_SNAPSHOTS=1`.
        if word
            .split_once('=')
            .is_some_and(|(name, _)| name.contains("UPDATE"))
        {
            return Some(Rewrites);
        }
        for (hazard, flags) in FLAGS {
            if word.split(['=', ' ']).any(|part| is_among(part, flags)) {
                return Some(hazard);
            }
        }
    }
    None
}

pub fn of_program(program: &str, arguments: &[String]) -> Option<Hazard> {
    // In `npm run ci`, the words name a script and its arguments.
    if is_among(program, "npm pnpm yarn bun") && arguments.first().is_some_and(|word| word == "run")
    {
        return None;
    }
    for (hazard, programs, triggers) in PROGRAMS {
        if applies(programs, triggers, program, arguments) {
            return Some(hazard);
        }
    }
    for (programs, triggers) in FORMATTERS {
        if applies(programs, triggers, program, arguments) && !has_any(arguments, ONLY_CHECKING) {
            return Some(Rewrites);
        }
    }
    None
}

/// Whether a command without a hazard is known to change no source file.
pub fn only_checks(program: &str, arguments: &[String]) -> bool {
    // A variable may hold any flag.
    let is_plain = !arguments.iter().any(|word| word.starts_with(['$', '{']));
    let subcommand = match program {
        "tsc" | "vue-tsc" => arguments,
        _ => arguments.get(..1).unwrap_or_default(),
    };
    let is_listed = |(programs, uses): &(&str, &str)| applies(programs, uses, program, subcommand);
    is_plain && CHECKERS.iter().any(is_listed)
}

fn applies(programs: &str, triggers: &str, program: &str, arguments: &[String]) -> bool {
    is_among(base_name(program), programs) && (triggers.is_empty() || has_any(arguments, triggers))
}

/// A one-letter flag also counts within a short group, as `-w` does in `-lw`.
pub fn has_any(arguments: &[String], wanted: &str) -> bool {
    for argument in arguments {
        if is_among(argument, wanted) {
            return true;
        }
        let group = argument.split('.').next().unwrap_or_default();
        if let Some(letters) = group.strip_prefix('-')
            && letters.len() <= 4
            && !letters.starts_with('-')
            && letters
                .chars()
                .any(|letter| is_among(&format!("-{letter}"), wanted))
        {
            return true;
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::super::shell::words;
    use super::*;

    #[test]
    fn commands_are_judged_by_their_words() {
        for (text, hazard, is_known) in [
            ("eslint --fix-dry-run .", None, true),
            ("eslint --fix .", Some(Rewrites), true),
            ("prettier -lw .", Some(Rewrites), true),
            ("prettier $FLAGS .", None, false),
            ("sed -i.bak s/a/b/ c", Some(Rewrites), false),
            ("black .", Some(Rewrites), true),
            ("black --check .", None, true),
            ("cargo fmt --all -- --check", None, true),
            ("cargo run --bin test", None, false),
            ("go mod tidy", Some(Rewrites), false),
            ("jest -u", Some(Rewrites), true),
            ("jest --watchAll=false", None, true),
            ("tsc -w --noEmit", Some(Watches), true),
            ("tsc", None, false),
            ("playwright test", Some(Browser), false),
            ("uv sync", Some(Network), false),
            ("npm run ci", None, false),
            ("INSTA_UPDATE=always cargo test", Some(Rewrites), false),
        ] {
            let command = words(text);
            let found = in_flags(&command).or(of_program(&command[0], &command[1..]));
            let only_checks = only_checks(&command[0], &command[1..]);
            assert_eq!((found, only_checks), (hazard, is_known), "{text}");
        }
    }
}
