//! Five-field cron expressions by Debian's rules, and the wall-clock minutes that they match.
//!
//! Minutes here are readings of a clock, counted from 1970; `schedule` ties them to real instants.

use crate::error::{Error, Result};
use crate::json::quote;
use crate::text;
use crate::time::{Date, digits};

pub const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
pub const WEEKDAYS: [&str; 7] = [
    "Sunday",
    "Monday",
    "Tuesday",
    "Wednesday",
    "Thursday",
    "Friday",
    "Saturday",
];
pub const MINUTES_A_DAY: i64 = 24 * 60;
const MAX_BYTES: usize = 1024;

const SHORTHANDS: &[(&str, &str)] = &[
    ("@hourly", "0 * * * *"),
    ("@daily", "0 0 * * *"),
    ("@midnight", "0 0 * * *"),
    ("@weekly", "0 0 * * 0"),
    ("@monthly", "0 0 1 * *"),
    ("@yearly", "0 0 1 1 *"),
    ("@annually", "0 0 1 1 *"),
];

#[derive(Debug, Clone)]
pub struct Expression {
    /// As typed, with single spaces.
    pub text: String,
    pub minute: Field,
    pub hour: Field,
    pub day: Field,
    pub month: Field,
    pub weekday: Field,
}

#[derive(Debug, Clone, Copy)]
pub struct Field {
    /// Bit `n` is set when the value `n` matches.
    pub bits: u64,
    starts_with_star: bool,
    pub is_star: bool,
}

/// One of the five positions.
struct Position {
    name: &'static str,
    low: i64,
    high: i64,
    names: &'static [&'static str],
}

const MINUTE: Position = Position::new("minute", 0, 59, &[]);
const HOUR: Position = Position::new("hour", 0, 23, &[]);
const DAY: Position = Position::new("day-of-month", 1, 31, &[]);
const MONTH: Position = Position::new("month", 1, 12, &MONTHS);
const WEEKDAY: Position = Position::new("day-of-week", 0, 7, &WEEKDAYS);

impl Field {
    pub fn has(self, value: i64) -> bool {
        self.bits >> value & 1 == 1
    }

    /// The least matching value from `start` on.
    fn first_from(self, start: i64) -> Option<i64> {
        let rest = self.bits >> start;
        (rest != 0).then(|| start + i64::from(rest.trailing_zeros()))
    }
}

impl Position {
    const fn new(
        name: &'static str,
        low: i64,
        high: i64,
        names: &'static [&'static str],
    ) -> Position {
        Position {
            name,
            low,
            high,
            names,
        }
    }

    fn field(&self, text: &str) -> std::result::Result<Field, String> {
        let mut bits = 0;
        for term in text.split(',') {
            let shown = if term.is_empty() { text } else { term };
            bits |= self
                .term(term)
                .map_err(|cause| format!("{} {}: {cause}", self.name, quote(shown)))?;
        }
        Ok(Field {
            bits,
            starts_with_star: text.starts_with('*'),
            is_star: text == "*",
        })
    }

    /// The bits of one item in a list: `*`, `5` or `1-5`, each with or without a step.
    fn term(&self, term: &str) -> std::result::Result<u64, String> {
        let (range, step) = match term.split_once('/') {
            Some((range, step)) => (range, Some(step)),
            None => (term, None),
        };
        let (first, last) = match range.split_once('-') {
            _ if range == "*" => (self.low, self.high),
            Some((first, last)) => (self.value(first)?, self.value(last)?),
            None if step.is_some() => (self.value(range)?, self.high),
            None => (self.value(range)?, self.value(range)?),
        };
        if first > last {
            let fix = if self.names == WEEKDAYS && last == 0 {
                "write Sunday as 7"
            } else {
                "split it with a comma"
            };
            return Err(format!("a range must run upwards; {fix}"));
        }
        let step = step
            .map_or(Some(1), digits)
            .filter(|step| *step > 0)
            .ok_or("a step must be a whole number from 1")?;
        let mut bits = 0;
        for value in (first..=last).step_by(step as usize) {
            bits |= 1 << value;
        }
        Ok(bits)
    }

    fn value(&self, text: &str) -> std::result::Result<i64, String> {
        if let Some(value) = digits(text).filter(|value| (self.low..=self.high).contains(value)) {
            return Ok(value);
        }
        for (value, name) in (self.low..).zip(self.names) {
            if name[..3].eq_ignore_ascii_case(text) {
                return Ok(value);
            }
        }
        let mut cause = format!("values are {}-{}", self.low, self.high);
        if let Some(example) = self.names.get(1) {
            cause += &format!(", or three-letter names such as {}", &example[..3]);
        }
        Err(cause)
    }
}

