//! Runs one routine, inside a supervisor, until nothing that it started is left.

use super::capture::{self, Capture};
use crate::registry::Routine;
use crate::registry::program;
use crate::repo::store::Folder;
use crate::results::classify::{EXIT_SKIPPED, classify};
use crate::results::log;
use crate::results::outcome::Outcome;
use crate::sandbox::confine::{self, Confinement};
use crate::sandbox::credentials::Credentials;
use crate::sandbox::variables::{self, Variable};
use crate::sys::signals::Signals;
use crate::sys::spawn::{Program, Spawner};
use crate::sys::streams::wait_readable;
use crate::sys::tree::Tree;
use std::ffi::CString;
use std::io::{self, PipeReader, Read};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;
use std::time::{Duration, Instant};

/// Between TERM and KILL after a timeout.
const TIMEOUT_GRACE: Duration = Duration::from_secs(5);
/// Between TERM and KILL for leftovers, and when the run is interrupted.
const SHORT_GRACE: Duration = Duration::from_secs(1);
/// For a child such as `tee` to finish writing after the leader has gone.
const DRAIN: Duration = Duration::from_millis(100);
/// A process stuck in the kernel survives KILL, and must not hold the run for ever.
const KILL_PATIENCE: Duration = Duration::from_secs(3);
/// No signal tells us when a grandchild ends.
const RECHECK: Duration = Duration::from_millis(20);

/// What all routines of a run share.
pub struct Setting<'a> {
    pub root: &'a Path,
    pub state: &'a Folder,
    pub credentials: Credentials,
    pub inherited: Vec<Variable>,
    /// The sandbox, or why there is none.
    pub confinement: Result<Confinement, String>,
}

/// What belongs to one supervisor.
pub struct Executor<'a> {
    pub setting: &'a Setting<'a>,
    pub signals: &'a Signals,
    /// Readable once the run is gone.
    pub run: BorrowedFd<'a>,
    pub temporary: &'a Path,
    pub spawner: Spawner,
}

impl Executor<'_> {
    /// The routine's result, or `None` if the run was interrupted.
    pub fn execute(&self, routine: &Routine) -> Option<Outcome> {
        let (began, setting) = (Instant::now(), self.setting);
        let is_missing = |path: &Path| {
            !path.exists()
                || setting
                    .confinement
                    .as_ref()
                    .is_ok_and(|sandbox| sandbox.files.is_placeholder(path))
        };
        let missing: Vec<_> = routine
            .requires
            .iter()
            .filter(|path| is_missing(&setting.root.join(path)))
            .cloned()
            .collect();
        if !missing.is_empty() {
            return Some(Outcome {
                note: format!("not here yet: {}", missing.join(", ")),
                ..Outcome::default()
            });
        }
        let sandbox = match &setting.confinement {
            _ if !routine.confine => Err("\"confine\" is false in the registry"),
            confinement => confinement.as_ref().map_err(String::as_str),
        };
        let mut watch = match self.start(routine, sandbox.ok()) {
            Ok(watch) => watch,
            Err(error) => return Some(self.not_started(routine, &error)),
        };
        let (code, had_leftovers) =
            watch.see_through(Duration::from_secs_f64(routine.timeout_s))?;
        if let Some(error) = self.spawner.failure() {
            return Some(self.not_started(routine, &error));
        }
        let ending = code
            .is_none()
            .then(|| format!("stopped after the {} s timeout", routine.timeout_s));
        let output = watch.capture.finish(&setting.credentials, ending);
        let mut outcome = classify(routine, setting.root, code, &output, sandbox.is_ok());
        if had_leftovers {
            outcome.add_note("stopped the processes that it left running");
        }
        outcome.output = capture::tail(&output).into();
        outcome.has_log = outcome.output.len() < output.len()
            && log::write(setting.state, &routine.name, &output).is_ok();
        outcome.seconds = (began.elapsed().as_secs_f64() * 10.0).round() / 10.0;
        (outcome.confined, outcome.unconfined_because) =
            (Some(sandbox.is_ok()), sandbox.err().map(String::from));
        Some(outcome)
    }

    fn start(&self, routine: &Routine, sandbox: Option<&Confinement>) -> io::Result<Watch<'_>> {
        let root = self.setting.root;
        let arguments: Vec<_> = routine
            .command
            .iter()
            .map(|argument| program::expand(argument, root))
            .collect();
        let path = match arguments[0].as_bytes().contains(&b'/') {
            true => arguments[0].clone(),
            false => program::find(&arguments[0], root, routine.search_path())
                .ok_or(io::Error::other("it is not on PATH"))?
                .into(),
        };
        let arguments = arguments
            .into_iter()
            .map(|argument| CString::new(argument.into_vec()))
            .collect::<Result<Vec<_>, _>>()?;
        let own_variables = variables::of_routine(
            routine,
            root,
            self.temporary,
            sandbox.map_or(&[], |sandbox| &sandbox.variables),
        );
        let writes = confine::make_writes(root, &routine.writes);
        let widened = sandbox
            .filter(|_| !writes.is_empty())
            .map(|sandbox| sandbox.widened(&writes))
            .transpose()
            .map_err(io::Error::other)?;
        let (output, writer) = io::pipe()?;
        let program = Program {
            path: &CString::new(path.into_vec())?,
            arguments: &arguments,
            environment: variables::merged(&self.setting.inherited, &own_variables),
            output: writer.as_fd(),
            ruleset: widened.as_ref().or(sandbox.map(|sandbox| &sandbox.ruleset)),
        };
        let tree = Tree::start(&self.spawner, &program)?;
        Ok(Watch {
            executor: self,
            tree,
            output: Some(output),
            capture: Capture::default(),
            interrupted: false,
        })
    }

    fn not_started(&self, routine: &Routine, error: &io::Error) -> Outcome {
        let name = &routine.command[0];
        let exists = program::find(
            &program::expand(name, self.setting.root),
            self.setting.root,
            routine.search_path(),
        )
        .is_some();
        let cause = match error.kind() {
            io::ErrorKind::NotFound if exists => {
                "its #! line names a missing interpreter, or ends in CR LF".into()
            }
            _ => error.to_string(),
        };
        Outcome {
            code: Some(EXIT_SKIPPED),
            note: format!("not available here (exit {EXIT_SKIPPED})"),
            output: format!("cannot start {name}: {cause}"),
            could_not_start: true,
            ..Outcome::default()
        }
    }
}

