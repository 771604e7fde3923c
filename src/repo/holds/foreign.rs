//! Which of `HEAD`'s commits are foreign: on no trusted branch, and not made here.

use super::accepted::Accepted;
use super::evidence::{self, Evidence};
use super::remotes::Remotes;
use super::{Found, ask};
use crate::repo::git;
use crate::sys::files;
use std::collections::HashSet;
use std::io::Write;
use std::path::Path;
use std::process::Stdio;

/// What the refs and their reflogs say. Each list holds commits that stand for their ancestors too, apart from `made`.
pub struct History<'a> {
    root: &'a Path,
    trusted: Vec<String>,
    made: HashSet<String>,
    /// The last commit of each rebase, with the one that it was put on.
    rebases: Vec<(String, String)>,
    /// Tags, and what is older than a branch's reflog. Nothing shows where those came from.
    untraced: Vec<String>,
    /// What came from elsewhere. It outweighs `untraced`.
    fetched: Vec<String>,
}

/// One line of a reflog.
struct LogEntry<'a> {
    /// The full name of the ref.
    name: &'a str,
    commit: &'a str,
    message: &'a str,
    evidence: Evidence<'a>,
}

impl<'a> History<'a> {
    /// `None` if git does not answer.
    pub fn read(root: &'a Path, remotes: &Remotes) -> Option<History<'a>> {
        let refs = ask(root, &["for-each-ref", "--format=%(objectname) %(refname)"])?;
        let reflogs = ask(
            root,
            &[
                "log",
                "--walk-reflogs",
                "--no-show-signature",
                "--format=%H %gD %gs",
                "--all",
            ],
        )?;
        let entries = oldest_first(&reflogs, remotes)?;
        // A ref that once took a pull request is no branch, whatever it is called.
        let mut fetched_refs = HashSet::new();
        for entry in &entries {
            if entry.evidence == Evidence::Fetched {
                fetched_refs.insert(entry.name);
            }
        }

        let mut history = History {
            root,
            trusted: Vec::new(),
            made: HashSet::new(),
            rebases: Vec::new(),
            untraced: Vec::new(),
            fetched: fetch_head(root, remotes),
        };
        let mut logged_refs = HashSet::new();
        for entry in entries {
            let is_oldest = logged_refs.insert(entry.name);
            // A branch's log begins with its creation, unless that has expired.
            if is_oldest
                && entry.name.starts_with("refs/heads/")
                && entry.evidence == Evidence::Made
            {
                history.untraced.push(entry.commit.into());
            }
            if !entry.trusts_any_of(&fetched_refs) {
                history.add(entry.commit, entry.evidence);
            }
        }
        for (commit, name) in refs.lines().filter_map(|line| line.split_once(' ')) {
            let is_local = name.starts_with("refs/heads/");
            let is_remote = name.starts_with("refs/remotes/");
            if is_remote && remotes.is_trusted_branch(name) && !fetched_refs.contains(name) {
                history.trusted.push(commit.into());
            } else if name.starts_with("refs/tags/") || (is_local && !logged_refs.contains(name)) {
                history.untraced.push(commit.into());
            } else if !is_local && name != "refs/stash" {
                history.fetched.push(commit.into());
            }
        }
        Some(history)
    }

    fn add(&mut self, commit: &str, evidence: Evidence) {
        match evidence {
            Evidence::Made => {
                self.made.insert(commit.into());
            }
            Evidence::MadeByTrustedMerge => {
                self.made.insert(commit.into());
                self.trusted.push(format!("{commit}^2"));
            }
            Evidence::RebasedOnto(base) => self.rebases.push((commit.into(), base.into())),
            Evidence::OnTrustedBranch => self.trusted.push(commit.into()),
            Evidence::Fetched => self.fetched.push(commit.into()),
            Evidence::Nothing => {}
        }
    }

    pub fn judge(&self, head: &str, accepted: &Accepted) -> Found {
        let mut known = [&self.trusted[..], &accepted.qualified].concat();
        let mut foreign = self.foreign(head, &known, &accepted.held);
        if foreign.as_ref().is_some_and(Vec::is_empty) {
            return Found::Qualifies;
        }
        if !accepted.trusted.is_empty() {
            known.extend(accepted.trusted.iter().cloned());
            foreign = self.foreign(head, &known, &accepted.held);
        }
        match foreign {
            Some(commits) if commits.is_empty() => Found::Trusted,
            commits => Found::Foreign(commits.unwrap_or_default()),
        }
    }

    /// The foreign commits of `head` beyond those `known`, newest first.
    fn foreign(&self, head: &str, known: &[String], held: &[String]) -> Option<Vec<String>> {
        // Walking back from a branch that is far ahead takes long, and the very commit is often on record.
        if known.iter().any(|commit| commit == head) {
            return Some(Vec::new());
        }
        let beyond_known = self.commits(head, &[known])?;
        let mut unexplained = beyond_known.clone();
        unexplained.retain(|commit| !self.made.contains(commit));
        // A rebase's steps are logged only in its worktree, which may have been removed.
        for (last, base) in &self.rebases {
            if !unexplained.is_empty() && beyond_known.contains(last) {
                let rebased: HashSet<String> = self
                    .commits(last, &[known, std::slice::from_ref(base)])?
                    .into_iter()
                    .collect();
                unexplained.retain(|commit| !rebased.contains(commit));
            }
        }
        // What only a tag or an expired reflog leads to is accepted, unless it is known to have been fetched.
        if !unexplained.is_empty() && !self.untraced.is_empty() {
            let traced: HashSet<String> = self
                .commits(head, &[known, &self.untraced])?
                .into_iter()
                .collect();
            if unexplained.iter().any(|commit| !traced.contains(commit)) {
                let not_fetched: HashSet<String> = self
                    .commits(head, &[known, &self.fetched, held])?
                    .into_iter()
                    .collect();
                unexplained
                    .retain(|commit| traced.contains(commit) || !not_fetched.contains(commit));
            }
        }
        Some(unexplained)
    }

    /// The commits that `tip` has and none of `others` does. One of those that git no longer has is passed over.
    fn commits(&self, tip: &str, others: &[&[String]]) -> Option<Vec<String>> {
        let mut question = format!("{tip}\n");
        for other in others.iter().copied().flatten() {
            question.extend(["^", other, "\n"]);
        }
        let arguments = [
            "-c",
            git::ANY_OWNER,
            "--no-replace-objects",
            "rev-list",
            "--ignore-missing",
            "--stdin",
        ];
        let mut child = git::command(self.root, &arguments)
            .stdin(Stdio::piped())
            .spawn()
            .ok()?;
        let is_asked = child.stdin.take()?.write_all(question.as_bytes()).is_ok();
        // Even if the question did not get through, so that the child is waited for.
        let answer = git::answer(child)?;
        if !is_asked {
            return None;
        }
        Some(
            String::from_utf8_lossy(&answer)
                .lines()
                .map(String::from)
                .collect(),
        )
    }
}

impl LogEntry<'_> {
    /// Whether it takes one of these refs for a branch of a trusted remote.
    fn trusts_any_of(&self, refs: &HashSet<&str>) -> bool {
        if self.evidence != Evidence::OnTrustedBranch {
            return false;
        }
        for name in refs {
            if let Some(short_name) = name.strip_prefix("refs/remotes/")
                && (self.name == *name || self.message.contains(short_name))
            {
                return true;
            }
        }
        false
    }
}

