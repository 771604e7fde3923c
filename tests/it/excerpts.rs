//! Real tools' failures, from `tests/data/failures`, as a session hears them.

use crate::hooks::claude;
use crate::support::*;
use crate::telling::{NOW, answer, heard};

/// What went wrong in telling the case in `folder`.
fn mistakes(folder: &str) -> Vec<String> {
    let case = Json::parse(&source_text(&format!("{folder}/case.json")));
    let script = format!("cat output.txt; exit {}", case.at("exit"));
    let repo = Repo::with(&[sh("check", &script)]);
    let mut mistakes = Vec::new();
    for (file, wanted) in [("first", Some("a")), ("again", None), ("more", Some("b"))] {
        let output = std::fs::read(source(&format!("{folder}/{file}.txt"))).unwrap();
        repo.write("output.txt", output);
        repo.call("run").at(NOW).finish();
        let told = heard(&repo, "s");
        let is_right = match wanted {
            None => told.is_empty(),
            Some(key) => {
                let count = case.find(key).unwrap().items().len();
                let is_told = |index| told.contains(case.at(&format!("{key}/{index}")));
                count > 0 && told.len() <= 2000 && (0..count).all(is_told)
            }
        };
        if !is_right {
            mistakes.push(format!("{folder}/{file}.txt was told as:\n{told}"));
        }
    }
    mistakes
}

#[test]
fn the_line_for_the_person_names_the_error() {
    let repo = Repo::with(&[sh("check", "cat output.txt; exit 1")]);
    for (case, wanted) in [
        (
            "pytest-assert",
            "test_total_applies_discount | E assert 1100 == 900",
        ),
        ("pytest-v-long", "| E AssertionError: assert {"),
        ("unittest", "| AssertionError: 1100 != 900"),
        ("cmake", "check failed: CMake Error at CMakeLists.txt:4"),
    ] {
        repo.write(
            "output.txt",
            source_text(&format!("tests/data/failures/{case}/first.txt")),
        );
        repo.call("run").at(NOW).finish();
        let (_, line) = answer(claude(&repo, "prompt", case, "").at(NOW));
        has(&line, &[wanted]);
    }
}

#[test]
fn each_failure_is_told_its_repeat_is_not_and_one_that_joins_is() {
    let mut cases = 0;
    let mut all = Vec::new();
    for entry in std::fs::read_dir(source("tests/data/failures")).unwrap() {
        let entry = entry.unwrap();
        if entry.path().is_dir() {
            cases += 1;
            all.extend(mistakes(&format!(
                "tests/data/failures/{}",
                entry.file_name().display()
            )));
        }
    }
    assert!(cases >= 25);
    assert!(all.is_empty(), "{}", all.join("\n\n"));
}
