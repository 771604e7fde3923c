//! One started program with everything that it starts in turn.
//!
//! The calling process must have no other children: every child is taken to be part of the tree.

use super::platform;
use super::spawn::{Program, Spawner};
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

/// A running program and its descendants.
pub struct Tree {
    leader: libc::pid_t,
    /// Once the group has been seen empty, its number may be somebody else's.
    group_exists: bool,
    has_children: bool,
    code: Option<i32>,
}

impl Tree {
    pub fn start(spawner: &Spawner, program: &Program) -> io::Result<Tree> {
        Ok(Tree {
            leader: spawner.spawn(program)?,
            group_exists: true,
            has_children: true,
            code: None,
        })
    }

    /// Collects the processes that have ended.
    pub fn reap(&mut self) {
        loop {
            let mut status = 0;
            // SAFETY: `status` outlives the call.
            match unsafe { libc::waitpid(-1, &raw mut status, libc::WNOHANG) } {
                ended if ended == self.leader && self.code.is_none() => {
                    let status = ExitStatus::from_raw(status);
                    self.code = status.code().or(status.signal().map(|signal| -signal));
                }
                1.. => {}
                none => break self.has_children = none == 0,
            }
        }
        // SAFETY: signal 0 only asks whether the group exists.
        self.group_exists = self.group_exists
            && (self.code.is_none() || unsafe { libc::killpg(self.leader, 0) } == 0);
    }

    /// The leader's exit code, or minus the signal that ended it.
    pub fn code(&self) -> Option<i32> {
        self.code
    }

    /// Whether nothing was left at the last [`Tree::reap`].
    pub fn is_gone(&self) -> bool {
        !self.has_children && !self.group_exists
    }

    /// Asks every process to stop.
    pub fn terminate(&self) {
        self.signal(libc::SIGTERM);
        self.signal(libc::SIGCONT);
    }

    /// Stops every process.
    pub fn kill(&self) {
        self.signal(libc::SIGKILL);
    }

    fn signal(&self, signal: libc::c_int) {
        // SAFETY: the calls take plain numbers.
        unsafe {
            // Listed first, while their parents still live. Group members must not get the signal twice.
            for outsider in platform::descendants()
                .into_iter()
                .filter(|pid| libc::getpgid(*pid) != self.leader)
            {
                libc::kill(outsider, signal);
            }
            if self.group_exists {
                libc::killpg(self.leader, signal);
            }
        }
    }
}

/// Kills what this process has adopted from a child that died.
pub fn kill_adopted() {
    for _ in 0..100 {
        let adopted = platform::descendants();
        if adopted.is_empty() {
            return;
        }
        // SAFETY: the calls take plain numbers and a status pointer that may be null.
        unsafe {
            let killed: Vec<_> = adopted
                .into_iter()
                .filter(|pid| libc::kill(*pid, libc::SIGKILL) == 0)
                .collect();
            for pid in killed {
                libc::waitpid(pid, std::ptr::null_mut(), 0);
            }
        }
    }
}