/// Reads lines such as `1a2b… refs/heads/main@{0} commit: Fix it`. `None` if one has another form.
fn oldest_first<'a>(reflogs: &'a str, remotes: &Remotes) -> Option<Vec<LogEntry<'a>>> {
    let mut entries = Vec::new();
    for line in reflogs.lines().rev() {
        let (commit, rest) = line.split_once(' ')?;
        let (selector, message) = rest.split_once(' ').unwrap_or((rest, ""));
        let (name, _) = selector.rsplit_once("@{")?;
        let evidence = evidence::of_entry(name, message, remotes);
        entries.push(LogEntry {
            name,
            commit,
            message,
            evidence,
        });
    }
    Some(entries)
}

/// What the last fetch brought that is neither a branch nor a tag of a trusted remote.
fn fetch_head(root: &Path, remotes: &Remotes) -> Vec<String> {
    let path = git::top(root)
        .and_then(git::own_folder)
        .unwrap_or_default()
        .join("FETCH_HEAD");
    let bytes = files::read(&path, 64 << 20)
        .ok()
        .flatten()
        .unwrap_or_default();
    let mut fetched = Vec::new();
    for line in String::from_utf8_lossy(&bytes).lines() {
        if let [commit, _, source] = line.splitn(3, '\t').collect::<Vec<_>>()[..] {
            let is_named = source.starts_with("branch '") || source.starts_with("tag '");
            let is_from_trusted = source
                .split_once("' of ")
                .is_some_and(|(_, url)| remotes.is_trusted_url(url));
            if !(is_named && is_from_trusted) {
                fetched.push(commit.into());
            }
        }
    }
    fetched
}
