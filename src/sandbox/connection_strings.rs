//! Finds the passwords and tokens inside URLs and connection strings.
//!
//! Output is full of code that looks like one, so each rule also needs a sign that this is an address. Every search
//! is bounded or moves forward only, which keeps the whole linear.

use super::secret_names::is_secret_name;
use crate::text::is_among_any_case;
use crate::text::{head, tail};
use std::ops::Range;

/// Shorter values are too likely to be ordinary words.
pub const SHORTEST_SECRET: usize = 8;
/// A user name this long in a web URL is a token.
const SHORTEST_URL_TOKEN: usize = 20;
const LONGEST_URL_LOGIN: usize = 2048;
const LONGEST_BARE_LOGIN: usize = 256;

const PASSWORD_KEYS: &[&str] = &[
    "password",
    "passwd",
    "pwd",
    "sslpassword",
    "accountkey",
    "sharedaccesskey",
];
/// Keys that mark a line as a connection string.
const ADDRESS_KEYS: &[&str] = &[
    "host",
    "hostaddr",
    "dbname",
    "sslmode",
    "server",
    "source",
    "catalog",
    "database",
    "driver",
    "dsn",
    "uid",
    "endpoint",
    "accountname",
    "ssl",
    "abortconnect",
];
/// These do so too, but not with a space before the `=`, which is how code assigns them.
const USER_KEYS: &[&str] = &["user", "username", "id"];
/// What may follow the `@` in Go's MySQL driver and in Oracle's clients, and hardly anywhere else.
const ADDRESS_OPENINGS: &[&str] = &[
    "tcp(",
    "tcp4(",
    "tcp6(",
    "unix(",
    "cloudsql",
    "(description",
];

#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    /// A variable's value, where `password=` needs no further sign.
    Variable,
    Output,
}

/// The byte ranges of the secrets in `text`. They may overlap.
pub fn find_secrets(text: &str, source: Source) -> Vec<Range<usize>> {
    let mut secrets = Vec::new();
    let mut offset = 0;
    for line in text.split_inclusive('\n') {
        let mut found = in_settings(line.trim_end(), source);
        found.extend(
            line.match_indices("://")
                .filter_map(|(at, _)| in_url_login(line, at)),
        );
        found.extend(
            line.match_indices('@')
                .filter_map(|(at, _)| in_bare_login(line, at)),
        );
        secrets.extend(
            found
                .iter()
                .map(|secret| offset + secret.start..offset + secret.end),
        );
        offset += line.len();
    }
    secrets
}

fn ends_word(character: char) -> bool {
    character.is_whitespace() || "\"'<>".contains(character)
}

fn is_name_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || "_-".contains(character)
}

/// `postgres://app:SECRET@db`, `redis://SECRET@cache` or `https://SECRET@host`. `at` is the offset of `://`.
fn in_url_login(line: &str, at: usize) -> Option<Range<usize>> {
    let scheme = line[..at].trim_end_matches('s');
    let start = at + "://".len();
    let url = head(&line[start..], LONGEST_URL_LOGIN)
        .split(ends_word)
        .next()?;
    let authority = url.split('/').next()?;
    let login = match authority.rsplit_once('@') {
        Some((login, _host)) => login,
        None => {
            // A slash is part of the password when what follows the colon is no port.
            let (_, port) = authority.split_once(':')?;
            let is_port =
                !port.starts_with(char::is_alphabetic) && !port.ends_with(char::is_alphabetic);
            url.split_once('@').filter(|_| !is_port)?.0
        }
    };
    let end = start + login.len();
    if let Some((_user, password)) = login.split_once(':')
        && !password.is_empty()
        && password != "x-oauth-basic"
    {
        return Some(end - password.len()..end);
    }
    let is_token = scheme.ends_with("http") && login.len() >= SHORTEST_URL_TOKEN;
    let is_redis_password = scheme.ends_with("redi") && !login.is_empty() && !login.contains(':');
    (is_token || is_redis_password).then_some(start..end)
}

