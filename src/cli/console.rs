//! Printing: colour and a live line on a terminal, plain text in a pipe, and no stray commands under GitHub Actions.

use super::exit::Ending;
use crate::error::{Context, Result};
use crate::report::github;
use crate::report::screen::Screen;
use crate::report::{Painter, unpainted};
use crate::results::outcome::Status;
use crate::sys::streams::{Stream, terminal_size};
use crate::text;
use std::io::{self, ErrorKind, IsTerminal, Write};
use std::os::fd::AsFd;
use std::time::Duration;

const ERASE_LINE: &str = "\r\x1b[K";

pub fn write(mut stream: Stream, text: &str) -> io::Result<()> {
    if github::is_active() {
        stream.write_all(github::defuse(text).as_bytes())
    } else {
        stream.write_all(text.as_bytes())
    }
}

/// Prints on standard output. A reader that has left, as `head` does, is no error.
pub fn print(text: &str) -> Result<()> {
    match write(Stream::Output, text) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.to("print"),
    }
}

/// Prints the whole answer of a command that has nothing left to do.
pub fn answer(text: &str) -> Result<Ending> {
    print(text)?;
    Ok(Ending::Done)
}

/// Prints each line of `message` on standard error, under our name.
pub fn warn(message: &str) {
    let mut text = String::new();
    for line in text::visible(message).lines() {
        let label = if line.starts_with("usage: ") {
            ""
        } else {
            "routines: "
        };
        text += &format!("{label}{line}\n");
    }
    let _ = write(Stream::Error, &text);
}

pub fn is_terminal() -> bool {
    Stream::Output.as_fd().is_terminal()
        && std::env::var_os("TERM").is_none_or(|kind| kind != "dumb")
}

/// `None` in a pipe.
pub fn screen() -> Option<Screen> {
    if !is_terminal() {
        return None;
    }
    let (columns, rows) = terminal_size().unwrap_or((80, 24));
    Some(Screen {
        columns,
        rows,
        paint: painter(),
    })
}

pub fn painter() -> Painter {
    if !is_terminal() || std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty()) {
        return unpainted;
    }
    |status| {
        let colour = match status {
            Status::Ok => 32,
            Status::Attention => 33,
            Status::Skipped => 36,
            Status::Fail | Status::Timeout => 31,
        };
        format!("\x1b[{colour}m{}\x1b[0m", status.name())
    }
}

/// A run's output. The run goes on even when nobody can be told.
pub struct Progress {
    has_live_line: bool,
}

impl Progress {
    pub fn new() -> Progress {
        Progress {
            has_live_line: false,
        }
    }

    pub fn say(&mut self, line: &str) {
        self.clear();
        let _ = write(Stream::Output, &format!("{line}\n"));
    }

    pub fn show_running(&mut self, running: &[(&str, Duration)]) {
        let Some(screen) = screen() else {
            return;
        };
        let mut each = Vec::new();
        for (name, elapsed) in running {
            each.push(format!("{name} {:.1} s", elapsed.as_secs_f64()));
        }
        let line = format!("  running {}", each.join(", "));
        // A line that wraps cannot be erased.
        let fitting = text::head(&line, screen.columns - 1);
        let _ = write(Stream::Output, &format!("{ERASE_LINE}{fitting}"));
        self.has_live_line = true;
    }

    pub fn clear(&mut self) {
        if std::mem::take(&mut self.has_live_line) {
            let _ = write(Stream::Output, ERASE_LINE);
        }
    }
}
