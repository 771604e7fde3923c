//! A routine's `inputs`: which files its result speaks for.
//!
//! Each pattern means what it does in a `.gitignore` at the project's root. The last one that matches a file, or one of
//! its folders, decides. So unlike in git, `!` can take out part of a folder: `[".", "!docs"]`.

/// The patterns of one routine, less the folders that it writes.
#[derive(Clone, Debug, PartialEq)]
pub struct Inputs {
    written: Vec<String>,
    /// One for each of `written`.
    patterns: Vec<Pattern>,
    excluded_folders: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
struct Pattern {
    is_negated: bool,
    only_folders: bool,
    parts: Vec<Part>,
}

/// What lies between two slashes.
#[derive(Clone, Debug, PartialEq)]
enum Part {
    /// `**`
    AnyFolders,
    Name(Vec<Token>),
}

#[derive(Clone, Debug, PartialEq)]
enum Token {
    Byte(u8),
    /// `?` or a bracket: whether it accepts each byte.
    OneOf(Box<[bool; 256]>),
    Star,
}

impl Inputs {
    /// The error says what is wrong with which pattern.
    pub fn new(patterns: &[String], excluded_folders: &[String]) -> Result<Inputs, String> {
        let mut parsed = Vec::new();
        for text in patterns {
            match Pattern::parse(text) {
                Ok(pattern) => parsed.push(pattern),
                Err(fault) => return Err(format!("the pattern {text:?} {fault}")),
            }
        }
        if !parsed.is_empty() && parsed.iter().all(|pattern| pattern.is_negated) {
            return Err("every pattern starts with \"!\"; put \".\" first".into());
        }
        Ok(Inputs {
            written: patterns.to_vec(),
            patterns: parsed,
            excluded_folders: tidy_folders(excluded_folders),
        })
    }

    /// The same as `["."]`.
    pub fn all(excluded_folders: &[String]) -> Inputs {
        Inputs::new(&[".".into()], excluded_folders).expect("a dot is a valid pattern")
    }

    /// The patterns as they were written.
    pub fn patterns(&self) -> &[String] {
        &self.written
    }

    /// Whether there are no patterns, so that no file matters.
    pub fn is_empty(&self) -> bool {
        self.patterns.is_empty()
    }

    /// Whether the file at `path`, from the project's root, is an input.
    pub fn covers(&self, path: &[u8]) -> bool {
        for pattern in self.patterns.iter().rev() {
            if pattern.matches(path) {
                return !pattern.is_negated && !self.excludes(path);
            }
        }
        false
    }

    /// `false` only if no file in `folder` can be an input.
    pub(super) fn may_reach(&self, folder: &[u8]) -> bool {
        for pattern in self.patterns.iter().rev() {
            if pattern.is_negated && pattern.matches_start_of(folder) {
                return false;
            }
            if !pattern.is_negated && pattern.may_reach(folder) {
                return !self.excludes(folder);
            }
        }
        false
    }

    /// The patterns without `!` that match none of `paths`.
    pub(super) fn unmatched<'a>(
        &self,
        paths: impl Iterator<Item = &'a [u8]> + Clone,
    ) -> Vec<String> {
        let mut unmatched = Vec::new();
        for (pattern, text) in self.patterns.iter().zip(&self.written) {
            if !pattern.is_negated && !paths.clone().any(|path| pattern.matches(path)) {
                unmatched.push(text.clone());
            }
        }
        unmatched
    }

    fn excludes(&self, path: &[u8]) -> bool {
        let mut folders = self.excluded_folders.iter();
        folders.any(|folder| is_within(path, folder.as_bytes()))
    }
}

/// Whether `path` is `folder` or lies in it.
fn is_within(path: &[u8], folder: &[u8]) -> bool {
    matches!(path.strip_prefix(folder), Some([] | [b'/', ..]))
}

/// Spells folders as git does. The root itself is dropped, since leaving out every file would hide every change.
fn tidy_folders(folders: &[String]) -> Vec<String> {
    let mut tidy = Vec::new();
    for folder in folders {
        let mut names: Vec<&str> = folder.split('/').collect();
        names.retain(|name| !matches!(*name, "" | "."));
        if !names.is_empty() {
            tidy.push(names.join("/"));
        }
    }
    tidy
}

