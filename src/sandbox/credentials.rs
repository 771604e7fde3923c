//! Which variables a routine must not see, and masking their values in its output.

use crate::python_tool;
use crate::repo::git::REPOSITORY_VARIABLES;
use crate::text::head;
use std::ffi::OsString;
use std::ops::Range;

const SECRET_ANYWHERE: &[&str] = &[
    "TOKEN",
    "SECRET",
    "PASSWORD",
    "PASSWD",
    "API_KEY",
    "APIKEY",
    "ACCESS_KEY",
    "PRIVATE_KEY",
    "CREDENTIAL",
    "CONNECTION_STRING",
];
const SECRET_PARTS: &[&str] = &[
    "KEY",
    "KEYS",
    "PAT",
    "AUTH",
    "AUTHORIZATION",
    "PASS",
    "PASSPHRASE",
    "PWD",
    "COOKIE",
    "JWT",
    "DSN",
    "WEBHOOK",
];
/// These lead to credentials or act on a CI job, but are not secret themselves.
const REMOVED: &[&str] = &[
    "SSH_AUTH_SOCK",
    python_tool::SPENDING_SWITCH,
    "GIT_SSH",
    "GIT_SSH_COMMAND",
    "KUBECONFIG",
    "NETRC",
    "PGPASSFILE",
    "GITHUB_ENV",
    "GITHUB_OUTPUT",
    "GITHUB_PATH",
    "GITHUB_STATE",
    "GITHUB_STEP_SUMMARY",
    "CLAUDE_ENV_FILE",
];
const GIT_CONFIG_SECRETS: &[&str] = &["EXTRAHEADER", "COOKIE", "ASKPASS", "SSHCOMMAND"];
const SHORTEST_MASKED: usize = 8;
/// A name this long in a web URL is a token.
const SHORTEST_URL_TOKEN: usize = 20;
/// Bounds the search from each `://`, so that it stays linear.
const LONGEST_SECRET: usize = 2048;
const MASK: &str = "***";

/// What is kept from routines.
#[derive(Default)]
pub struct Credentials {
    pub names: Vec<OsString>,
    values: Vec<String>,
}

impl Credentials {
    pub fn among(variables: impl Iterator<Item = (OsString, OsString)>) -> Credentials {
        let mut found = Credentials::default();
        // git fails if it gets only some of its numbered settings.
        let (mut git_config, mut git_config_is_secret) = (Vec::new(), false);
        for (name, value) in variables {
            let (upper, value) = (
                name.to_string_lossy().to_ascii_uppercase(),
                value.to_string_lossy(),
            );
            let passwords = embedded_secrets(&value);
            found.note_values(passwords.iter().map(|range| &value[range.clone()]));
            if ["GIT_CONFIG_COUNT", "GIT_CONFIG_KEY_", "GIT_CONFIG_VALUE_"]
                .iter()
                .any(|start| upper.starts_with(start))
            {
                let setting = value.to_ascii_uppercase();
                git_config_is_secret |= !passwords.is_empty()
                    || SECRET_ANYWHERE
                        .iter()
                        .chain(GIT_CONFIG_SECRETS)
                        .any(|word| setting.contains(word));
                git_config.push((name, upper.contains("VALUE").then(|| value.into_owned())));
            } else if REMOVED
                .iter()
                .chain(REPOSITORY_VARIABLES)
                .any(|known| *known == upper)
                || upper.contains("ASKPASS")
            {
                found.names.push(name);
            } else if is_secret_name(&upper) {
                found.note_values(value.lines());
                found.names.push(name);
            } else if !passwords.is_empty() && !upper.ends_with("_PROXY") {
                found.names.push(name);
            }
        }
        for (name, value) in git_config.into_iter().filter(|_| git_config_is_secret) {
            // A header's credential is its last word.
            found.note_values(value.iter().filter_map(|value| value.rsplit(' ').next()));
            found.names.push(name);
        }
        found
    }

