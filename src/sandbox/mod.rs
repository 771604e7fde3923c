//! What a routine may touch and see.

pub mod confine;
pub mod credentials;
pub mod scratch;
mod tools;
pub mod variables;
