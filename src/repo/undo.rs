//! What `init --remove` cannot work out from a file: that a list was there but empty, say, or that the last line had
//! no newline. Such differences are kept as small patches in the state folder.
//!
//! Settings hold API keys, so a patch never holds a user's text: only offsets, and symbols from [`VOCABULARY`].

use super::store::{Folder, Store};
use crate::error::Result;
use crate::json::{self, Json, object};
use std::fs;

const FOLDER: &str = "undo";
/// Where 0.1.0 kept its records, each a single edit of any text.
const OLD_FOLDER: &str = "init";
const MAX_BYTES: usize = 64 << 20;

/// All that an empty container in an agent's settings is spelled with. A new agent adds its events here.
#[rustfmt::skip]
const VOCABULARY: &[&str] = &[
    " ", "\t", "\r", "\n", "\u{feff}", "{", "}", "[", "]", ":", ",", "=", "\"", "'",
    "hooks", "mcpServers", "version", "1",
    "SessionStart", "UserPromptSubmit", "Stop", "BeforeAgent", "AfterAgent",
    "sessionStart", "userPromptSubmitted", "agentStop", "beforeSubmitPrompt", "stop",
];

/// Edits in the order of their places.
#[derive(Debug, PartialEq)]
pub struct Patch(Vec<Edit>);

/// Replaces the bytes from `start` to `end` with `symbols`.
#[derive(Debug, PartialEq)]
struct Edit {
    start: usize,
    end: usize,
    symbols: Vec<&'static str>,
}

/// The first word of `text`, or else its first character.
fn first_token(text: &str) -> &str {
    let word_length = text.len() - text.trim_start_matches(char::is_alphanumeric).len();
    let character_length = text.chars().next().map_or(0, char::len_utf8);
    &text[..word_length.max(character_length)]
}

fn symbol(token: &str) -> Option<&'static str> {
    VOCABULARY.iter().copied().find(|symbol| *symbol == token)
}

impl Patch {
    /// The patch that turns `from` into `to`; `None` if they differ in more than our vocabulary.
    pub fn between(from: &str, to: &str) -> Option<Patch> {
        let mut edits: Vec<Edit> = Vec::new();
        let mut at = 0;
        let mut wanted = to;
        while at < from.len() || !wanted.is_empty() {
            let present_token = first_token(&from[at..]);
            let wanted_token = first_token(wanted);
            if present_token == wanted_token {
                at += present_token.len();
                wanted = &wanted[wanted_token.len()..];
                continue;
            }
            let mut edit = edits.pop_if(|last| last.end == at).unwrap_or(Edit {
                start: at,
                end: at,
                symbols: Vec::new(),
            });
            if let Some(missing) = symbol(wanted_token) {
                edit.symbols.push(missing);
                wanted = &wanted[missing.len()..];
            } else {
                at += symbol(present_token)?.len();
                edit.end = at;
            }
            edits.push(edit);
        }
        Some(Patch(edits))
    }

    /// `None` if the patch does not fit `text`.
    pub fn apply(&self, text: &str) -> Option<String> {
        let mut patched = String::new();
        let mut at = 0;
        for edit in &self.0 {
            patched += text.get(at..edit.start)?;
            patched += &edit.symbols.concat();
            at = edit.end;
        }
        Some(patched + text.get(at..)?)
    }

    pub fn load(store: &Store, name: &str) -> Option<Patch> {
        let folder = store.open_child(FOLDER).ok()??;
        let record = read_record(&folder, name)?;
        let edits: Option<Vec<Edit>> = record.as_list()?.iter().map(Edit::from_json).collect();
        edits.map(Patch)
    }

    pub fn save(&self, state: &Folder, name: &str) -> Result<()> {
        let record = Json::list(self.0.iter().map(Edit::to_json));
        let folder = state.create_child(FOLDER)?;
        folder.replace(name, record.line().as_bytes())
    }

    pub fn forget(store: &Store, name: &str) {
        if let Ok(Some(folder)) = store.open_child(FOLDER) {
            let _ = folder.remove(name);
        }
    }
}

impl Edit {
    /// `None` if its text is not all in our vocabulary.
    fn from_json(json: &Json) -> Option<Edit> {
        let mut symbols = Vec::new();
        let mut text = json.text("text")?;
        while !text.is_empty() {
            let next = symbol(first_token(text))?;
            symbols.push(next);
            text = &text[next.len()..];
        }
        Some(Edit {
            start: json.get("start")?.as_i64()?.try_into().ok()?,
            end: json.get("end")?.as_i64()?.try_into().ok()?,
            symbols,
        })
    }

    fn to_json(&self) -> Json {
        object! {"start": self.start as i64, "end": self.end as i64, "text": self.symbols.concat()}
    }
}

fn read_record(folder: &Folder, name: &str) -> Option<Json> {
    let bytes = folder.read(name, MAX_BYTES).ok()??;
    json::parse(&bytes).ok()
}

/// Deletes 0.1.0's records, which may hold a user's text. Those that hold none are kept as patches in `state`,
/// which is the folder of `store`.
pub fn clear_old_records(store: &Store, state: &Folder) {
    if let Ok(Some(old)) = state.child(OLD_FOLDER) {
        clear(&old, state);
    }
    // `work/routines/` may still be there after `.routines/` has taken over.
    if let Some(work) = store.work_folder()
        && let Ok(Some(old)) = work.child(OLD_FOLDER)
    {
        clear(&old, state);
    }
}

fn clear(old: &Folder, state: &Folder) {
    for entry in fs::read_dir(old.path()).into_iter().flatten().flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        if !is_old_record(&name) {
            continue;
        }
        let harmless = read_record(old, &name).and_then(|record| Edit::from_json(&record));
        let is_done = match harmless {
            Some(edit) => Patch(vec![edit]).save(state, &name).is_ok(),
            None => true,
        };
        if is_done {
            let _ = old.remove(&name);
        }
    }
    let _ = fs::remove_dir(old.path());
}

/// Sixteen hex digits, or the temporary name of such a file.
fn is_old_record(name: &str) -> bool {
    let digits = name.trim_start_matches('.').trim_end_matches(".tmp");
    digits.len() == 16 && digits.bytes().all(|byte| byte.is_ascii_hexdigit())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::seeded::Seeded;

    #[test]
    fn texts_that_differ_only_in_our_vocabulary_are_patched_exactly() {
        let fillers = [
            "",
            " ",
            "\r\n",
            "hooks = []\n",
            "\"Stop\": [ ],",
            "\u{feff}",
        ];
        let words = ["host", "sécret", "#", "hooks2", "11"];
        let mut random = Seeded(4);
        for _ in 0..2000 {
            let mut from = String::new();
            let mut to = String::new();
            for _ in 0..random.below(5) {
                let word = random.pick(&words);
                from += &format!("{}{word} ", random.pick(&fillers));
                to += &format!("{}{word}\n", random.pick(&fillers));
            }
            let patch = Patch::between(&from, &to).unwrap();
            assert_eq!(patch.apply(&from), Some(to));
        }
    }

    #[test]
    fn any_other_difference_has_no_patch() {
        assert_eq!(Patch::between("", "key = 1"), None);
        assert_eq!(Patch::between("key = 1", ""), None);
        assert_eq!(Patch::between("hooks", "hookshot"), None);
    }
}
