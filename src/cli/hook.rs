//! The commands that agents call: `hook` and `mcp`.

use super::parse::Call;
use crate::agents::{Agent, Event};
use crate::error::Result;
use crate::hook::Hook;

/// The exit code that makes Claude Code start a turn.
const EXIT_WAKE: u8 = 2;

pub fn hook(call: &Call) -> Result<u8> {
    let Some((agent, event)) = Agent::named(call.operands[0]).zip(Event::named(call.operands[1]))
    else {
        return Ok(0);
    };
    let (folder, adjust) = (call.path("-C").map(Into::into), |project| {
        call.adjust(project)
    });
    let must_wake = Hook {
        agent,
        event,
        is_user_level: call.has("--user"),
        folder,
        adjust: &adjust,
    }
    .answer()?;
    Ok(if must_wake { EXIT_WAKE } else { 0 })
}

pub fn mcp(call: &Call) -> Result<u8> {
    crate::mcp::serve(&call.project()?).map(|()| 0)
}
