//! The `routines` program: the process entry point over the library.
#![no_main]

#[path = "sys/entry.rs"]
mod entry;
