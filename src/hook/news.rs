//! What a listener has not heard yet. Each thing is told once, and nothing outdated is passed off as current.

use super::memory::{Heard, Told};
use crate::registry::Cadence;
use crate::report::overview::Row;
use crate::results::due::Due;
use crate::results::outcome::{Outcome, Status};
use crate::sort;
use crate::text;
use crate::time::{DAY, Time};
use std::collections::HashSet;

/// What there is to tell.
pub struct Facts<'a> {
    pub rows: &'a [Row<'a>],
    /// Why checks or prompts do not work.
    pub problems: &'a [String],
    /// A fingerprint of the worktree.
    pub worktree: &'a str,
    pub now: Time,
}

#[derive(Default)]
pub struct News<'a> {
    pub problems: Vec<&'a str>,
    pub items: Vec<(&'a Row<'a>, Item)>,
    pub skips: Vec<(&'a str, &'a Outcome)>,
    /// What the listener has heard once this is told.
    pub heard: Heard,
}

/// What is said of one routine.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Item {
    /// A finding, in full.
    New,
    /// The same, where the listener knew of other failures in it.
    Joined,
    /// A finding that has been the same since this time, over a day ago.
    Old(Time),
    Mended,
    /// Its result has flipped this often on the same content.
    Flaky(u32),
}

impl News<'_> {
    pub fn is_empty(&self) -> bool {
        self.problems.is_empty() && self.items.is_empty() && self.skips.is_empty()
    }
}

/// With `repeats`, open findings are told again, as to a session that was resumed or compacted.
pub fn gather<'a>(facts: &Facts<'a>, before: &Heard, repeats: bool) -> News<'a> {
    let mut news = News::default();
    let mut known = HashSet::new();
    if !repeats {
        known.extend(&before.notices);
    }
    // Only notices that still hold are remembered, so that one which goes and comes back is news again.
    for problem in facts.problems {
        let fingerprint = text::fingerprint([problem.as_str()]);
        if !known.contains(&fingerprint) {
            news.problems.push(problem);
        }
        news.heard.notices.push(fingerprint);
    }
    for row in facts.rows {
        if row.snooze.is_none()
            && let Some(skip) = row.skip()
        {
            let fingerprint = text::fingerprint([row.name(), &skip.note]);
            let is_being_retried = matches!(row.standing.due, Some(Due::Retry | Due::Content));
            if known.contains(&fingerprint) {
                news.heard.notices.push(fingerprint);
            } else if !is_being_retried {
                news.heard.notices.push(fingerprint);
                news.skips.push((row.name(), skip));
            }
        }
        let (item, told) = about(row, before.failures.get(row.name()), facts, repeats);
        news.items.extend(item.map(|item| (row, item)));
        news.heard
            .failures
            .extend(told.map(|told| (row.name().into(), told)));
    }
    sort::ascending(&mut news.heard.notices);
    news
}

/// What to say of one routine, and what the listener then knows of it.
fn about(
    row: &Row,
    told: Option<&Told>,
    facts: &Facts,
    repeats: bool,
) -> (Option<Item>, Option<Told>) {
    if row.snooze.is_some() {
        // Forgotten, so that it is news when the snooze ends.
        return (None, None);
    }
    if row.is_outdated() && !is_told_though_outdated(row) {
        return (None, told.cloned());
    }
    let present = Told::of(row, facts.worktree);
    if let Some(flips) = row.flips() {
        let mut identity = told.map(|told| told.identity.clone()).unwrap_or_default();
        let is_news = repeats
            || !told.is_some_and(|told| told.as_flaky)
            || present.identity.adds_to(&identity);
        identity.merge(&present.identity);
        return (
            is_news.then_some(Item::Flaky(flips)),
            Some(Told {
                identity,
                as_flaky: true,
                ..present
            }),
        );
    }
    if row.finding().is_none() {
        return match (told, row.last()) {
            (Some(told), Some(last)) if last.status == Status::Ok => {
                // A pass here says nothing of a failure in another worktree.
                let is_mended = !told.as_flaky && told.worktree == facts.worktree;
                (is_mended.then_some(Item::Mended), None)
            }
            _ => (None, told.cloned()),
        };
    }
    if !repeats
        && let Some(told) = told
        && told.is_same_time_as(&present)
    {
        let has_grown = present.identity.adds_to(&told.identity);
        return (has_grown.then_some(Item::Joined), Some(present));
    }
    let same_since = row
        .entry
        .and_then(|entry| entry.failing.as_ref()?.same_since);
    let item = match same_since {
        Some(since) if facts.now.since(since) > DAY => Item::Old(since),
        _ => Item::New,
    };
    (Some(item), Some(present))
}