/// `app:SECRET@tcp(db)/x`, `app:SECRET@/x`, `scott/SECRET@db:1521/x` or `jdbc:oracle:thin:scott/SECRET@x`.
/// `at` is the offset of the `@`.
fn in_bare_login(line: &str, at: usize) -> Option<Range<usize>> {
    let word = tail(&line[..at], LONGEST_BARE_LOGIN)
        .rsplit(ends_word)
        .next()?;
    let address = head(&line[at + 1..], LONGEST_BARE_LOGIN);
    let opens_with = |opening: &&str| head(address, opening.len()).eq_ignore_ascii_case(opening);
    let password = if let Some((_, login)) = word.split_once("jdbc:oracle:") {
        login.split_once('/')?.1
    } else if word.contains("://") {
        return None;
    } else {
        let (before, password) = word.split_once([':', '/'])?;
        // A file's name has a dot, as in `a.rs:12@/tmp`.
        let user = before.rsplit('=').next()?;
        let is_user = !user.is_empty() && user.chars().all(is_name_character);
        if !(ADDRESS_OPENINGS.iter().any(opens_with) || (is_user && names_database(address))) {
            return None;
        }
        password
    };
    (!password.is_empty()).then_some(at - password.len()..at)
}

/// Whether `address` starts with `/name`, `host:port/name` or `//host/name`.
fn names_database(address: &str) -> bool {
    let address = address
        .split(|character| ends_word(character) || character == '?')
        .next()
        .unwrap_or_default();
    let Some((server, name)) = address.rsplit_once('/') else {
        return false;
    };
    let has_port = server
        .rsplit_once(':')
        .is_some_and(|(_, port)| port.trim_end_matches(')').parse::<u16>().is_ok());
    name.starts_with(char::is_alphabetic)
        && (server.is_empty() || server.starts_with("//") || has_port)
}

/// A `key=value` in a line.
struct Setting<'a> {
    key: &'a str,
    /// The line up to the key.
    before: &'a str,
    /// The offset just after the `=`.
    value_start: usize,
    has_space_after_key: bool,
}

fn settings(line: &str) -> impl Iterator<Item = Setting<'_>> {
    line.match_indices('=').filter_map(|(at, _)| {
        let up_to_key_end = line[..at].trim_end_matches(' ');
        let before = up_to_key_end.trim_end_matches(is_name_character);
        let is_operator = line[at + 1..].starts_with(['=', '>']);
        (!is_operator).then_some(Setting {
            key: &up_to_key_end[before.len()..],
            before,
            value_start: at + 1,
            has_space_after_key: up_to_key_end.len() < at,
        })
    })
}

/// What a line as a whole says about the settings in it.
struct Signs {
    is_connection_string: bool,
    has_semicolon_list: bool,
}

impl Signs {
    fn of(line: &str, source: Source) -> Signs {
        let mut signs = Signs {
            is_connection_string: source == Source::Variable || line.contains("jdbc:"),
            has_semicolon_list: false,
        };
        for setting in settings(line) {
            let names_user =
                is_among_any_case(setting.key, USER_KEYS) && !setting.has_space_after_key;
            if names_user || is_among_any_case(setting.key, ADDRESS_KEYS) {
                signs.is_connection_string = true;
                let mut before = setting.before;
                // The first word of `Data Source`, `Initial Catalog` or `User ID`.
                if is_among_any_case(setting.key, &["source", "catalog", "id"]) {
                    before = before.trim_end().trim_end_matches(char::is_alphabetic);
                }
                signs.has_semicolon_list |= before.trim_end().ends_with(';');
            }
        }
        signs
    }
}

/// The secret values among the settings of `line`.
fn in_settings(line: &str, source: Source) -> Vec<Range<usize>> {
    let mut secrets: Vec<Range<usize>> = Vec::new();
    let mut signs = None;
    for setting in settings(line) {
        if secrets
            .last()
            .is_some_and(|last| setting.value_start <= last.end)
        {
            continue;
        }
        let mut secret = None;
        if is_among_any_case(setting.key, PASSWORD_KEYS) {
            let signs = signs.get_or_insert_with(|| Signs::of(line, source));
            secret = separator(&setting, signs)
                .map(|separator| value(line, setting.value_start, separator));
        }
        let secret = secret.or_else(|| in_parameter(line, &setting));
        secrets.extend(secret.filter(|secret| !secret.is_empty()));
    }
    secrets
}

