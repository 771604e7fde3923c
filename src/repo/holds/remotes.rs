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
        let those = |is_wanted: &dyn Fn(&String) -> bool| -> Vec<String> {
            remotes
                .names
                .iter()
                .filter(|name| is_wanted(name))
                .cloned()
                .collect()
        };
        let mut trusted = those(&|name| USUAL.contains(&name.as_str()));
        if trusted.is_empty() {
            // The only remote stays the team's when a fork is added beside it.
            trusted = those(&|name| remotes.names.len() == 1 || first.contains(name));
        }
        Remotes { trusted, ..remotes }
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
        let full = format!("refs/remotes/{short}");
        // A refspec may put pull requests among a remote's branches.
        let is_other_source = self.settings.iter().any(|(key, refspec)| {
            let (source, place) = refspec
                .trim_start_matches('+')
                .split_once(':')
                .unwrap_or_default();
            let is_trusted = self
                .trusted
                .iter()
                .any(|remote| *key == format!("remote.{remote}.fetch"));
            key.ends_with(".fetch")
                && matches(place, &full)
                && !(is_trusted && source.starts_with(BRANCHES))
        });
        let remote = short.split_once('/').map(|(remote, _)| remote);
        remote.is_some_and(|remote| self.is_trusted(remote)) && !is_other_source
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
        let place = |url: &str| {
            let after_user = url.rsplit(['@']).next().unwrap_or(url);
            let after_scheme = after_user.rsplit("://").next().unwrap_or(after_user);
            after_scheme
                .trim_end_matches('/')
                .trim_end_matches(".git")
                .trim_end_matches('/')
                .to_owned()
        };
        self.trusted.iter().any(|name| {
            self.values(&format!("remote.{name}.url"))
                .any(|known| place(known) == place(url))
        })
    }

    fn values(&self, key: &str) -> impl Iterator<Item = &str> {
        self.settings
            .iter()
            .filter(move |(known, _)| known == key)
            .map(|(_, value)| value.as_str())
    }
}

/// Whether one side of a refspec, with at most one `*`, covers `name`.
fn matches(pattern: &str, name: &str) -> bool {
    match pattern.split_once('*') {
        Some((start, end)) => name.starts_with(start) && name.ends_with(end),
        None => pattern == name,
    }
}
