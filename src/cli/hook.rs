//! `hook`, the command that agents call.

use super::command::{HookArgs, Place};
use super::exit::Ending;
use crate::agents::PLAIN;
use crate::agents::payload::Payload;
use crate::error::Result;
use crate::hook::Hook;

pub fn hook(place: &Place, args: &HookArgs) -> Result<Ending> {
    let hook = Hook {
        agent: args.agent,
        event: args.event,
        is_user_level: args.is_user_level,
        wait: args.wait,
        folder: place.folder.clone(),
        adjust: &|project| place.adjust(project),
    };
    // A plain caller's standard input may be its terminal, or a script's own.
    let payload = if args.agent.name == PLAIN.name {
        Payload::of_session(args.session.as_deref())
    } else {
        Payload::read()?
    };
    let must_wake = hook.answer(payload)?;
    Ok(if must_wake {
        Ending::WakeAgent
    } else {
        Ending::Done
    })
}
