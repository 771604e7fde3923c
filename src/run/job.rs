//! What a run sends to a supervisor: its setup once, then a job for each routine. Each is a line of JSON.

use crate::json::{Json, object};
use crate::results::failure::Identity;
use crate::sys::spawn::Variable;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

#[derive(Clone)]
pub struct Setup {
    pub root: PathBuf,
    pub state: PathBuf,
    /// A private folder that the supervisor removes when it ends.
    pub scratch: PathBuf,
    /// The variables that no routine inherits.
    pub removed: Vec<OsString>,
    /// The values to mask.
    pub secrets: Vec<String>,
    pub wants_watch: bool,
}

pub struct Job {
    pub name: String,
    pub program: PathBuf,
    pub arguments: Vec<OsString>,
    pub variables: Vec<Variable>,
    pub folder: PathBuf,
    pub timeout_s: f64,
    pub is_watched: bool,
    pub requires_confinement: bool,
    pub writes: Vec<String>,
    /// The failure of the run before.
    pub earlier: Option<Identity>,
}

impl Setup {
    pub fn to_json(&self) -> Json {
        object! {
            "root": pack(&self.root),
            "state": pack(&self.state),
            "scratch": pack(&self.scratch),
            "removed": Json::list(self.removed.iter().map(pack)),
            "secrets": Json::list(&self.secrets),
            "wants_watch": self.wants_watch,
        }
    }

    pub fn from_json(mut json: Json) -> Option<Setup> {
        Some(Setup {
            root: unpack(json.text("root")?).into(),
            state: unpack(json.text("state")?).into(),
            scratch: unpack(json.text("scratch")?).into(),
            removed: unpack_list(json.take("removed")?)?,
            secrets: json.take("secrets")?.into_strings()?,
            wants_watch: json.get("wants_watch")?.as_bool()?,
        })
    }
}

impl Job {
    pub fn to_json(&self) -> Json {
        let mut variables = Vec::new();
        for (name, value) in &self.variables {
            variables.extend([pack(name), pack(value)]);
        }
        object! {
            "name": &self.name,
            "program": pack(&self.program),
            "arguments": Json::list(self.arguments.iter().map(pack)),
            "variables": Json::list(variables),
            "folder": pack(&self.folder),
            "timeout_s": self.timeout_s,
            "is_watched": self.is_watched,
            "writes": Json::list(&self.writes),
        }
        .with_some(
            "requires_confinement",
            self.requires_confinement.then_some(true),
        )
        .with_some("earlier", self.earlier.as_ref().map(Identity::to_text))
    }

    pub fn from_json(mut json: Json) -> Option<Job> {
        let mut texts = unpack_list(json.take("variables")?)?.into_iter();
        let mut variables = Vec::new();
        while let Some(name) = texts.next() {
            variables.push((name, texts.next()?));
        }
        Some(Job {
            name: json.text("name")?.into(),
            program: unpack(json.text("program")?).into(),
            arguments: unpack_list(json.take("arguments")?)?,
            variables,
            folder: unpack(json.text("folder")?).into(),
            timeout_s: json.get("timeout_s")?.as_f64()?,
            is_watched: json.get("is_watched")?.as_bool()?,
            requires_confinement: json.get("requires_confinement").is_some(),
            writes: json.take("writes")?.into_strings()?,
            earlier: json.text("earlier").map(Identity::parse),
        })
    }
}

/// A path or variable need not be UTF-8, so each byte travels as one character.
fn pack(text: impl AsRef<OsStr>) -> String {
    text.as_ref()
        .as_encoded_bytes()
        .iter()
        .copied()
        .map(char::from)
        .collect()
}

fn unpack(text: &str) -> OsString {
    OsString::from_vec(text.chars().map(|character| character as u8).collect())
}

fn unpack_list(json: Json) -> Option<Vec<OsString>> {
    Some(
        json.into_strings()?
            .iter()
            .map(|text| unpack(text))
            .collect(),
    )
}
