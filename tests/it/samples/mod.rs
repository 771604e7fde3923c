//! The manual's stories, played against the binary. Every block of these pages is either run or compared.
//!
//! `ROUTINES_UPDATE_SAMPLES=1 cargo test samples` writes what the binary prints now into the pages.

mod day;
mod page;
mod readme;
mod recipes;
mod shop;
