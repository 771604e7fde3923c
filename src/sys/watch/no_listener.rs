//! Only Linux lets one process answer another's system calls.

use super::{Answer, Pending};
use std::io;
use std::os::fd::{AsFd, BorrowedFd};

/// A listener cannot exist here.
pub enum Listener {}

impl Listener {
    pub(super) fn install() -> io::Result<Listener> {
        Err(io::Error::other("only Linux can watch writes"))
    }

    pub fn receive(&self) -> Option<Pending> {
        match *self {}
    }

    pub fn answer(&self, _: &Pending, _: Answer) {
        match *self {}
    }
}

impl AsFd for Listener {
    fn as_fd(&self) -> BorrowedFd<'_> {
        match *self {}
    }
}