/// A started routine.
struct Watch<'a> {
    executor: &'a Executor<'a>,
    tree: Tree,
    output: Option<PipeReader>,
    capture: Capture,
    interrupted: bool,
}

impl Watch<'_> {
    /// The leader's code (none after a timeout) and whether it left processes behind; `None` if interrupted.
    fn see_through(&mut self, timeout: Duration) -> Option<(Option<i32>, bool)> {
        self.follow(timeout, timeout, |watch| {
            watch.tree.code().is_some() || watch.interrupted
        });
        let (code, interrupted) = (self.tree.code(), self.interrupted);
        if code.is_some() {
            self.follow(DRAIN, RECHECK, |watch| watch.tree.is_gone());
        }
        let had_leftovers = code.is_some() && !self.tree.is_gone();
        if !self.tree.is_gone() {
            self.tree.terminate();
            if code.is_none() {
                self.follow(TIMEOUT_GRACE - SHORT_GRACE, RECHECK, |watch| {
                    watch.tree.is_gone() || watch.interrupted
                });
            }
            self.follow(SHORT_GRACE, RECHECK, |watch| watch.tree.is_gone());
        }
        let began_killing = Instant::now();
        while !self.tree.is_gone() && began_killing.elapsed() < KILL_PATIENCE {
            self.tree.kill();
            self.follow(RECHECK, RECHECK, |watch| watch.tree.is_gone());
        }
        // The pipe ends at once, unless a process beyond our reach holds it.
        self.follow(DRAIN * 10, RECHECK, |watch| watch.output.is_none());
        (!interrupted).then_some((code, had_leftovers))
    }

    /// Reads output and collects ended processes until `done`, for at most `limit`, looking at least every `step`.
    fn follow(&mut self, limit: Duration, step: Duration, done: impl Fn(&Self) -> bool) {
        let (began, signals) = (Instant::now(), self.executor.signals);
        while !done(self)
            && let Some(left) = limit.checked_sub(began.elapsed())
        {
            let run = Some(self.executor.run).filter(|_| !self.interrupted);
            let ready = wait_readable(
                &[
                    self.output.as_ref().map(AsFd::as_fd),
                    Some(signals.as_fd()),
                    run,
                ],
                Some(left.min(step)),
            );
            if ready[0] {
                self.read_output();
            }
            if ready[1] {
                signals.acknowledge();
            }
            self.interrupted |= ready[2] || signals.stop_request().is_some();
            self.tree.reap();
        }
    }

    fn read_output(&mut self) {
        let mut buffer = [0; 16 << 10];
        match self
            .output
            .as_ref()
            .map(|mut output| output.read(&mut buffer))
        {
            Some(Ok(count @ 1..)) => self.capture.push(&buffer[..count]),
            _ => self.output = None,
        }
    }
}
