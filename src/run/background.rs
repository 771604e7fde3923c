//! Hands a prepared run, lock and all, to a detached process of this program that writes to `last-run.log`.
//!
//! The lock goes down as that process's standard input, so it is never free in between.

use super::{Host, Options, Order, Run};
use crate::error::{Context, Error, Result};
use crate::json::{self, Json, object};
use crate::registry::Registry;
use crate::repo::Project;
use crate::report::{closing_line, unpainted};
use crate::results::lock::{Origin, Progress, RunLock};
use crate::results::state::State;
use crate::sys::process;
use crate::sys::streams::Stream;
use crate::text;
use crate::time::Time;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::FileExt;
use std::process::Child;
use std::time::Duration;

/// The argument with which the program becomes a detached run.
pub const ARGUMENT: &str = "--as-background-run";
pub const LOG: &str = "last-run.log";
const MAX_LOG_BYTES: u64 = 256 << 10;

/// Starts `run`, heading its log with `title`. A failure stays on record, so that its routines are tried again.
pub fn start(run: Run, options: &Options, title: &str, now: Time) -> Result<Child> {
    hand_over(&run, options, title, now).inspect_err(|error| {
        run.lock.show(&Progress {
            routines: run.names().into_iter().map(String::from).collect(),
            error: Some(error.to_string()),
            ..run.first_progress()
        });
    })
}

fn hand_over(run: &Run, options: &Options, title: &str, now: Time) -> Result<Child> {
    // Nobody would hear that a detached run could not save, so that is tried first. The run keeps a damaged file itself.
    if run.state.damage.is_empty() {
        run.state.save(&run.folder)?;
    }
    let mut log = run.folder.open(LOG)?;
    let heading = format!(
        "\n== {now} routines {}\n{}\n",
        text::one_line(title),
        run.opening_line()
    );
    append(&mut log, &heading).on("write", &run.folder.path().join(LOG))?;
    run.lock.show(&run.first_progress());
    spawn(run, options, log).to("start a background run")
}

fn spawn(run: &Run, options: &Options, log: File) -> io::Result<Child> {
    let terms = object! {
        "origin": run.order.origin.name(),
        "reuses": run.order.reuses,
        "jobs": options.jobs.map(|jobs| jobs as i64),
        "budget": options.budget.map(|budget| budget.as_secs_f64()),
    };
    let state = run.project.store.chosen_path().unwrap_or("".as_ref());
    let mut command = process::own_command()?;
    command.arg(ARGUMENT).arg(terms.line());
    command
        .args([run.project.root(), &run.project.registry, state])
        .args(run.names());
    command
        .stdin(run.lock.share()?)
        .stdout(log.try_clone()?)
        .stderr(log);
    process::detach(&mut command);
    command.spawn()
}

/// The whole life of the detached process. `arguments` are those after [`ARGUMENT`].
pub fn serve(arguments: &[OsString]) -> Result<()> {
    let lock = File::from(
        io::stdin()
            .as_fd()
            .try_clone_to_owned()
            .to("take over the run lock")?,
    );
    let spare = RunLock::inherited(lock.try_clone().to("take over the run lock")?);
    let loaded = load(arguments).inspect_err(|error| {
        spare.show(&Progress {
            error: Some(error.to_string()),
            ..Progress::default()
        });
    });
    let Loaded {
        project,
        registry,
        state,
        order,
        options,
    } = loaded?;
    if order.origin == Origin::Hook {
        process::lower_priority();
    }
    let folder = project.store.create()?;
    let closing = closing_line(folder.path());
    let run = Run {
        project: &project,
        registry: &registry,
        folder,
        lock: RunLock::inherited(lock),
        state,
        order,
    };
    run.carry_out(&options, Host::Program, &mut |event| {
        if let Some(line) = event.line(&options, unpainted) {
            say(&line);
        }
    })?;
    say(&closing);
    Ok(())
}

struct Loaded {
    project: Project,
    registry: Registry,
    state: State,
    order: Order,
    options: Options,
}

fn load(arguments: &[OsString]) -> Result<Loaded> {
    let misused = || Error::usage(format!("{ARGUMENT} is for the program's own use"));
    let [terms, root, registry, state, names @ ..] = arguments else {
        return Err(misused());
    };
    let terms = json::parse(terms.as_encoded_bytes()).map_err(|_| misused())?;
    let mut project = Project::find(root)?.with_registry(registry.into());
    if !state.is_empty() {
        project = project.with_state(state.into());
    }
    let registry = Registry::load(&project)?;
    let names: Vec<String> = names
        .iter()
        .map(|name| name.to_string_lossy().into())
        .collect();
    let order = Order {
        routines: registry.positions(&names)?,
        origin: terms
            .text("origin")
            .and_then(Origin::named)
            .ok_or_else(misused)?,
        is_for_due: false,
        reuses: terms.get("reuses").and_then(Json::as_bool) == Some(true),
    };
    let options = Options {
        jobs: terms
            .get("jobs")
            .and_then(Json::as_i64)
            .map(|jobs| jobs as usize),
        budget: terms
            .get("budget")
            .and_then(Json::as_f64)
            .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()),
    };
    Ok(Loaded {
        state: State::load(&project)?,
        project,
        registry,
        order,
        options,
    })
}

fn say(line: &str) {
    let _ = Stream::Output.write_all((text::visible(line) + "\n").as_bytes());
}

/// A full log is first cut to its newer half, at a line's start.
fn append(log: &mut File, text: &str) -> io::Result<()> {
    let length = log.metadata()?.len();
    if length > MAX_LOG_BYTES {
        let mut newer = vec![0; MAX_LOG_BYTES as usize / 2];
        log.read_exact_at(&mut newer, length - MAX_LOG_BYTES / 2)?;
        let newer = &newer[newer.iter().position(|byte| *byte == b'\n').unwrap_or(0)..];
        log.write_all_at(newer, 0)?;
        log.set_len(newer.len() as u64)?;
    }
    log.seek(SeekFrom::End(0))?;
    log.write_all(text.as_bytes())
}
