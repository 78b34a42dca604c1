//! The adapter for Claude Code.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::talk;
use crate::clients::HookEvent;
use crate::clients::client::{Client, Compaction, Profile};
use crate::clients::outcome::Outcome;
use crate::clients::talk::Dialect;
use crate::clients::tools::Tool;
use crate::clients::transcript::Transcript;
use crate::clients::values::{joined, list, string, texts};
use crate::memory::event::EventKind;
use crate::memory::session::TokenUsage;

/// Lines that hold nothing to remember.
const BOOKKEEPING: &[&str] = &[
    "agent-color",
    "agent-name",
    "agent-setting",
    "atis-latch",
    "bridge-session",
    "call-started",
    "cost-state",
    "file-history-delta",
    "file-history-snapshot",
    "last-prompt",
    "mode",
    "permission-mode",
    "pr-link",
    "progress",
    "summary",
    "tag",
    "tools-used",
    "worktree-state",
];

const QUEUED: usize = 16;
const ANSWERED: usize = 64;

/// The words with which Claude Code introduces a compaction's summary.
const CONTINUED: &str = "This session is being continued from a previous conversation";

pub(super) static PROFILE: Profile = Profile {
    name: "claude-code",
    events: &[
        ("SessionStart", HookEvent::Start),
        ("UserPromptSubmit", HookEvent::Prompt),
        ("PreToolUse", HookEvent::BeforeTool),
        ("PostToolUse", HookEvent::Tool),
        ("PostToolUseFailure", HookEvent::Tool),
        ("Stop", HookEvent::Stop),
        ("StopFailure", HookEvent::CutShort),
        ("Interrupt", HookEvent::CutShort),
        ("SubagentStart", HookEvent::SubagentStart),
        ("SubagentStop", HookEvent::SubagentStop),
        ("PreCompact", HookEvent::BeforeCompaction),
        ("PostCompact", HookEvent::AfterCompaction),
        ("SessionEnd", HookEvent::End),
    ],
    silence: "",
    go_on: Some("block"),
    notice_key: Some("systemMessage"),
    compaction: Compaction::Reported,
    hands_over_summary: true,
    resumes_with_notes: true,
    transcribes_as_told: true,
    telling_keys: &[
        "\"parentUuid\"",
        "\"sessionId\"",
        "\"message\":{",
        "\"message\": {",
    ],
    dialect: Dialect {
        notices: &[
            "Caveat: The messages below",
            "[Request interrupted by user",
            "[Image: ",
            "[SYSTEM NOTIFICATION",
            "{\"task_id\":",
            "Stop hook feedback:",
            "Base directory for this skill:",
            "Your task is to create a detailed summary of the conversation",
            "CRITICAL: Respond with TEXT ONLY",
        ],
        trailers: &[
            "Read the output file to retrieve the result:",
            "Full transcript available at:",
        ],
        before_request: None,
        before_attachments: None,
        refusals: &[
            "The user doesn't want to",
            "[Request interrupted",
            "<tool_use_error>Sibling tool call errored",
            "<tool_use_error>Cancelled: parallel tool call",
        ],
        unfinished: &[
            "backgroundTaskId",
            "backgroundedByUser",
            "timedOutAfterMs",
            "interrupted",
            "Command running in background",
        ],
        before_summary: Some(CONTINUED),
    },
};

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct ClaudeCode {
    /// Whether the file is a subagent's own. Older versions mix subagents into their parent's file.
    is_subagent: Option<bool>,
    queue: Queue,
    /// The session that the last message named.
    session: String,
    /// The latest prompts that were answered, each as its parent's ID and its own.
    answered: VecDeque<(String, String)>,
    /// The same pair of IDs for the last prompt, until a record follows from it.
    asked: Option<(String, String)>,
}

/// Tracks what a person types while the agent works. What is dequeued becomes an ordinary prompt.
/// What is removed has joined the running turn, and only some versions write it down again.
#[derive(Debug, Default, Serialize, Deserialize)]
struct Queue {
    /// Queued prompts. `None` is a notice, such as that of a finished task.
    waiting: VecDeque<Option<String>>,
    /// Prompts that have joined the turn. They are recorded before the next reply unless they come
    /// again.
    removed: Vec<String>,
}

impl Queue {
    fn follow(&mut self, record: &Value) {
        let text = talk::prompt(&PROFILE.dialect, texts(&record["content"]));
        match string(record, "operation") {
            "enqueue" if self.waiting.len() < QUEUED => {
                self.waiting
                    .push_back(Some(text).filter(|text| !text.is_empty()));
            }
            "dequeue" => drop(self.waiting.pop_front()),
            "remove" => {
                let mut waiting = self.waiting.iter();
                let place = if record["content"].is_null() {
                    // The client takes what the person typed before any notice.
                    waiting.position(Option::is_some).or(Some(0))
                } else {
                    waiting.position(|other| other.as_deref().unwrap_or_default() == text)
                };
                let removed = place.and_then(|place| self.waiting.remove(place)?);
                // Any other reason means that the model never saw it.
                let reason = string(record, "reason");
                if reason.is_empty() || reason.starts_with("absorbed") {
                    self.removed.extend(removed);
                }
            }
            "popAll" => self.waiting.clear(),
            _ => {}
        }
    }

