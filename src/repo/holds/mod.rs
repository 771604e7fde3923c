//! Holds: while `HEAD` has somebody else's commits, such as a fork's pull request, nothing starts unasked.
//!
//! Names and addresses can be forged, so reflogs say where a commit came from. They expire, and go with a pruned
//! branch, so each `HEAD` that qualifies is recorded.

mod accepted;
mod evidence;
mod foreign;
mod remotes;

use super::records::Records;
use super::{Project, git};
use crate::error::{Result, refuse};
use crate::sys::files;
use crate::text;
use accepted::Accepted;
use foreign::History;
use remotes::Remotes;
use std::io::Write;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

const SHOWN_COMMITS: usize = 5;

#[derive(Debug, Clone)]
pub struct Hold {
    /// Newest first. Empty if git could not tell.
    commits: Vec<String>,
    remotes: String,
}

/// What `trust` does.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Trust {
    /// Accepts the present `HEAD`.
    Head,
    /// Ends the holds.
    Always,
    /// Takes both back.
    Remove,
}

/// The hold, if there is one. Call it just before something would start unasked.
pub fn check(project: &Project) -> Option<Hold> {
    let memo = Memo::of(project)?;
    if memo.verdict() == Some(Verdict::Clear) {
        return None;
    }
    let before = memo.head_stamp();
    let hold = examine(project, true);
    let verdict = match hold {
        Some(_) => Verdict::Held,
        None => Verdict::Clear,
    };
    memo.save(&before, verdict);
    hold
}

/// As [`check`], but nothing is recorded.
pub fn peek(project: &Project) -> Option<Hold> {
    if Memo::of(project)?.verdict() == Some(Verdict::Clear) {
        None
    } else {
        examine(project, false)
    }
}

/// Records `HEAD` if it has moved and qualifies, while the evidence is still there. Otherwise no process is started.
pub fn note(project: &Project) {
    if Memo::of(project).is_some_and(|memo| memo.verdict().is_none()) {
        check(project);
    }
}

/// Gives the commit that was accepted, if any.
pub fn trust(project: &Project, trust: Trust) -> Result<Option<String>> {
    if git::top(project.root()).is_none() {
        return Ok(None);
    }
    // The first `HEAD` that we see in a repository is accepted for good. Settle that now, apart from this request.
    note(project);
    let head = match trust {
        Trust::Head => head(project.root()),
        Trust::Always | Trust::Remove => None,
    };
    if trust == Trust::Head && head.is_none() && peek(project).is_some() {
        refuse!(File, "git cannot say what HEAD is; `git status` says why");
    }
    Accepted::change(project, &|accepted| match trust {
        Trust::Head => accepted.trusted.extend(head.clone()),
        Trust::Always => accepted.is_always = true,
        Trust::Remove => {
            accepted.is_always = false;
            accepted.trusted.clear();
        }
    })?;
    Ok(head)
}

impl Hold {
    /// The fix is left out, since the choice is not the model's.
    pub fn for_model(&self) -> String {
        format!("{}. It is for the user to release them", self.cause())
    }

    pub fn for_person(&self) -> String {
        format!(
            "{}. If you trust that code, run `routines trust`",
            self.cause()
        )
    }

    /// For output that either may read.
    pub fn for_anyone(&self) -> String {
        format!(
            "{}. If the user trusts that code, they can run `routines trust`",
            self.cause()
        )
    }

    fn cause(&self) -> String {
        let remotes = &self.remotes;
        match self.commits.len() {
            0 => "checks are held: git cannot say where the commits of HEAD came from".into(),
            1 => format!(
                "checks are held: HEAD has a commit that is not on {remotes} and was not made here"
            ),
            count => format!(
                "checks are held: HEAD has {count} commits that are not on {remotes} and were not made here"
            ),
        }
    }

    /// [`Hold::for_anyone`], then a line for each of the newest commits. Their subjects are a stranger's text.
    pub fn details(&self, project: &Project) -> Vec<String> {
        let mut lines = vec![self.for_anyone()];
        if self.commits.is_empty() {
            return lines;
        }
        let mut arguments = vec![
            "log",
            "--no-walk=unsorted",
            "--no-show-signature",
            "--format=%h %s",
        ];
        arguments.extend(self.commits.iter().take(SHOWN_COMMITS).map(String::as_str));
        let listing = ask(project.root(), &arguments).unwrap_or_default();
        for (id, subject) in listing.lines().filter_map(|line| line.split_once(' ')) {
            lines.push(format!(
                "  {id} {}",
                crate::json::quote(text::head(subject, 60))
            ));
        }
        lines
    }
}

