//! `run`, in the foreground and the background.

use super::command::RunArgs;
use super::console::{self, Progress};
use super::exit::Ending;
use crate::error::{Result, refuse};
use crate::registry::Registry;
use crate::repo::{Project, holds};
use crate::report::overview::Overview;
use crate::report::{self, brief, github};
use crate::results::lock::{self, Activity, Origin};
use crate::results::outcome::Outcome;
use crate::results::state::State;
use crate::run::{Event, Host, Options, Order, Run, Selection, Start, background};
use crate::sandbox::variables::ROUTINE_NAME;
use crate::sys::signals;
use crate::sys::streams::Stream;
use crate::time::Time;
use std::borrow::Cow;
use std::collections::HashSet;
use std::io::Write;

struct Runner<'a> {
    args: &'a RunArgs,
    project: &'a Project,
    registry: &'a Registry,
    options: Options,
    progress: Progress,
    has_failed: bool,
    /// The excerpt of each finding so far.
    findings: String,
    annotations: github::Annotations,
}

pub fn run(project: &Project, args: &RunArgs, host: Host) -> Result<Ending> {
    let registry = Registry::load(project)?;
    if args.is_strict && registry.routines.is_empty() {
        refuse!(
            Usage,
            "--strict would check nothing: the registry lists no routines"
        );
    }
    if args.is_background && !matches!(host, Host::Program) {
        refuse!(
            Usage,
            "--background starts the routines program again, which a library's host is not"
        );
    }
    let runner = Runner {
        args,
        project,
        registry: &registry,
        options: Options {
            jobs: args.jobs,
            budget: args.budget,
        },
        progress: Progress::new(),
        has_failed: false,
        findings: String::new(),
        annotations: Default::default(),
    };
    runner.run(host)
}

impl<'a> Runner<'a> {
    fn run(mut self, host: Host) -> Result<Ending> {
        let args = self.args;
        let now = Time::now()?;
        let seen = State::load(self.project)?;
        let mut order = args
            .selection
            .order(self.project, self.registry, &seen, now)?;
        order.reuses &= !args.is_strict;
        holds::note(self.project);
        if order.is_for_due
            && !order.routines.is_empty()
            && let Some(hold) = holds::check(self.project)
        {
            if !args.is_background {
                refuse!(Usage, "{}", hold.for_anyone());
            }
            self.progress
                .say(&format!("routines: {}", hold.for_anyone()));
            return Ok(Ending::Done);
        }
        // A run in the background is followed by the results so far.
        let so_far = args.is_background.then(|| seen.clone());
        let start = self.take_lock(&order, seen)?;
        if args.is_strict {
            self.count_other_runs(&order, &start)?;
        }
        match start {
            Start::Ready(run) if args.is_background => self.start_in_background(run, now)?,
            Start::Ready(run) => self.run_in_foreground(run, host)?,
            Start::Busy => self.say_busy(),
            Start::Nothing if args.is_background => {}
            Start::Nothing if matches!(args.selection, Selection::Failed) => {
                self.progress
                    .say("routines: no recorded result needs a look");
            }
            Start::Nothing => self.progress.say("routines: nothing is due"),
        }
        if let Some(state) = &so_far {
            let overview = Overview::live(self.project, self.registry, state, now);
            self.progress.say(&brief::text(&overview));
        }
        for line in self.annotations.left_out() {
            self.progress.say(&line);
        }
        Ok(if self.has_failed {
            Ending::Failed
        } else {
            Ending::Done
        })
    }

