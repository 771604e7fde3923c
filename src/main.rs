//! The `routines` program.

#[path = "sys/startup.rs"]
mod startup;

#[forbid(unsafe_code)]
fn main() -> std::process::ExitCode {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    routines::main(&arguments).into()
}
