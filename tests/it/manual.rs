//! The README and the docs stay true to the binary.

use crate::release::lay_out_release;
use crate::support::*;

/// The text of each fenced block in `language`.
fn blocks<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    page.split("```")
        .skip(1)
        .step_by(2)
        .filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n'))
        .collect()
}

fn pages() -> Vec<String> {
    let names = std::fs::read_dir(source("docs"))
        .unwrap()
        .map(|entry| format!("docs/{}", entry.unwrap().file_name().display()));
    names
        .filter(|name| name.ends_with(".md"))
        .chain(["README.md".into()])
        .collect()
}

#[test]
fn every_command_in_the_readme_runs() {
    let (repo, readme) = (Repo::new(), source_text("README.md"));
    lay_out_release(&repo, "dist");
    repo.write("scripts/install.sh", source_text("scripts/install.sh"));
    let search_path = format!(
        "{}:/usr/bin:/bin",
        repo.base.join("home/.local/bin").display()
    );
    let commands = blocks(&readme, "sh").concat();
    assert!(commands.lines().count() > 5);
    for line in commands
        .lines()
        .map(|line| line.split(" #").next().unwrap().trim_end())
    {
        // The make targets build this repository and start these very tests, so CI runs them.
        if line.starts_with("make ") {
            has(&source_text(".ci/run"), &[&format!("\n{line}\n")]);
        } else {
            let ended = repo.shell(line).env("PATH", &search_path).finish();
            assert!(
                ended.code == Some(0) || (line == "routines doctor" && !sys::IS_LINUX),
                "{line}\n{}{}",
                ended.stdout,
                ended.stderr
            );
        }
    }
}

#[test]
fn every_registry_in_the_docs_loads() {
    let (repo, mut count) = (Repo::new(), 0);
    for page in pages().iter().map(|name| source_text(name)) {
        for example in blocks(&page, "json")
            .into_iter()
            .filter(|example| example.contains("\"routines\": ["))
        {
            repo.write("docs/routines.json", example);
            repo.ok("list");
            count += 1;
        }
    }
    assert!(count >= 3);
}

#[test]
fn every_command_option_and_field_is_in_the_manual() {
    let (repo, commands) = (
        Repo::with(&[sh("a", "true")]),
        source_text("docs/commands.md"),
    );
    let terms = |help: String, heading: &str| -> Vec<String> {
        let section = help
            .split(heading)
            .nth(1)
            .unwrap_or_default()
            .lines()
            .skip(1)
            .take_while(|line| !line.is_empty());
        section
            .map(|line| line.trim().split("  ").next().unwrap().into())
            .collect()
    };
    for command in terms(repo.ok("--help"), "Commands:") {
        let synopsis = commands
            .lines()
            .filter(|line| line.starts_with(&format!("routines {command}")))
            .collect::<String>();
        assert!(!synopsis.is_empty(), "{command}");
        terms(repo.ok(&format!("{command} --help")), "Arguments:")
            .iter()
            .for_each(|term| has(&synopsis, &[term]));
    }
    let schema = Json::parse(&source_text("docs/routines.schema.json"));
    let fields = schema
        .find("definitions/routine/properties")
        .unwrap()
        .keys();
    assert!(
        Json::parse(&repo.ok("list --json")).items()[0]
            .keys()
            .iter()
            .all(|key| fields.contains(key))
    );
    fields
        .iter()
        .for_each(|field| has(&source_text("docs/registry.md"), &[&format!("`{field}`")]));
}

/// The anchors that GitHub gives a page's headings.
fn anchors(page: &str) -> Vec<String> {
    let mut anchors = Vec::new();
    for heading in page.lines().filter(|line| line.starts_with('#')) {
        let mut anchor = heading.trim_start_matches(['#', ' ']).to_lowercase();
        anchor.retain(|letter| letter.is_alphanumeric() || " -_".contains(letter));
        anchors.push(anchor.replace(' ', "-"));
    }
    anchors
}

#[test]
fn links_lead_to_headings_and_the_readme_lists_every_page() {
    for name in pages() {
        for rest in source_text(&name).split("](").skip(1) {
            let (link, _) = rest.split_once(')').unwrap();
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = match file {
                "" => source(&name),
                _ => source(&name).with_file_name(file),
            };
            assert!(target.exists(), "{name} links to {link}");
            if !anchor.is_empty() {
                let anchors = anchors(&std::fs::read_to_string(target).unwrap());
                assert!(anchors.contains(&anchor.into()), "{name} links to {link}");
            }
        }
        assert!(
            name == "README.md" || source_text("README.md").contains(&format!("]({name})")),
            "{name}"
        );
    }
}
