//! `RoutinesRun`: the `run` command as a child process, which the server can wait on and stop.

use super::response::Responder;
use super::tools::{self, ToolInput};
use crate::error::{Context, Error, Result};
use crate::json::Json;
use crate::repo::Project;
use crate::sys::{process, signals};
use std::io::{self, PipeReader, Read};
use std::os::fd::{AsFd, BorrowedFd};
use std::process::{Child, Stdio};

const MAX_TRANSCRIPT_BYTES: usize = 8000;

/// A `routines run` that a request waits for. Dropping it stops the run.
pub struct PendingRun {
    pub responder: Responder,
    child: Child,
    output: PipeReader,
    /// The end of what the run has printed.
    transcript: Vec<u8>,
    is_cancelled: bool,
}

impl PendingRun {
    pub fn start(input: &ToolInput, responder: Responder) -> Result<PendingRun> {
        let (child, output) = spawn(input.project, input.text("name")).to("start the run")?;
        Ok(PendingRun {
            responder,
            child,
            output,
            transcript: Vec::new(),
            is_cancelled: false,
        })
    }

    pub fn cancel(&mut self) {
        self.is_cancelled = true;
        signals::terminate(&self.child);
    }

    /// Reads what the run has printed; `false` once it has ended.
    pub fn read_more(&mut self) -> bool {
        let mut buffer = [0; 4096];
        let count = self.output.read(&mut buffer).unwrap_or(0);
        self.transcript.extend(&buffer[..count]);
        let excess = self.transcript.len().saturating_sub(MAX_TRANSCRIPT_BYTES);
        self.transcript.drain(..excess);
        count > 0
    }

    /// The response for a run that has ended. A cancelled request gets none.
    pub fn response(mut self, project: &Project) -> Option<Json> {
        let code = self.child.wait().ok().and_then(|status| status.code());
        if self.is_cancelled {
            return None;
        }
        let transcript = String::from_utf8_lossy(&self.transcript);
        let result = match code {
            // Exit 1 is a finding, which is what the tool is for.
            Some(0 | 1) => tools::status(project).map(|status| format!("{transcript}\n{status}")),
            _ => Err(Error::usage(transcript)),
        };
        Some(self.responder.tool_result(result))
    }
}

impl AsFd for PendingRun {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.output.as_fd()
    }
}

impl Drop for PendingRun {
    fn drop(&mut self) {
        if matches!(self.child.try_wait(), Ok(None)) {
            signals::terminate(&self.child);
        }
    }
}

/// Starts the routine called `name`, or else those that are due.
fn spawn(project: &Project, name: Option<&str>) -> io::Result<(Child, PipeReader)> {
    let mut command = process::own_command()?;
    command.arg("-C").arg(project.root());
    command.arg("--registry").arg(&project.registry);
    if let Some(folder) = project.store.chosen_path() {
        command.arg("--state").arg(folder);
    }
    command.arg("run");
    match name {
        // With the `=`, a name that starts with dashes is still a name.
        Some(name) => command.arg(format!("--name={name}")),
        None => command.arg("--due"),
    };
    // The output goes to a model, which has no use for annotations.
    command.env_remove("GITHUB_ACTIONS");
    let (output, writer) = io::pipe()?;
    command
        .stdin(Stdio::null())
        .stdout(writer.try_clone()?)
        .stderr(writer);
    Ok((command.spawn()?, output))
}
