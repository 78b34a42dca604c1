//! The list of clients.

use std::ops::{Deref, DerefMut};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use strum::IntoEnumIterator;

use super::claude_code::ClaudeCode;
use super::client::Client;
use super::codex::Codex;
use super::copilot::Copilot;
use super::cursor::Cursor;
use super::gemini::Gemini;
use super::opencode::OpenCode;
use super::vscode::VsCode;
use crate::base::error::{Error, Result};
use crate::base::text::quote;

/// The adapter of any one client. A transcript is offered to the clients in this order.
#[derive(Debug, Serialize, Deserialize, strum::EnumIter)]
pub enum Adapter {
    Cursor(Cursor),
    VsCode(VsCode),
    Copilot(Copilot),
    OpenCode(OpenCode),
    Gemini(Gemini),
    Codex(Codex),
    ClaudeCode(ClaudeCode),
}

impl Adapter {
    pub fn named(name: &str) -> Result<Self> {
        Self::iter()
            .find(|client| client.profile().name == name)
            .ok_or_else(|| {
                let known: Vec<&str> = Self::iter()
                    .rev()
                    .map(|client| client.profile().name)
                    .collect();
                Error::input(format!(
                    "the client {} is unknown; use one of {}",
                    quote(name),
                    known.join(", ")
                ))
            })
    }

    /// Identifies the client that sent `payload` to this client's hook. Some run each other's
    /// hooks.
    pub fn sender_of(self, payload: &Value) -> Self {
        let is_shared = matches!(
            self,
            Self::ClaudeCode(_) | Self::Copilot(_) | Self::VsCode(_)
        );
        Self::iter()
            .find(|client| is_shared && client.has_sent(payload))
            .unwrap_or(self)
    }
}

impl Deref for Adapter {
    type Target = dyn Client;

    fn deref(&self) -> &Self::Target {
        match self {
            Self::Cursor(client) => client,
            Self::VsCode(client) => client,
            Self::Copilot(client) => client,
            Self::OpenCode(client) => client,
            Self::Gemini(client) => client,
            Self::Codex(client) => client,
            Self::ClaudeCode(client) => client,
        }
    }
}

impl DerefMut for Adapter {
    fn deref_mut(&mut self) -> &mut Self::Target {
        match self {
            Self::Cursor(client) => client,
            Self::VsCode(client) => client,
            Self::Copilot(client) => client,
            Self::OpenCode(client) => client,
            Self::Gemini(client) => client,
            Self::Codex(client) => client,
            Self::ClaudeCode(client) => client,
        }
    }
}
