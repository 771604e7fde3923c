//! Runs one job, inside a supervisor, until nothing that it started is left.

use super::capture::Capture;
use super::job::{Job, Setup};
use crate::results::execution::{Execution, Exit, Leftovers};
use crate::sandbox::Places;
use crate::sandbox::credentials::Credentials;
use crate::sandbox::scratch::Scratch;
use crate::sandbox::variables;
use crate::sandbox::writes::{Allowance, Writes};
use crate::sys::signals::Signals;
use crate::sys::spawn::{Basis, Program};
use crate::sys::streams::wait_readable;
use crate::sys::tree::{Reach, Tree};
use crate::sys::watch::{Listener, Watch};
use std::io::{self, PipeReader, Read};
use std::os::fd::{AsFd, BorrowedFd};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// Between TERM and KILL after a timeout.
const TIMEOUT_GRACE: Duration = Duration::from_secs(5);
/// Between TERM and KILL for leftovers, and when the run is interrupted.
const SHORT_GRACE: Duration = Duration::from_secs(1);
/// For a child such as `tee` to finish writing after the program has gone.
const DRAIN: Duration = Duration::from_millis(100);
/// A process stuck in the kernel survives KILL, and must not hold the run for ever.
const KILL_PATIENCE: Duration = Duration::from_secs(3);
/// The longest wait, since no signal tells us when a grandchild ends.
const STEP: Duration = Duration::from_millis(25);
/// A step that takes this long means that the machine, or we, stood still.
const STANDSTILL: Duration = Duration::from_secs(1);

/// What all jobs of one supervisor share.
pub struct Executor<'a> {
    root: PathBuf,
    basis: Arc<Basis>,
    credentials: Credentials,
    scratch: Scratch,
    /// The error says why writes cannot be watched.
    watch: Result<(Watch, Places), String>,
    /// `None` in a thread, which gets no signals and adopts no orphans.
    signals: Option<&'a Signals>,
}

impl<'a> Executor<'a> {
    pub fn new(setup: Setup, signals: Option<&'a Signals>) -> io::Result<Executor<'a>> {
        let watch = if setup.wants_watch {
            start_watch(&setup.root, &setup.state)
        } else {
            Err(String::new())
        };
        let basis = Basis::new(variables::shared(&setup.removed), signals.is_some())?;
        Ok(Executor {
            basis: Arc::new(basis),
            root: setup.root,
            credentials: Credentials::from_values(setup.secrets),
            scratch: Scratch::adopt(setup.scratch),
            watch,
            signals,
        })
    }

    /// Why writes cannot be watched.
    pub fn obstacle(&self) -> Option<&str> {
        self.watch.as_ref().err().map(String::as_str)
    }

    /// Must come before each job. It is done while the run is still busy with the result before.
    pub fn prepare(&self) {
        self.scratch.empty_temporary();
    }

    /// `None` if it was interrupted: by a signal, or because `run` became readable.
    pub fn execute(&self, job: Job, run: BorrowedFd) -> Option<Execution> {
        let began = Instant::now();
        let mut routine = match self.start(&job, run) {
            Ok(routine) => routine,
            Err(error) if error.kind() == io::ErrorKind::NotFound && job.program.exists() => {
                return Some(Execution::not_started(
                    "its #! line names a missing interpreter, or ends in CR LF",
                ));
            }
            Err(error) => return Some(Execution::not_started(error)),
        };
        let exit = routine.wait_for_exit(Duration::from_secs_f64(job.timeout_s));
        let was_interrupted = routine.is_interrupted;
        let leftovers = routine.stop_the_rest();
        let writes = routine.watched.map(|(_, writes)| writes.finish(&job.name));
        if was_interrupted {
            return None;
        }
        let ending = (exit == Exit::Timeout)
            .then(|| format!("stopped after the {} s timeout", job.timeout_s));
        let would_change = writes
            .as_ref()
            .is_some_and(|writes| !writes.would_change.is_empty());
        if exit == Exit::Code(0) && !would_change {
            routine.capture.note_pass();
        }
        let captured = routine.capture.finish(&self.credentials, ending);
        Some(Execution {
            exit,
            output: captured.output,
            failure: captured.failure,
            seconds: began
                .elapsed()
                .saturating_sub(routine.standstill)
                .as_secs_f64(),
            leftovers,
            writes,
        })
    }

    fn start<'b>(&'b self, job: &Job, run: BorrowedFd<'b>) -> io::Result<Running<'b>> {
        let watch = if job.is_watched {
            self.watch.as_ref().ok()
        } else {
            None
        };
        let temporary = self.scratch.temporary();
        let mut own_variables = vec![("TMPDIR".into(), temporary.clone().into())];
        if watch.is_some() {
            // After writing our copy, Black would note the real file's hash as in order, and pass it over even by hand.
            own_variables.push(("BLACK_CACHE_DIR".into(), temporary.into()));
        }
        own_variables.extend(job.variables.iter().cloned());
        let (output, writer) = io::pipe()?;
        let program = Program {
            path: job.program.clone(),
            arguments: job.arguments.clone(),
            variables: own_variables,
            folder: job.folder.clone(),
            output: writer.into(),
            basis: self.basis.clone(),
        };
        let watched = watch.map(|(watch, places)| {
            let allowance = Allowance {
                folders: job
                    .writes
                    .iter()
                    .map(|folder| self.root.join(folder))
                    .collect(),
                unreadable_calls: !job.requires_confinement,
            };
            (
                &watch.listener,
                Writes::new(places, allowance, self.scratch.copies()),
            )
        });
        let leader = match watch {
            Some((watch, _)) => watch.spawn(program)?,
            None => program.spawn()?,
        };
        let reach = if self.signals.is_some() {
            Reach::Descendants
        } else {
            Reach::Group
        };
        Ok(Running {
            tree: Tree::new(leader, reach),
            output: Some(output),
            capture: Capture::new(&self.root, job.earlier.clone()),
            watched,
            signals: self.signals,
            run,
            is_interrupted: false,
            standstill: Duration::ZERO,
        })
    }
}

/// The error says why writes cannot be watched in the project at `root`.
pub fn start_watch(
    root: &std::path::Path,
    state: &std::path::Path,
) -> Result<(Watch, Places), String> {
    let places = Places::around(root, state)
        .ok_or("outside git, nothing tells a source from a build product")?;
    Ok((Watch::start().map_err(|error| error.to_string())?, places))
}

/// A started routine.
struct Running<'a> {
    tree: Tree,
    /// `None` once it has ended.
    output: Option<PipeReader>,
    capture: Capture,
    watched: Option<(&'a Listener, Writes<'a>)>,
    signals: Option<&'a Signals>,
    run: BorrowedFd<'a>,
    is_interrupted: bool,
    /// Time in which nothing could run. It does not count against the timeout.
    standstill: Duration,
}

