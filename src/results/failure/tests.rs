use super::*;
use crate::json;
use std::fs;
use std::path::Path;

fn after(earlier: Option<&Failure>, output: &str) -> Failure {
    Failure::of(&Source {
        tail: output,
        root: "/home/dev/app",
        earlier: earlier.map(|earlier| &earlier.identity),
        ..Source::default()
    })
}

/// What is wrong with our reading of the recorded case in `folder`.
fn faults_in(folder: &Path) -> Vec<String> {
    let read = |name: &str| fs::read_to_string(folder.join(name)).unwrap();
    let mut case = json::parse(read("case.json").as_bytes()).unwrap();
    let first = after(None, &read("first.txt"));
    let again = after(Some(&first), &read("again.txt"));
    let more = after(Some(&again), &read("more.txt"));
    let mut faults = Vec::new();
    for (key, failure) in [("a", &first), ("b", &more)] {
        for wanted in case.take(key).unwrap().into_strings().unwrap() {
            if !failure.text(EXCERPT_BYTES).contains(&wanted) {
                faults.push(format!(
                    "lacks {wanted:?}:\n{}",
                    failure.text(EXCERPT_BYTES)
                ));
            }
        }
    }
    if again.identity.adds_to(&first.identity) {
        faults.push(format!("again.txt adds {:?}", again.new));
    }
    if !more.identity.adds_to(&again.identity) {
        faults.push("more.txt adds nothing".into());
    }
    faults
}

#[test]
fn real_tools_failures_are_quoted_once_and_told_apart() {
    let cases = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/failures");
    let mut faults = Vec::new();
    for entry in fs::read_dir(cases).unwrap() {
        let folder = entry.unwrap().path();
        if folder.is_dir() {
            for fault in faults_in(&folder) {
                faults.push(format!("{}: {fault}", folder.display()));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
}
