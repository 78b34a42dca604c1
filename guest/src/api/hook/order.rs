//! VS Code hands a subagent's order to the hooks as if the person had typed it, right after it has
//! announced the subagent. An order must not become a rule.

use crate::clients::{HookEvent, Payload};
use crate::storage::layout::cache_path;
use crate::storage::workspace::Workspace;

/// Room for the other hooks that run between the two events.
const FOLLOWS_MS: u64 = 10_000;

/// Notes a subagent's start, and marks the prompt that follows one as an agent's.
pub fn follow(ws: &Workspace, payload: &mut Payload, moment: HookEvent) {
    if !payload.client.hides_orders() {
        return;
    }
    let path = cache_path(&ws.scope.session_file(&payload.session), "subagent");
    let now = ws.now().millis();
    let is_recent = |start: i64| now.abs_diff(start) < FOLLOWS_MS;
    match moment {
        // Copilot CLI names the subagent in its order, so its starts need no note.
        HookEvent::SubagentStart if !payload.text("timestamp").is_empty() => {
            ws.put_cache(&path, now.to_string().as_bytes());
        }
        HookEvent::Prompt if ws.read_cache(&path).is_some_and(is_recent) => payload.relay(),
        _ => {}
    }
}
