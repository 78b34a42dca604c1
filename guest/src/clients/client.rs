//! What memwit needs to know about a coding agent.

use serde_json::{Value, json};

use super::outcome::Outcome;
use super::talk::Dialect;
use super::tools::Tool;
use super::transcript::Transcript;
use crate::base::json::parse;
use crate::memory::session::TokenUsage;

/// A point in a session at which a client calls a hook.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HookEvent {
    Start,
    Prompt,
    BeforeTool,
    Tool,
    Stop,
    /// A turn ends with no reply, because it was interrupted or the model's service failed.
    CutShort,
    SubagentStart,
    SubagentStop,
    BeforeCompaction,
    AfterCompaction,
    End,
}

/// How memwit learns that a client has compacted its context.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compaction {
    /// A hook is called afterwards, and the session starts again.
    Reported,
    /// A hook is called only before, and memwit has to judge whether one followed.
    Announced,
    /// A hook is called before, and the transcript tells of it by the end of the turn.
    Transcribed,
}

/// The static facts about a client.
pub struct Profile {
    /// The client's name in commands and reports.
    pub name: &'static str,
    /// The client's hook events, each with the moment that it stands for.
    pub events: &'static [(&'static str, HookEvent)],
    /// What a hook prints when it has nothing to say.
    pub silence: &'static str,
    /// The decision with which a hook answers the end of a turn to have the agent go on. `None` if
    /// the payload would not hold the agent's answer.
    pub go_on: Option<&'static str>,
    /// The key of a hook's output whose text the client shows to the person.
    pub notice_key: Option<&'static str>,
    pub compaction: Compaction,
    /// Whether a payload carries a compaction's summary, worded differently from the transcript.
    pub hands_over_summary: bool,
    /// Whether a resumed session still has what hooks told it.
    pub resumes_with_notes: bool,
    /// Whether the transcript words things as the payloads do. If not, reading it would record
    /// everything a second time.
    pub transcribes_as_told: bool,
    /// Keys that identify the transcript as this client's when its first line cannot be parsed.
    pub telling_keys: &'static [&'static str],
    pub dialect: Dialect,
}

/// An adapter for one client. Its fields are what it has to remember from one record of a
/// transcript to the next, and they travel in a job's cursor.
pub trait Client {
    fn profile(&self) -> &'static Profile;

    /// Returns whether this client sent `payload` to a hook that several clients run.
    fn has_sent(&self, _payload: &Value) -> bool {
        false
    }

    /// Returns whether a payload from this client that looks like a person's prompt may instead be
    /// the instructions to a subagent that has just started.
    fn hides_orders(&self) -> bool {
        false
    }

    /// Renames the fields of `payload`, an object, to the names that Claude Code uses.
    fn translate(&self, _payload: &mut Value) {}

    /// Returns whether `record` could only be from this client's transcript.
    fn recognises(&self, record: &Value) -> bool;

    /// For a transcript that is one document, returns its fields and where its first record starts.
    fn document(&self, _head: &str) -> Option<(Value, usize)> {
        None
    }

    /// Finds the session that a transcript's first records name.
    fn session(&self, records: &[Value]) -> Option<String>;

    /// Tells the adapter that it reads the end of a running session's transcript.
    fn join_midway(&mut self) {}

    /// Consumes one record of a transcript, and returns whether it was of a known kind.
    fn read(&mut self, transcript: &mut Transcript, record: &Value) -> bool;

    /// Says whether the transcript may lag behind this payload's event, and is worth waiting for.
    fn writes_late(&self, _payload: &Value) -> bool {
        false
    }

    /// Says whether such a transcript, whose last record is `last`, has reached the payload's event.
    fn has_caught_up(&self, _payload: &Value, _last: &Value) -> bool {
        true
    }

    /// Returns the line that shows the person `notice`, for a client whose output has no place for one.
    fn progress(&self, _notice: &str) -> Option<Value> {
        None
    }

    /// Returns the token count in a record. One that tells of a compaction counts 0.
    fn usage(&self, record: &Value) -> Option<TokenUsage>;

    /// Finds the last token count in the end of a transcript, unless a compaction has made it
    /// stale.
    fn last_usage(&self, tail: &str) -> Option<TokenUsage> {
        let mut records = tail.lines().rev().filter_map(|line| parse(line).ok());
        records
            .find_map(|record| self.usage(&record))
            .filter(|usage| usage.tokens > 0)
    }

    /// Classifies a tool by its name.
    fn tool(&self, name: &str) -> Tool;

    /// Returns whether the tool call of a hook's payload failed, given that the payload names no
    /// error.
    fn has_failed(&self, outcome: &Outcome) -> Option<bool>;

    /// For a client that does not report compactions, returns whether the one it announces will
    /// happen.
    fn will_compact(&self, _payload: &Value, _tail: &str) -> bool {
        true
    }

    /// Builds what a hook prints so that the model gets `reason` in place of its call's result.
    fn denial(&self, reason: &str) -> Value {
        json!({"hookSpecificOutput": {
            "hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": reason,
        }})
    }

    /// Builds what a hook prints so that the model gets `context`.
    fn output(&self, event: &str, context: &str) -> Value {
        json!({"hookSpecificOutput": {"hookEventName": event, "additionalContext": context}})
    }
}
