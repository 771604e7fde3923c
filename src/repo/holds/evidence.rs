//! What one reflog entry says about the commit that it points to.
//!
//! An entry is `ACTION: DETAIL`. Git writes the action; the detail may be a stranger's subject line, so it counts only
//! after actions that git follows with words of its own.

use super::remotes::Remotes;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Evidence<'a> {
    /// This commit was made here. That says nothing about its parents.
    Made,
    /// The same, and what it merged was on a trusted branch.
    MadeByTrustedMerge,
    /// Every commit since this one was made here, by a rebase.
    RebasedOnto(&'a str),
    /// It was on a branch of a trusted remote, and so were its ancestors.
    OnTrustedBranch,
    /// It was fetched from somewhere else.
    Fetched,
    Nothing,
}

const MAKING_ACTIONS: &[&str] = &["commit", "cherry-pick", "revert", "am"];
const MAKING_STEPS: &[&str] = &[
    "(pick)",
    "(reword)",
    "(edit)",
    "(squash)",
    "(fixup)",
    "(merge)",
    "(continue)",
];

/// `name` is the full name of the ref whose entry has this `message`.
pub fn of_entry<'a>(name: &str, message: &'a str, remotes: &Remotes) -> Evidence<'a> {
    let (action, detail) = message.split_once(": ").unwrap_or((message, ""));
    let words: Vec<_> = action
        .split(' ')
        .filter(|word| !word.starts_with('-'))
        .collect();
    if name.starts_with("refs/remotes/") {
        // git says "storing head" for a branch, and "storing ref" for anything else.
        let is_branch = remotes.is_trusted_branch(name) && detail != "storing ref";
        return if is_branch {
            Evidence::OnTrustedBranch
        } else {
            Evidence::Fetched
        };
    }
    let is_trusted_source = match words[..] {
        ["pull"] => remotes.follows_trusted_branch(name),
        ["pull", remote, branch] => remotes.is_trusted(remote) && is_branch_name(branch),
        ["fetch", remote, refspec] => {
            remotes.is_trusted(remote) && refspec.split(':').next().is_some_and(is_branch_name)
        }
        ["merge", source] => remotes.is_trusted_branch(source),
        ["clone"] => true,
        ["branch" | "reset" | "checkout"] => detail
            .rsplit(' ')
            .next()
            .is_some_and(|source| remotes.is_trusted_branch(source)),
        _ => false,
    };
    let is_merge =
        matches!(words.first(), Some(&"merge" | &"pull")) && detail.starts_with("Merge made by");
    let is_made = words
        .first()
        .is_some_and(|first| MAKING_ACTIONS.contains(first))
        || words.last().is_some_and(|step| MAKING_STEPS.contains(step));
    match words[..] {
        [.., "(finish)"] => detail
            .split_once(" onto ")
            .map_or(Evidence::Nothing, |(_, base)| Evidence::RebasedOnto(base)),
        _ if is_made && detail != "fast-forward" => Evidence::Made,
        _ if is_merge && is_trusted_source => Evidence::MadeByTrustedMerge,
        _ if is_merge => Evidence::Made,
        _ if is_trusted_source && detail != "storing ref" => Evidence::OnTrustedBranch,
        ["fetch", ..] => Evidence::Fetched,
        _ => Evidence::Nothing,
    }
}

/// Hosts keep pull requests under other names than `refs/heads`, and a commit can be fetched by its id.
fn is_branch_name(name: &str) -> bool {
    let name = name.trim_start_matches('+');
    let first = name.split('/').next().unwrap_or(name);
    let is_other_ref =
        ["refs", "pull", "pull-requests", "merge-requests", "changes"].contains(&first);
    let is_id = name.len() >= 40 && name.bytes().all(|byte| byte.is_ascii_hexdigit());
    name.starts_with("refs/heads/") || !(is_other_ref || is_id)
}

#[cfg(test)]
mod tests {
    use super::Evidence::*;
    use super::*;

    #[test]
    fn what_each_entry_proves() {
        let remotes = Remotes::parse(
            "remote.origin.url u\nremote.origin.fetch +refs/heads/*:refs/remotes/origin/*\n\
             remote.origin.fetch +refs/pull/*/head:refs/remotes/origin/pr/*\nremote.fork.url f\n\
             branch.main.remote origin\nbranch.main.merge refs/heads/main\n\
             branch.pr.remote origin\nbranch.pr.merge refs/pull/7/head",
            &[],
        );
        for (name, message, expected) in [
            ("HEAD", "commit (amend): x", Made),
            ("HEAD", "cherry-pick: x", Made),
            ("HEAD", "cherry-pick: fast-forward", Nothing),
            ("HEAD", "pull --rebase (pick): x", Made),
            ("HEAD", "rebase (start): checkout fork/x", Nothing),
            (
                "HEAD",
                "merge fork/x: Merge made by the 'ort' strategy.",
                Made,
            ),
            (
                "HEAD",
                "merge origin/x: Merge made by the 'ort' strategy.",
                MadeByTrustedMerge,
            ),
            ("HEAD", "merge fork/x: Fast-forward", Nothing),
            (
                "HEAD",
                "checkout: moving from main to origin/x",
                OnTrustedBranch,
            ),
            ("HEAD", "checkout: moving from main to origin/pr/7", Nothing),
            ("HEAD", "pull origin x: Fast-forward", OnTrustedBranch),
            ("HEAD", "pull origin pull/7/head: Fast-forward", Nothing),
            ("HEAD", "pull fork x: Fast-forward", Nothing),
            (
                "refs/heads/main",
                "pull --ff-only: Fast-forward",
                OnTrustedBranch,
            ),
            ("refs/heads/pr", "pull: Fast-forward", Nothing),
            (
                "refs/heads/pr",
                "fetch origin refs/pull/7/head:pr: storing ref",
                Fetched,
            ),
            (
                "refs/heads/x",
                "fetch origin x:x: storing head",
                OnTrustedBranch,
            ),
            (
                "refs/heads/x",
                "branch: Created from refs/remotes/origin/x",
                OnTrustedBranch,
            ),
            (
                "refs/heads/x",
                "rebase (finish): refs/heads/x onto 0a1b",
                RebasedOnto("0a1b"),
            ),
            ("refs/remotes/origin/x", "update by push", OnTrustedBranch),
            (
                "refs/remotes/origin/x",
                "fetch origin pull/7/head:refs/remotes/origin/x: storing ref",
                Fetched,
            ),
            ("refs/remotes/origin/pr/7", "fetch: fast-forward", Fetched),
            ("refs/remotes/fork/x", "fetch fork: storing head", Fetched),
        ] {
            assert_eq!(
                of_entry(name, message, &remotes),
                expected,
                "{name} {message}"
            );
        }
    }
}
