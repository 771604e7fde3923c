//! Black-box tests: the real binary, real processes, a scratch home and a cleared environment.
//!
//! `ROUTINES_TEST_BINARY` names the binary to test; by default it is the one that Cargo has just built.

mod command_line;
mod confinement;
mod cron_delivery;
mod cron_expressions;
mod cron_registry;
mod cron_sessions;
mod cron_tasks;
mod doctor;
mod due;
mod excerpts;
mod fingerprint;
mod freshness;
mod gate;
mod handoff;
mod holds;
mod hook_prompts;
mod hooks;
mod init;
mod init_gate;
mod layout;
mod library;
mod locking;
mod manual;
mod mcp;
mod output;
mod registry;
mod release;
mod results;
mod reuse;
mod run;
mod secrets;
mod silence;
mod snooze;
mod starter;
mod state;
mod status;
mod stores;
mod streams;
mod supervision;
mod support;
mod telling;
mod upgrade;
mod windows;
mod workflow;
