//! What a client sends a hook. The three differ in their events' names and little else.

use serde_json::Value;

use crate::base::error::{Error, Result};
use crate::base::json::cause_of;
use crate::base::name::Name;
use crate::base::path::relative_path;
use crate::base::text::quote;
use crate::clients;
use crate::clients::tools::{Call, Place};
use crate::clients::{Format, Outcome, stream, string, talk};
use crate::memory::event::Event;
use crate::storage::workspace::Workspace;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    Start,
    Prompt,
    Tool,
    Stop,
    SubagentStart,
    SubagentStop,
    BeforeCompaction,
    AfterCompaction,
    End,
}

impl Moment {
    /// How much of the transcript's end it reads: after a tool call, only enough for a token count.
    pub fn tail_bytes(self) -> u64 {
        match self {
            Self::Start | Self::SubagentStart => 0,
            Self::Tool | Self::SubagentStop => 64 << 10,
            _ => 256 << 10,
        }
    }
}

pub struct Payload {
    pub client: Format,
    pub session: Name,
    fields: Value,
}

impl Payload {
    pub fn parse(client: &str, payload: &str) -> Result<Self> {
        let format = match client {
            "claude-code" => Format::ClaudeCode,
            "codex" => Format::Codex,
            "gemini" => Format::Gemini,
            _ => {
                let client = quote(client);
                return Err(Error::input(format!(
                    "the client {client} is unknown; use claude-code, codex or gemini"
                )));
            }
        };
        let wrong = |cause: &str| {
            Error::input(format!("the hook's input {cause}; it should be the JSON that {client} sends"))
        };
        let fields = stream::parse(payload.as_bytes())
            .map_err(|error| wrong(&format!("is not JSON ({})", cause_of(&error))))?;
        if !fields["hook_event_name"].is_string() {
            return Err(wrong("has no \"hook_event_name\""));
        }
        let names = [string(&fields, "session_id"), string(&fields, "transcript_path")];
        let session =
            clients::session_name(names.into_iter().find(|name| !name.is_empty()).unwrap_or(client));
        Ok(Self { client: format, session, fields })
    }

    pub fn text(&self, key: &str) -> &str {
        string(&self.fields, key)
    }

    pub fn event(&self) -> &str {
        self.text("hook_event_name")
    }

    /// None for an event that memwit has no use for.
    pub fn moment(&self) -> Option<Moment> {
        Some(match self.event() {
            "SessionStart" => Moment::Start,
            "UserPromptSubmit" | "BeforeAgent" => Moment::Prompt,
            "PostToolUse" | "PostToolUseFailure" | "AfterTool" => Moment::Tool,
            "Stop" | "AfterAgent" => Moment::Stop,
            "SubagentStart" => Moment::SubagentStart,
            "SubagentStop" => Moment::SubagentStop,
            "PreCompact" | "PreCompress" => Moment::BeforeCompaction,
            "PostCompact" => Moment::AfterCompaction,
            "SessionEnd" => Moment::End,
            _ => return None,
        })
    }

    pub fn agent(&self) -> Option<Name> {
        Name::new("agent", &self.text("agent_type").replace(['/', '\\'], "-")).ok()
    }

    pub fn window(&self) -> Option<u64> {
        self.fields["context_window"]["context_window_size"].as_u64()
    }

    /// What tells this call from a later one that says the same; None if the client gives nothing.
    pub fn occasion(&self, moment: Moment) -> Option<&str> {
        let keys: &[&str] = match moment {
            Moment::Tool => &["tool_use_id", "timestamp"],
            Moment::SubagentStop => &["agent_id"],
            _ => &["prompt_id", "turn_id", "timestamp"],
        };
        keys.iter().map(|key| self.text(key)).find(|value| !value.is_empty())
    }

    /// Paths are relative to the project, or if the agent works elsewhere, to its own folder.
    pub fn place(&self, ws: &Workspace) -> Place {
        let cwd = self.text("cwd");
        let file = format!("{cwd}/file");
        let holds_cwd = |root: &&str| relative_path(&file, Some(root)) != relative_path(&file, None);
        let mut place =
            Place::at(ws.options.project_root.as_deref().filter(|root| cwd.is_empty() || holds_cwd(root)));
        place.enter(cwd);
        place
    }

    pub fn events(&self, ws: &Workspace, moment: Moment) -> Vec<Event> {
        let said = |kind, text| vec![Event::new(kind, text, ws.now())];
        let reply = || [self.text("last_assistant_message"), self.text("prompt_response")].concat();
        let mut events = match moment {
            Moment::Prompt => said("user", talk::prompt([self.text("prompt")])),
            Moment::Tool => self.tool_events(ws),
            // Claude Code's own helpers, such as the one that summarises, have an empty type.
            Moment::SubagentStop if self.fields["agent_type"] == "" => Vec::new(),
            Moment::Stop | Moment::SubagentStop => said("assistant", talk::reply(&reply())),
            Moment::AfterCompaction => {
                return said("compaction", talk::summary(self.text("compact_summary")));
            }
            _ => Vec::new(),
        };
        events.retain(|event| !event.text.is_empty());
        events
    }

    fn tool_events(&self, ws: &Workspace) -> Vec<Event> {
        let response = &self.fields["tool_response"];
        let error = [&self.fields["error"], &response["error"]].into_iter().find(|error| !error.is_null());
        let told = ["llmContent", "output", "stdout", "stderr"].map(|key| string(response, key));
        let output =
            match (error.and_then(|error| error.as_str().or(error["message"].as_str())), response.as_str()) {
                (Some(text), _) | (None, Some(text)) => text.to_owned(),
                (None, None) => {
                    told.into_iter().filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n")
                }
            };
        let mut outcome = Outcome { data: response, ..Outcome::of_output(&output) };
        let code = response["exit_code"].as_i64().or(response["metadata"]["exit_code"].as_i64());
        outcome.failed = match self.client {
            _ if self.fields["is_interrupt"] == true => return Vec::new(),
            _ if error.is_some() || self.event() == "PostToolUseFailure" => Some(true),
            Format::ClaudeCode => Some(false),
            Format::Gemini => outcome.failed.or(Some(false)),
            _ => code.map(|code| code != 0).or(outcome.failed),
        };
        Call::new(self.text("tool_name"), &self.fields["tool_input"], &self.place(ws))
            .events(&outcome, ws.now())
    }
}
