//! A reader for the JSON that the binary prints, kept apart from the binary's own so that it can catch its faults.

use std::iter::Peekable;
use std::str::Chars;

#[derive(Debug, Clone, PartialEq)]
pub enum Json {
    /// A number, `true`, `false` or `null`, as written.
    Bare(String),
    Text(String),
    List(Vec<Json>),
    Object(Vec<(String, Json)>),
}

type Input<'a> = Peekable<Chars<'a>>;

impl Json {
    pub fn parse(text: &str) -> Json {
        let mut input = text.chars().peekable();
        let json = value(&mut input);
        assert!(
            input.all(char::is_whitespace),
            "more than one value: {text}"
        );
        json
    }

    /// The value at a path such as `routines/a/history/0`.
    pub fn find(&self, path: &str) -> Option<&Json> {
        path.split('/').try_fold(self, |json, step| match json {
            Json::List(items) => items.get(step.parse::<usize>().ok()?),
            Json::Object(members) => members
                .iter()
                .find(|(key, _)| key == step)
                .map(|(_, json)| json),
            _ => None,
        })
    }

    /// The string or bare word at `path`.
    #[track_caller]
    pub fn at(&self, path: &str) -> &str {
        match self.find(path) {
            Some(Json::Bare(text) | Json::Text(text)) => text,
            _ => panic!("no {path} in {self:?}"),
        }
    }

    pub fn items(&self) -> &[Json] {
        if let Json::List(items) = self {
            items
        } else {
            panic!("not a list: {self:?}")
        }
    }

    pub fn keys(&self) -> Vec<&str> {
        let Json::Object(members) = self else {
            panic!("not an object: {self:?}")
        };
        members.iter().map(|(key, _)| key.as_str()).collect()
    }
}

fn take(input: &mut Input, expected: char) -> bool {
    while input.next_if(char::is_ascii_whitespace).is_some() {}
    input.next_if_eq(&expected).is_some()
}

fn sequence<T>(input: &mut Input, closer: char, item: fn(&mut Input) -> T) -> Vec<T> {
    let mut items = Vec::new();
    while !take(input, closer) {
        assert!(items.is_empty() || take(input, ','), "a comma is missing");
        items.push(item(input));
    }
    items
}

fn value(input: &mut Input) -> Json {
    if take(input, '[') {
        Json::List(sequence(input, ']', value))
    } else if take(input, '{') {
        Json::Object(sequence(input, '}', |input| {
            let (true, key, true) = (take(input, '"'), string(input), take(input, ':')) else {
                panic!("a bad key")
            };
            (key, value(input))
        }))
    } else if take(input, '"') {
        Json::Text(string(input))
    } else {
        let word: String = std::iter::from_fn(|| {
            input.next_if(|next| next.is_alphanumeric() || "+-.".contains(*next))
        })
        .collect();
        assert!(
            ["true", "false", "null"].contains(&word.as_str()) || word.parse::<f64>().is_ok(),
            "a bad value {word:?}"
        );
        Json::Bare(word)
    }
}

fn string(input: &mut Input) -> String {
    let mut units = Vec::new();
    loop {
        match input.next().unwrap() {
            '"' => return String::from_utf16(&units).unwrap(),
            '\\' => units.push(match input.next().unwrap() {
                'u' => u16::from_str_radix(&input.take(4).collect::<String>(), 16).unwrap(),
                letter => b"\"\\/\n\r\t"["\"\\/nrt".find(letter).unwrap()].into(),
            }),
            '\0'..' ' => panic!("a raw control character"),
            plain => units.extend_from_slice(plain.encode_utf16(&mut [0; 2])),
        }
    }
}

pub fn quote(text: &str) -> String {
    let escape = |character| match character {
        '"' | '\\' | '\0'..' ' => format!("\\u{:04x}", character as u32),
        plain => plain.into(),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}
