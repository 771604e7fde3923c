//! The repository: finding a project in it, asking git, and the two places where we store things.

pub mod git;
pub mod project;
pub mod store;
pub mod undo;

pub use project::Project;