/// Asks git about `HEAD`. With `should_record`, what it finds is added to the accepted and held commits.
fn examine(project: &Project, should_record: bool) -> Option<Hold> {
    let root = project.root();
    let known = Accepted::read(project);
    let head = head(root);
    if let Some(known) = &known
        && (known.is_always || head.as_ref().is_none_or(|head| known.has(head)))
    {
        return None;
    }
    let remotes = Remotes::read(root, known.as_ref().map(|known| &known.first_remotes[..]));
    let found = match (&known, &head) {
        (Some(known), Some(head)) if remotes.allow_holds() => {
            History::read(root, &remotes).map(|history| history.judge(head, known))
        }
        // What is checked out when we first meet a repository is accepted, so that a cloud clone just works.
        _ => Some(Found::Qualifies),
    };
    let found = found.unwrap_or(Found::Foreign(Vec::new()));
    if should_record {
        // If this fails, the next call finds the same again.
        let _ = Accepted::change(project, &|accepted| {
            if known.is_none() {
                accepted.first_remotes = remotes.names.clone();
            }
            match &found {
                Found::Qualifies => accepted.qualified.extend(head.clone()),
                Found::Trusted => accepted.trusted.extend(head.clone()),
                Found::Foreign(commits) => accepted.held.extend(commits.first().cloned()),
            }
        });
    }
    match found {
        Found::Foreign(commits) => Some(Hold {
            commits,
            remotes: text::one_line(&remotes.trusted.join(" or ")),
        }),
        Found::Qualifies | Found::Trusted => None,
    }
}

/// How a `HEAD` stands.
enum Found {
    Qualifies,
    /// It qualifies only because of `trust`.
    Trusted,
    /// These commits hold it. With none, git could not tell.
    Foreign(Vec<String>),
}

fn head(root: &Path) -> Option<String> {
    ask(root, &["rev-parse", "--quiet", "--verify", "HEAD"])
}

/// These commands only read, and run none of the repository's programs.
fn ask(root: &Path, arguments: &[&str]) -> Option<String> {
    git::ask(root, &[&["-c", git::ANY_OWNER], arguments].concat())
}

/// The last verdict in one worktree, which stands until `HEAD` moves or the accepted commits change.
struct Memo {
    git_folder: PathBuf,
    record: PathBuf,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Verdict {
    Clear,
    Held,
}

impl Memo {
    const FILE: &str = "routines-head";

    /// `None` outside git.
    fn of(project: &Project) -> Option<Memo> {
        let git_folder = git::own_folder(git::top(project.root())?)?;
        Some(Memo {
            git_folder,
            record: Records::new(project, accepted::KIND).path_of(accepted::NAME),
        })
    }

    /// Every move of `HEAD` is written to its reflog, which a repository keeps in one of these files.
    fn head_stamp(&self) -> String {
        stamp(&self.git_folder.join("logs/HEAD"))
            .or_else(|| stamp(&self.git_folder.join("reftable/tables.list")))
            .unwrap_or_default()
    }

    fn verdict(&self) -> Option<Verdict> {
        let Ok(Some(saved)) = files::read_private(&self.git_folder.join(Memo::FILE), 1024) else {
            return None;
        };
        let key = format!("{} {} ", self.head_stamp(), stamp(&self.record)?);
        match saved.strip_prefix(key.as_bytes())? {
            b"clear" => Some(Verdict::Clear),
            b"held" => Some(Verdict::Held),
            _ => None,
        }
    }

    /// A memo that is torn or missing only costs another look.
    fn save(&self, head_stamp: &str, verdict: Verdict) {
        let word = if verdict == Verdict::Clear {
            "clear"
        } else {
            "held"
        };
        let text = format!(
            "{head_stamp} {} {word}",
            stamp(&self.record).unwrap_or_default()
        );
        let file = files::private()
            .write(true)
            .create(true)
            .truncate(true)
            .open(self.git_folder.join(Memo::FILE));
        let _ = file.and_then(|mut file| file.write_all(text.as_bytes()));
    }
}

fn stamp(path: &Path) -> Option<String> {
    let about = path.metadata().ok()?;
    Some(format!(
        "{}.{}.{}.{}",
        about.ino(),
        about.len(),
        about.ctime(),
        about.ctime_nsec()
    ))
}
