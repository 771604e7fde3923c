//! Cron expressions: the grammar, next fires in real time zones, and descriptions.

use crate::support::*;
use routines::Time;

#[test]
fn all_908_next_fire_cases_pass() {
    let (repo, table) = (Repo::new(), source_text("tests/data/cron-next.tsv"));
    assert_eq!(table.lines().skip(1).count(), 908);
    for line in table.lines().skip(1) {
        let [expression, zone, after, expected] = line.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{line}")
        };
        let fires = repo
            .call("cron next --count 5 --after")
            .args([after, expression])
            .env("TZ", zone)
            .run();
        let in_utc: Vec<_> = fires
            .lines()
            .map(|fire| Time::parse(fire).unwrap().to_string())
            .collect();
        assert_eq!(in_utc.join(","), expected, "{line}");
    }
}

#[test]
fn next_prints_local_offsets_and_takes_names_and_shorthands() {
    let repo = Repo::new();
    let next = |expression| {
        repo.call("cron next")
            .args([expression])
            .at("2027-01-04T12:00:00Z")
            .env("TZ", "NST3:30")
            .run()
    };
    for (expression, fire) in [
        ("@hourly", "2027-01-04T09:00"),
        ("@daily", "2027-01-05T00:00"),
        ("@weekly", "2027-01-10T00:00"),
        ("@monthly", "2027-02-01T00:00"),
        (" 5/20\t09  * Jan-FEB mon-7 ", "2027-01-04T09:05"),
        ("0 0 29 2 */7", "2032-02-29T00:00"),
    ] {
        assert_eq!(next(expression), format!("{fire}:00-03:30\n"));
    }
    assert_eq!(
        repo.call("cron next --after 2088-03-01T00:00:00Z")
            .args(["0 0 29 2 */7"])
            .run(),
        "2128-02-29T00:00:00+00:00\n"
    );
    has(
        &repo.call("cron next").args(["0 0 31 2 *"]).refused(),
        &["never fires"],
    );
}

#[test]
fn a_bad_expression_names_the_field_and_the_token_and_stores_nothing() {
    let repo = Repo::new();
    for (expression, cause) in [
        ("* * * *", "got 4"),
        ("60 * * * *", "minute \"60\""),
        ("1,,2 * * * *", "minute \"1,,2\""),
        ("* 22-2 * * *", "hour \"22-2\""),
        ("* * 0 * *", "day-of-month \"0\""),
        ("* * L * *", "day-of-month \"L\""),
        ("* * * */0 *", "month \"*/0\""),
        ("* * * * 1,MONDAY", "day-of-week \"MONDAY\""),
        ("* * * * FRI-SUN", "day-of-week \"FRI-SUN\""),
        ("+5 * * * *", "minute \"+5\""),
        ("@dialy", "did you mean @daily?"),
    ] {
        has(
            &repo.call("cron create").args([expression, "x"]).refused(),
            &["Invalid cron expression: ", cause],
        );
    }
    assert!(!repo.exists(".routines"));
}

#[test]
fn descriptions_are_true_or_the_expression_itself() {
    let repo = Repo::new();
    for (expression, words) in [
        ("* * * * *", "every minute"),
        ("0-59/15 * * * *", "every 15 minutes"),
        ("7 * * * *", "at minute 7 of every hour"),
        ("5 */6 * * *", "every 6 hours at minute 05"),
        ("@daily", "at 00:00 every day"),
        ("0 9 * * mon-fri", "at 09:00 on weekdays"),
        ("0 9 * * 6,7", "at 09:00 on weekends"),
        ("0 9 * * 5-7", "at 09:00 on Sunday, Friday, Saturday"),
        ("30 8 14 2 *", "at 08:30 on day 14 of February"),
    ]
    .into_iter()
    .chain(
        [
            "0,5 * * * *",
            "0-10/5 * * * *",
            "0 0,9 * * *",
            "*/45 * * * *",
            "0 */5 * * *",
            "0 9 1 * *",
            "0 9 */2 * 1",
            "0 9 * 2 1",
        ]
        .map(|same| (same, same)),
    ) {
        has(
            &repo.call("cron create").args([expression, "x"]).run(),
            &[&format!("\nhumanSchedule: {words}\n")],
        );
    }
}

#[test]
fn a_rule_without_dates_has_winter_time_in_january() {
    let repo = Repo::new();
    // The second has no zone file on any system.
    for zone in ["PST8PDT", "XST8XDT"] {
        let next = |after| {
            repo.call("cron next @daily --after")
                .args([after])
                .env("TZ", zone)
                .run()
        };
        assert_eq!(next("2020-01-04T12:00:00Z"), "2020-01-05T00:00:00-08:00\n");
        assert_eq!(next("2020-07-04T12:00:00Z"), "2020-07-05T00:00:00-07:00\n");
    }
}

#[test]
fn the_systems_zone_files_give_past_clock_changes() {
    let repo = Repo::new();
    for (zone, after, fire) in [
        (
            "America/New_York",
            "2006-04-01T12:00:00Z",
            "2006-04-02T03:00:00-04:00",
        ),
        (
            "Europe/Berlin",
            "2020-03-28T12:00:00Z",
            "2020-03-29T03:00:00+02:00",
        ),
        (
            "Asia/Kathmandu",
            "2020-01-01T12:00:00Z",
            "2020-01-02T02:30:00+05:45",
        ),
    ] {
        if std::path::Path::new("/usr/share/zoneinfo")
            .join(zone)
            .exists()
        {
            let next = repo.call("cron next --after").args([after, "30 2 * * *"]);
            assert_eq!(next.env("TZ", zone).run(), format!("{fire}\n"));
        }
    }
}

#[test]
fn doctor_shows_the_zone_in_use() {
    let repo = Repo::new();
    let doctor = |zone| {
        repo.call("doctor")
            .at("2020-01-04T12:00:00Z")
            .env("TZ", zone)
            .finish()
            .stdout
    };
    has(
        &doctor("PST8PDT"),
        &["time zone: PST8PDT, where it is 2020-01-04T04:00:00-08:00\n"],
    );
    has(
        &doctor("Mars/Olympus"),
        &["time zone: UTC, because TZ=\"Mars/Olympus\" was not found"],
    );
}
