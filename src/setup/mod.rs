//! Setting a clone up, taking that back, and finding out why it does not work.
//!
//! The files that we edit are the user's: every byte that is not an entry of ours stays.

pub mod doctor;
mod editor;
pub mod init;
mod installed;
mod instructions;
mod json_settings;
mod launcher;
mod marked;
mod ours;
mod starter;
mod toml_outline;
mod toml_settings;
mod user_file;
mod workflow;
