//! The MCP server on standard input and output: one JSON-RPC message to a line.
//!
//! One thread waits on the client and on the runs that it asked for, so a long run blocks no other request.

mod protocol;
mod runs;
mod tools;

use crate::error::{Context, Result};
use crate::json::{self, Json};
use crate::repo::Project;
use crate::sys::signals::Signals;
use crate::sys::streams::{Stream, wait_readable};
use protocol::{Answer, Server, failure};
use runs::Running;
use std::io::{Read, Write};
use std::os::fd::AsFd;
use std::time::{Duration, Instant};

const MAX_MESSAGE_BYTES: usize = 16 << 20;
/// How long runs may go on after the client has closed our input.
const FAREWELL: Duration = Duration::from_secs(2);

/// The answers that go out in one line: one, or a batch's.
struct Reply {
    is_batch: bool,
    ready: Vec<Json>,
    running: Vec<Running>,
}

struct Connection<'a> {
    server: Server<'a>,
    waiting: Vec<Reply>,
    line: Vec<u8>,
    /// Whether the rest of this line is being thrown away.
    is_oversize: bool,
}

/// Serves until the input ends or a signal comes. Runs that are still going are stopped.
pub fn serve(project: &Project) -> Result<()> {
    let (signals, input) = (
        Signals::catch(false).to("catch signals")?,
        Stream::Input.file(),
    );
    let mut connection = Connection {
        server: Server::new(project),
        waiting: Vec::new(),
        line: Vec::new(),
        is_oversize: false,
    };
    let (mut buffer, mut closed_at) = (vec![0; 64 << 10], None::<Instant>);
    while signals.stop_request().is_none()
        && closed_at.is_none_or(|at| !connection.waiting.is_empty() && at.elapsed() < FAREWELL)
    {
        let runs = connection
            .waiting
            .iter()
            .flat_map(|reply| &reply.running)
            .map(|run| Some(run.as_fd()));
        let sources: Vec<_> = [
            closed_at.is_none().then(|| input.as_fd()),
            Some(signals.as_fd()),
        ]
        .into_iter()
        .chain(runs)
        .collect();
        let ready = wait_readable(
            &sources,
            closed_at.map(|at| FAREWELL.saturating_sub(at.elapsed())),
        );
        connection.follow_runs(&ready[2..]);
        if ready[0] {
            match (&*input).read(&mut buffer) {
                Ok(count @ 1..) => connection.receive(&buffer[..count]),
                _ => {
                    connection.receive(b"\n");
                    closed_at = Some(Instant::now());
                }
            }
        }
        if !connection.send_finished() {
            break;
        }
    }
    Ok(())
}

impl Connection<'_> {
    fn receive(&mut self, bytes: &[u8]) {
        for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
            if !self.is_oversize {
                self.line.extend(piece);
            }
            if self.line.len() > MAX_MESSAGE_BYTES + 1 {
                (self.line, self.is_oversize) = (Vec::new(), true);
                self.refuse(
                    None,
                    protocol::INVALID_REQUEST,
                    "the message is larger than the limit of 16 MiB",
                );
            }
            if piece.ends_with(b"\n") && !std::mem::take(&mut self.is_oversize) {
                let line = std::mem::take(&mut self.line);
                self.take_message(line.trim_ascii());
            }
        }
    }

    fn refuse(&mut self, id: Option<&Json>, code: i64, message: &str) {
        self.waiting.push(Reply {
            is_batch: false,
            ready: vec![failure(id, code, message)],
            running: Vec::new(),
        });
    }

    fn take_message(&mut self, line: &[u8]) {
        let (message, mistakes) = match json::parse_loosely(line) {
            _ if line.is_empty() => return,
            Ok(read) => read,
            Err(mistake) => (Json::default(), vec![mistake]),
        };
        if let Some(mistake) = mistakes.into_iter().next() {
            return self.refuse(
                protocol::id_of(&message),
                protocol::PARSE_ERROR,
                &json::describe("message", line, vec![mistake]),
            );
        }
        let batch = message
            .as_list()
            .filter(|batch| !batch.is_empty() && self.server.takes_batches());
        let mut reply = Reply {
            is_batch: batch.is_some(),
            ready: Vec::new(),
            running: Vec::new(),
        };
        for request in batch.unwrap_or(std::slice::from_ref(&message)) {
            match self.server.answer(request) {
                Answer::Nothing => {}
                Answer::Now(response) => reply.ready.push(response),
                Answer::Later(run) => reply.running.push(run),
                Answer::Cancel(id) => {
                    self.waiting
                        .iter_mut()
                        .flat_map(|reply| &mut reply.running)
                        .filter(|run| run.request.id == id)
                        .for_each(Running::cancel);
                }
            }
        }
        self.waiting.push(reply);
    }

    /// `ready` has an entry for each run, in order.
    fn follow_runs(&mut self, ready: &[bool]) {
        let mut ready = ready.iter();
        for reply in &mut self.waiting {
            for run in reply
                .running
                .extract_if(.., |run| ready.next() == Some(&true) && !run.read_more())
            {
                reply.ready.extend(run.response(self.server.project));
            }
        }
    }

    /// `false` when the client no longer listens.
    fn send_finished(&mut self) -> bool {
        let finished = self
            .waiting
            .extract_if(.., |reply| reply.running.is_empty())
            .filter(|reply| !reply.ready.is_empty());
        let lines = finished
            .map(|reply| if reply.is_batch { Json::list(reply.ready).line() } else { reply.ready[0].line() } + "\n");
        Stream::Output
            .write_all(lines.collect::<String>().as_bytes())
            .is_ok()
    }
}
