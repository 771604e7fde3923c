//! When a routine is due. Anything doubtful counts as due, since a needless run costs less than a missed one.

use super::state::State;
use crate::registry::{Cadence, Routine};
use crate::time::{Date, HOUR, Time};

/// So that a skipped routine is not tried again at every session start.
const RETRY: i64 = HOUR;

impl Routine {
    /// Whether `run --due` would run it at `now`.
    pub fn is_due(&self, state: &State, now: Time) -> bool {
        let Some(entry) = state.entry(&self.name) else {
            return true;
        };
        let since_attempt = entry
            .last_attempt
            .as_deref()
            .and_then(Time::parse)
            .map(|attempt| now.0 - attempt.0);
        let days = entry
            .last_completed
            .as_deref()
            .and_then(Date::parse)
            .map(|completed| now.day() - completed.days());
        let period = if self.cadence == Cadence::Weekly {
            7
        } else {
            1
        };
        let changed = entry
            .definition
            .as_ref()
            .is_some_and(|definition| *definition != self.definition());
        let is_future =
            since_attempt.is_some_and(i64::is_negative) || days.is_some_and(i64::is_negative);
        let has_lapsed = since_attempt.is_none_or(|since| since >= RETRY)
            && days.is_none_or(|days| days >= period);
        changed || is_future || has_lapsed
    }
}