impl Running<'_> {
    fn wait_for_exit(&mut self, timeout: Duration) -> Exit {
        let began = Instant::now();
        loop {
            if let Some(code) = self.tree.code() {
                return Exit::Code(code);
            }
            match (timeout + self.standstill).checked_sub(began.elapsed()) {
                Some(left) if !self.is_interrupted => self.step(left),
                _ if self.standstill.is_zero() => return Exit::Timeout,
                _ => return Exit::Frozen,
            }
        }
    }

    fn stop_the_rest(&mut self) -> Leftovers {
        let has_exited = self.tree.code().is_some();
        if has_exited {
            self.wait_until(DRAIN, |routine| routine.tree.is_gone());
        }
        let had_leftovers = has_exited && !self.tree.is_gone();
        if !self.tree.is_gone() {
            self.tree.terminate();
            if !has_exited {
                self.wait_until(TIMEOUT_GRACE - SHORT_GRACE, |routine| {
                    routine.tree.is_gone() || routine.is_interrupted
                });
            }
            self.wait_until(SHORT_GRACE, |routine| routine.tree.is_gone());
        }
        let began_killing = Instant::now();
        while !self.tree.is_gone() && began_killing.elapsed() < KILL_PATIENCE {
            self.tree.kill();
            self.wait_until(STEP, |routine| routine.tree.is_gone());
        }
        // The pipe ends at once, unless a process beyond our reach holds it.
        self.wait_until(SHORT_GRACE, |routine| routine.output.is_none());
        if !self.tree.is_gone() || self.output.is_some() {
            Leftovers::Survived
        } else if had_leftovers {
            Leftovers::Stopped
        } else {
            Leftovers::None
        }
    }

    fn wait_until(&mut self, limit: Duration, is_done: fn(&Self) -> bool) {
        let began = Instant::now();
        while !is_done(self)
            && let Some(left) = limit.checked_sub(began.elapsed())
        {
            self.step(left);
        }
    }

    /// Waits at most `limit` for something to happen, and deals with it.
    fn step(&mut self, limit: Duration) {
        let began = Instant::now();
        // Without signals, the end of its output is the only hint that a program is about to exit.
        let is_exit_near = self.signals.is_none() && self.output.is_none();
        let longest = if is_exit_near {
            Duration::from_millis(1)
        } else {
            STEP
        };
        let sources = [
            self.watched.as_ref().map(|(listener, _)| listener.as_fd()),
            self.output.as_ref().map(AsFd::as_fd),
            self.signals.map(AsFd::as_fd),
            (!self.is_interrupted).then_some(self.run),
        ];
        let [has_call, has_output, has_signal, has_run_ended] =
            wait_readable(&sources, Some(limit.min(longest)))[..]
        else {
            return;
        };
        if has_output {
            self.read_output();
        }
        if has_signal && let Some(signals) = self.signals {
            signals.acknowledge();
            self.is_interrupted |= signals.stop_request().is_some();
        }
        self.is_interrupted |= has_run_ended;
        if began.elapsed() > STANDSTILL {
            self.standstill += began.elapsed();
        }
        if let Some((listener, writes)) = &mut self.watched {
            if has_call && let Some(pending) = listener.receive() {
                listener.answer(&pending, writes.answer(&pending));
            }
            writes.tick();
        }
        let is_busy = has_call || has_output;
        if has_signal || !is_busy || self.signals.is_none() {
            self.reap();
        }
    }

    fn reap(&mut self) {
        self.tree.reap();
        if self.tree.code().is_some()
            && !self.tree.is_gone()
            && let Some((_, writes)) = &mut self.watched
        {
            writes.rest();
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
            Some(Err(error)) if error.kind() == io::ErrorKind::Interrupted => {}
            _ => self.output = None,
        }
    }
}
