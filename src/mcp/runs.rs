//! `RoutinesRun`: the `run` command as a child process, which the server can wait on and stop.

use super::protocol::Request;
use super::tools;
use crate::error::{Context, Error, Result};
use crate::json::Json;
use crate::repo::Project;
use crate::sys::{process, signals};
use crate::text;
use std::io::{self, PipeReader, Read};
use std::os::fd::{AsFd, BorrowedFd};
use std::process::{Child, Command, Stdio};

const MAX_TRANSCRIPT_BYTES: usize = 8000;

/// A `routines run`. Dropping it stops it.
pub struct Started {
    child: Child,
    output: PipeReader,
}

/// A run that a request waits for.
pub struct Running {
    pub request: Request,
    run: Started,
    transcript: Vec<u8>,
    is_cancelled: bool,
}

pub fn start(project: &Project, arguments: &Json) -> Result<Started> {
    let spawn = || {
        let mut command = Command::new(process::own_path()?);
        command
            .arg("-C")
            .arg(project.root())
            .arg("--registry")
            .arg(&project.registry);
        if let Some(folder) = project.store.chosen_path() {
            command.arg("--state").arg(folder);
        }
        command.arg("run").arg(
            arguments
                .text("name")
                .filter(|name| !name.is_empty())
                .map_or("--due".into(), |name| format!("--name={name}")),
        );
        let (output, writer) = io::pipe()?;
        let child = command
            .env_remove("GITHUB_ACTIONS")
            .stdin(Stdio::null())
            .stdout(writer.try_clone()?)
            .stderr(writer)
            .spawn()?;
        Ok(Started { child, output })
    };
    spawn().to("start the run")
}

impl Started {
    pub fn answering(self, request: Request) -> Running {
        Running {
            request,
            run: self,
            transcript: Vec::new(),
            is_cancelled: false,
        }
    }
}

impl Drop for Started {
    fn drop(&mut self) {
        if matches!(self.child.try_wait(), Ok(None)) {
            signals::terminate(&self.child);
        }
    }
}

impl Running {
    pub fn cancel(&mut self) {
        self.is_cancelled = true;
        signals::terminate(&self.run.child);
    }

    /// Reads what the run has printed; `false` once it has ended.
    pub fn read_more(&mut self) -> bool {
        let mut buffer = [0; 4096];
        let count = self.run.output.read(&mut buffer).unwrap_or(0);
        self.transcript.extend(&buffer[..count]);
        count > 0
    }

    /// The response for a run that has ended. A cancelled request gets none.
    pub fn response(mut self, project: &Project) -> Option<Json> {
        let code = self.run.child.wait().ok().and_then(|status| status.code());
        let transcript = String::from(text::tail(
            &String::from_utf8_lossy(&self.transcript),
            MAX_TRANSCRIPT_BYTES,
        ));
        // Exit 1 is a finding, which is what the tool is for.
        let result = match code {
            Some(0 | 1) => tools::status(project).map(|status| format!("{transcript}\n{status}")),
            _ => Err(Error::usage(transcript)),
        };
        (!self.is_cancelled).then(|| self.request.tool_result(result))
    }
}

impl AsFd for Running {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.run.output.as_fd()
    }
}
