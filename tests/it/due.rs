//! What is due, and when.

use crate::support::*;

#[test]
fn cadences_count_utc_dates_after_an_hours_rest() {
    let repo = Repo::with(&[
        sh("daily", "exit 1"),
        sh_with("weekly", "true", r#""cadence": "weekly""#),
        sh("skips", "exit 75"),
    ]);
    assert_eq!(
        repo.ok("due --json"),
        "[\"daily\", \"weekly\", \"skips\"]\n"
    );
    repo.call("run --due")
        .at("2027-01-04T12:00:00Z")
        .code(1)
        .run();
    let due = |time| {
        repo.call("due")
            .at(time)
            .env("TZ", "Pacific/Auckland")
            .run()
    };
    assert_eq!(due("2027-01-04T12:59:59Z"), "nothing is due\n");
    assert_eq!(due("2027-01-04T13:00:00Z"), "skips\n");
    assert_eq!(due("2027-01-04T23:59:59Z"), "skips\n");
    assert_eq!(due("2027-01-05T00:00:00Z"), "daily\nskips\n");
    assert_eq!(due("2027-01-10T23:59:59Z"), "daily\nskips\n");
    assert_eq!(due("2027-01-11T00:00:00Z"), "daily\nweekly\nskips\n");
    repo.call("run").at("2027-01-11T23:30:00Z").code(1).run();
    assert_eq!(due("2027-01-12T00:29:00Z"), "nothing is due\n");
    assert_eq!(
        repo.call("run --due").at("2027-01-12T00:29:00Z").run(),
        "routines: nothing is due\n"
    );
}

#[test]
fn a_changed_command_is_due_at_once_but_a_changed_reason_is_not() {
    let repo = Repo::with(&[sh("a", "true"), sh("b", "true"), sh("c", "true")]);
    repo.ok("run");
    repo.registry(&[
        sh("a", "exit 75"),
        sh("b", "true").replace("a test", "reworded"),
        sh_with("c", "true", r#""writes": ["x"]"#),
    ]);
    assert_eq!(repo.ok("due"), "a\nc\n");
    repo.ok("run --due");
    assert!(
        repo.state().find("routines/a/last_completed").is_none(),
        "the new command has never completed"
    );
}

#[test]
fn future_and_unreadable_stamps_mean_due() {
    let repo = Repo::with(&["a", "b", "c", "d"].map(|name| sh(name, "true")));
    let entries = r#""a": {"last_attempt": "2099-01-01T00:00:00Z", "last_completed": "2027-01-04"}, "b": {"last_completed": "2099-01-01"},
        "c": {"last_attempt": "soon", "last_completed": "never"}, "d": {"last_completed": "2027-01-04"}"#;
    repo.write(
        ".routines/state.json",
        format!(r#"{{"version": 1, "routines": {{{entries}}}}}"#),
    );
    assert_eq!(
        repo.call("due").at("2027-01-04T12:00:00Z").run(),
        "a\nb\nc\n"
    );
}
