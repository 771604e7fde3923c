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
mod snooze;
mod table;

use crate::error::{Context, Result, refuse};
use crate::run::{Host, background, supervisor};
use crate::sys::process;
use command::{Command, Place};
use exit::Ending;
use parse::Parsed;
use std::ffi::OsString;
use std::path::Path;

/// Runs the command line `arguments`, which leave out the program's name, and returns its exit code.
///
/// If they are this process's own arguments, the process is taken to be the `routines` program: runs catch its signals
/// and start its executable again. With any others it is left alone, as by [`Run::execute`](crate::Run::execute).
pub fn main(arguments: &[OsString]) -> u8 {
    let is_program = std::env::args_os().skip(1).eq(arguments.iter().cloned());
    let host = if is_program {
        Host::Program
    } else {
        Host::Library(run_check)
    };
    let ending = carry_out(arguments, host).unwrap_or_else(|error| {
        console::warn(error.message());
        if parse::is_hook_call(arguments) {
            Ending::HookRefused
        } else {
            Ending::Refused
        }
    });
    ending.code()
}

/// Runs the `check` command in `arguments` as if started in `folder`, and gives its exit code and what it would print.
pub fn run_check(arguments: &[OsString], folder: &Path) -> (u8, String) {
    let arguments = [&["-C".into(), folder.into()], arguments].concat();
    let checked = parse::parse(&arguments).and_then(|parsed| {
        if let Parsed::Arguments(given) = parsed
            && let Command::CheckHandoff(thresholds) = (given.syntax.resolve)(&given)?
        {
            return inspect::handoff_report(&resolve::place(&given)?.project()?, thresholds);
        }
        refuse!(Usage, "this is not a check");
    });
    let (ending, text) = checked.unwrap_or_else(|error| (Ending::Refused, error.to_string()));
    (ending.code(), text)
}

fn carry_out(arguments: &[OsString], host: Host) -> Result<Ending> {
    if let Host::Program = host {
        process::reset_signals();
        match arguments {
            [role] if role == supervisor::ARGUMENT => {
                return supervisor::serve_as_process()
                    .to("supervise")
                    .map(|()| Ending::Done);
            }
            [role, rest @ ..] if role == background::ARGUMENT => {
                return background::serve(rest).map(|()| Ending::Done);
            }
            _ => {}
        }
    }
    match parse::parse(arguments)? {
        Parsed::Help { topic } => console::answer(&help::page(&topic)),
        Parsed::Version => console::answer(&format!("routines {}\n", crate::VERSION)),
        Parsed::Arguments(given) => {
            let place = resolve::place(&given)?;
            let command = (given.syntax.resolve)(&given)?;
            dispatch(&place, command, host)
        }
    }
}

fn dispatch(place: &Place, command: Command, host: Host) -> Result<Ending> {
    match command {
        Command::Hook(_) | Command::Mcp if !matches!(host, Host::Program) => {
            refuse!(
                Usage,
                "this command starts the routines program again, which a library's host is not"
            )
        }
        Command::Init(args) => setup::init(&place.project()?, args),
        Command::List(format) => inspect::list(&place.project()?, format),
        Command::Due(format) => inspect::due(&place.project()?, format),
        Command::Status { name, view } => inspect::status(&place.project()?, name, view),
        Command::Run(args) => run::run(&place.project()?, &args, host),
        Command::Log { name } => inspect::log(&place.project()?, name),
        Command::Snooze(args) => snooze::snooze(&place.project()?, &args),
        Command::CheckHandoff(thresholds) => inspect::handoff(&place.project()?, thresholds),
        Command::CronCreate(args) => cron::create(&place.project()?, args),
        Command::CronList(format) => cron::list(&place.project()?, format),
        Command::CronDelete { id } => cron::delete(&place.project()?, id),
        Command::CronPoll { session } => cron::poll(&place.project()?, session),
        Command::CronWait { session, timeout } => cron::wait(&place.project()?, session, timeout),
        Command::CronNext(args) => cron::next(&args),
        Command::Doctor => setup::doctor(&place.project()?),
        Command::Trust(trust) => setup::trust(&place.project()?, trust),
        Command::Hook(args) => hook::hook(place, &args),
        Command::Mcp => crate::mcp::serve(&place.project()?).map(|()| Ending::Done),
        Command::Completions(shell) => console::answer(&completions::script(shell)),
        Command::Man => console::answer(&help::man_page()),
    }
}
