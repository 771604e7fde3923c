//! `RoutinesRun`: the `run` command as a detached process, which a request waits for as long as its client will.
//!
//! Nothing here stops a run. Whatever becomes of the request, the client or this server, its results are saved.

use super::response::Responder;
use super::tools::{self, ToolInput};
use crate::error::{Context, Error, Result, refuse};
use crate::json::Json;
use crate::registry::Registry;
use crate::repo::{Project, holds};
use crate::report::overview::Overview;
use crate::results::state::State;
use crate::sys::process;
use crate::text::{escape_for_agent, name_list};
use crate::time::{DAY, Time, parse_duration};
use std::io::{self, PipeReader, Read};
use std::os::fd::{AsFd, BorrowedFd};
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

/// Many clients give up on a call after 60 s, and the answer needs time for a look at the files.
const PATIENCE: Duration = Duration::from_secs(40);
const MAX_WARNING_BYTES: usize = 8000;
const NAME_LIST_BYTES: usize = 500;

/// A `routines run` that has not ended.
pub struct PendingRun {
    pub responder: Responder,
    /// When the request is answered, even if the run goes on.
    pub deadline: Instant,
    /// The routines that it runs, for a message.
    names: String,
    child: Child,
    errors: PipeReader,
    /// The end of what the run has printed on standard error.
    warnings: Vec<u8>,
}

impl PendingRun {
    /// `None` if there is nothing to run.
    pub fn start(input: &ToolInput, responder: Responder) -> Result<Option<PendingRun>> {
        let deadline = Instant::now() + patience(input)?;
        let names = chosen(input)?;
        if names.is_empty() {
            return Ok(None);
        }
        // Some clients call tools without asking, so not even a name counts as the user's wish.
        if let Some(hold) = holds::check(input.project) {
            refuse!(Usage, "{}", hold.for_model());
        }
        let (child, errors) = spawn(input.project, &names).to("start the run")?;
        Ok(Some(PendingRun {
            responder,
            deadline,
            names: name_list(&names, NAME_LIST_BYTES),
            child,
            errors,
            warnings: Vec::new(),
        }))
    }

    /// Reads what the run has printed; `false` once it has ended.
    pub fn read_more(&mut self) -> bool {
        let mut buffer = [0; 4096];
        let count = self.errors.read(&mut buffer).unwrap_or(0);
        self.warnings.extend(&buffer[..count]);
        let excess = self.warnings.len().saturating_sub(MAX_WARNING_BYTES);
        self.warnings.drain(..excess);
        count > 0
    }

    /// The response for a run that has ended.
    pub fn response(mut self, project: &Project) -> Json {
        let code = self.child.wait().ok().and_then(|status| status.code());
        let result = match code {
            // Exit 1 is a finding, which is what the tool is for.
            Some(0 | 1) => self.with_status(project, &format!("Ran {}.", self.names)),
            Some(_) => Err(Error::usage(self.warnings())),
            None => Err(Error::usage(format!(
                "The run of {} was stopped by a signal. RoutinesStatus shows the results that it saved.",
                self.names
            ))),
        };
        self.responder.tool_result(result)
    }

    /// The response for a run that has outlasted its deadline.
    pub fn early_response(&self, project: &Project) -> Json {
        let opening = format!(
            "The run of {} has not ended, so some results below are from before it. It goes on in the background: \
             call RoutinesStatus later, and do not start it again.",
            self.names
        );
        self.responder
            .tool_result(self.with_status(project, &opening))
    }

    /// Lets the run go on with no request waiting for it. The child is left to be reaped.
    pub fn release(self) -> Child {
        self.child
    }

    fn with_status(&self, project: &Project, opening: &str) -> Result<String> {
        let status = tools::status(project)?;
        Ok(format!("{opening}\n{}{status}", self.warnings()))
    }

    fn warnings(&self) -> String {
        escape_for_agent(&String::from_utf8_lossy(&self.warnings))
    }
}

impl AsFd for PendingRun {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.errors.as_fd()
    }
}

/// The answer when no routine was chosen.
pub fn nothing_to_run(project: &Project) -> Result<String> {
    let status = tools::status(project)?;
    Ok(format!(
        "Nothing ran: no routine is due or needs a look.\n{status}"
    ))
}

fn patience(input: &ToolInput) -> Result<Duration> {
    let Some(typed) = input.text("wait") else {
        return Ok(PATIENCE);
    };
    match parse_duration(typed) {
        Some(length @ 0..=DAY) => Ok(Duration::from_millis(length as u64)),
        _ => refuse!(
            Usage,
            "\"wait\" must be a duration such as 30s or 5m, of at most a day"
        ),
    }
}

/// The routine that was named, or else those that are due or need a look.
fn chosen(input: &ToolInput) -> Result<Vec<String>> {
    let registry = Registry::load(input.project)?;
    if let Some(name) = input.text("name") {
        registry.named(name)?;
        return Ok(vec![name.into()]);
    }
    let state = State::load(input.project)?;
    let mut names = Vec::new();
    for row in Overview::live(input.project, &registry, &state, Time::now()?).rows {
        if row.is_due() || row.finding().is_some() {
            names.push(row.name().into());
        }
    }
    Ok(names)
}

fn spawn(project: &Project, names: &[String]) -> io::Result<(Child, PipeReader)> {
    let mut command = process::own_command()?;
    command.arg("-C").arg(project.root());
    command.arg("--registry").arg(&project.registry);
    if let Some(folder) = project.store.chosen_path() {
        command.arg("--state").arg(folder);
    }
    command.args(["run", "--"]).args(names);
    let (errors, writer) = io::pipe()?;
    command
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(writer);
    process::detach(&mut command);
    Ok((command.spawn()?, errors))
}
