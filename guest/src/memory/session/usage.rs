//! How full an agent's context is.

pub use memwit_types::TokenUsage;

use crate::storage::config::Config;
use crate::storage::workspace::Workspace;

const LARGE_WINDOW: u64 = 1_000_000;

/// Few clients write their window down. A count that the default one cannot hold shows a large one.
pub fn with_window(ws: &Workspace, usage: TokenUsage) -> TokenUsage {
    let usual = Config::default().flush.window_tokens;
    let is_large = ws.config.flush.window_tokens == usual && usage.tokens > usual as i64;
    let given = usage.window.filter(|&window| window > 0);
    TokenUsage {
        window: given.or(is_large.then_some(LARGE_WINDOW)),
        ..usage
    }
}
