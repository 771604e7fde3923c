//! Sleeping until a prompt is due.
//!
//! Naps are short and end with a look at the wall clock and at the folder's change time, which catches a suspended
//! machine and other processes' changes alike, on every platform. The tasks are read again only after a change.

use super::delivery::Claimant;
use super::store::{self, Tasks};
use crate::error::Result;
use crate::repo::Project;
use crate::sys::streams::wait_hangup;
use crate::time::Time;
use std::fs::File;
use std::time::{Duration, SystemTime};

const NAP: Duration = Duration::from_millis(250);
/// Some file systems stamp in steps of up to two seconds, so a recent stamp may hide a second change.
const STAMP_STEP: Duration = Duration::from_secs(2);

/// Returns `true` once `hand_over` has had a fire. Returns `false` when nobody reads `output` any more, when the wait
/// is no longer `is_wanted`, or when `may_nap`, told whether a task is in view, gives no longest time to sleep.
pub fn wait(
    project: &Project,
    claimant: &Claimant,
    output: &File,
    is_wanted: &dyn Fn() -> bool,
    may_nap: &dyn Fn(bool) -> Option<Duration>,
    hand_over: &mut dyn FnMut(&str) -> Result<()>,
) -> Result<bool> {
    let (mut settled_stamp, mut tasks) = (None, Tasks::default());
    while is_wanted() {
        let (now, stamp) = (Time::now()?, stamp(project)?);
        if stamp.is_none() || stamp != settled_stamp {
            settled_stamp = stamp.filter(|stamp| stamp.elapsed().is_ok_and(|age| age > STAMP_STEP));
            tasks = Tasks::read(project, now)?;
        }
        let next_claim = claimant.next_claim(&tasks);
        let until_due = next_claim.map(|due| Duration::from_millis((due.0 - now.0).max(0) as u64));
        if until_due == Some(Duration::ZERO) {
            if claimant.claim(project, &tasks, hand_over)? {
                return Ok(true);
            }
            settled_stamp = None;
        }
        let Some(longest) = may_nap(next_claim.is_some()) else {
            break;
        };
        if wait_hangup(
            output,
            until_due
                .filter(|until| !until.is_zero())
                .unwrap_or(NAP)
                .min(NAP)
                .min(longest),
        ) {
            break;
        }
    }
    Ok(false)
}

fn stamp(project: &Project) -> Result<Option<SystemTime>> {
    Ok(store::folder(project)?.and_then(|folder| folder.path().metadata().ok()?.modified().ok()))
}
