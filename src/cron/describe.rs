//! An expression in words. Where no short phrase is true, the expression speaks for itself.

use super::expression::{Expression, Field, MONTHS, WEEKDAYS};

const MONDAY_TO_FRIDAY: u64 = 0b011_1110;
const WEEKEND: u64 = 0b100_0001;

impl Expression {
    pub fn describe(&self) -> String {
        self.phrase().unwrap_or_else(|| self.text.clone())
    }

    fn phrase(&self) -> Option<String> {
        let any_date = self.day.is_star && stride(self.month.bits >> 1, 12) == Some(1);
        let daily = any_date && self.weekday.is_star;
        match (
            stride(self.minute.bits, 60),
            only(self.minute),
            stride(self.hour.bits, 24),
        ) {
            (Some(1), _, Some(1)) if daily => return Some("every minute".into()),
            (Some(minutes), _, Some(1)) if daily => {
                return Some(format!("every {minutes} minutes"));
            }
            (_, Some(minute), Some(1)) if daily => {
                return Some(format!("at minute {minute} of every hour"));
            }
            (_, Some(minute), Some(hours)) if daily => {
                return Some(format!("every {hours} hours at minute {minute:02}"));
            }
            _ => {}
        }
        let days = match self.weekday.bits {
            _ if daily => "every day".into(),
            MONDAY_TO_FRIDAY if any_date => "on weekdays".into(),
            WEEKEND if any_date => "on weekends".into(),
            _ if any_date => {
                let names = (0..)
                    .zip(WEEKDAYS)
                    .filter(|(day, _)| self.weekday.has(*day))
                    .map(|(_, name)| name);
                format!("on {}", names.collect::<Vec<_>>().join(", "))
            }
            _ if self.weekday.is_star => {
                format!(
                    "on day {} of {}",
                    only(self.day)?,
                    MONTHS[only(self.month)? as usize - 1]
                )
            }
            _ => return None,
        };
        Some(format!(
            "at {:02}:{:02} {days}",
            only(self.hour)?,
            only(self.minute)?
        ))
    }
}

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
