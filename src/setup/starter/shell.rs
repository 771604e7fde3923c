//! Splits shell text into commands and words, well enough to see what it runs. Nothing is expanded.

use crate::text::is_among;

/// Words that only lead up to the program that does the work.
const LEADERS: &str = "if then elif else while do ! { } env exec time command xargs shell cross-env nyc c8 \
    python python3 $PYTHON";
/// These lead up to it with `run`.
const ENVIRONMENTS: &str = "uv poetry pdm pipenv coverage";
/// Flags of either whose value is the next word.
const FLAGS_WITH_VALUE: &str = "--group --extra --python -p --reporter --source -W -X";

pub fn words(text: &str) -> Vec<String> {
    text.split_ascii_whitespace().map(String::from).collect()
}

/// The simple commands of `script`, without quotes and comments. `>` is a word of its own.
pub fn commands(script: &str) -> Vec<Vec<String>> {
    let script = script.replace("\\\n", " ").replace(">&", ">/dev/fd/");
    let mut commands = Vec::new();
    let mut command = Vec::new();
    let mut word = String::new();
    // The character that ends the quotation or comment that we are in.
    let mut closer = None;
    let mut characters = script.chars().chain(['\n']);
    while let Some(character) = characters.next() {
        match (closer, character) {
            (None | Some('"'), '\\') => word.extend(characters.next()),
            (Some('"'), '"') | (Some('\''), '\'') => closer = None,
            (None, '"' | '\'') => closer = Some(character),
            (None, '#') if word.is_empty() => closer = Some('\n'),
            // No quotation outlasts its line, so a stray apostrophe hides nothing below it.
            (_, '\n') | (None, ' ' | '\t' | '\r' | ';' | '&' | '|' | '(' | ')' | '`' | '>') => {
                closer = None;
                if !word.is_empty() {
                    command.push(std::mem::take(&mut word));
                }
                if character == '>' {
                    command.push(">".into());
                } else if !" \t\r".contains(character) && !command.is_empty() {
                    commands.push(std::mem::take(&mut command));
                }
            }
            (Some('\n'), _) => {}
            _ => word.push(character),
        }
    }
    commands
}

/// `command` from its real program on: `pytest -q` of `A=1 uv run python -m pytest -q`.
pub fn from_program(command: &[String]) -> &[String] {
    let mut rest = command;
    while let [first, others @ ..] = rest {
        let name = base_name(first);
        let is_run =
            is_among(name, ENVIRONMENTS) && others.first().is_some_and(|next| next == "run");
        if is_run || is_among(first, FLAGS_WITH_VALUE) {
            rest = others.get(1..).unwrap_or_default();
        } else if is_among(name, LEADERS) || first.starts_with('-') || first.contains('=') {
            rest = others;
        } else {
            break;
        }
    }
    rest
}

pub fn base_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::seeded::Seeded;

    #[test]
    fn a_script_is_split_into_what_it_runs() {
        for (script, expected) in [
            ("a 'b; c' && d \\\n e # f; g\nh", "a,b; c|d,e|h"),
            ("echo it's\nb -w", "echo,its|b,-w"),
            ("a >b 2>&1", "a,>,b,2,>,/dev/fd/1"),
            (
                "A=1 uv run --group x .venv/bin/python -m pytest -q",
                "pytest,-q",
            ),
        ] {
            let mut found = Vec::new();
            for command in commands(script) {
                found.push(from_program(&command).join(","));
            }
            assert_eq!(found.join("|"), expected);
        }
    }

    #[test]
    fn no_line_hides_the_command_on_the_next() {
        let mut random = Seeded(3);
        for _ in 0..5000 {
            let line: String = (0..random.below(10))
                .map(|_| random.pick(&['é', ' ', '\'', '"', '\\', '#', '>', '&']))
                .collect();
            let found = commands(&format!("{line} \nblack ."));
            assert_eq!(found.last(), Some(&words("black .")), "{line:?}");
        }
    }
}
