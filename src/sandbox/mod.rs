//! What a routine may touch and see.

pub mod confine;
mod connection_strings;
pub mod credentials;
mod masking;
pub mod scratch;
mod secret_names;
mod tools;
pub mod variables;
