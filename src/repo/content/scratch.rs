//! A throw-away repository for unit tests.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

pub struct Scratch {
    pub root: PathBuf,
}

impl Scratch {
    /// `name` must differ from test to test.
    pub fn new(name: &str, script: &str) -> Scratch {
        let folder = format!("routines.unit.{}.{name}", std::process::id());
        let root = std::env::temp_dir().canonicalize().unwrap().join(folder);
        fs::create_dir(&root).unwrap();
        let scratch = Scratch { root };
        scratch.shell("git init -q -b main --template= .");
        scratch.shell(script);
        scratch
    }

    /// Runs `script` at the root, away from the user's git settings, and returns what it printed.
    #[track_caller]
    pub fn shell(&self, script: &str) -> String {
        let output = Command::new("/bin/sh")
            .args(["-ec", script])
            .current_dir(&self.root)
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap())
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .env("GIT_AUTHOR_NAME", "test")
            .env("GIT_COMMITTER_NAME", "test")
            .env("EMAIL", "test@example.invalid")
            .output()
            .unwrap();
        let complaint = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "{script}\n{complaint}");
        String::from_utf8(output.stdout).unwrap()
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.root);
    }
}
