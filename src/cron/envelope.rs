//! The `<cron-fire>` envelope that a prompt arrives in, and the line before it. Nothing in a prompt can close the envelope.
//!
//! Our own words state facts and give no orders, which an agent may take for an injection.

use super::task::Fire;
use crate::repo::Project;
use crate::text;
use crate::time::{HOUR, Time};

/// A fire that is later than this says when it was due.
const LATE: i64 = HOUR;

/// The most that is shown of a session's id or a path.
const NAME_BYTES: usize = 200;
const LAST_FIRE: &str = " This is its last fire, as recurring tasks expire after 7 days. Creating it again renews it, \
    and with --keep (keep: true) it does not expire.";

/// A line that tells `session` who scheduled the prompt, when and where, and whether this is its last fire.
pub fn origin(fire: &Fire, project: &Project, session: Option<&str>) -> String {
    let task = fire.task;
    let created = task.zone.format(task.created);
    let mut line = match (&task.name, task.maker.as_deref()) {
        (Some(_), _) => {
            let registry = project.show(&project.registry);
            let registry = text::tail(&registry, NAME_BYTES);
            format!("Scheduled by this repository in {registry}, first seen here at {created}")
        }
        (None, None) => format!("Scheduled at {created} by a user or an agent of this clone"),
        (None, maker) if maker == session => format!("Scheduled at {created} by this session"),
        (None, Some(maker)) => {
            let maker = text::head(maker, NAME_BYTES);
            format!("Scheduled at {created} by the agent session {maker}")
        }
    };
    if let Some(worktree) = &task.worktree
        && *worktree != project.root().to_string_lossy()
    {
        line += ", in the worktree ";
        line += text::tail(worktree, NAME_BYTES);
    }
    line += ".";
    if fire.is_stale {
        line += LAST_FIRE;
    }
    text::escape_for_agent(&text::one_line(&line)) + "\n"
}

/// `prompt` in the envelope of `fire`. A valid id, name and expression need no escaping.
pub fn envelope(fire: &Fire, prompt: &str, now: Time) -> String {
    let task = fire.task;
    let mut attributes = format!(
        r#"jobId="{}" cron="{}" recurring="{}" coalescedCount="{}" stale="{}""#,
        task.label(),
        task.expression.text,
        task.recurring,
        fire.count,
        fire.is_stale
    );
    if now.since(fire.due) > LATE {
        attributes += &format!(
            r#" dueAt="{}""#,
            task.zone.format_with_milliseconds(fire.due)
        );
    }
    let prompt = text::escape_for_agent(prompt);
    format!("<cron-fire {attributes}>\n<prompt>\n{prompt}\n</prompt>\n</cron-fire>")
}
