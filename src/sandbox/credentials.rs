//! Which variables a routine must not see. The secrets in them are remembered, so that its output can be masked.

use super::connection_strings::{SHORTEST_SECRET, Source, find_secrets};
use super::masking;
use super::secret_names::{has_secret_word, is_secret_name};
use crate::python_tool;
use crate::repo::git::REPOSITORY_VARIABLES;
use std::ffi::OsString;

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

/// What is kept from routines.
#[derive(Default)]
pub struct Credentials {
    /// The variables to remove.
    pub names: Vec<OsString>,
    /// The secrets to mask. [`Credentials::from_values`] takes them back.
    pub values: Vec<String>,
}

impl Credentials {
    pub fn among(variables: impl Iterator<Item = (OsString, OsString)>) -> Credentials {
        let mut names = Vec::new();
        let mut values = Vec::new();
        let mut git_settings = GitSettings::default();
        for (name, value) in variables {
            let upper_name = name.to_string_lossy().to_ascii_uppercase();
            let value = value.to_string_lossy();
            let passwords = find_secrets(&value, Source::Variable);
            let has_password = !passwords.is_empty();
            values.extend(passwords.into_iter().map(|range| value[range].to_owned()));

            if GitSettings::includes(&upper_name) {
                git_settings.add(name, &value, has_password);
            } else if leads_to_credentials(&upper_name) {
                names.push(name);
            } else if is_secret_name(&upper_name) {
                values.extend(value.lines().map(String::from));
                names.push(name);
            } else if has_password && !upper_name.ends_with("_PROXY") {
                names.push(name);
            }
        }
        if git_settings.has_secret {
            names.extend(git_settings.names);
            values.extend(git_settings.last_words);
        }
        Credentials {
            names,
            ..Credentials::from_values(values)
        }
    }

    /// Masks `values`, and removes no variable. Values too short to be told from ordinary words are left out.
    pub fn from_values(values: Vec<String>) -> Credentials {
        let trimmed = values.iter().map(|value| value.trim());
        let long_enough = trimmed.filter(|value| value.len() >= SHORTEST_SECRET);
        Credentials {
            names: Vec::new(),
            values: long_enough.map(String::from).collect(),
        }
    }

    /// `text` without the removed values and without the passwords of URLs and connection strings.
    pub fn mask(&self, text: String) -> String {
        masking::mask(&text, &self.values)
    }
}

fn leads_to_credentials(name: &str) -> bool {
    REMOVED.contains(&name) || REPOSITORY_VARIABLES.contains(&name) || name.contains("ASKPASS")
}

/// git's numbered settings. They stay or go together, since git fails if it gets only some of them.
#[derive(Default)]
struct GitSettings {
    names: Vec<OsString>,
    /// Of each value. A header's credential is its last word.
    last_words: Vec<String>,
    has_secret: bool,
}

impl GitSettings {
    fn includes(name: &str) -> bool {
        name == "GIT_CONFIG_COUNT"
            || name.starts_with("GIT_CONFIG_KEY_")
            || name.starts_with("GIT_CONFIG_VALUE_")
    }

    fn add(&mut self, name: OsString, value: &str, has_password: bool) {
        let upper_value = value.to_ascii_uppercase();
        self.has_secret |= has_password
            || has_secret_word(&upper_value)
            || GIT_CONFIG_SECRETS
                .iter()
                .any(|word| upper_value.contains(word));
        if name.to_string_lossy().contains("VALUE") {
            self.last_words
                .extend(value.rsplit(' ').next().map(String::from));
        }
        self.names.push(name);
    }
}
