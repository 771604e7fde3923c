use super::*;
use crate::seeded::Seeded;
use crate::time::Date;

const SPAN: i64 = 12 * MINUTES_A_DAY;

fn random_field(random: &mut Seeded, low: usize, high: usize) -> String {
    let term = |random: &mut Seeded| {
        // Small values are where clocks change.
        let reach = random.pick(&[4, high - low + 1]);
        let first = low + random.below(reach);
        let (last, step) = (
            first + random.below(high - first + 1),
            1 + random.below(high),
        );
        let terms = [
            format!("*/{step}"),
            first.to_string(),
            format!("{first}-{last}"),
            format!("{first}-{last}/{step}"),
            format!("{first}/{step}"),
            high.to_string(),
        ];
        terms[random.below(terms.len())].clone()
    };
    if random.below(4) == 0 {
        "*".into()
    } else {
        (0..=random.below(2))
            .map(|_| term(random))
            .collect::<Vec<_>>()
            .join(",")
    }
}

/// The rule as Debian's daemon applies it, looking at every minute.
fn scan(text: &str, offset: &dyn Fn(i64) -> i64, from: i64) -> Vec<i64> {
    let expression = Expression::parse(text).unwrap();
    let starred: Vec<_> = text
        .split(' ')
        .map(|field| field.starts_with('*'))
        .collect();
    let matches = |reading: i64| {
        let (days, clock) = (reading / MINUTES_A_DAY, reading % MINUTES_A_DAY);
        expression.minute.has(clock % 60) && expression.hour.has(clock / 60) && {
            let date = Date::from_days(days);
            let (by_date, by_weekday) = (
                expression.day.has(date.day),
                expression.weekday.has((days + 4) % 7),
            );
            expression.month.has(date.month)
                && if starred[2] || starred[4] {
                    by_date && by_weekday
                } else {
                    by_date || by_weekday
                }
        }
    };
    let mut highest = from - 1 + offset(from - 1);
    let fires = |at: &i64| {
        let (reading, unseen) = (at + offset(*at), highest + 1);
        highest = highest.max(reading);
        if starred[0] || starred[1] {
            matches(reading)
        } else {
            (unseen..=reading).any(matches)
        }
    };
    (from..from + SPAN).filter(fires).collect()
}

#[test]
fn next_and_count_agree_with_a_minute_scan_across_clock_changes() {
    let mut random = Seeded(7);
    for _ in 0..500 {
        let day_field = |random: &mut Seeded, low, high| {
            if random.below(2) == 0 {
                "*".into()
            } else {
                random_field(random, low, high)
            }
        };
        let (minute, hour) = (
            random_field(&mut random, 0, 59),
            random_field(&mut random, 0, 23),
        );
        let text = format!(
            "{minute} {hour} {} * {}",
            day_field(&mut random, 1, 31),
            day_field(&mut random, 0, 7)
        );
        let from = (20_000 + random.below(3000) as i64) * MINUTES_A_DAY;
        let (standard, shift) = (
            random.pick(&[0, -300, 630, 765]),
            random.pick(&[60, -60, 30, -30, 120, -120]),
        );
        let change = from + 6 * MINUTES_A_DAY + random.pick(&[0, 60, 120, 165, 180]) - standard;
        let offset = |at| {
            if at < change {
                standard
            } else {
                standard + shift
            }
        };
        let (expression, fires) = (
            Expression::parse(&text).unwrap(),
            scan(&text, &offset, from),
        );
        let zone = Zone::changing_once(
            standard * MINUTE,
            instant(change),
            (standard + shift) * MINUTE,
        );
        let schedule = Schedule::new(&expression, &zone);
        for _ in 0..20 {
            let reach = random.pick(&[200, 5 * MINUTES_A_DAY]);
            let after = change - reach + random.below(2 * reach as usize) as i64;
            let until = after + random.below((from + SPAN - after) as usize) as i64;
            let context = format!("{text}, after {after}, change by {shift} at {change}");
            let next = schedule
                .next(Time(after * MINUTE + 59_999))
                .map(|fire| fire.0 / MINUTE);
            assert_eq!(
                next.filter(|fire| *fire < from + SPAN),
                fires.iter().copied().find(|fire| *fire > after),
                "{context}"
            );
            let between: Vec<_> = fires
                .iter()
                .filter(|fire| **fire > after && **fire <= until)
                .map(|fire| Time(fire * MINUTE))
                .collect();
            let counted = schedule.count(Time(after * MINUTE), Time(until * MINUTE));
            assert_eq!(
                counted,
                (between.len() as i64, between.last().copied()),
                "{context}, until {until}"
            );
        }
    }
}

#[test]
fn any_text_is_refused_with_a_cause_or_parses_to_fields_that_match_something() {
    let mut random = Seeded(8);
    for _ in 0..5000 {
        let pieces = [
            "*",
            "*",
            "1",
            "7",
            "60",
            "0",
            "-",
            "/",
            ",",
            "mon",
            "é",
            "99999999999999999999",
        ];
        let fields: Vec<String> = (0..5)
            .map(|_| {
                (0..=random.below(2) * random.below(3))
                    .map(|_| random.pick(&pieces))
                    .collect()
            })
            .collect();
        match Expression::parse(&fields.join(" ")) {
            Ok(parsed) => assert!(
                [
                    parsed.minute,
                    parsed.hour,
                    parsed.day,
                    parsed.month,
                    parsed.weekday
                ]
                .iter()
                .all(|field| field.bits != 0)
            ),
            Err(error) => {
                assert!(
                    ["minute", "hour", "month", "day-of-week"]
                        .iter()
                        .any(|name| error.message().contains(name)),
                    "{error}"
                )
            }
        }
    }
}
