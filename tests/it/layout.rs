//! The shape of the source: imports go down only, and `unsafe` and platform code stay in `sys`.

use crate::support::*;
use std::fs;
use std::path::{Path, PathBuf};

/// A module may use those after it.
const LAYERS: [&str; 21] = [
    "library",
    "cli",
    "mcp",
    "setup",
    "hook",
    "agents",
    "run",
    "checks",
    "sandbox",
    "report",
    "results",
    "registry",
    "cron",
    "repo",
    "python_tool",
    "json",
    "time",
    "text",
    "sort",
    "error",
    "sys",
];
/// The crate's roots, and the random numbers of unit tests.
const OUTSIDE_THE_LAYERS: [&str; 3] = ["lib", "main", "seeded"];

struct SourceFile {
    /// From `src`, such as `cli/parse.rs`.
    path: PathBuf,
    /// Without comment lines.
    code: String,
}

impl SourceFile {
    fn new(path: &Path, text: &str) -> SourceFile {
        let lines: Vec<_> = text
            .lines()
            .filter(|line| !line.trim_start().starts_with("//"))
            .collect();
        SourceFile {
            path: path.into(),
            code: lines.join("\n"),
        }
    }

    fn module(&self) -> &str {
        let first = self.path.iter().next().unwrap();
        first.to_str().unwrap().trim_end_matches(".rs")
    }

    /// The names that this file takes from the crate's root.
    fn names_from_root(&self) -> Vec<&str> {
        let depth = self.path.iter().count() - usize::from(self.path.ends_with("mod.rs"));
        // An inline test module is one level deeper.
        let (product, tests) = self
            .code
            .split_once("mod tests {")
            .unwrap_or((&self.code, ""));
        let mut names = Vec::new();
        for (code, depth) in [(product, depth), (tests, depth + 1)] {
            for root in ["crate::".into(), "super::".repeat(depth)] {
                for (at, _) in code.match_indices(&root) {
                    names.extend(first_segments(&code[at + root.len()..]));
                }
            }
        }
        names
    }
}

/// `a` for `a::b`, and `a` and `d` for `{a::{b, c}, d}`.
fn first_segments(path: &str) -> Vec<&str> {
    let Some(group) = path.strip_prefix('{') else {
        return vec![first_word(path)];
    };
    let mut segments = vec![first_word(group)];
    let mut depth = 0;
    for (at, character) in group.char_indices() {
        match character {
            '{' => depth += 1,
            '}' if depth == 0 => break,
            '}' => depth -= 1,
            ',' if depth == 0 => segments.push(first_word(&group[at + 1..])),
            _ => {}
        }
    }
    segments.retain(|segment| !segment.is_empty());
    segments
}

fn words(code: &str) -> impl Iterator<Item = &str> {
    code.split(|character: char| !character.is_alphanumeric() && !"_*".contains(character))
}

fn first_word(code: &str) -> &str {
    words(code.trim_start()).next().unwrap()
}

fn source_files() -> Vec<SourceFile> {
    let top = source("src");
    let mut files = Vec::new();
    let mut folders = vec![top.clone()];
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder).unwrap() {
            let path = entry.unwrap().path();
            if path.is_dir() {
                folders.push(path);
            } else if path.extension().is_some_and(|extension| extension == "rs") {
                let text = fs::read_to_string(&path).unwrap();
                files.push(SourceFile::new(path.strip_prefix(&top).unwrap(), &text));
            }
        }
    }
    files
}

/// The module that a name in the crate's root belongs to: itself, or the one that `lib.rs` exports it from.
fn home_of<'a>(name: &'a str, root: &'a str) -> &'a str {
    for export in root.split("pub use ").skip(1) {
        let path = export.split(';').next().unwrap();
        if !LAYERS.contains(&name) && words(path).any(|word| word == name) {
            return first_word(path.trim_start_matches("crate::"));
        }
    }
    name
}

fn layer(module: &str) -> Option<usize> {
    LAYERS.iter().position(|layer| *layer == module)
}

#[test]
fn imports_go_down_only() {
    let root = source_text("src/lib.rs");
    let mut upward = Vec::new();
    for file in source_files() {
        if OUTSIDE_THE_LAYERS.contains(&file.module()) {
            continue;
        }
        let own = layer(file.module()).unwrap_or_else(|| panic!("add {} to LAYERS", file.module()));
        for name in file.names_from_root() {
            if name == "*" || layer(home_of(name, &root)).is_some_and(|used| used < own) {
                upward.push(format!("{} uses {name}", file.path.display()));
            }
        }
    }
    assert_eq!(upward, [""; 0]);
}

#[test]
fn every_way_to_name_another_module_is_seen() {
    for (path, code, names) in [
        ("json/read.rs", "use crate::cli::main;", "cli"),
        (
            "json/read.rs",
            "use crate::{\n cli::{a, b},\n run,\n};",
            "cli run",
        ),
        ("json/read.rs", "let a = super::super::run::go();", "run"),
        ("json/read.rs", "use super::run;\n// crate::cli", ""),
        ("json/mod.rs", "use super::{run, hook::Hook};", "run hook"),
        (
            "text.rs",
            "use super::run; mod tests { use super::*; use super::super::cli; }",
            "run cli",
        ),
    ] {
        let file = SourceFile::new(Path::new(path), code);
        assert_eq!(file.names_from_root().join(" "), names, "{code}");
    }
    assert_eq!(home_of("Run", "pub use run::{Event, Run};"), "run");
}

#[test]
fn unsafe_and_platform_code_stay_in_sys() {
    let mut strays = Vec::new();
    for file in source_files().iter().filter(|file| file.module() != "sys") {
        for word in words(&file.code).filter(|word| ["unsafe", "target_os"].contains(word)) {
            strays.push(format!("{} has {word}", file.path.display()));
        }
    }
    assert_eq!(strays, [""; 0]);
}

#[test]
fn every_module_but_sys_forbids_unsafe_code() {
    let root = source_text("src/lib.rs");
    let mut unguarded = LAYERS.to_vec();
    unguarded.retain(|module| !root.contains(&format!("#[forbid(unsafe_code)]\nmod {module};")));
    assert_eq!(unguarded, ["sys"]);
}
