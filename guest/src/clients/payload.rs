//! What a client sends a hook, with its fields named as Claude Code names them.

use serde_json::Value;

use crate::base::error::{Error, Result};
use crate::base::json;
use crate::base::name::{Name, session_name};
use crate::base::path::relative_path;
use crate::base::text::digest;
use crate::base::time::Timestamp;
use crate::clients::adapter::Adapter;
use crate::clients::outcome::Outcome;
use crate::clients::tools::{self, Call, Place};
use crate::clients::values::string;
use crate::clients::{HookEvent, Item, Reader, talk};
use crate::memory::event::{Event, EventKind};
use crate::memory::session::TokenUsage;
use crate::storage::workspace::Workspace;

pub struct Payload {
    pub client: Adapter,
    pub session: Name,
    fields: Value,
}

impl Payload {
    pub fn parse(client: &str, payload: &str) -> Result<Self> {
        let adapter = Adapter::named(client)?;
        let wrong = |cause: &str| {
            Error::input(format!(
                "the hook's input {cause}; it should be the JSON that {client} sends"
            ))
        };
        let mut fields = json::parse(payload)
            .map_err(|error| wrong(&format!("is not JSON ({})", json::cause_of(&error))))?;
        let adapter = adapter.sender_of(&fields);
        if fields.is_object() {
            adapter.translate(&mut fields);
        }
        if !fields["hook_event_name"].is_string() {
            return Err(wrong("has no \"hook_event_name\""));
        }
        let names = [
            string(&fields, "session_id"),
            string(&fields, "transcript_path"),
        ];
        let session = session_name(
            names
                .into_iter()
                .find(|name| !name.is_empty())
                .unwrap_or(client),
        );
        Ok(Self {
            client: adapter,
            session,
            fields,
        })
    }

    pub fn text(&self, key: &str) -> &str {
        string(&self.fields, key)
    }

    pub fn event(&self) -> &str {
        self.text("hook_event_name")
    }

    /// Returns the moment that the hook's event stands for, or `None` if memwit has no use for it.
    pub fn moment(&self) -> Option<HookEvent> {
        let events = self.client.profile().events;
        events
            .iter()
            .find(|(event, _)| *event == self.event())
            .map(|(_, moment)| *moment)
    }

    pub fn agent(&self) -> Option<Name> {
        Name::new("agent", &self.text("agent_type").replace(['/', '\\'], "-")).ok()
    }

    /// Returns the ID of the subagent that the call is from or about.
    pub fn subagent(&self) -> Option<&str> {
        let is_starting = self.moment() == Some(HookEvent::SubagentStart);
        Some(self.text("agent_id")).filter(|id| is_starting || !id.is_empty())
    }

    /// Returns whether a session starts with all that it was told before.
    pub fn keeps_context(&self) -> bool {
        self.text("source") == "resume" && self.client.profile().resumes_with_notes
    }

    /// For a session that starts as a copy of another, returns the time of that one's last reply.
    /// Nothing else in the payload tells which it is.
    pub fn forked_at(&self, now: Timestamp) -> Option<i64> {
        let seconds = self.fields["seconds_since_last_response"].as_f64()?;
        (self.text("source") == "fork")
            .then(|| now.millis().saturating_sub((seconds * 1000.0) as i64))
    }

    /// Notes that an agent wrote the prompt.
    pub fn relay(&mut self) {
        self.fields["source"] = "agent".into();
    }

    /// Returns whether this is a turn that a hook made the agent take.
    pub fn is_extra_turn(&self) -> bool {
        self.fields["stop_hook_active"] == true
    }

    pub fn reply(&self) -> String {
        talk::reply(
            &[
                self.text("last_assistant_message"),
                self.text("prompt_response"),
            ]
            .concat(),
        )
    }

    /// Returns the token count, if the payload itself has one.
    pub fn usage(&self) -> Option<TokenUsage> {
        let tokens = self.fields["context_tokens"].as_i64();
        tokens.filter(|&tokens| tokens > 0).map(TokenUsage::of)
    }

    /// Hashes the fields that are the same in every call about one event.
    pub fn fingerprint(&self) -> String {
        let keys = [
            "hook_event_name",
            "session_id",
            "source",
            "agent_id",
            "prompt",
        ];
        digest(&keys.map(|key| self.text(key)))
    }

    /// Returns the text, if this is a call of memwit's own tool `remember`.
    pub fn remembering(&self) -> Option<&str> {
        let name = self.text("tool_name");
        let fact = self.fields["tool_input"]["text"].as_str()?;
        (name.contains("memwit") && name.ends_with("remember")).then_some(fact)
    }

    pub fn is_ahead_of_transcript(&self) -> bool {
        self.client.writes_late(&self.fields)
    }

    /// Says whether a transcript that ends in `tail` has reached this event.
    pub fn is_reached_by(&self, tail: &[u8]) -> bool {
        let last = tail.trim_ascii_end().rsplit(|&byte| byte == b'\n').next();
        serde_json::from_slice(last.unwrap_or_default())
            .is_ok_and(|last| self.client.has_caught_up(&self.fields, &last))
    }

    pub fn window(&self) -> Option<u64> {
        self.fields["context_window"]["context_window_size"].as_u64()
    }

