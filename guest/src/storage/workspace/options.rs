//! Who is calling, as the host says it. `wit/exports.wit` describes each field.

use serde::Deserialize;

use crate::base::id::Id;
use crate::base::time::Timestamp;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Options {
    pub(super) user: Option<String>,
    pub(super) agent: Option<String>,
    pub(super) project_name: Option<String>,
    pub project_root: Option<String>,
    /// These two are put on the messages that name none, and decide which cards come first.
    pub branch: Option<String>,
    pub person: Option<String>,
    /// This is where the caller is, from the project's root. A fact about "this package" names it.
    pub folder: Option<String>,
    /// This says whether an agent is calling, so that what it remembers is not taken for a person's
    /// word.
    pub caller_is_agent: bool,
    /// This says whether what the caller remembers stays out of git until somebody shares it.
    pub keep_private: bool,
    /// Given inside a git repository. memwit 1.1 made its marks on shared lines from it.
    pub clone_id: Option<String>,
    /// This says whether the clone may hold other people's commits.
    pub has_remote: bool,
    /// This says whether a hook may give the agent itself the silent turn.
    pub agent_turn: bool,
    pub max_calls_per_day: Option<u64>,
    pub max_tokens_per_day: Option<u64>,
    /// These two cap all users together.
    pub max_total_calls_per_day: Option<u64>,
    pub max_total_tokens_per_day: Option<u64>,
    pub(super) secret_patterns: Vec<String>,
    pub profile: Profile,
    /// The instruction files that the agent is given anyway, such as `AGENTS.md`.
    pub instructions: String,
    pub curate_instructions: Option<String>,
    /// This says whether a call that names no user is a mistake.
    pub require_user: bool,
    pub global_facts: Vec<GlobalFact>,
    /// This says whether a person reads the messages at the `memwit` command.
    pub command_line: bool,
    /// The names of memwit's tools that the agent has.
    pub tools: Option<Vec<String>>,
    /// Whether a report should carry its plain text too.
    pub rendered: bool,
}

/// This says what the sessions are about, and so what is worth keeping of them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Profile {
    #[default]
    Coding,
    Conversation,
}

/// This is a fact that follows a person, and is kept in another workspace.
#[derive(Clone, Debug, Deserialize)]
pub struct GlobalFact {
    pub id: Id,
    pub text: String,
    pub at: Timestamp,
}
