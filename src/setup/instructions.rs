//! The paragraph in `AGENTS.md`, for agents that have no hooks.

use super::user_file::UserFile;
use crate::agents::wiring::{Content, Launcher, Wiring, typed_from_top};
use crate::repo::Project;

const PATH: &str = "AGENTS.md";

pub fn paragraph(project: &Project, launcher: &Launcher) -> Wiring {
    let program = typed_from_top(launcher.in_clone.as_deref());
    let mut body = format!(
        "This repository keeps recurring read-only checks in `docs/routines.json`.\n\
         Hooks report them in most agents. If yours has no such hooks,\n\
         start each session with `{program} run --due`,\n\
         then look into what `{program} status` says needs a look.\n\
         `{program} cron poll` prints the scheduled prompts that are due, and\n\
         `{program} cron create` schedules one that outlives this session."
    );
    if would_hide_claudes_file(project) {
        body += "\nThe other instructions are in `CLAUDE.md`.";
    }
    Wiring {
        path: PATH.into(),
        content: Content::Paragraph(body),
    }
}

/// Some agents read `CLAUDE.md` only when there is no `AGENTS.md`, so one that exists only for us must point to it.
fn would_hide_claudes_file(project: &Project) -> bool {
    let Ok(file) = UserFile::read(project, PATH.as_ref()) else {
        return false;
    };
    let is_only_ours = file.without(&Content::Paragraph(String::new())) == Ok(None);
    is_only_ours && project.root().join("CLAUDE.md").exists()
}
