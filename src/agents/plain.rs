//! Any other agent. It sends no payload and gets bare text. Its user wires it up, so it is not among `AGENTS`.

use super::{Agent, PersonChannel, opencode};

pub const AGENT: Agent = Agent {
    name: "plain",
    max_bytes: 10_000,
    context: |_, text| text.into(),
    continuation: |text| text.into(),
    person_channel: PersonChannel::None,
    // As there, a script decides what becomes of the text. The fields about settings are never read.
    ..opencode::AGENT
};
