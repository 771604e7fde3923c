//! Copilot in VS Code. It runs Copilot CLI's hooks, but reads an answer only under `hookSpecificOutput`.

use super::payload::Payload;
use super::{Agent, PersonChannel, block, common_context, copilot};
use crate::json::object;

pub const AGENT: Agent = Agent {
    context: common_context,
    continuation: |text| object! {"hookSpecificOutput": block(text).with("hookEventName", "Stop")},
    echoes_continuation: false,
    person_channel: PersonChannel::SystemMessage,
    ..copilot::AGENT
};

/// Copilot CLI does not name the event to hooks that are spelled as ours are.
pub fn is_calling(entry: &Agent, payload: &Payload) -> bool {
    entry.name == AGENT.name && payload.has("hook_event_name")
}
