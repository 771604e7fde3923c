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

impl<'a> History<'a> {
    /// `None` if git does not answer.
    pub fn read(root: &'a Path, remotes: &Remotes) -> Option<History<'a>> {
        let refs = ask(root, &["for-each-ref", "--format=%(objectname) %(refname)"])?;
        let entries = ask(
            root,
            &[
                "log",
                "--walk-reflogs",
                "--no-show-signature",
                "--format=%H %gD %gs",
                "--all",
            ],
        )?;
        let mut history = History {
            root,
            trusted: Vec::new(),
            made: HashSet::new(),
            rebases: Vec::new(),
            untraced: Vec::new(),
            fetched: fetch_head(root, remotes),
        };
        let mut logged = HashSet::new();
        let mut fetched_refs = HashSet::new();
        let mut parsed = Vec::new();
        for line in entries.lines() {
            let (commit, rest) = line.split_once(' ')?;
            let (selector, message) = rest.split_once(' ').unwrap_or((rest, ""));
            let (name, _) = selector.rsplit_once("@{")?;
            let evidence = evidence::of_entry(name, message, remotes);
            if evidence == Evidence::Fetched {
                fetched_refs.insert(name);
            }
            parsed.push((name, commit, message, evidence));
        }
        // Oldest first.
        for (name, commit, message, evidence) in parsed.into_iter().rev() {
            let is_oldest = logged.insert(name);
            // A branch's log begins with its creation, unless that has expired.
            if is_oldest && name.starts_with("refs/heads/") && evidence == Evidence::Made {
                history.untraced.push(commit.into());
            }
            // A ref that once took a pull request is no branch, whatever it is called.
            let is_posing = |posing: &&str| {
                let short = posing.strip_prefix("refs/remotes/");
                short.is_some_and(|short| name == *posing || message.contains(short))
            };
            let is_doubtful =
                evidence == Evidence::OnTrustedBranch && fetched_refs.iter().any(is_posing);
            history.add(
                commit,
                if is_doubtful {
                    Evidence::Nothing
                } else {
                    evidence
                },
            );
        }
        for (commit, name) in refs.lines().filter_map(|line| line.split_once(' ')) {
            if name.starts_with("refs/remotes/")
                && remotes.is_trusted_branch(name)
                && !fetched_refs.contains(name)
            {
                history.trusted.push(commit.into());
            } else if name.starts_with("refs/tags/")
                || (name.starts_with("refs/heads/") && !logged.contains(name))
            {
                history.untraced.push(commit.into());
            } else if !name.starts_with("refs/heads/") && name != "refs/stash" {
                history.fetched.push(commit.into());
            }
        }
        Some(history)
    }

    fn add(&mut self, commit: &str, evidence: Evidence) {
        match evidence {
            Evidence::Made => drop(self.made.insert(commit.into())),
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
        let answer = git::answer(child).filter(|_| is_asked)?;
        Some(
            String::from_utf8_lossy(&answer)
                .lines()
                .map(String::from)
                .collect(),
        )
    }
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
            if !is_named
                || !source
                    .split_once("' of ")
                    .is_some_and(|(_, url)| remotes.is_trusted_url(url))
            {
                fetched.push(commit.into());
            }
        }
    }
    fetched
}
