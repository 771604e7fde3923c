//! The MCP server on standard input and output: one JSON-RPC message to a line.
//!
//! One thread waits on the client and on the runs that it asked for, so a long run blocks no other request.

mod lines;
mod protocol;
mod response;
mod runs;
mod tools;

use crate::error::{Context, Result};
use crate::json::{self, Json};
use crate::repo::Project;
use crate::sys::signals::Signals;
use crate::sys::streams::{Stream, wait_readable};
use lines::{Line, Lines, MAX_LINE_MIB};
use protocol::{Answer, Server};
use response::{INVALID_REQUEST, PARSE_ERROR};
use runs::PendingRun;
use std::io::{self, Read, Write};
use std::os::fd::AsFd;
use std::process::Child;
use std::time::{Duration, Instant};

/// A batch's answers are all held in memory, and each may be far larger than its request.
const MAX_BATCH: usize = 100;
/// How long we wait for runs after the client has closed our input.
const GRACE_PERIOD: Duration = Duration::from_secs(2);

/// The responses that go out in one line: one, or a batch's.
#[derive(Default)]
struct Reply {
    is_batch: bool,
    responses: Vec<Json>,
    runs: Vec<PendingRun>,
}

struct Connection<'a> {
    server: Server<'a>,
    lines: Lines,
    unsent: Vec<Reply>,
    /// Runs that no request waits for any more, until they are reaped.
    released: Vec<Child>,
    input_closed_at: Option<Instant>,
}

/// Serves until the input ends or a signal comes. Runs outlive the server.
pub fn serve(project: &Project) -> Result<()> {
    let signals = Signals::catch(false).to("catch signals")?;
    let mut connection = Connection {
        server: Server::new(project),
        lines: Lines::default(),
        unsent: Vec::new(),
        released: Vec::new(),
        input_closed_at: None,
    };
    while signals.stop_request().is_none() && !connection.is_over() {
        connection.wait_and_read(&signals);
        match connection.send_finished() {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => break,
            sent => sent.to("answer the client")?,
        }
    }
    Ok(())
}

impl Connection<'_> {
    /// How long we may still wait, once the input has closed.
    fn time_left(&self) -> Option<Duration> {
        Some(GRACE_PERIOD.saturating_sub(self.input_closed_at?.elapsed()))
    }

    fn is_over(&self) -> bool {
        self.time_left()
            .is_some_and(|left| left.is_zero() || self.unsent.is_empty())
    }

    /// Sleeps until the client, a run or a signal has something, and takes what there is.
    fn wait_and_read(&mut self, signals: &Signals) {
        let input = self
            .input_closed_at
            .is_none()
            .then(|| Stream::Input.as_fd());
        let mut sources = vec![input, Some(signals.as_fd())];
        let mut limit = self.time_left();
        for run in self.unsent.iter().flat_map(|reply| &reply.runs) {
            sources.push(Some(run.as_fd()));
            let left = run.deadline.saturating_duration_since(Instant::now());
            limit = Some(limit.map_or(left, |limit| limit.min(left)));
        }
        let is_readable = wait_readable(&sources, limit);
        self.released
            .retain_mut(|child| matches!(child.try_wait(), Ok(None)));
        self.read_runs(&is_readable[2..]);
        if is_readable[0] {
            self.read_input();
        }
    }

    /// `is_readable` has an entry for each run, in order.
    fn read_runs(&mut self, is_readable: &[bool]) {
        let mut is_readable = is_readable.iter();
        for reply in &mut self.unsent {
            for mut run in std::mem::take(&mut reply.runs) {
                let has_ended = is_readable.next() == Some(&true) && !run.read_more();
                if has_ended {
                    reply.responses.push(run.response(self.server.project));
                } else if run.deadline <= Instant::now() {
                    reply
                        .responses
                        .push(run.early_response(self.server.project));
                    self.released.push(run.release());
                } else {
                    reply.runs.push(run);
                }
            }
        }
    }

    fn read_input(&mut self) {
        let mut buffer = [0; 64 << 10];
        let lines = match Stream::Input.read(&mut buffer) {
            Ok(count @ 1..) => self.lines.push(&buffer[..count]),
            _ => {
                self.input_closed_at = Some(Instant::now());
                // The last message may lack its newline.
                self.lines.push(b"\n")
            }
        };
        for line in lines {
            match line {
                Line::Whole(bytes) => self.take_line(bytes.trim_ascii()),
                Line::TooLong => {
                    let cause =
                        format!("the message is larger than the limit of {MAX_LINE_MIB} MiB");
                    self.refuse(None, INVALID_REQUEST, &cause);
                }
            }
        }
    }

    fn take_line(&mut self, line: &[u8]) {
        if line.is_empty() {
            return;
        }
        let (message, mut mistakes) = match json::parse_message(line) {
            Ok(parsed) => parsed,
            Err(mistake) => (Json::default(), vec![mistake]),
        };
        if !mistakes.is_empty() {
            mistakes.truncate(1);
            let cause = json::describe("message", line, mistakes);
            return self.refuse(protocol::id_of(&message), PARSE_ERROR, &cause);
        }
        match message.as_list().filter(|_| self.server.takes_batches()) {
            None | Some([]) => self.take_messages(&[message], false),
            Some(batch) if batch.len() <= MAX_BATCH => self.take_messages(batch, true),
            Some(_) => {
                let cause = format!("the batch has more requests than the limit of {MAX_BATCH}");
                self.refuse(None, INVALID_REQUEST, &cause);
            }
        }
    }

    fn take_messages(&mut self, messages: &[Json], is_batch: bool) {
        let mut reply = Reply {
            is_batch,
            ..Reply::default()
        };
        for message in messages {
            match self.server.answer(message) {
                Answer::Nothing => {}
                Answer::Now(response) => reply.responses.push(response),
                Answer::Later(run) => reply.runs.push(run),
                Answer::Cancel(id) => self.cancel(&id),
            }
        }
        self.unsent.push(reply);
    }

    /// A cancelled request gets no response.
    fn cancel(&mut self, id: &Json) {
        for reply in &mut self.unsent {
            for run in reply.runs.extract_if(.., |run| run.responder.id == *id) {
                self.released.push(run.release());
            }
        }
    }

    fn refuse(&mut self, id: Option<&Json>, code: i64, cause: &str) {
        self.unsent.push(Reply {
            responses: vec![response::failure(id, code, cause)],
            ..Reply::default()
        });
    }

    fn send_finished(&mut self) -> io::Result<()> {
        for mut reply in self.unsent.extract_if(.., |reply| reply.runs.is_empty()) {
            let message = match reply.responses.len() {
                0 => continue,
                _ if reply.is_batch => Json::list(reply.responses),
                _ => reply.responses.remove(0),
            };
            Stream::Output.write_all((message.line() + "\n").as_bytes())?;
        }
        Ok(())
    }
}
