//! `run`, in the foreground and the background.

use super::command::RunArgs;
use super::console::{self, Progress};
use super::exit::Ending;
use crate::error::{Result, refuse};
use crate::registry::Registry;
use crate::repo::Project;
use crate::report;
use crate::report::brief;
use crate::report::github;
use crate::report::overview::Overview;
use crate::results::lock;
use crate::results::outcome::{Outcome, Status};
use crate::results::state::State;
use crate::run::background;
use crate::run::{Event, Options, Run, Selection, Start};
use crate::sys::signals;
use crate::sys::streams::Stream;
use std::io::Write;

struct Runner<'a> {
    args: &'a RunArgs,
    project: &'a Project,
    registry: &'a Registry,
    options: Options,
    progress: Progress,
}

pub fn run(project: &Project, args: &RunArgs) -> Result<Ending> {
    let options = Options {
        jobs: args.jobs,
        budget: args.budget,
        owns_process: true,
    };
    let registry = Registry::load(project)?;
    if args.is_strict && registry.routines.is_empty() {
        refuse!(
            Usage,
            "--strict would check nothing: the registry lists no routines"
        );
    }
    Runner {
        args,
        project,
        registry: &registry,
        options,
        progress: Progress::new(),
    }
    .run()
}

impl Runner<'_> {
    fn run(mut self) -> Result<Ending> {
        let (project, registry, selection) = (self.project, self.registry, &self.args.selection);
        // A first look without the lock, so that an idle call writes nothing.
        let before = State::load(project)?;
        let wanted = selection.pick(registry, &before)?;
        let mut start = if wanted.is_empty() {
            Start::Nothing
        } else {
            Run::prepare(project, registry, selection, false)?
        };
        if self.args.is_strict && matches!(start, Start::Busy) {
            console::warn("waiting for another run to end");
            start = Run::prepare(project, registry, selection, true)?;
        }
        let failed_elsewhere =
            self.args.is_strict && self.failed_in_another_run(&wanted, &start)?;
        let is_background = self.args.is_background;
        let mut failed = false;
        match start {
            Start::Ready(run) if is_background => self.detach(run)?,
            Start::Ready(run) => failed = self.attend(run)?,
            Start::Busy => {
                let notice = project.show(&project.store.path().join(lock::NOTICE));
                self.progress.say(&format!(
                    "routines: another run is in progress ({notice}); nothing started"
                ));
            }
            Start::Nothing if is_background => {}
            Start::Nothing if matches!(selection, Selection::Failed) => self
                .progress
                .say("routines: no recorded result needs a look"),
            Start::Nothing => self.progress.say("routines: nothing is due"),
        }
        if is_background {
            self.progress
                .say(&brief::plain(&Overview::live(project, registry, &before)?));
        }
        Ok(if failed || failed_elsewhere {
            Ending::Failed
        } else {
            Ending::Done
        })
    }

    fn fails(&self, outcome: &Outcome) -> bool {
        matches!(outcome.status, Status::Fail | Status::Timeout)
            || (self.args.is_strict
                && (outcome.status == Status::Attention || outcome.could_not_start))
    }

    /// Routines that were due a moment ago may have been run by somebody else. Their results count as ours.
    fn failed_in_another_run(&mut self, wanted: &[usize], start: &Start) -> Result<bool> {
        let ours: std::collections::HashSet<_> = if let Start::Ready(run) = start {
            run.names().into_iter().collect()
        } else {
            Default::default()
        };
        let theirs: Vec<_> = wanted
            .iter()
            .map(|index| &self.registry.routines[*index])
            .filter(|routine| !ours.contains(routine.name.as_str()))
            .collect();
        let state = if theirs.is_empty() {
            State::default()
        } else {
            State::load(self.project)?
        };
        let results: Vec<_> = theirs
            .into_iter()
            .filter_map(|routine| Some((routine, state.last(&routine.name)?)))
            .collect();
        results
            .iter()
            .for_each(|(routine, outcome)| self.show(&Event::Finished(routine, outcome)));
        Ok(results.iter().any(|(_, outcome)| self.fails(outcome)))
    }

    fn detach(&mut self, run: Run) -> Result<()> {
        let names = run.names().join(", ");
        background::start(run, &self.options, &self.args.title)?;
        self.progress
            .say(&format!("routines: started in the background: {names}."));
        Ok(())
    }

    /// Runs in the foreground, and says whether the run failed.
    fn attend(&mut self, run: Run) -> Result<bool> {
        self.progress.say(&report::opening_line(&run));
        // Opened now, since the run blanks this variable along with the credentials.
        let step_summary = github::step_summary();
        let (mut failed, mut any_finished) = (false, false);
        let ended = run.execute(&self.options.clone(), &mut |event| {
            if let Event::Finished(_, outcome) = event {
                (failed, any_finished) = (failed || self.fails(outcome), true);
            }
            self.show(&event);
        });
        self.progress.clear();
        let ended = ended?;
        self.progress
            .say(&crate::text::one_line(&report::closing_line(
                self.project.store.path(),
            )));
        if let Some(mut page) = step_summary {
            let overview = Overview::new(self.project, self.registry, &ended.state, None)?;
            let _ = page.write_all(report::summary(&overview).as_bytes());
        }
        if let Some(signal) = ended.signal {
            signals::die_by(signal);
        }
        Ok(failed || ended.signal.is_some() || (self.args.is_strict && !any_finished))
    }

    fn show(&mut self, event: &Event) {
        match event {
            Event::Running(running) => self.progress.show_running(running),
            Event::Warning(warning) => console::warn(warning),
            _ => report::event_line(event, &self.options, console::painter())
                .iter()
                .for_each(|line| self.progress.say(line)),
        }
        if let Event::Finished(routine, outcome) = event
            && let Some(annotation) = github::is_active()
                .then(|| github::annotation(&routine.name, outcome))
                .flatten()
        {
            let _ = Stream::Output.write_all(annotation.as_bytes());
        }
    }
}
