//! A chat's calls of memwit's own tools. Their arguments may be a secret that is to be forgotten,
//! and their results are copies of memory, so neither is stored.

use super::part::Kind;
use super::{CALLED, Message, RESULT};
use crate::memory::event::Event;
use crate::storage::workspace::Workspace;

/// Tool names that are about memory, whoever made the tool. A name such as `list` is memwit's only
/// if the caller says so.
const OF_MEMORY: [&str; 4] = ["remember", "recall", "forget", "memory"];

/// Lists the messages' events, each with the text to store in its place if it is such a call or its
/// result.
pub fn events_to_store(ws: &Workspace, messages: &[Message]) -> Vec<(Event, Option<String>)> {
    let given = ws.options.tools.as_deref().unwrap_or_default();
    let is_own = |name: &str| OF_MEMORY.contains(&name) || given.iter().any(|it| it == name);
    let mut waiting: Vec<(&str, bool)> = Vec::new();
    let mut events = Vec::new();
    for (event, kind) in messages.iter().flat_map(|it| it.events_by_part(ws.now())) {
        let instead = match kind {
            Kind::Call { id, name } => {
                waiting.push((id, is_own(name)));
                is_own(name).then(|| format!("{CALLED}{name}"))
            }
            // Gemini's calls may have no IDs, and are answered in order.
            Kind::Result { id, .. } => {
                let call = waiting.iter().position(|(other, _)| other == id);
                let is_own = call.is_some_and(|place| waiting.remove(place).1);
                is_own.then(|| format!("{RESULT}(not kept)"))
            }
            _ => None,
        };
        events.push((event, instead));
    }
    events
}
