//! The command line: arguments are parsed by the table, resolved into a [`Command`], and carried out.
//!
//! A command never sees a flag's name and never picks an exit code. `resolve` knows the one, and `exit` the other.

mod command;
mod completions;
mod console;
mod cron;
mod exit;
mod help;
mod hook;
mod inspect;
mod parse;
mod resolve;
mod run;
mod setup;
mod table;

use crate::error::Result;
use command::{Command, Place};
use exit::Ending;
use parse::Parsed;
use std::ffi::OsString;

/// Runs the command line `arguments`, which leave out the program's name, and returns its exit code.
pub fn main(arguments: &[OsString]) -> u8 {
    let ending = carry_out(arguments).unwrap_or_else(|error| {
        console::warn(error.message());
        if parse::is_hook_call(arguments) {
            Ending::HookRefused
        } else {
            Ending::Refused
        }
    });
    ending.code()
}

fn carry_out(arguments: &[OsString]) -> Result<Ending> {
    match parse::parse(arguments)? {
        Parsed::Help { topic } => console::answer(&help::page(&topic)),
        Parsed::Version => console::answer(&format!("routines {}\n", crate::VERSION)),
        Parsed::Arguments(given) => {
            let place = resolve::place(&given)?;
            let command = (given.syntax.resolve)(&given)?;
            dispatch(&place, command)
        }
    }
}

fn dispatch(place: &Place, command: Command) -> Result<Ending> {
    match command {
        Command::Init(args) => setup::init(&place.project()?, args),
        Command::List(format) => inspect::list(&place.project()?, format),
        Command::Due(format) => inspect::due(&place.project()?, format),
        Command::Status(view) => inspect::status(&place.project()?, view),
        Command::Run(args) => run::run(&place.project()?, &args),
        Command::Log { name } => inspect::log(&place.project()?, name),
        Command::CheckHandoff(thresholds) => inspect::handoff(&place.project()?, thresholds),
        Command::CronCreate(args) => cron::create(&place.project()?, args),
        Command::CronList(format) => cron::list(&place.project()?, format),
        Command::CronDelete { id } => cron::delete(&place.project()?, id),
        Command::CronPoll { session } => cron::poll(&place.project()?, session),
        Command::CronWait { session, timeout } => cron::wait(&place.project()?, session, timeout),
        Command::CronNext(args) => cron::next(&args),
        Command::Doctor => setup::doctor(&place.project()?),
        Command::Trust { is_trusted } => setup::trust(&place.project()?, is_trusted),
        Command::Hook(args) => hook::hook(place, &args),
        Command::Mcp => crate::mcp::serve(&place.project()?).map(|()| Ending::Done),
        Command::Completions(shell) => console::answer(&completions::script(shell)),
        Command::Man => console::answer(&help::man_page()),
    }
}
