//! The Gregorian calendar.

use super::digits;
use std::fmt;

/// Days from the start of a year that begins on 1 March to the start of each month. The leap day then comes last.
const MONTH_STARTS: [i64; 12] = [0, 31, 61, 92, 122, 153, 184, 214, 245, 275, 306, 337];
/// From 1 March of the year 0 to 1 January 1970.
const DAYS_TO_EPOCH: i64 = 719_468;

/// A day. Dates compare in the order of time.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Date {
    pub year: i64,
    pub month: i64,
    pub day: i64,
}

/// Days from 1 March of the year 0 to 1 March of `year`.
fn year_start(year: i64) -> i64 {
    year * 365 + year.div_euclid(4) - year.div_euclid(100) + year.div_euclid(400)
}

impl Date {
    /// The date `days` after 1 January 1970.
    pub fn from_days(days: i64) -> Date {
        let days = days + DAYS_TO_EPOCH;
        // The average year gives the answer or the year before it.
        let estimate = (days * 400).div_euclid(year_start(400));
        let year = estimate + i64::from(year_start(estimate + 1) <= days);
        let day_of_year = days - year_start(year);
        let index = MONTH_STARTS.partition_point(|start| *start <= day_of_year) - 1;
        Date {
            year: year + i64::from(index >= 10),
            month: (index as i64 + 2) % 12 + 1,
            day: day_of_year - MONTH_STARTS[index] + 1,
        }
    }

    /// Days since 1 January 1970. Month 13 is the next January.
    pub fn days(self) -> i64 {
        let months = self.year * 12 + self.month - 3;
        year_start(months.div_euclid(12)) + MONTH_STARTS[months.rem_euclid(12) as usize] + self.day
            - 1
            - DAYS_TO_EPOCH
    }

    /// 0 for Sunday to 6 for Saturday, of the date `days` after 1 January 1970, a Thursday.
    pub fn weekday(days: i64) -> i64 {
        (days + 4).rem_euclid(7)
    }

    /// Reads `YYYY-MM-DD`.
    pub fn parse(text: &str) -> Option<Date> {
        let [_, _, _, _, b'-', _, _, b'-', _, _] = text.as_bytes() else {
            return None;
        };
        let date = Date {
            year: digits(&text[..4])?,
            month: digits(&text[5..7])?,
            day: digits(&text[8..])?,
        };
        (Date::from_days(date.days()) == date).then_some(date)
    }
}

impl fmt::Display for Date {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(
            formatter,
            "{:04}-{:02}-{:02}",
            self.year, self.month, self.day
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn eight_centuries_agree_with_counting_day_by_day() {
        let mut days = -135_140;
        for year in 1600..2401 {
            let february = if year % 4 == 0 && (year % 100 != 0 || year % 400 == 0) {
                29
            } else {
                28
            };
            for (month, length) in (1..).zip([31, february, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31])
            {
                for day in 1..=length {
                    let date = Date { year, month, day };
                    assert_eq!((Date::from_days(days), date.days()), (date, days));
                    days += 1;
                }
            }
        }
        assert_eq!(Date::weekday(Date::parse("2027-01-04").unwrap().days()), 1);
    }

    #[test]
    fn dates_that_do_not_exist_are_refused() {
        for text in [
            "2027-02-29",
            "2100-02-29",
            "2027-13-01",
            "2027-00-10",
            "2027-04-31",
            "2027-1-011",
            "+027-01-01",
        ] {
            assert_eq!(Date::parse(text), None, "{text}");
        }
    }
}