    /// Returns an ID or time that tells this call from a later identical one, or `None` if the
    /// client sends neither.
    pub fn occasion(&self, moment: HookEvent) -> Option<&str> {
        let keys: &[&str] = match moment {
            HookEvent::Tool => &["tool_use_id", "timestamp"],
            HookEvent::SubagentStop => &["agent_id"],
            _ => &["prompt_id", "turn_id", "timestamp"],
        };
        keys.iter()
            .map(|key| self.text(key))
            .find(|value| !value.is_empty())
    }

    pub fn will_compact(&self, tail: &str) -> bool {
        self.client.will_compact(&self.fields, tail)
    }

    /// Returns what the person typed, if the payload has a prompt.
    pub fn prompt(&self) -> String {
        talk::prompt(&self.client.profile().dialect, [self.text("prompt")])
    }

    /// Parses the events in the whole lines of `tail`, the end of the session's transcript.
    pub fn transcribed(&self, ws: &Workspace, tail: &str) -> Result<Vec<Event>> {
        let mut client = Adapter::named(self.client.profile().name)?;
        client.join_midway();
        let mut reader = Reader::new(client, Timestamp::default(), self.place(ws));
        let records = tail.lines().filter_map(|line| json::parse(line).ok());
        let items = records.filter_map(|record| reader.read(&record)).flatten();
        Ok(items
            .filter_map(|item| {
                if let Item::Event(event) = item {
                    Some(event)
                } else {
                    None
                }
            })
            .collect())
    }

    /// Paths are relative to the project, or if the agent works elsewhere, to its own folder.
    fn place(&self, ws: &Workspace) -> Place {
        let cwd = self.text("cwd");
        let file = format!("{cwd}/file");
        let holds_cwd =
            |root: &&str| relative_path(&file, Some(root)) != relative_path(&file, None);
        let mut place = Place::at(
            ws.options
                .project_root
                .as_deref()
                .filter(|root| cwd.is_empty() || holds_cwd(root)),
        );
        place.enter(cwd);
        place
    }

    /// Describes the tool call that the client is about to make.
    pub fn announced_call(&self, ws: &Workspace) -> String {
        let name = self.text("tool_name");
        let input = &self.fields["tool_input"];
        tools::announced(self.client.tool(name), name, input, &self.place(ws))
    }

    /// Labels a person's message with the client's name, and with the caller's branch and person.
    pub fn signed(&self, ws: &Workspace, event: Event) -> Event {
        event.signed(ws).held_by(self.client.profile().name)
    }

    pub fn events(&self, ws: &Workspace, moment: HookEvent) -> Vec<Event> {
        let said = |kind, text| vec![Event::new(kind, text, ws.now())];

        let mut events = match moment {
            HookEvent::Prompt => said(EventKind::User, self.prompt()),
            HookEvent::Tool => self.tool_events(ws),
            // Claude Code's own helpers, such as the one that summarises, have an empty type.
            HookEvent::SubagentStop if self.fields["agent_type"] == "" => Vec::new(),
            HookEvent::Stop | HookEvent::SubagentStop => said(EventKind::Assistant, self.reply()),
            // A subagent's compaction leaves its parent's context as it was.
            HookEvent::AfterCompaction if self.subagent().is_none() => {
                return said(
                    EventKind::Compaction,
                    talk::summary(&self.client.profile().dialect, self.text("compact_summary")),
                );
            }
            _ => Vec::new(),
        };
        events.retain(|event| !event.text.is_empty());
        let is_relayed = self.subagent().is_some()
            || (moment == HookEvent::Prompt && !matches!(self.text("source"), "" | "user" | "sdk"));
        for event in events
            .iter_mut()
            .filter(|event| matches!(event.kind, EventKind::User | EventKind::Assistant))
        {
            event.relayed = is_relayed || moment == HookEvent::SubagentStop;
            event.folder = self
                .place(ws)
                .folder()
                .filter(|_| event.kind == EventKind::User);
        }
        events
            .into_iter()
            .map(|event| self.signed(ws, event))
            .collect()
    }

    fn tool_events(&self, ws: &Workspace) -> Vec<Event> {
        let response = &self.fields["tool_response"];
        let error = [&self.fields["error"], &response["error"]]
            .into_iter()
            .find(|error| !error.is_null());
        let told = ["llmContent", "output", "stdout", "stderr"].map(|key| string(response, key));
        let output = match (
            error.and_then(|error| error.as_str().or(error["message"].as_str())),
            response.as_str(),
        ) {
            (Some(text), _) | (None, Some(text)) => text.to_owned(),
            (None, None) => told
                .into_iter()
                .filter(|text| !text.is_empty())
                .collect::<Vec<_>>()
                .join("\n"),
        };
        if self.fields["is_interrupt"] == true {
            return Vec::new();
        }
        let mut outcome = Outcome {
            data: response,
            ..Outcome::of_output(&output)
        };
        outcome.failed = if error.is_some() || self.event().ends_with("Failure") {
            Some(true)
        } else {
            self.client.has_failed(&outcome)
        };
        let name = self.text("tool_name");
        let call = Call::new(
            self.client.tool(name),
            name,
            &self.fields["tool_input"],
            &self.place(ws),
        );
        call.events(&outcome, &self.client.profile().dialect, ws.now())
    }
}
