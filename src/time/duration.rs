//! Lengths of time as users write them.

use super::{DAY, HOUR, MINUTE, SECOND, digits};

/// Milliseconds in `90s`, `20m`, `2h`, `3d` or a sum such as `1h30m`. A length too large to hold becomes the largest.
pub fn parse_duration(text: &str) -> Option<i64> {
    if text.is_empty() {
        return None;
    }
    let mut total: i64 = 0;
    for part in text.split_inclusive(char::is_alphabetic) {
        let (count, unit) = part.split_at_checked(part.len() - 1)?;
        let unit = match unit {
            "s" => SECOND,
            "m" => MINUTE,
            "h" => HOUR,
            "d" => DAY,
            _ => return None,
        };
        total = total.saturating_add(digits(count)?.saturating_mul(unit));
    }
    Some(total)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations() {
        for (text, length) in [
            ("90s", 90_000),
            ("1h30m", 5_400_000),
            ("0d", 0),
            ("99999999999999999999d1s", i64::MAX),
        ] {
            assert_eq!(parse_duration(text), Some(length), "{text}");
        }
        for text in ["", "5", "m", "1h30", "-1s", "1.5h", "1é", "1w", "1 s"] {
            assert_eq!(parse_duration(text), None, "{text}");
        }
    }
}
