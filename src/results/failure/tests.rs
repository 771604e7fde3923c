use super::*;
use crate::json;
use crate::seeded::Seeded;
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
    let fewer = after(Some(&more), &read("again.txt"));
    if fewer.identity.adds_to(&more.identity) {
        faults.push(format!("with one failure fewer, {:?} is new", fewer.new));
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

fn is_new(before: &str, now: &str) -> bool {
    after(None, now)
        .identity
        .adds_to(&after(None, before).identity)
}

/// A different word of letters for each number.
fn name(number: usize) -> String {
    let digits = format!("{number:05}");
    digits
        .bytes()
        .map(|digit| char::from(digit - b'0' + b'k'))
        .collect()
}

fn errors(numbers: std::ops::Range<usize>) -> String {
    let mut output = String::new();
    for number in numbers {
        output += &format!(
            "src/cart.c:{number}:1: error: '{}' is undeclared\n",
            name(number)
        );
    }
    output
}

fn sieved(output: &str) -> (String, u64) {
    let mut sieve = Sieve::default();
    sieve.push(output.as_bytes());
    sieve.finish()
}

#[test]
fn lines_are_judged_by_labels_and_not_by_names() {
    use kind::Kind::*;
    for (line, expected) in [
        ("-----", Blank),
        ("error[E0308]: mismatched types", Error),
        ("cart.py:7: name is too long", Error),
        ("ERROR:db:connection lost", Error),
        ("cp: cannot stat 'logo.svg'", Error),
        ("not ok 3 adds 2 files", Error),
        ("  1:6  ✖  Unknown property", Error),
        ("  1:6  ⚠  Unknown property", Warning),
        ("CMake Warning at CMakeLists.txt:3 (message):", Warning),
        ("test reports_an_error ... ok", Pass),
        ("ok 27 fails with an error", Pass),
        ("Then an error is shown  # steps/cart.py:4", Plain),
        ("data/mug.json is valid", Pass),
        ("cart.md: no issues found", Pass),
        ("data/mug.json is not valid", Trouble),
        ("cart.py:7: no errors", Error),
        ("the page is missing", Trouble),
        ("loading config: permission denied", Trouble),
        ("loading the missing pages", Progress),
        ("make: *** [Makefile:3: lint] Error 1", Verdict),
        ("✖ 3 problems", Total),
        ("Failed 1/29 subtests", Total),
        ("Found 1 error in src/cart.ts:7", Total),
        ("cart.c:6:P:adds:0: Passed", Pass),
        (".env.example:6 the key is there twice", Error),
        ("-   total: 900", Value),
        ("    at total (cart.js:3:9)", Place),
        ("src/cart.js", Path),
        ("> 12 | throw error;", Source),
        ("Compiling cart v1.0.0", Progress),
        ("reading sources... [ 11%] basket", Progress),
        ("reading sources... [ 11%] basket is missing", Trouble),
        ("updating environment: 27 added", Progress),
        ("updating cart: permission denied", Trouble),
        ("CREATE TABLE IF NOT EXISTS cart (id INT NOT NULL);", Plain),
        ("logo NOT FOUND", Trouble),
    ] {
        assert_eq!(kind::of(line), expected, "{line}");
    }
}

#[test]
fn a_long_table_is_told_by_the_rows_that_fall_short() {
    let mut output = String::from("shop/cart.py   3   2   33%   2-3\n");
    for number in 0..40 {
        output += &format!("shop/{}.py   1   0   100%\n", name(number));
    }
    output += "Coverage failure: total of 93 is less than fail-under=100\n";
    assert!(after(None, &output).excerpt.starts_with("shop/cart.py"));
}

#[test]
fn an_echoed_command_counts_without_its_environment() {
    assert!(!is_new("$ A=1 B=2 sh cart.sh", "$ B=7 A=1 sh cart.sh"));
    assert!(is_new("$ A=1 sh cart.sh", "$ A=1 sh refund.sh"));
}

#[test]
fn a_line_of_json_counts_without_its_times() {
    let record = |second: u8, total: u32| {
        format!(
            r#"{{"at":"2026-01-31T12:30:0{second}Z","total":{total},"text":"FAIL: cart (0.{second}s)\n"}}"#
        )
    };
    assert!(!is_new(&record(1, 900), &record(2, 900)));
    assert!(is_new(&record(1, 900), &record(1, 1100)));
}

#[test]
fn what_differs_from_run_to_run_is_not_new() {
    for (before, now) in [
        (
            "cart.c:7:1: error: no total",
            "cart.c:19:4: error: no total",
        ),
        ("FAIL total (12 ms)", "FAIL total (1.5s)"),
        (
            "2026-01-31 09:00:01 ERROR lost",
            "2026-02-01 17:30:59 ERROR lost",
        ),
        ("error: no /tmp/a8Xq/cart.db", "error: no /tmp/Zz01/cart.db"),
        ("error: <Cart at 0x7f3a10>", "error: <Cart at 0x55e0b8>"),
        (
            "error: localhost:4711 refused",
            "error: localhost:39001 refused",
        ),
        ("Failure -> cart.lua @ 9", "Failure -> cart.lua @ 15"),
        ("1) adds\n2) refunds", "1) refunds\n2) adds"),
        (
            "Failures:\n  1) adds",
            "Pending:\n  1) ships\n     needs a carrier\nFailures:\n  1) adds",
        ),
        (
            "not ok 1 - adds # time=9.5ms",
            "not ok 1 - adds # time=12ms",
        ),
        ("FAIL adds\n  {line,3}", "FAIL adds\n  {line,6}"),
        ("FAIL adds\n  lineNumber: 3", "FAIL adds\n  lineNumber: 6"),
        (
            "ERROR CartTest.addsTax:6 threw",
            "ERROR CartTest.addsTax:9 threw",
        ),
        ("FAILED 21/55 adds", "FAILED 22/56 adds"),
        ("FAILED: cart.R<26--28>", "FAILED: cart.R<29--31>"),
        (
            "error: run 12345678-46dd-4489-9038-546151375012 broke",
            "error: run 50de3b8b-1234-4ab9-b038-f67ffcd71ec4 broke",
        ),
        ("error: coverage is 61.5%", "error: coverage is 64.3%"),
        (
            "a.js\n  1:1  error  no total",
            "a.js\n  1:1  error  no total\nb.js\n  1:1  warning  unused x",
        ),
        ("error: no total\n3 passed", "error: no total\n4 passed"),
    ] {
        assert!(!is_new(before, now), "{now}");
    }
}

#[test]
fn a_changed_value_or_one_more_failure_is_new() {
    for (before, now) in [
        ("E   assert 1100 == 900", "E   assert 1000 == 900"),
        (
            "FAIL a\nexpected 2 files, got 3 files",
            "FAIL a\nexpected 2 files, got 4 files",
        ),
        (
            "FAIL a\n-  total: 900\n+  total: 1100",
            "FAIL a\n-  total: 900\n+  total: 1000",
        ),
        (
            "a.c:1: error: no total",
            "a.c:1: error: no total\na.c:9: error: no total",
        ),
        ("a.c:1: error: no total", "b.c:1: error: no total"),
        ("RuntimeError: 404", "RuntimeError: 500"),
        (
            "a.py:1: error: no total\n0 warnings",
            "a.py:1: error: no total\nb.py:2: error: no tax\n0 warnings",
        ),
        (
            "AssertionError: two cost 600, not 500",
            "AssertionError: two cost 700, not 500",
        ),
        ("error: code=404", "error: code=500"),
        ("error: it costs $12.50.", "error: it costs $13.50."),
        ("error: it needs 1.2.3", "error: it needs 1.2.4"),
        ("error: no table '1'", "error: no table '2'"),
        ("Got:\n[1, 2]", "Got:\n[1, 3]"),
        ("FAIL case_1", "FAIL case_2"),
        ("FAIL test_sum[1]", "FAIL test_sum[2]"),
        ("error: the status was 404", "error: the status was 500"),
        ("E   assert {'time':3} == {}", "E   assert {'time':4} == {}"),
        ("FAIL a expected:1200", "FAIL a expected:1300"),
        (
            "a.js\n  1:1  error  no total",
            "a.js\n  1:1  error  no total\n  2:1  warning  unused x",
        ),
        (
            "b.yml: unknown key",
            "a.yml: the name is too long\nb.yml: unknown key",
        ),
        (
            "a.go\nerror: these need formatting",
            "a.go\nb.go\nerror: these need formatting",
        ),
        (
            "a.c:1: warning: unused x\nerror: too many warnings",
            "a.c:1: warning: unused x\na.c:2: warning: unused y\nerror: too many warnings",
        ),
        (
            "a is stale\nmake: *** [Makefile:3: lint] Error 1",
            "a is stale\nb is stale\nmake: *** [Makefile:3: lint] Error 1",
        ),
    ] {
        assert!(is_new(before, now), "{now}");
    }
}

#[test]
fn the_lines_of_several_commands_are_told_apart_however_they_are_mixed() {
    let mut random = Seeded(8);
    for names in [
        ["cart:test:", "shop:test:"],
        ["[0]", "[1]"],
        ["cart-1  |", "shop-1  |"],
    ] {
        let start = |name| format!("{name} > mocha\n{name}\n{name}   ✔ adds\n");
        let failed = [
            "  1) adds the tax",
            "     AssertionError:",
            "     1100 !== 900",
        ];
        let mut identities = Vec::new();
        for _ in 0..20 {
            let mut output = start(names[0]) + &start(names[1]);
            for line in failed {
                output += &format!("{}   ✔ refunds\n", names[1]).repeat(random.below(3));
                output += &format!("{} {line}\n", names[0]);
            }
            let failure = after(None, &output);
            let wanted = failed.map(|line| format!("{} {line}", names[0]));
            assert_eq!(failure.excerpt, wanted.join("\n"));
            identities.push(failure.identity);
        }
        assert!(identities.iter().all(|other| *other == identities[0]));
    }
}

#[test]
fn a_roll_call_may_grow_but_a_list_of_faults_may_not() {
    let each = |count: usize, form: &str| -> String {
        (0..count)
            .map(|number| form.replace("NAME", &name(number)))
            .collect()
    };
    let logged = "    cart_test.go:7: totalling NAME\n--- PASS: NAME\n";
    for (before, form, after, counts) in [
        ("", logged, "--- FAIL: tax\n", false),
        (
            "--- PASS: adds\n",
            "    cart_test.go:9: no NAME\n",
            "--- FAIL: tax\n",
            true,
        ),
        (
            "ok 1 - adds\n",
            "cart.py:7: rename NAME\n",
            "not ok 2 - lint\n",
            true,
        ),
        (
            "error: lint failed\n",
            "NAME.py:3: line too long\nok 1 - adds\n",
            "",
            true,
        ),
        ("  × adds\n", "  + NAME\n", "", false),
        ("  × adds\n  - tea\n", "  + NAME\n", "", true),
        ("error: the file is stale\n", "+ NAME\n", "", true),
        ("error: no total\n+ set -e\n", "+ check NAME\n", "", false),
        ("", "NAME.go\n", "error: these need formatting\n", true),
        (
            "would format a.toml\n",
            "no change for NAME.toml\n",
            "",
            false,
        ),
        (
            "a.py:3: error: no parse\n",
            "would format NAME.py\n",
            "",
            true,
        ),
    ] {
        let output = |count| [before, &each(count, form), after].concat();
        assert_eq!(is_new(&output(8), &output(9)), counts, "{form}");
    }
}

/// A report in pytest's form. Its quoted code has words that would be errors elsewhere.
fn section(rule: &str, test: &str, message: &str) -> String {
    format!(
        "{rule} {test} {rule}\n\n    def {test}():\n        log(\"error: {rule}\")\n>       check()\n\
        E       {message}\n\ntests/test_cart.py:5: AssertionError\n"
    )
}

#[test]
fn each_section_is_told_by_its_title_and_its_message() {
    let total = section("___", "test_total", "assert 3 == 5");
    let tax = section("___", "test_tax", "KeyError: 'vat'");
    let both = total.clone() + &tax;
    assert_eq!(
        after(None, &both).text(90),
        "___ test_total ___\nE       assert 3 == 5\n___ test_tax ___\nE       KeyError: 'vat'"
    );
    let joined = after(Some(&after(None, &total)), &both);
    assert_eq!(joined.new, ["E       KeyError: 'vat'"]);
    assert!(joined.text(1000).starts_with("___ test_tax ___\n"));
    // Another test with the same message is new. Other code or a wider terminal is not.
    assert!(is_new(&total, &section("___", "test_sum", "assert 3 == 5")));
    assert!(!is_new(
        &total,
        &section("_______", "test_total", "assert 3 == 5")
    ));
}

#[test]
fn a_section_without_a_marked_message_is_told_by_its_title() {
    let doctest = |name: &str| {
        format!(
            "___ [doctest] {name} ___\nExpected:\n    5\nGot:\n    3\n\ncart.py:9: DocTestFailure\n"
        )
    };
    let both = doctest("total") + &doctest("tax");
    let joined = after(Some(&after(None, &doctest("total"))), &both);
    assert!(joined.text(1000).starts_with("___ [doctest] tax ___\n"));
}

#[test]
fn the_end_of_a_huge_line_counts() {
    let line = |end| format!("error: {}{end}", "a ".repeat(9000));
    assert!(is_new(&line("total"), &line("refund")));
}

#[test]
fn a_21st_outdated_package_is_new_and_comes_first() {
    let table = |rows: usize| {
        let mut table = String::from("Package  Current  Wanted  Latest  Location\n");
        for name in (0..rows).map(name) {
            table += &format!("{name}  1.0.0  1.0.0  2.0.0  node_modules/{name}\n");
        }
        table
    };
    let failure = after(Some(&after(None, &table(20))), &table(21));
    assert_eq!(
        failure.new,
        ["kkkmk  1.0.0  1.0.0  2.0.0  node_modules/kkkmk"]
    );
    assert_eq!(failure.text(300).lines().next(), Some(&*failure.new[0]));
    assert!(!is_new(&table(21), &table(20)));
}

#[test]
fn another_worktree_has_the_same_failure() {
    let identity = |root: &str| {
        let tail = &format!("{root}/src/cart.js\n  2:1  error  no file {root}/logo.svg");
        Failure::of(&Source {
            tail,
            root,
            ..Source::default()
        })
        .identity
    };
    assert_eq!(identity("/home/dev/app"), identity("/tmp/trees/app-2"));
}

#[test]
fn what_joined_hundreds_stays_first_until_something_else_joins() {
    let mut failure = after(None, &errors(0..600));
    let one_more = [errors(0..300), errors(700..701), errors(300..600)].concat();
    let two_more = [
        errors(0..9),
        errors(800..801),
        errors(700..701),
        errors(9..600),
    ]
    .concat();
    for (output, first, new) in [
        (&one_more, 700, 1),
        (&one_more, 700, 0),
        (&two_more, 800, 1),
    ] {
        let stored = Failure::from_json(failure.to_json()).unwrap();
        failure = after(Some(&stored), output);
        assert_eq!(failure.new.len(), new);
        assert!(failure.text(400).starts_with(&errors(first..first + 1)));
    }
}

#[test]
fn an_identity_is_bounded_and_still_notices_every_addition() {
    let known = after(None, &errors(0..1200)).identity;
    assert!(known.to_text().len() < 12_000);
    assert!(!is_new(
        &errors(0..1200),
        &[errors(600..1200), errors(0..600)].concat()
    ));
    for extra in 4000..4003 {
        let output = errors(0..1200) + &errors(extra..extra + 1);
        assert!(after(None, &output).identity.adds_to(&known));
    }
}

#[test]
fn a_merge_knows_the_latest_failure_and_as_much_before_it_as_fits() {
    let mut random = Seeded(11);
    let mut known = Identity::default();
    for _ in 0..60 {
        let hashes = (0..random.below(1500)).map(|_| random.below(5000) as u64);
        let latest = Identity::of_hashes(hashes.collect(), 0);
        let before = known.clone();
        known.merge(&latest);
        assert!(!latest.adds_to(&known));
        let lines = known.to_text().matches('.').count();
        assert!(lines == 1064 || (lines < 1064 && !before.adds_to(&known)));
        assert_eq!(Identity::parse(&known.to_text()), known);
    }
}

#[test]
fn any_output_fits_any_budget_and_survives_storing() {
    let pieces: Vec<&str> =
        "\n,\n,\n, ,  ,\t,error,FAIL,ok,warning,:,a.rs:1,3,é,✖,│,+,-,^,(,[,...,/tmp/,expected,\",1),l".split(',').collect();
    let mut random = Seeded(3);
    let mut earlier = Failure::default();
    for _ in 0..600 {
        let output: String = (0..random.below(80))
            .map(|_| random.pick(&pieces))
            .collect();
        let failure = after(Some(&earlier), &output);
        let json = json::parse(failure.to_json().line().as_bytes()).unwrap();
        let stored = Failure::from_json(json).unwrap();
        let budget = random.below(60);
        assert!(failure.text(budget).len() <= budget, "{output:?}");
        assert_eq!(stored.text(budget), failure.text(budget));
        assert_eq!(stored.excerpt, failure.excerpt);
        assert_eq!(stored.new, failure.new);
        assert_eq!(stored.identity.to_text(), failure.identity.to_text());
        earlier = failure;
    }
}

#[test]
fn a_small_budget_keeps_both_ends_of_the_best_line() {
    let failure = after(
        None,
        "building\nsrc/cart.c:7: error: the total is undeclared\n1 error",
    );
    assert_eq!(failure.text(30), "src/cart.c:7: erro…ndeclared");
}

#[test]
fn the_sieve_keeps_errors_with_the_lines_around_them() {
    let noise = |lines| "test reports_an_error ... ok\n".repeat(lines);
    for error in [
        "cart.py:7: name is too long\n",
        "FAILED total\n",
        "  ✖ total\n",
    ] {
        let output = [&noise(50), error, &noise(50)].concat();
        assert_eq!(
            sieved(&output),
            ([&noise(4), error, &noise(20)].concat(), 0)
        );
    }
}

#[test]
fn errors_that_the_sieve_drops_still_count() {
    let alike: String = (0..3000)
        .map(|case| format!("FAIL case_{case}\n"))
        .collect();
    // More bytes than are kept.
    let wide = errors(0..200).replace("undeclared", &"x".repeat(8000));
    for output in [alike, wide + "FAIL case_2999\n"] {
        let (kept, unread) = sieved(&output);
        let changed = sieved(&output.replace("case_2999", "case_3999"));
        assert!(kept.len() < 1_300_000 && kept == changed.0);
        assert_ne!(unread, changed.1);
        assert_eq!(unread, sieved(&output).1);
    }
    let flood = |lines| sieved(&"error: again\n".repeat(lines));
    assert_eq!(flood(2000), flood(3000));
}

#[test]
fn the_sieve_loses_no_error_wherever_its_input_is_split() {
    let mut random = Seeded(5);
    for _ in 0..100 {
        let mut sieve = Sieve::default();
        let mut wanted = String::new();
        for number in 0..random.below(30) {
            let error = errors(number..number + random.below(2));
            let before = "fine\n".repeat(random.below(30));
            let after = "fine\n".repeat(random.below(30));
            sieve.push([&*before, &error, &after].concat().as_bytes());
            wanted += &error;
        }
        assert_eq!(sieve.finish().0.replace("fine\n", ""), wanted);
    }
}
