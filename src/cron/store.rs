//! The repository's tasks, as records named by their ids. A damaged one is reported, and never stops the others.

use super::registered::{self, RegistryPrompt};
use super::task::{Occurrence, Task, is_id};
use super::task_file;
use crate::error::{Result, refuse};
use crate::json::quote;
use crate::repo::Project;
use crate::repo::records::{Locked, Record, Records};
use crate::sys::files::Staged;
use crate::time::{Time, Zone};
use std::time::Duration;

/// How long a command waits for the lock.
pub const PATIENCE: Duration = Duration::from_secs(20);

/// The tasks at one moment, with the registry's prompts among them.
#[derive(Default)]
pub struct Tasks {
    /// In the order that they will fire.
    pub live: Vec<Live>,
    /// Each id or name with what is wrong.
    pub damaged: Vec<(String, String)>,
    /// The ids of pinned tasks that nobody came for. The next delivery removes them.
    pub(super) abandoned: Vec<String>,
}

pub struct Live {
    pub task: Task,
    pub next: Occurrence,
    /// Whether its fires count from this reading, which so must be recorded.
    pub(super) is_unsaved: bool,
}

pub fn records(project: &Project) -> Records<'_> {
    Records::new(project, "cron")
}

impl Tasks {
    /// Reads the tasks without the lock. Those that wait in the state folder move to the repository if they can.
    pub fn read(project: &Project, prompts: &[RegistryPrompt], now: Time) -> Result<Tasks> {
        Ok(Tasks::from_records(records(project).read()?, prompts, now))
    }

    /// As [`Tasks::read`], but nothing is moved.
    pub fn peek(project: &Project, prompts: &[RegistryPrompt], now: Time) -> Result<Tasks> {
        Ok(Tasks::from_records(records(project).peek()?, prompts, now))
    }

    /// As [`Tasks::read`], for a list. A new prompt is recorded where it can be, so that the fire shown for it does come.
    pub fn read_to_show(project: &Project, prompts: &[RegistryPrompt], now: Time) -> Result<Tasks> {
        let tasks = Tasks::read(project, prompts, now)?;
        if !tasks.unsaved().is_empty()
            && let Ok(locked) = records(project).lock(PATIENCE)
        {
            let tasks = Tasks::from_records(locked.read()?, prompts, now);
            let _ = save(&locked, &tasks.unsaved());
            return Ok(tasks);
        }
        Ok(tasks)
    }

    pub(super) fn from_records(
        mut records: Vec<Record>,
        prompts: &[RegistryPrompt],
        now: Time,
    ) -> Tasks {
        let mut tasks = Tasks::default();
        if records.is_empty() && prompts.is_empty() {
            return tasks;
        }
        let zone = Zone::local();
        for prompt in prompts {
            let name = registered::record_name(&prompt.name);
            let place = records.iter().position(|record| record.name == name);
            let record = place.map(|place| records.remove(place));
            if let Err(cause) = tasks.add_prompt(prompt, record, &zone, now) {
                let cause = format!("prompt {}: {cause}", prompt.name);
                tasks.damaged.push((prompt.name.clone(), cause));
            }
        }
        for record in records.into_iter().filter(|record| is_id(&record.name)) {
            let id = record.name.clone();
            if let Err(cause) = tasks.add_task(record, &zone, now) {
                tasks.damaged.push((id, cause));
            }
        }
        tasks
    }

    fn add_task(&mut self, record: Record, zone: &Zone, now: Time) -> Outcome {
        let id = record.name;
        let json = record.content.map_err(|error| error.to_string())?;
        task_file::read(&id, json, zone)
            .and_then(|task| self.add(task, false, now))
            .map_err(|cause| format!("{id}.json: {cause}"))
    }

    fn add_prompt(
        &mut self,
        prompt: &RegistryPrompt,
        record: Option<Record>,
        zone: &Zone,
        now: Time,
    ) -> Outcome {
        if let Some(complaint) = prompt.unknown_keys.first() {
            return Err(complaint.clone());
        }
        let json = record.map(|record| record.content).transpose();
        let (task, is_new) = json
            .map_err(|error| error.to_string())
            .and_then(|json| prompt.task(json, zone, now))
            .map_err(|cause| {
                let name = registered::record_name(&prompt.name);
                format!("{cause}; to count from now, delete {name}.json beside the tasks")
            })?;
        self.add(task, is_new, now)
    }

    fn add(&mut self, mut task: Task, is_new: bool, now: Time) -> Outcome {
        let is_set_back = task.note_clock(now);
        let Some(next) = task.next(now) else {
            return Err(format!("{} never fires", quote(&task.expression.text)));
        };
        if task.is_abandoned(next, now) {
            self.abandoned.push(task.id);
            return Ok(());
        }
        let place = self
            .live
            .partition_point(|other| other.next.due <= next.due);
        let live = Live {
            task,
            next,
            is_unsaved: is_new || is_set_back,
        };
        self.live.insert(place, live);
        Ok(())
    }

    pub(super) fn unsaved(&self) -> Vec<&Task> {
        let mut unsaved = Vec::new();
        for live in self.live.iter().filter(|live| live.is_unsaved) {
            unsaved.push(&live.task);
        }
        unsaved
    }
}

/// The error says why a task cannot fire.
type Outcome = std::result::Result<(), String>;

pub(super) fn record_name(task: &Task) -> String {
    match &task.name {
        Some(name) => registered::record_name(name),
        None => task.id.clone(),
    }
}

/// Puts `task` on the disk, to take effect with [`Locked::commit`].
pub(super) fn stage(locked: &Locked, task: &Task) -> Result<Staged> {
    let json = match task.name {
        Some(_) => registered::record(task),
        None => task_file::write(task),
    };
    locked.stage(&record_name(task), &json)
}

pub(super) fn save(locked: &Locked, tasks: &[&Task]) -> Result<()> {
    if tasks.is_empty() {
        return Ok(());
    }
    let mut staged = Vec::new();
    for task in tasks {
        staged.push(stage(locked, task)?);
    }
    locked.commit(staged, &[])
}

pub(super) fn has_id(records: &[Record], id: &str) -> bool {
    records.iter().any(|record| record.name == id)
}

/// Deletes a task, damaged or not, and says so.
pub fn delete(project: &Project, id: &str) -> Result<String> {
    let records = records(project);
    if !is_id(id) {
        if has_id(&records.peek()?, &registered::record_name(id)) {
            refuse!(
                Usage,
                "{id} is one of the registry's prompts; to end it, remove it from \"prompts\" in {}",
                project.show(&project.registry)
            );
        }
        refuse!(
            Usage,
            "Invalid cron job id {}: an id is 8 lower-case hex digits; see the list",
            quote(id)
        );
    }
    // The first look spares a wrong id the making of folders and locks.
    if has_id(&records.peek()?, id) {
        let locked = records.lock_or_defer(PATIENCE)?;
        if has_id(&locked.read()?, id) {
            locked.remove(id)?;
            return Ok(format!("Deleted cron job {id}."));
        }
    }
    refuse!(Usage, "No cron job with id {id}.")
}