impl Pattern {
    fn parse(text: &str) -> Result<Pattern, &'static str> {
        let is_negated = text.starts_with('!');
        let text = without_trailing_spaces(&text[is_negated.into()..]);
        if text.is_empty() {
            return Err("is empty");
        }
        let only_folders = text.ends_with('/');
        let is_anchored = text.trim_end_matches('/').contains('/') || text.starts_with("./");

        let mut parts = Vec::new();
        let mut rest = text.as_bytes();
        while !rest.is_empty() {
            let name = parse_name(&mut rest)?;
            match name[..] {
                [] | [Token::Byte(b'.')] => {}
                [Token::Byte(b'.'), Token::Byte(b'.')] => return Err("holds \"..\""),
                [_, _, ..] if name.iter().all(|token| *token == Token::Star) => {
                    parts.push(Part::AnyFolders);
                }
                _ => parts.push(Part::Name(name)),
            }
        }
        // `a/**` is what lies in `a`, and so never a file called `a`.
        if let Some(last @ Part::AnyFolders) = parts.last_mut() {
            *last = Part::Name(vec![Token::Star]);
        }
        if !is_anchored && !parts.is_empty() {
            parts.insert(0, Part::AnyFolders);
        }
        Ok(Pattern {
            is_negated,
            only_folders,
            parts,
        })
    }

    /// Whether it matches the file at `path` or one of its folders.
    fn matches(&self, path: &[u8]) -> bool {
        if !self.only_folders {
            return self.matches_start_of(path);
        }
        let last_slash = path.iter().rposition(|byte| *byte == b'/');
        self.matches_start_of(&path[..last_slash.unwrap_or(0)])
    }

    /// Whether the parts match the first names of `path`.
    ///
    /// After a mismatch only the latest `**` takes one more name, which keeps the work quadratic at worst.
    fn matches_start_of(&self, mut path: &[u8]) -> bool {
        let mut parts = &self.parts[..];
        let mut retry = None;
        loop {
            let tokens = match parts.first() {
                None => return true,
                Some(Part::Name(tokens)) => tokens,
                Some(Part::AnyFolders) => {
                    parts = &parts[1..];
                    retry = Some((parts, path));
                    continue;
                }
            };
            if path.is_empty() {
                return false;
            }
            let (name, rest) = first_name(path);
            if matches_name(tokens, name) {
                parts = &parts[1..];
                path = rest;
                continue;
            }
            let Some((parts_after, tried)) = retry else {
                return false;
            };
            parts = parts_after;
            path = first_name(tried).1;
            retry = Some((parts, path));
        }
    }

    fn may_reach(&self, mut folder: &[u8]) -> bool {
        for part in &self.parts {
            let (name, rest) = first_name(folder);
            match part {
                Part::Name(tokens) if !name.is_empty() => {
                    if !matches_name(tokens, name) {
                        return false;
                    }
                }
                _ => return true,
            }
            folder = rest;
        }
        true
    }
}

/// `a/b/c` gives `a` and `b/c`.
fn first_name(path: &[u8]) -> (&[u8], &[u8]) {
    match path.iter().position(|byte| *byte == b'/') {
        Some(slash) => (&path[..slash], &path[slash + 1..]),
        None => (path, &[]),
    }
}

/// After a mismatch only the latest `*` takes one more byte, which keeps the work quadratic at worst.
fn matches_name(mut tokens: &[Token], mut name: &[u8]) -> bool {
    // This settles most names for a pattern such as `*.py`.
    if let Some(Token::Byte(last)) = tokens.last()
        && name.last() != Some(last)
    {
        return false;
    }
    let mut retry = None;
    loop {
        let is_match = match (tokens.first(), name.first()) {
            (None, None) => return true,
            (Some(Token::Star), _) => {
                tokens = &tokens[1..];
                retry = Some((tokens, name));
                continue;
            }
            (Some(Token::Byte(wanted)), Some(byte)) => wanted == byte,
            (Some(Token::OneOf(accepts)), Some(byte)) => accepts[usize::from(*byte)],
            _ => false,
        };
        if is_match {
            tokens = &tokens[1..];
            name = &name[1..];
            continue;
        }
        let Some((tokens_after, [_, untried @ ..])) = retry else {
            return false;
        };
        tokens = tokens_after;
        name = untried;
        retry = Some((tokens, name));
    }
}

