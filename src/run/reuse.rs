//! A run's use of the shared results: take one over, or claim the content so that other worktrees wait for ours.

use crate::registry::Routine;
use crate::repo::Project;
use crate::results::outcome::{Outcome, Status};
use crate::results::shared::{self, Claim, NO_FILES, Shared};
use crate::results::standing::Look;
use crate::time::Time;
use std::cell::OnceCell;

pub struct Reuse<'a> {
    project: &'a Project,
    shared: OnceCell<Option<Shared>>,
}

/// What to do about a due routine.
pub enum Advice {
    TakeOver(Box<Outcome>),
    /// Another worktree is checking this content.
    Wait(String),
    Run(Option<Claim>),
}

impl<'a> Reuse<'a> {
    pub fn new(project: &'a Project) -> Reuse<'a> {
        Reuse {
            project,
            shared: OnceCell::new(),
        }
    }

    fn shared(&self, routine: &Routine) -> Option<&Shared> {
        shared::is_sharing(routine).then(|| {
            self.shared
                .get_or_init(|| Shared::open(self.project))
                .as_ref()
        })?
    }

    pub fn advise(
        &self,
        routine: &Routine,
        last: Option<&Outcome>,
        look: &Look,
        now: Time,
    ) -> Advice {
        let content = routine
            .scope(false)
            .map_or(Some(NO_FILES), |scope| look.digest(scope));
        let (Some(shared), Some(content)) = (self.shared(routine), content) else {
            return Advice::Run(None);
        };
        // Claimed first, since a result is published before its claim is given up.
        let claim = shared.claim(routine, content);
        match (shared.newest(routine, content), claim) {
            (Some(found), _) if shared::is_reusable(routine, &found, last, now) => {
                Advice::TakeOver(found.into())
            }
            // It will probably fail there again, and that result would be of no use here.
            (Some(found), None) if found.status != Status::Ok && content != NO_FILES => {
                Advice::Run(None)
            }
            (_, None) => Advice::Wait(content.into()),
            (_, claim) => Advice::Run(claim),
        }
    }

    /// Whether a run would take a result over, and so cost nothing.
    pub fn has_result(&self, routine: &Routine, last: &Outcome, look: &Look, now: Time) -> bool {
        let content = routine.scope(false).and_then(|scope| look.digest(scope));
        let found = content.and_then(|content| self.shared(routine)?.newest(routine, content));
        found.is_some_and(|found| shared::is_reusable(routine, &found, Some(last), now))
    }

    pub fn is_claimed(&self, routine: &Routine, content: &str) -> bool {
        self.shared(routine)
            .is_some_and(|shared| shared.claim(routine, content).is_none())
    }

    /// Offers a result of our own to other worktrees, and to this one when it comes back to this content.
    pub fn publish(&self, routine: &Routine, outcome: &Outcome) {
        let is_valid = outcome.status != Status::Skipped && outcome.changed_during.is_empty();
        if !is_valid || outcome.reused_from.is_some() {
            return;
        }
        let content = match routine.scope(false) {
            Some(_) => outcome.content.as_deref(),
            None => Some(NO_FILES),
        };
        if let Some(content) = content
            && let Some(shared) = self.shared(routine)
        {
            shared.publish(routine, content, outcome);
        }
    }
}
