//! Which names of variables and URL parameters say that their value is a secret.

use crate::python_tool;

/// These count anywhere in a name.
const WORDS: &[&str] = &[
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
/// These count only as a whole part of a name: `APP_KEY`, but not `KEYBOARD`.
const PARTS: &[&str] = &[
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

/// `name` is in upper case.
pub fn is_secret_name(name: &str) -> bool {
    let mut parts = name.split(|character: char| !character.is_ascii_alphabetic());
    name.starts_with(python_tool::SECRET_PREFIX)
        || has_secret_word(name)
        || (name != "PWD" && parts.any(|part| PARTS.contains(&part)))
}

/// `text` is in upper case.
pub fn has_secret_word(text: &str) -> bool {
    WORDS.iter().any(|word| text.contains(word))
}
