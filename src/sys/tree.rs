//! One started program with everything that it starts in turn.

use super::platform;
use super::spawn::Leader;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

/// Which processes count as the program's.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    /// Its process group. Our other children are left alone.
    Group,
    /// Every child of ours, with all below it.
    Descendants,
}

/// A running program and its descendants.
pub struct Tree {
    leader: libc::pid_t,
    reach: Reach,
    /// Once the group has been seen empty, its number may be somebody else's.
    group_exists: bool,
    has_children: bool,
    code: Option<i32>,
}

impl Tree {
    pub fn new(leader: Leader, reach: Reach) -> Tree {
        Tree {
            leader: leader.0,
            reach,
            group_exists: true,
            has_children: true,
            code: None,
        }
    }

    /// Collects the processes that have ended.
    pub fn reap(&mut self) {
        let wanted = match self.reach {
            Reach::Group => -self.leader,
            Reach::Descendants => -1,
        };
        loop {
            let mut status = 0;
            // SAFETY: `status` outlives the call.
            let ended = unsafe { libc::waitpid(wanted, &raw mut status, libc::WNOHANG) };
            if ended <= 0 {
                self.has_children = ended == 0;
                break;
            }
            if ended == self.leader && self.code.is_none() {
                let status = ExitStatus::from_raw(status);
                self.code = status.code().or(status.signal().map(|signal| -signal));
            }
        }
        if !self.has_children {
            // A library's host may have collected the leader itself. An exit that we never saw is no pass.
            self.code.get_or_insert(-libc::SIGCHLD);
        }
        if self.group_exists && self.code.is_some() {
            // SAFETY: signal 0 only asks whether the group exists.
            self.group_exists = unsafe { libc::killpg(self.leader, 0) } == 0;
        }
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
        // Listed first, while their parents still live.
        let descendants = match self.reach {
            Reach::Group => Vec::new(),
            Reach::Descendants => platform::descendants(),
        };
        // SAFETY: the calls take plain numbers.
        unsafe {
            for process in descendants {
                // The group's members must not get the signal twice.
                if libc::getpgid(process) != self.leader {
                    libc::kill(process, signal);
                }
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
        let mut adopted = platform::descendants();
        if adopted.is_empty() {
            return;
        }
        // SAFETY: the calls take plain numbers and a status pointer that may be null.
        unsafe {
            adopted.retain(|process| libc::kill(*process, libc::SIGKILL) == 0);
            for process in adopted {
                libc::waitpid(process, std::ptr::null_mut(), 0);
            }
        }
    }
}
