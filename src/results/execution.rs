//! What a supervisor saw of one routine, before anybody has judged it.

use super::failure::Failure;
use crate::json::{Json, object};

#[derive(Debug, Clone, Default)]
pub struct Execution {
    pub exit: Exit,
    /// Its final mebibyte, cleaned and masked.
    pub output: String,
    /// `None` for a pass.
    pub failure: Option<Failure>,
    pub seconds: f64,
    pub leftovers: Leftovers,
    /// `None` if its writes were not watched.
    pub writes: Option<WriteReport>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Exit {
    /// The exit code, or minus the signal.
    Code(i32),
    #[default]
    Timeout,
    /// It ran out of time, but the machine stood still for a part of that.
    Frozen,
    /// The program could not start, for this reason.
    NotStarted(String),
}

/// The processes that were still there when the program had ended.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Leftovers {
    #[default]
    None,
    Stopped,
    Survived,
}

/// What a watched routine tried to write. Paths are from the project's root.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct WriteReport {
    pub would_change: Vec<String>,
    /// Files that it wrote, but whose copies ended as they began.
    pub rewritten: Vec<String>,
    pub refused: Vec<String>,
    /// How many new files were moved away.
    pub moved: usize,
    pub moved_to: String,
    /// New files that could not be.
    pub left: Vec<String>,
    /// Whether some of its calls could not be read.
    pub missed_calls: bool,
}

impl Execution {
    pub fn not_started(cause: impl ToString) -> Execution {
        Execution {
            exit: Exit::NotStarted(cause.to_string()),
            ..Execution::default()
        }
    }

    /// That of a built-in check, which ran in our own process.
    pub fn of_check(code: u8, output: &str) -> Execution {
        Execution {
            exit: Exit::Code(code.into()),
            output: output.into(),
            failure: Some(Failure::of_output(output)),
            ..Execution::default()
        }
    }

    pub fn to_json(&self) -> Json {
        let exit = match &self.exit {
            Exit::Code(code) => Json::from(i64::from(*code)),
            Exit::Timeout => false.into(),
            Exit::Frozen => true.into(),
            Exit::NotStarted(cause) => cause.into(),
        };
        object! {
            "exit": exit,
            "output": &self.output,
            "failure": self.failure.as_ref().map(Failure::to_json),
            "seconds": self.seconds,
            "leftovers": self.leftovers as i64,
            "writes": self.writes.as_ref().map(WriteReport::to_json),
        }
    }

    pub fn from_json(mut json: Json) -> Option<Execution> {
        let exit = json.take("exit")?;
        let exit = match (exit.as_i64(), exit.as_bool()) {
            (Some(code), _) => Exit::Code(code as i32),
            (_, Some(false)) => Exit::Timeout,
            (_, Some(true)) => Exit::Frozen,
            _ => Exit::NotStarted(exit.into_string()?),
        };
        let leftovers = [Leftovers::None, Leftovers::Stopped, Leftovers::Survived];
        Some(Execution {
            exit,
            output: json.take("output")?.into_string()?,
            failure: json.take_as("failure", Failure::from_json).ok()?,
            seconds: json.take("seconds")?.as_f64()?,
            leftovers: *leftovers.get(json.take("leftovers")?.as_i64()? as usize)?,
            writes: json.take("writes").and_then(WriteReport::from_json),
        })
    }
}

impl WriteReport {
    /// Most routines write nothing, which an empty object says.
    fn to_json(&self) -> Json {
        if *self == WriteReport::default() {
            return object! {};
        }
        object! {
            "would_change": Json::list(&self.would_change),
            "rewritten": Json::list(&self.rewritten),
            "refused": Json::list(&self.refused),
            "moved": self.moved as i64,
            "moved_to": &self.moved_to,
            "left": Json::list(&self.left),
            "missed_calls": self.missed_calls,
        }
    }

    fn from_json(mut json: Json) -> Option<WriteReport> {
        if json.members().is_empty() {
            return Some(WriteReport::default());
        }
        Some(WriteReport {
            would_change: json.take("would_change")?.into_strings()?,
            rewritten: json.take("rewritten")?.into_strings()?,
            refused: json.take("refused")?.into_strings()?,
            moved: json.take("moved")?.as_i64()? as usize,
            moved_to: json.take("moved_to")?.into_string()?,
            left: json.take("left")?.into_strings()?,
            missed_calls: json.take("missed_calls")?.as_bool()?,
        })
    }
}