/// What parts a password from the next setting, or `None` if this is no connection string.
///
/// | Separator | Used by | Example |
/// | --- | --- | --- |
/// | `;` | ADO.NET, ODBC, JDBC, PDO | `Server=db; Password=two words;` |
/// | `,` | .NET's Redis client | `cache:6379,password=x` |
/// | space | libpq | `host=db password='two words'` |
fn separator(password: &Setting, signs: &Signs) -> Option<char> {
    let before = password.before;
    if before.ends_with(';') {
        return Some(';');
    }
    if let Some(server) = before.strip_suffix(',') {
        let host = server.trim_end_matches(|character: char| character.is_ascii_digit());
        let follows_port = host.len() < server.len() && host.ends_with(':');
        return (signs.is_connection_string || follows_port).then_some(',');
    }
    // As in `connect(host=name, password=word)` and `self.password = word`.
    let is_code = before.trim_end().ends_with([',', '(']) || before.ends_with(['.', '$']);
    if !signs.is_connection_string || is_code || before.ends_with(['?', '&']) {
        return None;
    }
    if signs.has_semicolon_list || before.trim_end().ends_with(';') {
        return Some(';');
    }
    // Among words with spaces, `PWD` is the shell's folder.
    (!password.key.eq_ignore_ascii_case("pwd")).then_some(' ')
}

/// The value that begins at `start`, without its quotes or braces.
fn value(line: &str, start: usize, separator: char) -> Range<usize> {
    let text = line[start..].trim_start_matches(' ');
    let start = line.len() - text.len();
    let closer = match text.chars().next() {
        Some(quote @ ('\'' | '"')) => quote,
        Some('{') => '}',
        _ => return start..start + bare_length(text, separator),
    };
    start + 1..start + 1 + quoted_length(&text[1..], closer, separator == ' ')
}

fn bare_length(text: &str, separator: char) -> usize {
    let mut characters = text.char_indices().peekable();
    while let Some((at, character)) = characters.next() {
        let next = characters.peek().map(|(_, next)| *next);
        // The whole connection string may stand in quotes.
        let closes_quote = "\"'".contains(character) && !next.is_some_and(char::is_alphanumeric);
        if character == separator || closes_quote {
            return text[..at].trim_end().len();
        }
        if character == '\\' && separator == ' ' {
            characters.next();
        }
    }
    text.len()
}

/// A closer that is doubled stands for itself. libpq puts a backslash before it instead.
fn quoted_length(text: &str, closer: char, has_backslash_escapes: bool) -> usize {
    let mut characters = text.char_indices().peekable();
    while let Some((at, character)) = characters.next() {
        if character == '\\' && has_backslash_escapes {
            characters.next();
        } else if character == closer && characters.next_if(|(_, next)| *next == closer).is_none() {
            return at;
        }
    }
    text.len()
}

/// `?access_token=SECRET`, `&sig=SECRET` or `;ApiKey=SECRET`.
fn in_parameter(line: &str, setting: &Setting) -> Option<Range<usize>> {
    if setting.has_space_after_key || !setting.before.ends_with(['?', '&', ';']) {
        return None;
    }
    let name = setting.key.to_ascii_uppercase();
    let is_password = name.contains("PASS") || name == "PWD";
    let is_signature = name == "SIG" || name.ends_with("SIGNATURE");
    if !(is_secret_name(&name) || name == "PWD" || is_signature || name.ends_with("ACCESSKEY")) {
        return None;
    }
    let rest = &line[setting.value_start..];
    let length = rest
        .find(|character| ends_word(character) || "&;?".contains(character))
        .unwrap_or(rest.len());
    (is_password || length >= SHORTEST_SECRET)
        .then_some(setting.value_start..setting.value_start + length)
}
