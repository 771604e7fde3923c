//! A zone as a POSIX rule, such as `CET-1CEST,M3.5.0,M10.5.0/3`, with the wider hours that RFC 9636 allows.
//!
//! A rule counts hours west of Greenwich. Everything here is turned round, into milliseconds ahead of UTC.

use crate::time::{DAY, Date, HOUR, MINUTE, SECOND, Time, digits};
use std::ops::RangeInclusive;

/// What a rule without dates, such as `PST8PDT`, means to other programs: those of the United States.
const DEFAULT_DATES: &str = ",M3.2.0,M11.1.0";

#[derive(Debug)]
pub struct Rule {
    pub text: String,
    standard: i64,
    summer: Option<Summer>,
}

#[derive(Debug)]
struct Summer {
    offset: i64,
    start: Change,
    end: Change,
}

/// When in a year clocks change, by the clock before the change.
#[derive(Debug)]
struct Change {
    day: Day,
    time_of_day: i64,
}

#[derive(Debug)]
enum Day {
    /// `J60` is always 1 March.
    InCommonYear(i64),
    /// `0` is 1 January, and `59` may be 29 February.
    FromZero(i64),
    /// `M3.5.0` is the last Sunday in March.
    InMonth { month: i64, week: i64, weekday: i64 },
}

impl Rule {
    pub fn parse(text: &str) -> Option<Rule> {
        let mut reader = Reader(text);
        reader.abbreviation()?;
        let standard = -reader.clock(24)?;
        let summer = if reader.0.is_empty() {
            None
        } else {
            Some(reader.summer(standard)?)
        };
        Some(Rule {
            text: text.into(),
            standard,
            summer,
        })
    }

    pub fn offset(&self, time: Time) -> i64 {
        let Some(summer) = &self.summer else {
            return self.standard;
        };
        // The latest change decides. It may belong to a neighbouring year, since its time can be days from midnight.
        let this_year = time.date().year;
        let mut latest = Time(i64::MIN);
        let mut offset = self.standard;
        for year in this_year - 1..=this_year + 1 {
            let start = summer.start.instant(year, self.standard);
            let end = summer.end.instant(year, summer.offset);
            for (change, new_offset) in [(start, summer.offset), (end, self.standard)] {
                if latest <= change && change <= time {
                    latest = change;
                    offset = new_offset;
                }
            }
        }
        offset
    }
}

impl Change {
    fn instant(&self, year: i64, offset_before: i64) -> Time {
        let first_of = |month| {
            Date {
                year,
                month,
                day: 1,
            }
            .days()
        };
        let days = match self.day {
            Day::InCommonYear(day) if day >= 60 => first_of(3) + day - 60,
            Day::InCommonYear(day) => first_of(1) + day - 1,
            Day::FromZero(day) => first_of(1) + day,
            Day::InMonth {
                month,
                week,
                weekday,
            } => {
                let first = first_of(month);
                let days = first + (weekday - Date::weekday(first)).rem_euclid(7) + (week - 1) * 7;
                if days < first_of(month + 1) {
                    days
                } else {
                    days - 7
                }
            }
        };
        Time(days.saturating_mul(DAY)).plus(self.time_of_day - offset_before)
    }
}

/// The text that is still to be read.
struct Reader<'a>(&'a str);

impl Reader<'_> {
    fn summer(&mut self, standard: i64) -> Option<Summer> {
        self.abbreviation()?;
        let has_offset = !self.0.is_empty() && !self.0.starts_with(',');
        let offset = if has_offset {
            -self.clock(24)?
        } else {
            standard + HOUR
        };
        if self.0.is_empty() {
            self.0 = DEFAULT_DATES;
        }
        let start = self.change()?;
        let end = self.change()?;
        self.0.is_empty().then_some(Summer { offset, start, end })
    }

    /// `CET` or `<+1030>`.
    fn abbreviation(&mut self) -> Option<()> {
        let rest = match self.0.strip_prefix('<') {
            Some(quoted) => quoted.split_once('>')?.1,
            None => self
                .0
                .trim_start_matches(|letter: char| letter.is_ascii_alphabetic()),
        };
        let length = self.0.len() - rest.len();
        self.0 = rest;
        (length >= 3).then_some(())
    }

    /// `,DAY` or `,DAY/TIME`.
    fn change(&mut self) -> Option<Change> {
        self.expect(',')?;
        let day = if self.skip('J') {
            Day::InCommonYear(self.number(1..=365)?)
        } else if self.skip('M') {
            let month = self.number(1..=12)?;
            self.expect('.')?;
            let week = self.number(1..=5)?;
            self.expect('.')?;
            let weekday = self.number(0..=6)?;
            Day::InMonth {
                month,
                week,
                weekday,
            }
        } else {
            Day::FromZero(self.number(0..=365)?)
        };
        let time_of_day = if self.skip('/') {
            self.clock(167)?
        } else {
            2 * HOUR
        };
        Some(Change { day, time_of_day })
    }

    /// `[+-]HOURS[:MINUTES[:SECONDS]]`.
    fn clock(&mut self, most_hours: i64) -> Option<i64> {
        let is_negative = !self.skip('+') && self.skip('-');
        let mut length = self.number(0..=most_hours)? * HOUR;
        for unit in [MINUTE, SECOND] {
            if self.skip(':') {
                length += self.number(0..=59)? * unit;
            }
        }
        Some(if is_negative { -length } else { length })
    }

    fn number(&mut self, range: RangeInclusive<i64>) -> Option<i64> {
        let length = self.0.bytes().take_while(u8::is_ascii_digit).count();
        let (number, rest) = self.0.split_at(length);
        self.0 = rest;
        digits(number).filter(|number| range.contains(number))
    }

    fn expect(&mut self, character: char) -> Option<()> {
        self.0 = self.0.strip_prefix(character)?;
        Some(())
    }

    fn skip(&mut self, character: char) -> bool {
        self.expect(character).is_some()
    }
}