    /// Notes that a message has been recorded by other means.
    fn settle(&mut self, text: &str) {
        if let Some(place) = self.removed.iter().position(|other| other == text) {
            self.removed.remove(place);
        } else if let Some(other) = self
            .waiting
            .iter_mut()
            .flatten()
            .find(|other| *other == text)
        {
            other.clear();
        }
    }
}

impl Client for ClaudeCode {
    fn profile(&self) -> &'static Profile {
        &PROFILE
    }

    fn recognises(&self, record: &Value) -> bool {
        let has = |key: &str| record.get(key).is_some();
        has("type")
            && ["sessionId", "uuid", "leafUuid", "messageId", "message"]
                .into_iter()
                .any(has)
    }

    fn session(&self, records: &[Value]) -> Option<String> {
        // Only a message tells a subagent's file from its parent's.
        let mut named = records
            .iter()
            .filter(|record| record["sessionId"].is_string());
        let record = named
            .clone()
            .find(|record| record["uuid"].is_string())
            .or_else(|| named.next())?;
        let id = string(record, "sessionId");
        Some(
            match record["agentId"]
                .as_str()
                .filter(|_| record["isSidechain"] == true)
            {
                Some(agent) => format!("{id}-agent-{agent}"),
                None => id.to_owned(),
            },
        )
    }

    fn read(&mut self, transcript: &mut Transcript, record: &Value) -> bool {
        self.record(transcript, record)
    }

    fn usage(&self, record: &Value) -> Option<TokenUsage> {
        if record["subtype"] == "compact_boundary" {
            return Some(TokenUsage::of(0));
        }
        let is_own =
            record["type"] == "assistant" && record["isSidechain"] != true && !is_notice(record);
        Some(tokens(record)).filter(|usage| is_own && usage.tokens > 0)
    }

    fn tool(&self, name: &str) -> Tool {
        match name {
            "Bash" | "PowerShell" => Tool::Shell,
            "Write" => Tool::Write,
            "Edit" | "MultiEdit" | "NotebookEdit" => Tool::Edit,
            "TodoWrite" => Tool::Plan,
            "TaskCreate" => Tool::NewTask,
            "TaskUpdate" => Tool::TaskUpdate,
            "AskUserQuestion" => Tool::Question,
            "ExitPlanMode" | "exit_plan_mode" => Tool::ApprovePlan,
            "BashOutput" | "EnterPlanMode" | "KillBash" | "KillShell" | "TaskGet" | "TaskList"
            | "TaskOutput" | "TaskStop" | "TodoRead" | "ToolSearch" => Tool::Plumbing,
            _ => Tool::Other,
        }
    }

    /// A failure has an event of its own.
    fn has_failed(&self, _: &Outcome) -> Option<bool> {
        Some(false)
    }
}

/// The client's own notices, such as an API error, pose as the model's.
fn is_notice(record: &Value) -> bool {
    record["message"]["model"] == "<synthetic>" || record["isApiErrorMessage"] == true
}

fn tokens(record: &Value) -> TokenUsage {
    let parts = [
        "input_tokens",
        "cache_creation_input_tokens",
        "cache_read_input_tokens",
        "output_tokens",
    ];
    let counts = parts
        .iter()
        .filter_map(|part| record["message"]["usage"][part].as_i64());
    TokenUsage::of(counts.fold(0, i64::saturating_add))
}