/// A space stays if a backslash escapes it.
fn without_trailing_spaces(text: &str) -> &str {
    let trimmed = text.trim_end_matches(' ');
    let backslashes = trimmed.len() - trimmed.trim_end_matches('\\').len();
    &text[..text.len().min(trimmed.len() + backslashes % 2)]
}

fn take_byte(rest: &mut &[u8]) -> Option<u8> {
    rest.split_off_first().copied()
}

/// Reads up to the next slash, and takes that too.
fn parse_name(rest: &mut &[u8]) -> Result<Vec<Token>, &'static str> {
    let mut tokens = Vec::new();
    while let Some(byte) = take_byte(rest) {
        tokens.push(match byte {
            b'/' => break,
            b'*' => Token::Star,
            b'?' => Token::OneOf(Box::new([true; 256])),
            b'[' => parse_bracket(rest)?,
            b'\\' => match take_byte(rest).ok_or("ends in a backslash")? {
                b'/' => break,
                escaped => Token::Byte(escaped),
            },
            _ => Token::Byte(byte),
        });
    }
    Ok(tokens)
}

/// Reads what follows `[`.
fn parse_bracket(rest: &mut &[u8]) -> Result<Token, &'static str> {
    const UNCLOSED: &str = "has a \"[\" that is never closed";
    let is_negated = matches!(rest, [b'!' | b'^', ..]);
    *rest = &rest[is_negated.into()..];
    let mut accepts = Box::new([is_negated; 256]);
    let mut range_start = None;
    let mut is_first = true;
    while is_first || !rest.starts_with(b"]") {
        is_first = false;
        if let Some(name) = take_class_name(rest) {
            for byte in 0..128 {
                if is_in_class(name, byte).ok_or("names an unknown class of characters")? {
                    accepts[usize::from(byte)] = !is_negated;
                }
            }
            range_start = None;
            continue;
        }
        let is_range = range_start.is_some() && rest.starts_with(b"-") && !rest.starts_with(b"-]");
        *rest = &rest[is_range.into()..];
        let last = match take_byte(rest).ok_or(UNCLOSED)? {
            b'\\' => take_byte(rest).ok_or(UNCLOSED)?,
            byte => byte,
        };
        let first = range_start.filter(|_| is_range).unwrap_or(last);
        for byte in first..=last {
            accepts[usize::from(byte)] = !is_negated;
        }
        range_start = (!is_range).then_some(last);
    }
    take_byte(rest);
    Ok(Token::OneOf(accepts))
}

/// Takes `[:digit:]` and gives `digit`.
fn take_class_name<'a>(rest: &mut &'a [u8]) -> Option<&'a [u8]> {
    let inside = rest.strip_prefix(b"[:")?;
    let end = inside.iter().position(|byte| *byte == b']')?;
    let name = inside[..end].strip_suffix(b":")?;
    *rest = &inside[end + 1..];
    Some(name)
}

fn is_in_class(name: &[u8], byte: u8) -> Option<bool> {
    Some(match name {
        b"alnum" => byte.is_ascii_alphanumeric(),
        b"alpha" => byte.is_ascii_alphabetic(),
        b"blank" => matches!(byte, b' ' | b'\t'),
        b"cntrl" => byte.is_ascii_control(),
        b"digit" => byte.is_ascii_digit(),
        b"graph" => byte.is_ascii_graphic(),
        b"lower" => byte.is_ascii_lowercase(),
        b"print" => byte.is_ascii_graphic() || byte == b' ',
        b"punct" => byte.is_ascii_punctuation(),
        b"space" => byte.is_ascii_whitespace(),
        b"upper" => byte.is_ascii_uppercase(),
        b"xdigit" => byte.is_ascii_hexdigit(),
        _ => return None,
    })
}

#[cfg(test)]
mod tests;
