//! The built-in checks, which a routine calls as `{routines} check NAME`.

pub mod handoff;
