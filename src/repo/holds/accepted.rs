//! The repository's record of accepted commits. A commit stands for all of its ancestors too.

use crate::error::Result;
use crate::json::{Json, object};
use crate::repo::Project;
use crate::repo::records::{Record, Records};
use std::time::Duration;

pub const KIND: &str = "holds";
pub const NAME: &str = "accepted";
const PATIENCE: Duration = Duration::from_secs(1);
/// Older ones are nearly always ancestors of newer ones.
const MAX_COMMITS: usize = 500;

#[derive(Default, Clone, PartialEq)]
pub struct Accepted {
    pub is_always: bool,
    /// Each was `HEAD`, and on a trusted remote or made here. The first was `HEAD` when we met the repository.
    pub qualified: Vec<String>,
    /// Accepted with `trust`, or made on top of such a commit.
    pub trusted: Vec<String>,
    /// Found to be foreign, which stays true when the reflog that showed it has expired.
    pub held: Vec<String>,
    /// The remotes that it had when we met it.
    pub first_remotes: Vec<String>,
    unknown: Json,
}

impl Accepted {
    /// `None` before we have met the repository. A record that cannot be read accepts nothing.
    pub fn read(project: &Project) -> Option<Accepted> {
        match Records::new(project, KIND).peek() {
            Ok(records) => Accepted::among(records),
            Err(_) => Some(Accepted::default()),
        }
    }

    /// Applies `edit` under the lock.
    pub fn change(project: &Project, edit: &dyn Fn(&mut Accepted)) -> Result<()> {
        let locked = Records::new(project, KIND).lock(PATIENCE)?;
        let before = Accepted::among(locked.read()?);
        let mut accepted = before.clone().unwrap_or_default();
        edit(&mut accepted);
        for list in [
            &mut accepted.qualified,
            &mut accepted.trusted,
            &mut accepted.held,
        ] {
            if list
                .split_last()
                .is_some_and(|(newest, older)| older.contains(newest))
            {
                list.pop();
            }
            if list.len() > MAX_COMMITS {
                list.remove(1);
            }
        }
        if before.as_ref() == Some(&accepted) {
            Ok(())
        } else {
            locked.put(NAME, &accepted.to_json())
        }
    }

    pub fn has(&self, commit: &String) -> bool {
        self.qualified.contains(commit) || self.trusted.contains(commit)
    }

    fn among(records: Vec<Record>) -> Option<Accepted> {
        let mut json = records
            .into_iter()
            .find(|record| record.name == NAME)?
            .content
            .unwrap_or_default();
        let mut list = |key| {
            json.take(key)
                .and_then(Json::into_strings)
                .unwrap_or_default()
        };
        Some(Accepted {
            qualified: list("qualified"),
            trusted: list("trusted"),
            held: list("held"),
            first_remotes: list("first_remotes"),
            is_always: json.take("always").and_then(|always| always.as_bool()) == Some(true),
            unknown: if json.members().is_empty() {
                Json::default()
            } else {
                json
            },
        })
    }

    fn to_json(&self) -> Json {
        object! {
            "always": self.is_always,
            "qualified": Json::list(&self.qualified),
            "trusted": Json::list(&self.trusted),
            "held": Json::list(&self.held),
            "first_remotes": Json::list(&self.first_remotes),
        }
        .with_all(&self.unknown)
    }
}
