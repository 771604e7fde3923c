//! The daily GitHub Actions workflow for a user's repository.

use crate::VERSION;
use crate::agents::wiring::{Launcher, typed_from_top};
use crate::repo::git;
use crate::sys::{RELEASE_TARGET, process};
use std::path::Path;
use std::process::Command;

pub const PATH: &str = ".github/workflows/routines.yml";
pub const RELEASES_ADVICE: &str = "set the repository variable ROUTINES_RELEASES to the URL that holds the release folders (v0.1.0 and so on), or commit the binary and run init --ci from it";

/// Whether the workflow can use a binary that is committed to the clone.
pub fn committed<'a>(root: &Path, launcher: &'a Launcher) -> Option<&'a str> {
    launcher
        .in_clone
        .as_deref()
        .filter(|path| !git::ignores(root, path))
}

pub fn text(root: &Path, launcher: &Launcher) -> String {
    let (target, runner) = RELEASE_TARGET.unwrap_or(("x86_64-unknown-linux-musl", "ubuntu-latest"));
    let (download, program) = match committed(root, launcher) {
        Some(path) => (String::new(), typed_from_top(Some(path))),
        None => (download_step(target), r#""$RUNNER_TEMP/routines""#.into()),
    };
    let command = format!("{program} run --ci --strict");
    // In a block, YAML takes quotes as text.
    let command = if command.starts_with("./") {
        command
    } else {
        format!("|\n          {command}")
    };
    format!(
        "name: routines

on:
  schedule:
    - cron: \"17 5 * * *\"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  routines:
    runs-on: {runner}
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
{download}      # Install what the routines need here, such as a toolchain or packages.
      - name: Run the routines
        run: {command}
"
    )
}

/// A release build pins its own checksum. Any other build pins the version, and takes that release's checksum.
fn download_step(target: &str) -> String {
    let own_checksum = || {
        let sum = Command::new("sha256sum")
            .stdin(std::fs::File::open(process::own_path().ok()?).ok()?)
            .output()
            .ok()?;
        String::from_utf8(sum.stdout.get(..64)?.into()).ok()
    };
    let checksum = match RELEASE_TARGET.and_then(|_| own_checksum()) {
        Some(checksum) => format!("echo \"{checksum}  routines-{target}\""),
        None => {
            format!("curl -fsSL --retry 3 \"$release/SHA256SUMS\" | grep ' routines-{target}$'")
        }
    };
    format!(
        r#"      - name: Fetch routines {VERSION}
        env:
          ROUTINES_RELEASES: ${{{{ vars.ROUTINES_RELEASES }}}}
        run: |
          release="${{ROUTINES_RELEASES:?set this repository variable to the URL that holds the releases}}/v{VERSION}"
          cd "$RUNNER_TEMP"
          curl -fsSL --retry 3 -O "$release/routines-{target}"
          {checksum} | sha256sum -c -
          install -m 755 routines-{target} routines
"#
    )
}
