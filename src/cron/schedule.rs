//! When an expression fires in a time zone.
//!
//! When clocks change, a fixed-time expression fires once: at the jump if its time is skipped, and on the first pass
//! if its time repeats. Any other expression follows the clock. A zone's changes are taken to be over a day apart.

#[cfg(test)]
mod tests;

use super::expression::{Expression, MINUTES_A_DAY};
use crate::time::{MINUTE, Time, Zone};

/// A leap day falls on a given weekday at least once in 40 years, and nothing else is rarer.
const HORIZON: i64 = 41 * 366 * MINUTES_A_DAY;

/// An expression in a zone. Inside, instants are whole minutes since 1970.
pub struct Schedule<'a> {
    expression: &'a Expression,
    zone: &'a Zone,
}

fn instant(minute: i64) -> Time {
    Time(minute.saturating_mul(MINUTE))
}

impl<'a> Schedule<'a> {
    pub fn new(expression: &'a Expression, zone: &'a Zone) -> Schedule<'a> {
        Schedule { expression, zone }
    }

    /// Minutes that the clock is ahead of UTC at an instant.
    fn offset(&self, at: i64) -> i64 {
        self.zone.offset(instant(at)) / MINUTE
    }

    /// The first fire strictly later than `after`; `None` if the expression never fires.
    pub fn next(&self, after: Time) -> Option<Time> {
        self.first_from(after.0.div_euclid(MINUTE) + 1).map(instant)
    }

    fn first_from(&self, mut at: i64) -> Option<i64> {
        let limit = at + HORIZON;
        let is_fixed = self.expression.is_fixed_time();
        loop {
            let offset = self.offset(at);
            if is_fixed && self.jumps_over_a_match(at, offset) {
                return Some(at);
            }
            let candidate = self
                .expression
                .first_match(at + offset, limit)
                .map(|reading| reading - offset);
            // At most a day ahead, so that no change of the clocks is stepped over.
            let reach = candidate.unwrap_or(limit).min(at + MINUTES_A_DAY).max(at);
            if self.offset(reach) != offset {
                at = self.change_between(at, reach, offset);
            } else if reach < candidate? {
                // No reading matches before the candidate, so only changes close to it can matter.
                at = reach.max(candidate? - 2 * MINUTES_A_DAY);
            } else if is_fixed && self.is_second_pass(reach, offset) {
                at = reach + 1;
            } else {
                return candidate;
            }
        }
    }

    fn jumps_over_a_match(&self, at: i64, offset: i64) -> bool {
        let before = self.offset(at - 1);
        before < offset
            && self
                .expression
                .first_match(at + before, at + offset - 1)
                .is_some()
    }

    fn is_second_pass(&self, at: i64, offset: i64) -> bool {
        let set_back = self.offset(at - MINUTES_A_DAY) - offset;
        set_back > 0 && self.offset(at - set_back) != offset
    }

    /// The first instant after `before`, up to `after`, whose offset is no longer `offset`.
    fn change_between(&self, mut before: i64, mut after: i64, offset: i64) -> i64 {
        while after - before > 1 {
            let middle = before + (after - before) / 2;
            if self.offset(middle) == offset {
                before = middle;
            } else {
                after = middle;
            }
        }
        after
    }

    /// How many fires come later than `after` and no later than `until`, and the last of them.
    pub fn count(&self, after: Time, until: Time) -> (i64, Option<Time>) {
        let mut counted_to = after.0.div_euclid(MINUTE);
        let until = until.0.div_euclid(MINUTE);
        let mut count = 0;
        let mut last = None;
        while let Some(fire) = self
            .first_from(counted_to + 1)
            .filter(|fire| *fire <= until)
        {
            // From a fire to the next clock change, readings and fires are one to one.
            let offset = self.offset(fire);
            let reach = until.min(fire + MINUTES_A_DAY);
            counted_to = if self.offset(reach) == offset {
                reach
            } else {
                self.change_between(fire, reach, offset) - 1
            };
            let (more, last_reading) = self
                .expression
                .count_matches(fire + offset + 1, counted_to + offset);
            count += 1 + more;
            last = Some(instant(
                last_reading.map_or(fire, |reading| reading - offset),
            ));
        }
        (count, last)
    }
}
