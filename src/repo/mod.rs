//! The repository: finding a project in it, asking git, and the two places where we store things.
//!
//! Results belong to a worktree and live in its state folder. What cannot be made again belongs to the repository and
//! lives in git's common folder.

pub mod content;
mod folder;
pub mod git;
pub mod holds;
pub mod ignores;
pub mod index;
mod owner;
pub mod patterns;
pub mod project;
pub mod records;
pub mod store;
mod tracked;
pub mod undo;

pub use folder::Folder;
pub use project::Project;
