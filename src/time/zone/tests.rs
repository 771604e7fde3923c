use super::*;
use crate::seeded::Seeded;

impl Zone {
    /// A made-up zone whose offset goes from `first` to `second` at `change`.
    pub fn changing_once(first: i64, change: Time, second: i64) -> Zone {
        let changes = vec![(change, second)];
        Zone::new(
            "test",
            Offsets {
                first,
                changes,
                rule: None,
            },
        )
    }
}

fn at(text: &str) -> Time {
    Time::parse(text).unwrap()
}

fn of_rule(text: &str) -> Option<Zone> {
    let rule = Some(Rule::parse(text)?);
    Some(Zone::new(
        text,
        Offsets {
            rule,
            ..Offsets::default()
        },
    ))
}

/// A zone file that begins at +00:30, goes to -03:00 in 1960 and to +01:00 in 2001, and then follows `footer`.
/// Without a footer it is of version 1.
fn zone_file(footer: Option<&str>) -> Vec<u8> {
    let block = |time_bytes: usize| {
        let mut bytes = b"TZif".to_vec();
        bytes.push(if footer.is_some() { b'2' } else { 0 });
        bytes.extend([0; 15]);
        for count in [3u32, 3, 1, 2, 3, 4] {
            bytes.extend(count.to_be_bytes());
        }
        for change in [-315_619_200i64, 978_307_200] {
            bytes.extend(&change.to_be_bytes()[8 - time_bytes..]);
        }
        bytes.extend([1, 2]);
        for offset in [1800i32, -10_800, 3600] {
            bytes.extend(offset.to_be_bytes());
            bytes.extend([0, 0]);
        }
        bytes.extend(b"ABC\0");
        // One leap second, and two flags for each of the three types.
        bytes.extend(vec![0; time_bytes + 4 + 6]);
        bytes
    };
    match footer {
        Some(footer) => [block(4), block(8), format!("\n{footer}\n").into_bytes()].concat(),
        None => block(4),
    }
}

#[test]
fn rules_change_clocks_on_the_second() {
    for (rule, change, before, after) in [
        ("PST8PDT", "2027-03-14T10:00:00Z", -480, -420),
        ("PST8PDT", "2027-11-07T09:00:00Z", -420, -480),
        ("AAA0BBB,J60,J300", "2028-03-01T02:00:00Z", 0, 60),
        ("AAA0BBB,J59,J300", "2028-02-28T02:00:00Z", 0, 60),
        ("AAA0BBB,59,300", "2028-02-29T02:00:00Z", 0, 60),
        (
            "<-02>+2<-01>,M3.5.0/-1,M10.5.0/0",
            "2027-03-28T01:00:00Z",
            -120,
            -60,
        ),
        (
            "IST-2IDT,M3.4.4/26,M10.5.0",
            "2027-03-26T00:00:00Z",
            120,
            180,
        ),
        (
            "AAA-13BBB-13:30,0/0:00:30,100",
            "2026-12-31T11:00:30Z",
            780,
            810,
        ),
        // Summer time all year.
        ("EST5EDT,0/0,J365/25", "2027-01-01T05:00:00Z", -240, -240),
    ] {
        let zone = of_rule(rule).unwrap();
        assert_eq!(zone.offset(at(change).plus(-1)), before * MINUTE, "{rule}");
        assert_eq!(zone.offset(at(change)), after * MINUTE, "{rule}");
    }
}

#[test]
fn malformed_rules_are_refused() {
    for rule in [
        "",
        "CET",
        "AB1",
        "<+01-1",
        "CET25",
        "CET1:60",
        "CET1,",
        "CET-1CEST,M3.5.0",
        "CET-1CEST,M13.5.0,M10.5.0",
        "CET-1CEST,J0,J5",
        "CET-1CEST,1,2x",
        "Europe/Berlin",
    ] {
        assert!(Rule::parse(rule).is_none(), "{rule}");
    }
}

#[test]
fn a_file_gives_its_changes_and_then_its_footer() {
    for (footer, in_summer) in [
        (
            Some("CET-1CEST,M3.5.0,M10.5.0/3"),
            "2050-07-01T02:00:00+02:00",
        ),
        (Some(""), "2050-07-01T01:00:00+01:00"),
        (None, "2050-07-01T01:00:00+01:00"),
    ] {
        let zone = Zone::new("test", tzif::parse(&zone_file(footer)).unwrap());
        for local in [
            "1960-01-01T00:29:59+00:30",
            "1959-12-31T21:00:00-03:00",
            "2000-12-31T20:59:59-03:00",
            "2001-01-01T01:00:00+01:00",
            in_summer,
        ] {
            assert_eq!(zone.format(at(local)), local);
        }
    }
}

#[test]
fn a_zone_is_named_so_that_it_can_be_found_again() {
    let folder = env::temp_dir().join(format!("routines.zone.{}", crate::text::random_id()));
    let file = folder.join("zoneinfo/Made/Up");
    std::fs::create_dir_all(file.parent().unwrap()).unwrap();
    std::fs::write(&file, zone_file(Some("ABC-1"))).unwrap();
    std::os::unix::fs::symlink(&file, folder.join("link")).unwrap();
    std::fs::copy(&file, folder.join("copy")).unwrap();
    for (path, name) in [("link", "Made/Up"), ("copy", "ABC-1")] {
        let zone = Zone::named(&format!(":{}/{path}", folder.display())).unwrap();
        assert_eq!(zone.name(), name);
    }
    assert_eq!(Zone::named("ABC-1").unwrap().offset(Time(0)), HOUR);
    std::fs::remove_dir_all(folder).unwrap();
}

#[test]
fn a_damaged_file_is_refused_or_gives_offsets_within_two_days() {
    let whole = zone_file(Some("CET-1CEST,M3.5.0,M10.5.0/3"));
    for length in 0..whole.len() {
        assert!(tzif::parse(&whole[..length]).is_none(), "{length}");
    }
    let mut random = Seeded(9);
    for _ in 0..5000 {
        let mut bytes = whole.clone();
        bytes[random.below(whole.len())] = random.below(256) as u8;
        if let Some(offsets) = tzif::parse(&bytes) {
            let time = Time(random.pick(&[i64::MIN, 0, 1 << 41, i64::MAX]));
            assert!(Zone::new("test", offsets).offset(time).abs() < 48 * HOUR);
        }
    }
}

#[test]
fn the_earliest_and_latest_times_can_be_shown_and_moved() {
    let first = Time(i64::MIN);
    let last = Time(i64::MAX);
    assert_eq!(last.to_string(), "292278994-08-17T07:12:55Z");
    assert_eq!(first.to_string(), "-292275055-05-16T16:47:04Z");
    assert_eq!(last.plus(1), last);
    assert_eq!(first.since(last), i64::MIN);
    assert!(first.date() < last.date());
    let zone = of_rule("CET-1CEST,M3.5.0,M10.5.0/3").unwrap();
    assert!(zone.format(last).starts_with("292278994-08-17T"));
    assert!(zone.format(first).starts_with("-292275055-05-16T"));
}
