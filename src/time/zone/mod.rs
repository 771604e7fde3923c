//! Time zones. The C library knows only the one in the environment, so we read rules and zone files ourselves.

mod posix;
#[cfg(test)]
mod tests;
mod tzif;

use super::{HOUR, MINUTE, SECOND, Time};
use crate::sys::files;
use posix::Rule;
use std::env;
use std::path::{Path, PathBuf};
use std::sync::Arc;

const SYSTEM_ZONE: &str = "/etc/localtime";
/// Where systems keep their zone files, after `TZDIR`.
const ZONE_FOLDERS: &[&str] = &["/usr/share/zoneinfo", "/share/zoneinfo", "/etc/zoneinfo"];
const MAX_FILE_BYTES: usize = 1 << 20;

/// A time zone, cheap to clone.
#[derive(Debug, Clone)]
pub struct Zone {
    name: Arc<str>,
    offsets: Arc<Offsets>,
}

/// How far a zone's clocks are ahead of UTC through the ages, in milliseconds.
#[derive(Debug, Default)]
struct Offsets {
    /// Before the first change.
    first: i64,
    /// Each change with the offset that it brings, in order.
    changes: Vec<(Time, i64)>,
    /// From the last change on.
    rule: Option<Rule>,
}

impl Zone {
    fn new(name: &str, offsets: Offsets) -> Zone {
        Zone {
            name: name.into(),
            offsets: Arc::new(offsets),
        }
    }

    pub fn utc() -> Zone {
        Zone::new("UTC", Offsets::default())
    }

    /// The zone in `TZ`, or else the system's. Like the C library, it takes UTC for one that it cannot find.
    pub fn local() -> Zone {
        let name = env::var("TZ").unwrap_or(SYSTEM_ZONE.into());
        Zone::named(&name).unwrap_or_else(Zone::utc)
    }

    /// The value of `TZ`, if it names no zone that we can find.
    pub fn unknown_in_environment() -> Option<String> {
        env::var("TZ")
            .ok()
            .filter(|name| Zone::named(name).is_none())
    }

    /// The zone that `TZ=name` means: `Europe/Berlin`, the path of a zone file, or a rule such as `EST5EDT,M3.2.0,M11.1.0`.
    pub fn named(name: &str) -> Option<Zone> {
        let name = name.strip_prefix(':').unwrap_or(name);
        if matches!(name, "" | "UTC" | "GMT" | "Etc/UTC") {
            return Some(Zone::utc());
        }
        if name.starts_with('/') {
            return Zone::at_path(name);
        }
        let mut folders = Vec::from_iter(env::var_os("TZDIR").map(PathBuf::from));
        folders.extend(ZONE_FOLDERS.iter().map(PathBuf::from));
        for folder in folders.iter().filter(|folder| folder.is_absolute()) {
            if let Some(offsets) = read_file(&folder.join(name)) {
                return Some(Zone::new(name, offsets));
            }
        }
        let rule = Some(Rule::parse(name)?);
        Some(Zone::new(
            name,
            Offsets {
                rule,
                ..Offsets::default()
            },
        ))
    }

    /// `/etc/localtime` changes when its user travels, so the zone is named by the link's target or by its present rule.
    fn at_path(path: &str) -> Option<Zone> {
        let offsets = read_file(Path::new(path))?;
        let target = std::fs::read_link(path).unwrap_or(path.into());
        let target = target.to_string_lossy();
        let name = match (target.rsplit_once("/zoneinfo/"), &offsets.rule) {
            (Some((_, name)), _) => name.into(),
            (None, Some(rule)) => rule.text.clone(),
            (None, None) => path.into(),
        };
        Some(Zone::new(&name, offsets))
    }

    /// A name to show or store, from which [`Zone::named`] finds the zone again.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Milliseconds that clocks are ahead of UTC at `time`. They make whole minutes, as RFC 3339 and cron need.
    pub fn offset(&self, time: Time) -> i64 {
        let changes = &self.offsets.changes;
        let past = changes.partition_point(|(change, _)| *change <= time);
        let exact = match &self.offsets.rule {
            Some(rule) if past == changes.len() => rule.offset(time),
            _ if past == 0 => self.offsets.first,
            _ => changes[past - 1].1,
        };
        exact / MINUTE * MINUTE
    }

    /// `time` moved so that its UTC reading is what this zone's clocks show.
    pub fn wall_clock(&self, time: Time) -> Time {
        time.plus(self.offset(time))
    }

    /// Such as `2027-01-04T09:01:11+01:00`.
    pub fn format(&self, time: Time) -> String {
        self.wall_clock(time).reading() + &self.format_offset(time)
    }

    /// Such as `2027-01-04T09:01:11.250+01:00`.
    pub fn format_with_milliseconds(&self, time: Time) -> String {
        let reading = self.wall_clock(time).reading();
        format!(
            "{reading}.{:03}{}",
            time.0.rem_euclid(SECOND),
            self.format_offset(time)
        )
    }

    fn format_offset(&self, time: Time) -> String {
        let offset = self.offset(time);
        let sign = if offset < 0 { '-' } else { '+' };
        format!(
            "{sign}{:02}:{:02}",
            offset.abs() / HOUR,
            offset.abs() % HOUR / MINUTE
        )
    }
}

fn read_file(path: &Path) -> Option<Offsets> {
    tzif::parse(&files::read(path, MAX_FILE_BYTES).ok()??)
}
