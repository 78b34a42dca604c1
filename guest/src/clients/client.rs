//! What memwit needs to know about a coding agent.

use serde_json::{Value, json};

use super::outcome::Outcome;
use super::talk::Dialect;
use super::tools::Tool;
use super::transcript::Transcript;
use crate::base::json::parse;
use crate::memory::session::TokenUsage;

/// This is a point in a session at which a client calls a hook.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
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

/// This says how memwit learns that a client has compacted its context.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compaction {
    /// A hook is called afterwards, and the session starts again.
    Reported,
    /// A hook is called only before, and memwit has to judge whether one followed.
    Announced,
    /// A hook is called before, and the transcript tells of it by the end of the turn.
    Transcribed,
}

/// This is the plain facts about a client.
pub struct Profile {
    /// This is its name in commands and reports.
    pub name: &'static str,
    /// These are its hook events, each with the moment that it stands for.
    pub events: &'static [(&'static str, Moment)],
    /// A hook prints this to say nothing.
    pub silence: &'static str,
    /// A hook answers the end of a turn with this decision to have the agent go on. It is None if
    /// the payload would not hold the agent's answer.
    pub go_on: Option<&'static str>,
    /// The client shows the person what a hook prints under this key.
    pub notice_key: Option<&'static str>,
    pub compaction: Compaction,
    /// This says whether a payload has a compaction's summary, in other words than the transcript.
    pub hands_over_summary: bool,
    /// This says whether a resumed session still has what hooks told it.
    pub resumes_with_notes: bool,
    /// This says whether the transcript words things as the payloads do. If not, it would tell of
    /// everything a second time.
    pub transcribes_as_told: bool,
    /// One of these in a first line that cannot be parsed shows the transcript to be this client's.
    pub telling_keys: &'static [&'static str],
    pub dialect: Dialect,
}

/// This is an adapter for one client. Its fields are what it has to remember from one record of a
/// transcript to the next, and they travel in a job's cursor.
pub trait Client {
    fn profile(&self) -> &'static Profile;

    /// Says whether this client sent `payload` to a hook that several clients run.
    fn has_sent(&self, _payload: &Value) -> bool {
        false
    }

    /// Says whether a payload of this client's that looks like a person's prompt may be the order
    /// to a subagent which has just started.
    fn hides_orders(&self) -> bool {
        false
    }

    /// Gives the fields of `payload`, an object, the names that Claude Code has for them.
    fn translate(&self, _payload: &mut Value) {}

    /// Says whether `record` could only be from this client's transcript.
    fn recognises(&self, record: &Value) -> bool;

    /// For a transcript that is one document, gives its fields and where its first record starts.
    fn document(&self, _head: &str) -> Option<(Value, usize)> {
        None
    }

    /// Gives the session that a transcript's first records name.
    fn session(&self, records: &[Value]) -> Option<String>;

    /// Tells the adapter that it reads the end of a running session's transcript.
    fn join_midway(&mut self) {}

    /// Takes in one record of a transcript, and says whether it was of a known sort.
    fn read(&mut self, transcript: &mut Transcript, record: &Value) -> bool;

    /// Says whether the transcript may lag behind this payload's event, and is worth waiting for.
    fn writes_late(&self, _payload: &Value) -> bool {
        false
    }

    /// Says whether such a transcript, whose last record is `last`, has reached the payload's event.
    fn has_caught_up(&self, _payload: &Value, _last: &Value) -> bool {
        true
    }

    /// Gives the line that shows the person `notice`, for a client whose output has no place for one.
    fn progress(&self, _notice: &str) -> Option<Value> {
        None
    }

    /// Gives the token count in a record. One that tells of a compaction counts 0.
    fn usage(&self, record: &Value) -> Option<TokenUsage>;

    /// Gives the last token count in the end of a transcript, unless a compaction has made it
    /// stale.
    fn last_usage(&self, tail: &str) -> Option<TokenUsage> {
        let mut records = tail.lines().rev().filter_map(|line| parse(line).ok());
        records
            .find_map(|record| self.usage(&record))
            .filter(|usage| usage.tokens > 0)
    }

    /// Says what sort of tool has this name.
    fn tool(&self, name: &str) -> Tool;

    /// Says whether the tool call of a hook's payload failed, given that the payload names no
    /// error.
    fn has_failed(&self, outcome: &Outcome) -> Option<bool>;

    /// For a client that does not report compactions, says whether the one it announces will
    /// happen.
    fn will_compact(&self, _payload: &Value, _tail: &str) -> bool {
        true
    }

    /// Gives what a hook prints so that the model gets `reason` in place of its call's result.
    fn denial(&self, reason: &str) -> Value {
        json!({"hookSpecificOutput": {
            "hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": reason,
        }})
    }

    /// Gives what a hook prints so that the model gets `context`.
    fn output(&self, event: &str, context: &str) -> Value {
        json!({"hookSpecificOutput": {"hookEventName": event, "additionalContext": context}})
    }
}