    /// Only `--due` and `--background` step aside for another run, and with `--strict` not even `--due`.
    fn take_lock(&self, order: &Order, seen: State) -> Result<Start<'a>> {
        let steps_aside = self.args.is_background || (order.is_for_due && !self.args.is_strict);
        // A run that waits for what is due must know which results came meanwhile.
        let before_waiting = if order.is_for_due && !steps_aside {
            seen.clone()
        } else {
            State::default()
        };
        let start = Run::take(
            self.project,
            self.registry,
            order.clone(),
            Cow::Owned(seen),
            false,
        )?;
        if steps_aside || !matches!(start, Start::Busy) {
            return Ok(start);
        }
        if std::env::var_os(ROUTINE_NAME).is_some() {
            refuse!(
                Usage,
                "a routine cannot wait for the run that it is part of; give the inner run its own --state"
            );
        }
        let activity = Activity::of(self.project);
        if let Some(problem) = activity.problem() {
            console::warn(&format!("waiting: {problem}"));
        } else if activity
            .holder()
            .is_some_and(|run| run.origin == Origin::Hand)
        {
            console::warn("waiting for another run to end");
        }
        Run::take(
            self.project,
            self.registry,
            order.clone(),
            Cow::Owned(before_waiting),
            true,
        )
    }

    /// Routines that were due a moment ago may have been run by somebody else. Their results count as ours.
    fn count_other_runs(&mut self, order: &Order, start: &Start) -> Result<()> {
        let ours: HashSet<_> = match start {
            Start::Ready(run) => run.names().into_iter().collect(),
            _ => HashSet::new(),
        };
        let wanted = order
            .routines
            .iter()
            .map(|index| &self.registry.routines[*index]);
        let theirs: Vec<_> = wanted
            .filter(|routine| !ours.contains(routine.name.as_str()))
            .collect();
        if theirs.is_empty() {
            return Ok(());
        }
        let state = State::load(self.project)?;
        for routine in theirs {
            if let Some(outcome) = state.last(&routine.name) {
                self.follow(&Event::Finished(routine, outcome));
            }
        }
        Ok(())
    }

    fn say_busy(&mut self) {
        let notice = self.project.store.path().join(lock::NOTICE);
        let notice = self.project.show(&notice);
        self.progress.say(&format!(
            "routines: another run is in progress ({notice}); nothing started"
        ));
    }

    fn start_in_background(&mut self, run: Run, now: Time) -> Result<()> {
        let names = run.names().join(", ");
        background::start(run, &self.options, &self.args.title, now)?;
        self.progress
            .say(&format!("routines: started in the background: {names}."));
        Ok(())
    }

    fn run_in_foreground(&mut self, run: Run, host: Host) -> Result<()> {
        self.progress.say(&run.opening_line());
        // Opened now, since the run blanks this variable along with the credentials.
        let step_summary = github::step_summary();
        let ended = run.carry_out(&self.options.clone(), host, &mut |event| {
            self.follow(&event)
        });
        self.progress.clear();
        if !self.findings.is_empty() {
            self.progress.say(&self.findings);
        }
        let ended = ended?;
        self.progress
            .say(&report::closing_line(self.project.store.path()));
        if let Some(page) = step_summary {
            let _ = github::append_summary(page, &ended.summary);
        }
        if let Some(signal) = ended.signal {
            self.has_failed = true;
            signals::die_by(signal);
        }
        Ok(())
    }

    fn follow(&mut self, event: &Event) {
        match event {
            Event::Running(running) => self.progress.show_running(running),
            Event::Warning(warning) => console::warn(warning),
            Event::Interrupted(_) => self.say_line(event),
            Event::Left(_) => {
                self.say_line(event);
                self.has_failed |= self.args.is_strict;
            }
            Event::Finished(routine, outcome) => {
                self.say_line(event);
                self.note_result(&routine.name, outcome);
            }
        }
    }

    fn say_line(&mut self, event: &Event) {
        if let Some(line) = event.line(&self.options, console::painter()) {
            self.progress.say(&line);
        }
    }

    /// Counts it for the exit code, keeps its excerpt for the end, and annotates it on GitHub.
    fn note_result(&mut self, name: &str, outcome: &Outcome) {
        self.has_failed |= outcome.fails(self.args.is_strict);
        if outcome.status.needs_a_look() && !outcome.excerpt().is_empty() {
            self.findings += "\n";
            self.findings += &report::section(name, outcome, outcome.excerpt(), console::painter());
        }
        if github::is_active()
            && let Some(annotation) = self.annotations.add(name, outcome)
        {
            let _ = Stream::Output.write_all(annotation.as_bytes());
        }
    }
}
