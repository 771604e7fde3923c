use super::Inputs;
use crate::repo::content::scratch::Scratch;
use crate::seeded::Seeded;
use std::fs;

fn parse(patterns: &[&str], excluded: &[&str]) -> Result<Inputs, String> {
    let owned = |texts: &[&str]| Vec::from_iter(texts.iter().map(|text| text.to_string()));
    Inputs::new(&owned(patterns), &owned(excluded))
}

#[test]
fn the_last_pattern_that_matches_decides() {
    let cases: &[(&[&str], &str, bool)] = &[
        (&[], "a", false),
        (&["."], "a/b", true),
        (&["./"], "a", true),
        (&["src"], "lib/src/a", true),
        (&["./src"], "lib/src/a", false),
        (&["./src"], "src/a", true),
        (&["src/"], "src", false),
        (&["#notes"], "#notes", true),
        (&[".", "!docs"], "docs/a.md", false),
        (&[".", "!docs"], "docs.md", true),
        (&["!docs", "."], "docs/a.md", true),
        (&["*.py", "!./build"], "build/a.py", false),
        (&[".", "!docs", "docs/api"], "docs/api/a.md", true),
    ];
    for (patterns, path, expected) in cases {
        let covers = parse(patterns, &[]).unwrap().covers(path.as_bytes());
        assert_eq!(covers, *expected, "{patterns:?} {path}");
    }
}

#[test]
fn written_folders_are_no_inputs() {
    let inputs = parse(&["."], &["./out/", "a//b", "."]).unwrap();
    let mut paths = vec!["out", "out/x", "output", "a/b/x", "a/x", "x/out/x"];
    paths.retain(|path| inputs.covers(path.as_bytes()));
    assert_eq!(paths, ["output", "a/x", "x/out/x"]);
}

#[test]
fn a_faulty_pattern_is_named() {
    let cases = [
        ("", r#"the pattern "" is empty"#),
        ("! ", r#"the pattern "! " is empty"#),
        ("a/../b", r#"the pattern "a/../b" holds "..""#),
        ("[]", r#"the pattern "[]" has a "[" that is never closed"#),
        ("a\\", r#"the pattern "a\\" ends in a backslash"#),
        (
            "[[:big:]]",
            r#"the pattern "[[:big:]]" names an unknown class of characters"#,
        ),
        ("!a", r#"every pattern starts with "!"; put "." first"#),
    ];
    for (pattern, message) in cases {
        assert_eq!(parse(&[pattern], &[]), Err(message.into()));
    }
}

/// Matching that tried every way to share out the stars would never end here.
#[test]
fn many_stars_are_harmless() {
    let stars = parse(&[&("*a".repeat(60) + "b*")], &[]).unwrap();
    assert!(!stars.covers("a".repeat(250).as_bytes()));
    let folders = parse(&[&("**/a/".repeat(60) + "b")], &[]).unwrap();
    assert!(!folders.covers(("a/".repeat(250) + "c").as_bytes()));
}

fn random_path(random: &mut Seeded) -> String {
    const NAMES: &[&str] = &[
        "a", "a", "a", "b", "b", "ab", "ba", "aab", "a.b", ".a", "B", "1", "a b", "a ", "*", "]",
        "-", "!", "é",
    ];
    let names = Vec::from_iter((0..=random.below(4)).map(|_| random.pick(NAMES)));
    names.join("/")
}

fn random_pattern(random: &mut Seeded) -> String {
    const PIECES: &[&str] = &[
        "a",
        "a",
        "a",
        "b",
        "b",
        "*",
        "*",
        "*",
        "?",
        ".b",
        " ",
        "\\ ",
        "\\*",
        "\\!",
        "é",
        "[ab]",
        "[!a]",
        "[^b]",
        "[a-c]",
        "[]a]",
        "[a-]",
        "[c-a]",
        "[*-1-b]",
        "[a/]",
        "[\\]]",
        "[[:a]",
        "[[:upper:][:digit:]]",
        "[![:alpha:]-]",
    ];
    let mut names = Vec::new();
    for _ in 0..=random.below(3) {
        let name = String::from_iter((0..=random.below(2)).map(|_| random.pick(PIECES)));
        names.push(if random.below(5) == 0 {
            "**".into()
        } else {
            name
        });
    }
    let start = random.pick(&["", "", "/"]);
    let end = random.pick(&["", "", "/"]);
    format!("{start}{}{end}", names.join("/"))
}

/// Each pattern has a folder with a `.gitignore` of its own, so that one call of git answers for all.
#[test]
fn a_pattern_matches_what_git_would_ignore() {
    let scratch = Scratch::new("patterns", "");
    let mut random = Seeded(1);
    let mut cases = Vec::new();
    let mut questions = String::new();
    for number in 0..1500 {
        let pattern = random_pattern(&mut random);
        // We read `/ ` as the root, which git cannot name.
        if pattern.trim_matches([' ', '/']).is_empty() {
            continue;
        }
        let folder = scratch.root.join(number.to_string());
        fs::create_dir(&folder).unwrap();
        fs::write(folder.join(".gitignore"), &pattern).unwrap();
        for _ in 0..30 {
            let path = random_path(&mut random);
            questions += &format!("{number}/{path}\0");
            cases.push((pattern.clone(), path));
        }
    }
    fs::write(scratch.root.join("questions"), questions).unwrap();
    let answers =
        scratch.shell("git -c core.ignoreCase=false check-ignore -z -v -n --stdin <questions");
    let fields = Vec::from_iter(answers.split_terminator('\0'));
    assert_eq!(fields.len(), 4 * cases.len());

    let mut matches = 0;
    for ((pattern, path), answer) in cases.iter().zip(fields.chunks(4)) {
        let inputs = parse(&[pattern], &[]).unwrap();
        let is_ignored = !answer[0].is_empty();
        assert_eq!(
            inputs.covers(path.as_bytes()),
            is_ignored,
            "{pattern:?} {path:?}"
        );
        matches += usize::from(is_ignored);
    }
    assert!(matches > 2000, "{matches}");
}

#[test]
fn every_folder_of_an_input_may_be_reached() {
    let mut random = Seeded(2);
    let mut refusals = 0;
    for _ in 0..20_000 {
        let first = random_pattern(&mut random);
        let second = random.pick(&["", "!"]).to_owned() + &random_pattern(&mut random);
        let Ok(inputs) = parse(&[&first, &second], &["b"]) else {
            continue;
        };
        let folder = random_path(&mut random);
        let path = format!("{folder}/{}", random_path(&mut random));
        if !inputs.may_reach(folder.as_bytes()) {
            assert!(
                !inputs.covers(path.as_bytes()),
                "{first:?} {second:?} {path:?}"
            );
            refusals += 1;
        }
    }
    assert!(refusals > 2000, "{refusals}");
}