impl Expression {
    pub fn parse(typed: &str) -> Result<Expression> {
        Expression::read(typed)
            .map_err(|cause| Error::usage(format!("Invalid cron expression: {cause}")))
    }

    fn read(typed: &str) -> std::result::Result<Expression, String> {
        if typed.len() > MAX_BYTES {
            return Err(format!("it is longer than the limit of {MAX_BYTES} bytes"));
        }
        let text = typed.split_whitespace().collect::<Vec<_>>().join(" ");
        let spelled_out = match SHORTHANDS
            .iter()
            .find(|(name, _)| name.eq_ignore_ascii_case(&text))
        {
            Some((_, fields)) => fields,
            None if text.starts_with('@') => {
                let suggestion = text::suggestion(&text, SHORTHANDS.iter().map(|(name, _)| *name));
                return Err(format!(
                    "{} is not @hourly, @daily, @weekly, @monthly or @yearly{suggestion}",
                    quote(&text)
                ));
            }
            None => text.as_str(),
        };
        let fields: Vec<_> = spelled_out.split_whitespace().collect();
        let [minute, hour, day, month, weekday] = fields[..] else {
            let expected = "expected 5 fields (minute hour day-of-month month day-of-week)";
            return Err(format!(
                "{expected}, got {} in {}",
                fields.len(),
                quote(&text)
            ));
        };
        let mut expression = Expression {
            minute: MINUTE.field(minute)?,
            hour: HOUR.field(hour)?,
            day: DAY.field(day)?,
            month: MONTH.field(month)?,
            weekday: WEEKDAY.field(weekday)?,
            text,
        };
        // 7 is Sunday too.
        expression.weekday.bits = (expression.weekday.bits | expression.weekday.bits >> 7) & 0x7f;
        Ok(expression)
    }

    /// Whether it names times of day, which must fire once each even when clocks change.
    pub fn is_fixed_time(&self) -> bool {
        !self.minute.starts_with_star && !self.hour.starts_with_star
    }

    fn matches_day(&self, days: i64, date: Date) -> bool {
        let by_date = self.day.has(date.day);
        let by_weekday = self.weekday.has(Date::weekday(days));
        let needs_both = self.day.starts_with_star || self.weekday.starts_with_star;
        let by_day = if needs_both {
            by_date && by_weekday
        } else {
            by_date || by_weekday
        };
        by_day && self.month.has(date.month)
    }

    /// The first matching minute in `from..=until`.
    pub fn first_match(&self, from: i64, until: i64) -> Option<i64> {
        let mut days = from.div_euclid(MINUTES_A_DAY);
        let mut earliest = from.rem_euclid(MINUTES_A_DAY);
        while days * MINUTES_A_DAY <= until {
            let date = Date::from_days(days);
            if self.matches_day(days, date)
                && let Some(minute) = self.first_time_of_day(earliest / 60, earliest % 60)
            {
                return Some(days * MINUTES_A_DAY + minute).filter(|found| *found <= until);
            }
            days = if self.month.has(date.month) {
                days + 1
            } else {
                Date {
                    month: date.month + 1,
                    day: 1,
                    ..date
                }
                .days()
            };
            earliest = 0;
        }
        None
    }

    fn first_time_of_day(&self, hour: i64, minute: i64) -> Option<i64> {
        match self.minute.first_from(minute) {
            Some(minute) if self.hour.has(hour) => Some(hour * 60 + minute),
            _ => Some(self.hour.first_from(hour + 1)? * 60 + self.minute.first_from(0)?),
        }
    }

    /// How many minutes in `from..=until` match, and the last that does.
    pub fn count_matches(&self, mut from: i64, until: i64) -> (i64, Option<i64>) {
        let mut count = 0;
        let mut last = None;
        while let Some(first) = self.first_match(from, until) {
            // The rest of this hour in one step.
            let span = (59 - first.rem_euclid(60)).min(until - first);
            let matches = self.minute.bits >> first.rem_euclid(60) & ((2 << span) - 1);
            count += i64::from(matches.count_ones());
            last = Some(first + i64::from(matches.ilog2()));
            from = first + span + 1;
        }
        (count, last)
    }
}
