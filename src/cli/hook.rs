//! `hook`, the command that agents call.

use super::command::{HookArgs, Place};
use super::exit::Ending;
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
    let must_wake = hook.answer()?;
    Ok(if must_wake {
        Ending::WakeAgent
    } else {
        Ending::Done
    })
}