/// An outdated finding is checked again instead of told. But while files keep changing it would never be current, and
/// a `session` routine does not run again in this session.
fn is_told_though_outdated(row: &Row) -> bool {
    let Some(entry) = row
        .entry
        .filter(|entry| !entry.has_other_definition(row.routine))
    else {
        return false;
    };
    let is_final = row.routine.cadence == Cadence::Session && !row.is_running;
    entry
        .failing
        .as_ref()
        .is_some_and(|failing| failing.is_repeated || is_final)
}

impl Told {
    /// The routine's present failure, which is empty after a pass.
    pub fn of(row: &Row, worktree: &str) -> Told {
        let failing = row.entry.and_then(|entry| entry.failing.as_ref());
        Told {
            worktree: worktree.into(),
            failing_id: failing
                .map(|failing| failing.id.clone())
                .unwrap_or_default(),
            identity: row
                .finding()
                .map(|finding| finding.failure.identity.clone())
                .unwrap_or_default(),
            as_flaky: false,
        }
    }

    /// Whether no pass is known to lie between the two.
    pub fn is_same_time_as(&self, other: &Told) -> bool {
        self.worktree != other.worktree || self.failing_id == other.failing_id
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::registry::Routine;
    use crate::results::entry::Entry;
    use crate::results::standing::Standing;
    use crate::time::HOUR;

    /// What the last `hook` of a story says. `ok`, and failures such as `A` or `AB`, are results an hour apart.
    fn said(story: &str) -> Option<Item> {
        let routine = Routine::for_test(r#", "inputs": ["."]"#);
        let mut entry = Entry::default();
        let mut heard = Heard::default();
        let mut now = Time(0);
        let mut content = 0;
        let mut item = None;
        for step in story.split(' ') {
            match step {
                "edit" => content += 1,
                "day" => now = now.plus(DAY),
                "session" => heard = Heard::default(),
                "hook" | "resume" => {
                    let seen = entry.last.as_ref().and_then(|last| last.content.clone());
                    let is_current = Some(seen == Some(content.to_string()));
                    let rows = [Row::for_test(
                        &routine,
                        &entry,
                        Standing {
                            is_current,
                            ..Standing::default()
                        },
                    )];
                    let news = gather(
                        &Facts {
                            rows: &rows,
                            problems: &[],
                            worktree: "w",
                            now,
                        },
                        &heard,
                        step == "resume",
                    );
                    item = news.items.first().map(|(_, item)| *item);
                    heard = news.heard;
                }
                result => {
                    let mut outcome = Outcome::for_test(result, Some(content.to_string()));
                    outcome.started = Some(now);
                    entry.record(&routine, outcome);
                    now = now.plus(HOUR);
                }
            }
        }
        item
    }

    #[test]
    fn what_a_session_hears() {
        for (story, expected) in [
            ("ok hook", None),
            ("A hook", Some(Item::New)),
            ("A hook hook", None),
            ("A hook edit A hook", None),
            ("A hook resume", Some(Item::New)),
            ("A hook session hook", Some(Item::New)),
            ("A hook edit AB hook", Some(Item::Joined)),
            ("AB hook edit A hook", None),
            ("AB hook edit A hook edit AB hook", Some(Item::Joined)),
            ("A day A hook", Some(Item::Old(Time(0)))),
            ("A day A hook hook", None),
            ("A day edit AB hook", Some(Item::New)),
            ("A hook edit ok hook", Some(Item::Mended)),
            ("A hook edit ok hook hook", None),
            ("A hook edit ok edit hook", None),
            ("A edit ok hook", None),
            ("A hook edit ok edit A hook", Some(Item::New)),
            ("A edit hook", None),
            ("A edit A edit hook", Some(Item::New)),
            ("ok A hook", Some(Item::New)),
            ("ok A hook ok hook", Some(Item::Flaky(2))),
            ("ok A hook ok hook A hook", None),
            ("ok A ok edit A hook", Some(Item::New)),
        ] {
            assert_eq!(said(story), expected, "{story}");
        }
    }
}