    fn note_values<'a>(&mut self, values: impl Iterator<Item = &'a str>) {
        self.values.extend(
            values
                .map(str::trim)
                .filter(|value| value.len() >= SHORTEST_MASKED)
                .map(String::from),
        );
    }

    /// `text` without the removed values and without the passwords of URLs.
    pub fn mask(&self, text: String) -> String {
        let known = self.values.iter().flat_map(|value| {
            text.match_indices(value)
                .map(|(at, value)| at..at + value.len())
        });
        let mut secrets: Vec<_> = known.chain(embedded_secrets(&text)).collect();
        if secrets.is_empty() {
            return text;
        }
        secrets.sort_unstable_by_key(|secret| secret.start);
        let (mut masked, mut done) = (String::with_capacity(text.len()), 0);
        for secret in secrets {
            if secret.start >= done {
                masked.extend([&text[done..secret.start], MASK]);
            }
            done = done.max(secret.end);
        }
        masked + &text[done..]
    }
}

fn is_secret_name(upper: &str) -> bool {
    let mut parts = upper.split(|character: char| !character.is_ascii_alphabetic());
    upper.starts_with(python_tool::SECRET_PREFIX)
        || SECRET_ANYWHERE.iter().any(|word| upper.contains(word))
        || (upper != "PWD" && parts.any(|part| SECRET_PARTS.contains(&part)))
}

/// Where `text` has a URL's password or token, or a secret parameter of a URL or connection string.
fn embedded_secrets(text: &str) -> Vec<Range<usize>> {
    let secret = |(at, mark): (usize, &str)| {
        let ends_value = |character: char| character.is_whitespace() || "\"'<>".contains(character);
        let (start, rest) = if mark == ":" {
            (at + 3, text[at..].strip_prefix("://")?)
        } else {
            (at + 1, &text[at + 1..])
        };
        let found = match mark {
            ":" => in_user_part(
                head(rest, LONGEST_SECRET).split(ends_value).next()?,
                text[..at].trim_end_matches('s').ends_with("http"),
            ),
            _ => in_parameter(rest, ends_value),
        };
        found.map(|found| start + found.start..start + found.end)
    };
    text.match_indices([':', '?', '&', ';'])
        .filter_map(secret)
        .collect()
}

/// `url` starts after `://`.
fn in_user_part(url: &str, is_web: bool) -> Option<Range<usize>> {
    let authority = url.split('/').next()?;
    // What follows the colon is no port, so the slash is part of a password.
    let runs_on = || {
        authority.split_once(':').is_some_and(|(_, port)| {
            port.starts_with(char::is_alphabetic) || port.ends_with(char::is_alphabetic)
        })
    };
    let user = authority
        .rsplit_once('@')
        .or_else(|| url.split_once('@').filter(|_| runs_on()))?
        .0;
    match user.split_once(':') {
        Some((name, password)) if !password.is_empty() && password != "x-oauth-basic" => {
            Some(name.len() + 1..user.len())
        }
        _ => (is_web && user.len() >= SHORTEST_URL_TOKEN).then_some(0..user.len()),
    }
}

/// `rest` starts after `?`, `&` or `;`.
fn in_parameter(rest: &str, ends_value: impl Fn(char) -> bool) -> Option<Range<usize>> {
    let length = rest
        .bytes()
        .take_while(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(byte))
        .count();
    let (after, name) = (
        rest[length..].strip_prefix('=')?,
        rest[..length].to_ascii_uppercase(),
    );
    if !is_secret_name(&name)
        && !["PWD", "SIG"].contains(&name.as_str())
        && !["SIGNATURE", "ACCOUNTKEY"]
            .iter()
            .any(|end| name.ends_with(end))
    {
        return None;
    }
    let value = after
        .split(|character| ends_value(character) || "&;?".contains(character))
        .next()?;
    (value.len() >= SHORTEST_MASKED || (name.contains("PASS") && !value.is_empty()))
        .then_some(length + 1..length + 1 + value.len())
}
