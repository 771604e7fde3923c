//! Which remotes are the team's own, and which refs are their branches, from git's configuration.

use std::path::Path;

const USUAL: [&str; 2] = ["origin", "upstream"];
const BRANCHES: &str = "refs/heads/";

#[derive(Default)]
pub struct Remotes {
    pub names: Vec<String>,
    pub trusted: Vec<String>,
    /// Each key, with its value.
    settings: Vec<(String, String)>,
}

impl Remotes {
    /// `first` are those that the repository had when we met it.
    pub fn read(root: &Path, first: Option<&[String]>) -> Remotes {
        let keys = r"^(remote\..*\.(url|fetch)|branch\..*\.(remote|merge)|core\.logallrefupdates)$";
        Remotes::parse(
            &super::ask(root, &["config", "--get-regexp", keys]).unwrap_or_default(),
            first.unwrap_or_default(),
        )
    }

    pub fn parse(listing: &str, first: &[String]) -> Remotes {
        let mut remotes = Remotes::default();
        for (key, value) in listing.lines().filter_map(|line| line.split_once(' ')) {
            let name = key
                .strip_prefix("remote.")
                .and_then(|rest| rest.strip_suffix(".url"));
            remotes.names.extend(name.map(String::from));
            remotes.settings.push((key.into(), value.into()));
        }
        remotes.names.dedup();
        remotes.trusted = trusted_among(&remotes.names, first);
        remotes
    }

    /// Without a remote, its other branches or reflogs, ordinary work could not be told from a stranger's.
    pub fn allow_holds(&self) -> bool {
        let has_reflogs = !self
            .values("core.logallrefupdates")
            .last()
            .is_some_and(|value| ["false", "no", "off", "0"].contains(&value));
        let has_all_branches = |name: &String| {
            self.values(&format!("remote.{name}.fetch"))
                .any(|refspec| refspec.trim_start_matches('+').starts_with("refs/heads/*"))
        };
        has_reflogs && !self.trusted.is_empty() && self.trusted.iter().all(has_all_branches)
    }

    /// Whether `name`, in full or as `origin/main`, stands for a branch of a trusted remote.
    pub fn is_trusted_branch(&self, name: &str) -> bool {
        let short = name
            .trim_start_matches("refs/")
            .trim_start_matches("remotes/");
        let Some((remote, _)) = short.split_once('/') else {
            return false;
        };
        self.is_trusted(remote) && !self.has_other_source(&format!("refs/remotes/{short}"))
    }

    /// Whether a refspec puts something other than a trusted remote's branch, such as a pull request, at this ref.
    fn has_other_source(&self, full_name: &str) -> bool {
        for (key, refspec) in &self.settings {
            let (source, place) = refspec
                .trim_start_matches('+')
                .split_once(':')
                .unwrap_or_default();
            if !key.ends_with(".fetch") || !matches(place, full_name) {
                continue;
            }
            let is_trusted = self
                .trusted
                .iter()
                .any(|remote| *key == format!("remote.{remote}.fetch"));
            if !(is_trusted && source.starts_with(BRANCHES)) {
                return true;
            }
        }
        false
    }

    pub fn is_trusted(&self, remote: &str) -> bool {
        self.trusted.iter().any(|trusted| trusted == remote)
    }

    /// Whether a plain `git pull` on the local ref `name` takes a branch of a trusted remote.
    pub fn follows_trusted_branch(&self, name: &str) -> bool {
        let branch = name.strip_prefix(BRANCHES).unwrap_or_default();
        self.values(&format!("branch.{branch}.remote"))
            .any(|remote| self.is_trusted(remote))
            && self
                .values(&format!("branch.{branch}.merge"))
                .all(|source| source.starts_with(BRANCHES))
    }

    /// Whether `url`, as `FETCH_HEAD` writes it without a user name and `.git`, is a trusted remote's.
    pub fn is_trusted_url(&self, url: &str) -> bool {
        self.trusted.iter().any(|name| {
            self.values(&format!("remote.{name}.url"))
                .any(|known| host_and_path(known) == host_and_path(url))
        })
    }

    fn values(&self, key: &str) -> impl Iterator<Item = &str> {
        self.settings
            .iter()
            .filter(move |(known, _)| known == key)
            .map(|(_, value)| value.as_str())
    }
}

/// Those with the usual names. Failing that, the only remote, or those that were there when we `first` looked.
fn trusted_among(names: &[String], first: &[String]) -> Vec<String> {
    let has_usual = names.iter().any(|name| USUAL.contains(&name.as_str()));
    let mut trusted = names.to_vec();
    if has_usual {
        trusted.retain(|name| USUAL.contains(&name.as_str()));
    } else if names.len() > 1 {
        // The only remote stays the team's when a fork is added beside it.
        trusted.retain(|name| first.contains(name));
    }
    trusted
}

/// `https://me@example.com/a/b.git` gives `example.com/a/b`.
fn host_and_path(url: &str) -> &str {
    let after_user = url.rsplit(['@']).next().unwrap_or(url);
    let after_scheme = after_user.rsplit("://").next().unwrap_or(after_user);
    after_scheme
        .trim_end_matches('/')
        .trim_end_matches(".git")
        .trim_end_matches('/')
}

/// Whether one side of a refspec, with at most one `*`, covers `name`.
fn matches(pattern: &str, name: &str) -> bool {
    match pattern.split_once('*') {
        Some((start, end)) => name.starts_with(start) && name.ends_with(end),
        None => pattern == name,
    }
}
