//! The forms that the registry's values take. Each function gives `None` for a value of another form.

use crate::json::{Json, Value};

/// For `policy`, `allow_words` and `inputs`, each of whose entries is compared with many things.
pub const MAX_LIST: usize = 1000;
const MAX_TIMEOUT_S: f64 = 3600.0;

pub fn name(json: &Json) -> Option<&str> {
    let is_allowed = |byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-');
    let name = json.as_str()?;
    let is_valid =
        (1..=40).contains(&name.len()) && !name.starts_with('-') && name.bytes().all(is_allowed);
    is_valid.then_some(name)
}

pub fn timeout(json: &Json) -> Option<f64> {
    json.as_f64()
        .filter(|seconds| *seconds > 0.0 && *seconds <= MAX_TIMEOUT_S)
}

pub fn prose(json: &Json) -> Option<String> {
    json.as_str()
        .filter(|text| !text.trim().is_empty())
        .map(String::from)
}

pub fn command(json: &Json) -> Option<Vec<String>> {
    each(json, word).filter(|words| !words.is_empty())
}

pub fn commands(json: &Json) -> Option<Vec<Vec<String>>> {
    each(json, command).filter(|commands| commands.len() <= MAX_LIST)
}

pub fn words(json: &Json) -> Option<Vec<String>> {
    each(json, word).filter(|words| words.len() <= MAX_LIST)
}

pub fn exit_codes(json: &Json) -> Option<Vec<i32>> {
    each(json, |code| {
        Some(code.as_i64().filter(|code| (1..=255).contains(code))? as i32)
    })
}

pub fn variable_names(json: &Json) -> Option<Vec<String>> {
    words(json).filter(|names| names.iter().all(|name| is_variable_name(name)))
}

pub fn variables(json: &Json) -> Option<Vec<(String, String)>> {
    pairs(json, is_variable_name, |value| {
        value
            .as_str()
            .filter(|value| !value.contains('\0'))
            .map(String::from)
    })
}

pub fn path(json: &Json) -> Option<String> {
    json.as_str()
        .filter(|path| is_inside(path))
        .map(String::from)
}

pub fn paths(json: &Json) -> Option<Vec<String>> {
    each(json, path)
}

pub fn writable_folders(json: &Json) -> Option<Vec<String>> {
    paths(json).filter(|folders| folders.iter().all(|folder| is_writable(folder)))
}

pub fn size_limits(json: &Json) -> Option<Vec<(String, u64)>> {
    pairs(json, is_inside, |bytes| {
        Some(bytes.as_i64().filter(|bytes| *bytes > 0)? as u64)
    })
}

fn word(json: &Json) -> Option<String> {
    json.as_str()
        .filter(|word| !word.is_empty() && !word.contains('\0'))
        .map(String::from)
}

fn each<T>(json: &Json, convert: fn(&Json) -> Option<T>) -> Option<Vec<T>> {
    json.as_list()?.iter().map(convert).collect()
}

fn pairs<T>(
    json: &Json,
    is_key: fn(&str) -> bool,
    convert: fn(&Json) -> Option<T>,
) -> Option<Vec<(String, T)>> {
    let Value::Object(members) = &json.value else {
        return None;
    };
    let mut pairs = Vec::new();
    for member in members {
        if !is_key(&member.key) {
            return None;
        }
        pairs.push((member.key.clone(), convert(&member.json)?));
    }
    Some(pairs)
}

fn is_variable_name(name: &str) -> bool {
    !name.is_empty() && !name.contains(['=', '\0'])
}

fn is_inside(path: &str) -> bool {
    !path.trim().is_empty()
        && !path.starts_with('/')
        && !path.contains(char::is_control)
        && path
            .split('/')
            .all(|part| part != ".." && part.len() <= 255)
}

fn is_writable(folder: &str) -> bool {
    let is_top = folder.split('/').all(|part| matches!(part, "" | "."));
    !is_top
        && !folder
            .split('/')
            .any(|part| part.eq_ignore_ascii_case(".git"))
}
