//! Instants, dates, time zones and RFC 3339. Any `i64` is a valid time, so arithmetic saturates.

mod date;
mod duration;
mod zone;

pub use date::Date;
pub use duration::parse_duration;
pub use zone::Zone;

use crate::error::{Error, Result};
use std::fmt;
use std::time::{SystemTime, UNIX_EPOCH};

// Lengths of time, in the milliseconds that `Time` counts.
pub const SECOND: i64 = 1000;
pub const MINUTE: i64 = 60 * SECOND;
pub const HOUR: i64 = 60 * MINUTE;
pub const DAY: i64 = 24 * HOUR;

/// An instant, in milliseconds since 1970 began in UTC. It displays as `2027-01-02T16:28:55Z`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Time(pub i64);

impl Time {
    /// The wall clock, or the time in `ROUTINES_NOW`.
    pub fn now() -> Result<Time> {
        match std::env::var_os("ROUTINES_NOW").filter(|stand_in| !stand_in.is_empty()) {
            Some(stand_in) => Time::given_as("ROUTINES_NOW", &stand_in.to_string_lossy()),
            None => Ok(Time::by_system_clock()),
        }
    }

    /// The wall clock, whatever `ROUTINES_NOW` says. Timeouts go by this one.
    pub(crate) fn by_system_clock() -> Time {
        SystemTime::now().into()
    }

    /// Reads a time that the user gave as `source`.
    pub(crate) fn given_as(source: &str, text: &str) -> Result<Time> {
        Time::parse(text).ok_or_else(|| {
            Error::usage(format!(
                "{source} must be an RFC 3339 time such as 2027-01-04T09:00:00Z, not {text:?}"
            ))
        })
    }

    /// Reads RFC 3339. Digits past the millisecond are dropped, and a leap second counts as the one before.
    pub fn parse(text: &str) -> Option<Time> {
        let (date, rest) = text.split_at_checked(10)?;
        let (clock, rest) = rest.strip_prefix(['T', 't', ' '])?.split_at_checked(5)?;
        let (seconds, rest) = rest.strip_prefix(':')?.split_at_checked(2)?;
        let seconds = digits(seconds).filter(|seconds| *seconds <= 60)?.min(59);
        let (fraction, zone) = rest.split_at(rest.find(['Z', 'z', '+', '-'])?);
        let milliseconds = match fraction.strip_prefix('.') {
            Some(decimals)
                if !decimals.is_empty() && decimals.bytes().all(|digit| digit.is_ascii_digit()) =>
            {
                digits(&format!("{decimals}00")[..3])?
            }
            _ => fraction.is_empty().then_some(0)?,
        };
        let offset = match zone.split_at(1) {
            ("Z" | "z", "") => 0,
            ("+", offset) => hours_and_minutes(offset)?,
            ("-", offset) => -hours_and_minutes(offset)?,
            _ => return None,
        };
        let midnight = Date::parse(date)?.days() * DAY;
        let time_of_day = hours_and_minutes(clock)? + seconds * SECOND + milliseconds;
        Some(Time(midnight + time_of_day - offset))
    }

    /// Whole UTC days since 1970 began.
    pub(crate) fn day(self) -> i64 {
        self.0.div_euclid(DAY)
    }

    /// The date in UTC.
    pub(crate) fn date(self) -> Date {
        Date::from_days(self.day())
    }

    /// Milliseconds from `earlier` to this instant; negative if that is later.
    pub fn since(self, earlier: Time) -> i64 {
        self.0.saturating_sub(earlier.0)
    }

    /// This instant moved by `milliseconds`, which may be negative.
    pub fn plus(self, milliseconds: i64) -> Time {
        Time(self.0.saturating_add(milliseconds))
    }

    /// The date and time of day in UTC, without a zone.
    fn reading(self) -> String {
        let clock = self.0.rem_euclid(DAY);
        let date = self.date();
        format!(
            "{date}T{:02}:{:02}:{:02}",
            clock / HOUR,
            clock % HOUR / MINUTE,
            clock % MINUTE / SECOND
        )
    }
}

impl From<SystemTime> for Time {
    fn from(time: SystemTime) -> Time {
        let since_1970 = time.duration_since(UNIX_EPOCH);
        Time(since_1970.map_or(0, |since| since.as_millis() as i64))
    }
}

impl fmt::Display for Time {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}Z", self.reading())
    }
}

/// A number written in ASCII digits alone. One too large to hold becomes the largest.
pub fn digits(text: &str) -> Option<i64> {
    (!text.is_empty() && text.bytes().all(|digit| digit.is_ascii_digit()))
        .then(|| text.parse().unwrap_or(i64::MAX))
}

fn hours_and_minutes(text: &str) -> Option<i64> {
    let (hours, minutes) = text
        .split_once(':')
        .filter(|(hours, minutes)| hours.len() == 2 && minutes.len() == 2)?;
    let hours = digits(hours)?;
    let minutes = digits(minutes)?;
    (hours < 24 && minutes < 60).then_some(hours * HOUR + minutes * MINUTE)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::seeded::Seeded;

    #[test]
    fn known_instants() {
        for (text, milliseconds) in [
            ("1970-01-01T00:00:00Z", 0),
            ("1969-12-31t23:59:59.9999z", -1),
            ("2001-09-09 01:46:40.5Z", 1_000_000_000_500),
            ("2038-01-19T08:44:08+05:30", 2_147_483_648_000),
            ("2016-12-31T15:59:60-08:00", 1_483_228_799_000),
        ] {
            assert_eq!(Time::parse(text), Some(Time(milliseconds)), "{text}");
        }
    }

    #[test]
    fn malformed_times_are_refused() {
        for clock in [
            "24:00:00Z",
            "10:60:00Z",
            "10:00:61Z",
            "10:00:00",
            "10:00Z",
            "10:00:00.Z",
            "10:00:00+1:00",
            "é0:00:00Z",
            "10:00:00Zx",
        ] {
            assert_eq!(Time::parse(&format!("2027-01-04T{clock}")), None, "{clock}");
        }
    }

    #[test]
    fn printed_times_read_back() {
        let mut random = Seeded(4);
        for _ in 0..5000 {
            let time = Time((random.below(300_000_000_000) as i64 - 60_000_000_000) * SECOND);
            assert_eq!(Time::parse(&time.to_string()), Some(time));
        }
    }
}
