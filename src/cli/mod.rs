//! The command line. Errors become exit codes here and nowhere else.

mod completions;
mod console;
mod cron;
mod help;
mod hook;
mod inspect;
mod parse;
mod run;
mod setup;
mod table;

use crate::error::{Context, Result};
use crate::repo::Project;
use parse::{Call, Parsed};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

const EXIT_REFUSED: u8 = 2;

/// Runs the command line `arguments`, which leave out the program's name, and returns its exit code.
pub fn main(arguments: &[OsString]) -> u8 {
    let (command, parsed) = parse::parse(arguments);
    let ended = parsed.and_then(|parsed| match parsed {
        Parsed::Call(call) => (call.command.run)(&call),
        Parsed::Help(topic) => console::print(&help::page(&topic)),
        Parsed::Version => console::print(&format!("routines {}\n", crate::VERSION)),
    });
    ended.unwrap_or_else(|error| {
        console::warn(error.message());
        // An agent takes a hook's exit 2 as an order to block the user's prompt.
        let is_hook = command.map_or(
            arguments
                .iter()
                .rev()
                .skip(1)
                .any(|argument| argument == "hook"),
            |command| command.name == "hook",
        );
        if is_hook { 0 } else { EXIT_REFUSED }
    })
}

impl Call<'_> {
    /// The clone that the global options name.
    fn project(&self) -> Result<Project> {
        self.adjust(Project::find(self.path("-C").unwrap_or(Path::new(".")))?)
    }

    fn adjust(&self, mut project: Project) -> Result<Project> {
        if let Some(path) = self.absolute("--registry")? {
            project = project.with_registry(path);
        }
        if let Some(path) = self.absolute("--state")? {
            project = project.with_state(path);
        }
        Ok(project)
    }

    /// As with git, other paths are taken from the folder of `-C`.
    fn absolute(&self, flag: &str) -> Result<Option<PathBuf>> {
        let from = self.path("-C").unwrap_or(Path::new(""));
        self.path(flag)
            .map(|path| std::path::absolute(from.join(path)).on("use", path))
            .transpose()
    }
}
