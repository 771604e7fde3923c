//! An expression in words. Where no short phrase is true, the expression speaks for itself.

use super::expression::{Expression, Field, MONTHS, WEEKDAYS};

const MONDAY_TO_FRIDAY: u64 = 0b011_1110;
const WEEKEND: u64 = 0b100_0001;

impl Expression {
    pub fn describe(&self) -> String {
        self.phrase().unwrap_or_else(|| self.text.clone())
    }

    fn phrase(&self) -> Option<String> {
        if let Some(phrase) = self.interval_phrase() {
            return Some(phrase);
        }
        let hour = only(self.hour)?;
        let minute = only(self.minute)?;
        Some(format!("at {hour:02}:{minute:02} {}", self.days_phrase()?))
    }

    fn matches_any_date(&self) -> bool {
        self.day.is_star && stride(self.month.bits >> 1, 12) == Some(1)
    }

    /// For an expression that fires at even intervals, all day and every day.
    fn interval_phrase(&self) -> Option<String> {
        if !self.matches_any_date() || !self.weekday.is_star {
            return None;
        }
        let hours = stride(self.hour.bits, 24)?;
        let minutes = stride(self.minute.bits, 60);
        Some(match (hours, minutes) {
            (1, Some(1)) => "every minute".into(),
            (1, Some(minutes)) => format!("every {minutes} minutes"),
            (1, None) => format!("at minute {} of every hour", only(self.minute)?),
            _ => format!("every {hours} hours at minute {:02}", only(self.minute)?),
        })
    }

    fn days_phrase(&self) -> Option<String> {
        match (self.matches_any_date(), self.weekday.is_star) {
            (true, true) => Some("every day".into()),
            (true, false) => Some(weekdays_phrase(self.weekday)),
            (false, true) => {
                let month = MONTHS[only(self.month)? as usize - 1];
                Some(format!("on day {} of {month}", only(self.day)?))
            }
            (false, false) => None,
        }
    }
}

fn weekdays_phrase(weekday: Field) -> String {
    match weekday.bits {
        MONDAY_TO_FRIDAY => "on weekdays".into(),
        WEEKEND => "on weekends".into(),
        _ => {
            let mut names = Vec::new();
            for (day, name) in (0..).zip(WEEKDAYS) {
                if weekday.has(day) {
                    names.push(name);
                }
            }
            format!("on {}", names.join(", "))
        }
    }
}

/// The field's value, if it has just one.
fn only(field: Field) -> Option<u32> {
    field
        .bits
        .is_power_of_two()
        .then(|| field.bits.trailing_zeros())
}

/// The gap between values that start at 0 and stay evenly spaced all the way round a cycle of `length`.
fn stride(bits: u64, length: usize) -> Option<usize> {
    let evenly = |gap: usize| {
        (0..length)
            .step_by(gap)
            .fold(0, |bits, value| bits | 1 << value)
    };
    (1..length).find(|gap| length.is_multiple_of(*gap) && bits == evenly(*gap))
}
