//! What ordinary tools need in order to work in a read-only clone. This table is the only place that names them.

use crate::repo::git;
use crate::sys::files::real_home;
use crate::text::shell_word;
use std::env;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

enum Need {
    /// A variable with a fixed value.
    Value {
        variable: &'static str,
        value: &'static str,
    },
    /// A variable that moves a cache into the state folder, unless the clone has a writable folder called `usual`.
    Cache {
        variable: &'static str,
        name: &'static str,
        usual: Option<&'static str>,
    },
    /// As `Cache`, for a variable that holds options.
    CacheOption {
        variable: &'static str,
        option: &'static str,
        name: &'static str,
    },
    /// A folder (with a final slash) or file that the tool would make beside `marker`. It is made first and may be
    /// written, provided that git ignores it.
    Ignored {
        marker: &'static str,
        path: &'static str,
    },
    /// A file in the state folder that keeps the tool from checking what is there.
    KeepOut {
        marker: &'static str,
        name: &'static str,
        content: &'static str,
    },
    /// A file of the clone that the tool would read from where its `Cache` variable points.
    Copied {
        path: &'static str,
        name: &'static str,
    },
    /// A folder that the tool would make in the home folder, which takes no new entries when the clone lies below it.
    Home {
        marker: &'static str,
        path: &'static str,
    },
}

const NEEDS: &[Need] = &[
    Need::Value {
        variable: "GIT_OPTIONAL_LOCKS",
        value: "0",
    },
    Need::Ignored {
        marker: "Cargo.toml",
        path: "target/",
    },
    Need::Ignored {
        marker: "Cargo.toml",
        path: "Cargo.lock",
    },
    Need::Cache {
        variable: "CARGO_TARGET_DIR",
        name: "cargo",
        usual: Some("target"),
    },
    // Two workspaces that shared a build folder could pass on each other's results.
    Need::Cache {
        variable: "CARGO_BUILD_BUILD_DIR",
        name: "cargo/{workspace-path-hash}",
        usual: Some("target"),
    },
    Need::Cache {
        variable: "RUFF_CACHE_DIR",
        name: "ruff",
        usual: None,
    },
    Need::Cache {
        variable: "MYPY_CACHE_DIR",
        name: "mypy",
        usual: None,
    },
    Need::Cache {
        variable: "COVERAGE_FILE",
        name: "coverage",
        usual: None,
    },
    Need::Copied {
        path: ".coverage",
        name: "coverage",
    },
    Need::Cache {
        variable: "HYPOTHESIS_STORAGE_DIRECTORY",
        name: "hypothesis",
        usual: None,
    },
    Need::Cache {
        variable: "UV_PROJECT_ENVIRONMENT",
        name: "venv",
        usual: Some(".venv"),
    },
    Need::CacheOption {
        variable: "PYTEST_ADDOPTS",
        option: "-o cache_dir=",
        name: "pytest",
    },
    Need::Ignored {
        marker: "package.json",
        path: "coverage/",
    },
    Need::KeepOut {
        marker: "package.json",
        name: ".prettierrc",
        content: "{ \"requirePragma\": true }\n",
    },
    Need::Home {
        marker: ".",
        path: ".cache",
    },
    Need::Home {
        marker: "Cargo.toml",
        path: ".cargo",
    },
    Need::Home {
        marker: "package.json",
        path: ".npm",
    },
    Need::Home {
        marker: "go.mod",
        path: "go",
    },
    Need::Home {
        marker: "go.mod",
        path: ".config",
    },
];

/// Folders that a tool owns outright. A checkout inside one is the tool's, such as a test's fixture.
pub const OWNED_FOLDERS: &[&str] = &["target", "node_modules", "__pycache__"];

/// Settings for `network` routines: offline, these tools would retry for up to a minute.
pub const NO_RETRIES: &[(&str, &str)] =
    &[("CARGO_NET_RETRY", "0"), ("npm_config_fetch_retries", "0")];

/// Ignored files that tools may write. One that we made is empty until then, and must not pass for the real thing.
pub struct ToolFiles(pub Vec<PathBuf>);

impl ToolFiles {
    pub fn is_placeholder(&self, path: &Path) -> bool {
        self.0.iter().any(|file| file == path)
            && path.metadata().is_ok_and(|about| about.len() == 0)
    }
}

impl Drop for ToolFiles {
    fn drop(&mut self) {
        self.0
            .iter()
            .filter(|file| self.is_placeholder(file))
            .for_each(|file| drop(fs::remove_file(file)));
    }
}

/// Makes what tools could not make once confined.
pub fn make_first(root: &Path, state: &Path, cache: &Path) -> ToolFiles {
    let mut files = Vec::new();
    let home = real_home().filter(|home| root.starts_with(home) && root != home);
    // What cannot be made here shows up later, as the tool's own error.
    for need in NEEDS {
        match *need {
            Need::Ignored { marker, path } if root.join(marker).exists() => {
                let (place, is_folder) = (root.join(path), path.ends_with('/'));
                if is_folder && !place.exists() && git::ignores(root, path) {
                    let _ = fs::create_dir(place);
                } else if !is_folder && git::ignores(root, path) {
                    let _ = File::create_new(&place);
                    files.push(place);
                }
            }
            Need::KeepOut {
                marker,
                name,
                content,
            } if root.join(marker).exists() => {
                let _ = File::create_new(state.join(name))
                    .and_then(|mut file| file.write_all(content.as_bytes()));
            }
            Need::Copied { path, name } if root.join(path).is_file() => {
                let _ = fs::remove_file(cache.join(name));
                let _ = fs::copy(root.join(path), cache.join(name));
            }
            Need::Home { marker, path } => {
                if let Some(home) = home.as_ref().filter(|_| root.join(marker).exists()) {
                    let _ = fs::create_dir(home.join(path));
                }
            }
            _ => {}
        }
    }
    ToolFiles(files)
}

/// The variables that send tools' writes to `cache`. A variable that the user has set is respected.
pub fn variables(cache: &Path, writable: &[PathBuf]) -> Vec<(&'static str, OsString)> {
    let has_folder = |usual| writable.iter().any(|folder| folder.ends_with(usual));
    let setting = |need: &Need| match *need {
        Need::Value { variable, value } => Some((variable, value.into())),
        Need::Cache {
            variable,
            name,
            usual,
        } if env::var_os(variable).is_none() && !usual.is_some_and(has_folder) => {
            Some((variable, cache.join(name).into()))
        }
        Need::CacheOption {
            variable,
            option,
            name,
        } => {
            // Ours comes first, so that the user's own choice wins.
            let mut options = OsString::from(format!(
                "{option}{} ",
                shell_word(&cache.join(name).to_string_lossy())
            ));
            options.extend(env::var_os(variable));
            Some((variable, options))
        }
        _ => None,
    };
    NEEDS.iter().filter_map(setting).collect()
}