impl ClaudeCode {
    fn record(&mut self, transcript: &mut Transcript, record: &Value) -> bool {
        transcript.place.enter(string(record, "cwd"));
        let kind = string(record, "type");
        let is_aside = matches!(kind, "user" | "assistant") && {
            let is_sidechain = record["isSidechain"] == true;
            !*self.is_subagent.get_or_insert(is_sidechain) && is_sidechain
        };
        transcript.enter_branch(string(record, "gitBranch"));
        if self.is_subagent == Some(true) {
            transcript.parent = record["sessionId"].as_str().map(str::to_owned);
        }
        if matches!(kind, "user" | "assistant") && self.is_subagent == Some(false) {
            let session = string(record, "sessionId");
            if !self.session.is_empty() && self.session != session {
                transcript.enter_session(session);
            }
            session.clone_into(&mut self.session);
        }
        if !is_aside {
            self.follow_branch(transcript, record);
        }
        match kind {
            "ai-title" | "custom-title" => {
                let title = [string(record, "customTitle"), string(record, "aiTitle")].concat();
                transcript.say(EventKind::Title, talk::stored(&title), "title");
            }
            "user" => user(transcript, record, is_aside),
            "assistant" => {
                for prompt in std::mem::take(&mut self.queue.removed) {
                    transcript.say(EventKind::User, prompt, string(record, "uuid"));
                }
                self.assistant(transcript, record, is_aside);
            }
            "queue-operation" => self.queue.follow(record),
            "system" if record["subtype"] == "compact_boundary" => {
                transcript.usage(
                    record["compactMetadata"]["preTokens"]
                        .as_i64()
                        .map(TokenUsage::of),
                );
            }
            // What a person typed while the agent was working.
            "attachment" if record["attachment"]["type"] == "queued_command" => {
                let queued = &record["attachment"];
                let prompt = talk::prompt(&PROFILE.dialect, texts(&queued["prompt"]));
                self.queue.settle(&prompt);
                if matches!(string(queued, "commandMode"), "" | "prompt") {
                    transcript.say(EventKind::User, prompt, string(record, "uuid"));
                }
            }
            "system" | "attachment" => {}
            _ => return kind.starts_with("api-request") || BOOKKEEPING.contains(&kind),
        }
        true
    }

    /// Records form a tree. A prompt with the parent of an earlier one begins a new branch.
    fn follow_branch(&mut self, transcript: &mut Transcript, record: &Value) {
        let parent = string(record, "parentUuid");
        if let Some(asked) = self.asked.take_if(|(_, id)| id == parent) {
            self.answered
                .drain(..self.answered.len().saturating_sub(ANSWERED - 1));
            self.answered.push_back(asked);
        }
        let id = string(record, "uuid");
        if record["type"] != "user" || record["isMeta"] == true || id.is_empty() {
            return;
        }
        let prompt = talk::prompt(&PROFILE.dialect, texts(&record["message"]["content"]));
        if prompt.is_empty() {
            return;
        }
        let is_sibling = |(other, own): &(String, String)| other == parent && own != id;
        let unanswered = self
            .asked
            .take()
            .filter(|asked| !parent.is_empty() && is_sibling(asked));
        if let Some(place) = self.answered.iter().position(is_sibling) {
            transcript.rewind_to(&self.answered[place].1, &prompt);
            self.answered.truncate(place);
        } else if let Some((_, own)) = unanswered {
            transcript.rewind_to(&own, &prompt);
        }
        self.asked = Some((parent.to_owned(), id.to_owned()));
    }

    fn assistant(&self, transcript: &mut Transcript, record: &Value, is_aside: bool) {
        let content = &record["message"]["content"];
        if !is_aside && !is_notice(record) {
            transcript.say(
                EventKind::Assistant,
                talk::reply(&joined(content)),
                string(record, "uuid"),
            );
            transcript.usage(Some(tokens(record)));
        }
        for block in list(content)
            .iter()
            .filter(|block| block["type"] == "tool_use")
        {
            let name = string(block, "name");
            transcript.begin(string(block, "id"), self.tool(name), name, &block["input"]);
        }
    }
}

fn user(transcript: &mut Transcript, record: &Value, is_aside: bool) {
    let content = &record["message"]["content"];
    let uuid = string(record, "uuid");
    for block in list(content)
        .iter()
        .filter(|block| block["type"] == "tool_result")
    {
        let id = string(block, "tool_use_id");
        if let Some(call) = transcript.take_call(id) {
            let failed = Some(block["is_error"] == true);
            let outcome = Outcome {
                failed,
                output: &joined(&block["content"]),
                data: &record["toolUseResult"],
            };
            transcript.finish(id, call, &outcome, &PROFILE.dialect);
        }
    }
    if is_aside || record["isMeta"] == true {
        return;
    }
    if record["isCompactSummary"] == true || texts(content).any(|text| text.starts_with(CONTINUED))
    {
        transcript.say(
            EventKind::Compaction,
            talk::summary(&PROFILE.dialect, &joined(content)),
            uuid,
        );
    } else {
        let is_relayed = !matches!(
            string(record, "promptSource"),
            "" | "typed" | "sdk" | "queued"
        ) || !matches!(string(&record["origin"], "kind"), "" | "human");
        transcript.relay(
            EventKind::User,
            talk::prompt(&PROFILE.dialect, texts(content)),
            uuid,
            is_relayed,
        );
        let plan = string(record, "planContent")
            .lines()
            .find(|line| !line.trim().is_empty());
        transcript.say(
            EventKind::Title,
            talk::stored(plan.unwrap_or_default().trim_matches(['#', ' '])),
            "plan",
        );
    }
}
