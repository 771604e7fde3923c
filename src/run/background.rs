//! Hands a prepared run, lock and all, to a detached process that writes to `last-run.log`.

use super::{Options, Run};
use crate::error::{Context, Result};
use crate::report::{closing_line, event_line, opening_line, unpainted};
use crate::sys::process;
use crate::text;
use crate::time::Time;
use std::fs::File;
use std::io::{self, PipeReader, Seek, SeekFrom, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::FileExt;

pub const LOG: &str = "last-run.log";
const MAX_LOG_BYTES: u64 = 256 << 10;

/// Starts `run`, heading its log with `title`. The pipe that it returns ends when the run has saved its results.
pub fn start(run: Run, options: &Options, title: &str) -> Result<PipeReader> {
    let (mut log, path) = (run.folder.open(LOG)?, run.folder.path().join(LOG));
    let heading = format!(
        "\n== {} routines {}\n{}\n",
        Time::now()?,
        text::one_line(title),
        opening_line(&run)
    );
    make_room(&log)
        .and_then(|()| log.seek(SeekFrom::End(0)))
        .and_then(|_| log.write_all(heading.as_bytes()))
        .on("write", &path)?;
    run.lock.show_running(&run.names()[..1]);
    let (ended, alive) = io::pipe().to("make a pipe")?;
    let closing = closing_line(run.folder.path());
    let keep = [run.lock.descriptor(), alive.as_raw_fd(), log.as_raw_fd()];
    process::detach(&keep, &log, || {
        let say = |line: String| drop((&log).write_all((text::visible(&line) + "\n").as_bytes()));
        let ended = run.execute(options, &mut |event| {
            event_line(&event, options, unpainted)
                .into_iter()
                .for_each(say)
        });
        say(ended.map_or_else(|error| format!("routines: {error}"), |_| closing));
    })
    .to("start a background run")?;
    Ok(ended)
}

/// Cuts a full log to its newer half, at a line's start.
fn make_room(log: &File) -> io::Result<()> {
    let length = log.metadata()?.len();
    if length > MAX_LOG_BYTES {
        let mut newer = vec![0; MAX_LOG_BYTES as usize / 2];
        log.read_exact_at(&mut newer, length - MAX_LOG_BYTES / 2)?;
        let newer = &newer[newer.iter().position(|byte| *byte == b'\n').unwrap_or(0)..];
        log.write_all_at(newer, 0)?;
        log.set_len(newer.len() as u64)?;
    }
    Ok(())
}
