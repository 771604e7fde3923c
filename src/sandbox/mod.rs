//! What a routine may touch and see: the write policy, its environment, and masking.

mod connection_strings;
mod copies;
pub mod credentials;
mod new_files;
mod places;
mod policy;
pub mod scratch;
pub mod variables;
pub mod writes;

pub use copies::outdate_caches;
pub use new_files::prune_removed;
pub use places::{Places, make_folders};
mod masking;
mod secret_names;
