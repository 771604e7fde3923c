//! Setting a clone up, taking that back, and finding out why it does not work.

pub mod doctor;
mod editor;
pub mod init;
mod json_settings;
mod launcher;
mod marked;
mod starter;
mod toml_settings;
mod undo;
mod user_file;
mod workflow;
