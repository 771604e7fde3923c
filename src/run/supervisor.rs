//! A supervisor: a copy of this process that runs routines one at a time.
//!
//! It adopts all that a routine starts, so with one supervisor for each job, no cleanup touches another routine. It
//! has a session of its own and holds the run lock too, so when the run is killed it cleans up before another begins.

use super::execute::{Executor, Setting};
use crate::json;
use crate::registry::Registry;
use crate::results::outcome::Outcome;
use crate::sandbox::scratch::Scratch;
use crate::sys::process::{self, Forked};
use crate::sys::signals::Signals;
use crate::sys::spawn::Spawner;
use crate::sys::streams::wait_readable;
use crate::sys::{become_reaper, hide_process};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, RawFd};
use std::os::unix::net::UnixStream;

/// The run's end of a supervisor. Dropping it stops whatever runs there, and waits until that is done.
pub struct Supervisor {
    channel: BufReader<UnixStream>,
    _process: Forked,
}

impl Supervisor {
    pub fn start(
        registry: &Registry,
        setting: &Setting,
        lock: RawFd,
        scratch: &Scratch,
        slot: usize,
    ) -> io::Result<Supervisor> {
        let (ours, theirs) = UnixStream::pair()?;
        let mut keep = vec![theirs.as_raw_fd(), lock];
        keep.extend(
            setting
                .confinement
                .as_ref()
                .map(|sandbox| sandbox.ruleset.descriptor()),
        );
        let process = process::fork(&keep, None, || {
            // On any error the channel closes, which is how the run hears of it.
            let _ = serve(registry, setting, &theirs, &scratch.slot(slot));
            // A killed run cannot remove its own folder; the last supervisor to leave succeeds.
            let _ = std::fs::remove_dir(scratch.path());
        })?;
        Ok(Supervisor {
            channel: BufReader::new(ours),
            _process: process,
        })
    }

    /// Starts the routine at `index` in the registry.
    pub fn assign(&self, index: usize) -> io::Result<()> {
        self.channel.get_ref().write_all(&index.to_ne_bytes())
    }

    /// Its result, once [`Supervisor::as_fd`] is readable. `None` if the supervisor was stopped.
    pub fn result(&mut self) -> Option<Outcome> {
        let mut line = String::new();
        self.channel.read_line(&mut line).ok()?;
        Outcome::from_json(json::parse(line.as_bytes()).ok()?).ok()
    }

    /// Tells it to stop without waiting, so that several can clean up at once.
    pub fn dismiss(&self) {
        let _ = self.channel.get_ref().shutdown(std::net::Shutdown::Both);
    }
}

impl AsFd for Supervisor {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.channel.get_ref().as_fd()
    }
}

fn serve(
    registry: &Registry,
    setting: &Setting,
    mut channel: &UnixStream,
    temporary: &Scratch,
) -> io::Result<()> {
    become_reaper();
    // Under this name `pkill routines` leaves it to clean up.
    hide_process(c"routine-watch");
    setting
        .credentials
        .names
        .iter()
        .for_each(|name| process::erase_variable(name));
    let signals = Signals::catch(true)?;
    std::env::set_current_dir(setting.root)?;
    let executor = Executor {
        spawner: Spawner::new()?,
        setting,
        signals: &signals,
        run: channel.as_fd(),
        temporary: temporary.path(),
    };
    temporary.renew();
    while signals.stop_request().is_none() {
        if !wait_readable(&[Some(executor.run), Some(signals.as_fd())], None)[0] {
            signals.acknowledge();
            continue;
        }
        let mut index = [0; size_of::<usize>()];
        channel.read_exact(&mut index)?;
        let Some(outcome) = executor.execute(&registry.routines[usize::from_ne_bytes(index)])
        else {
            break;
        };
        channel.write_all((outcome.to_json().line() + "\n").as_bytes())?;
        temporary.renew();
    }
    Ok(())
}
