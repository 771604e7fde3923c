//! What only the repository of the Python tool, `kit routines`, needs: its words, variables and file names.
//!
//! No other module spells these out, so dropping that repository means deleting this file and its callers' lines.

/// Set in every routine, because that repository's programs look for it.
pub const ROUTINE_MARKER: (&str, &str) = ("SCROLLS_ROUTINE", "1");
/// Lets `kit` start paid jobs, so no routine gets it.
pub const SPENDING_SWITCH: &str = "KIT_ALLOW_MODAL";
/// Variables whose names start like this hold credentials.
pub const SECRET_PREFIX: &str = "MODAL_";

/// The file whose age `check handoff` checks when the registry names none.
pub const HANDOFF_FILE: &str = "docs/HANDOFF.md";
/// Where `check handoff` finds the size limits when the registry gives none.
pub const LIMITS_FILE: &str = "tests/test_repo.py";
/// The test in [`LIMITS_FILE`] that holds them.
pub const LIMITS_TEST: &str = "test_agent_entry_files_stay_short";

/// The settings files that may hold a hook of the Python tool.
pub const HOOK_FILES: [&str; 3] = [
    ".claude/settings.json",
    ".claude/settings.local.json",
    ".codex/hooks.json",
];
/// What its hook is called in messages.
pub const HOOK_NAME: &str = "kit routines";

const OUTWARD_KIT_WORDS: [&str; 4] = [
    "hfsync",
    "zerogpu",
    "submission_release",
    "record-submitted",
];

/// Whether the text of a settings file starts the Python tool.
pub fn has_hook(settings: &str) -> bool {
    settings.contains("kit routines run") || settings.contains("kit.routines run")
}

/// Whether `word`, an argument of `command`, names an outward action of that repository.
pub fn is_outward(command: &[String], word: &str) -> bool {
    let word = word.to_ascii_lowercase();
    let module = word.strip_prefix("kit.").unwrap_or(&word);
    word == "modal" || (starts_kit(command) && OUTWARD_KIT_WORDS.contains(&module))
}

fn starts_kit(command: &[String]) -> bool {
    let [python, flag, module, ..] = command else {
        return false;
    };
    python == "{python}" && flag == "-m" && (module == "kit" || module.starts_with("kit."))
}

/// The dictionary in `for rel, limit in {"PATH": BYTES, ...}.items()`, from the text of [`LIMITS_FILE`].
pub fn size_limits(source: &str) -> Option<Vec<(String, u64)>> {
    let test = source
        .split_once(LIMITS_TEST)
        .map_or(source, |(_, after)| after);
    let mut code = String::new();
    for line in test.split(['\r', '\n']) {
        code += line
            .split_once('#')
            .map_or(line, |(before, _comment)| before);
    }
    let (_, looped_over) = code.split_once("for rel, limit in")?;
    let (entries, _) = looped_over
        .trim_start()
        .strip_prefix('{')?
        .split_once("}.items()")?;

    let mut limits = Vec::new();
    for entry in entries.split(',').filter(|entry| !entry.trim().is_empty()) {
        let (path, bytes) = entry.rsplit_once(':')?;
        let path = path
            .trim()
            .strip_prefix(['"', '\''])?
            .strip_suffix(['"', '\''])?;
        let bytes = bytes.trim().replace('_', "").parse().ok()?;
        limits.push((path.into(), bytes));
    }
    Some(limits)
}
