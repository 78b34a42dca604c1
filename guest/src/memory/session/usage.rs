//! How full an agent's context is.

use serde::{Deserialize, Serialize};

use crate::storage::config::Config;
use crate::storage::workspace::Workspace;

const LARGE_WINDOW: u64 = 1_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TokenUsage {
    pub tokens: i64,
    pub window: Option<u64>,
}

impl TokenUsage {
    pub fn of(tokens: i64) -> Self {
        Self {
            tokens,
            window: None,
        }
    }

    /// Few clients write their window down. A count that the default one cannot hold shows a large
    /// one.
    pub fn within(self, ws: &Workspace) -> Self {
        let usual = Config::default().flush.window_tokens;
        let is_large = ws.config.flush.window_tokens == usual && self.tokens > usual as i64;
        Self {
            window: self
                .window
                .filter(|&window| window > 0)
                .or(is_large.then_some(LARGE_WINDOW)),
            ..self
        }
    }
}
