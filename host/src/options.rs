//! The JSON arguments of the exports, as builders.

use std::path::Path;

use serde::Serialize;
use serde_json::{Map, Value};

/// Defines a JSON object with one chainable setter for each field.
macro_rules! json_object {
    ($(#[$doc:meta])* $name:ident { $($(#[$field_doc:meta])* $field:ident: $type:ty,)* }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
        pub struct $name(pub(crate) Map<String, Value>);

        impl $name {
            pub fn new() -> Self {
                Self::default()
            }

            $(
                $(#[$field_doc])*
                #[must_use]
                pub fn $field(mut self, value: $type) -> Self {
                    self.0.insert(stringify!($field).into(), value.into());
                    self
                }
            )*

            pub(crate) fn to_json(&self) -> String {
                Value::Object(self.0.clone()).to_string()
            }
        }
    };
}

json_object! {
    /// This says who is calling. Every field is optional.
    Options {
        /// Write only in this user's folder; read it and shared memory.
        user: &str,
        /// This is the agent of events that name none, and the one whose memory `context` carries.
        agent: &str,
        /// The instruction files that the agent is given anyway. What they say is not told again.
        instructions: &str,
        /// This is for titles.
        project_name: &str,
        /// Recorded paths are made relative to it.
        project_root: &str,
        /// This is put on a person's messages that name no branch, and its cards come first.
        branch: &str,
        /// This is put on a person's messages that name nobody.
        person: &str,
        /// Set this if an agent is calling, so that its facts are not taken for a person's word.
        caller_is_agent: bool,
        /// This is where the caller is, from the project's root.
        folder: &str,
        /// Set this if what the caller remembers is to stay out of git until it is shared.
        keep_private: bool,
        /// Inside a git repository, give any text that tells this clone from all others. A split
        /// workspace needs neither this nor `has_remote`.
        clone_id: &str,
        /// Set this if the clone may hold other people's commits.
        has_remote: bool,
        /// With no model, this lets `hook` give the agent itself the silent turn.
        agent_turn: bool,
        /// This is a cap on model use (200) that a workspace's config can lower but not raise.
        max_calls_per_day: u64,
        /// This is a like cap on tokens (2,000,000).
        max_tokens_per_day: u64,
        /// What matches one of these is masked as a secret. Each is a regular expression without
        /// groups or alternatives, such as `acme_[a-z0-9]{32}`.
        secret_patterns: &[&str],
        /// This caps the model calls of all users together.
        max_total_calls_per_day: u64,
        /// This caps their tokens.
        max_total_tokens_per_day: u64,
        /// Set this if a call that names no user is a mistake.
        require_user: bool,
        /// This is `coding`, as by default, or `conversation`.
        profile: &str,
        /// This is added to the instructions of the model that curates.
        curate_instructions: &str,
        /// These hold in all of a person's projects. They are the `items` that
        /// [`Memwit::list`](crate::Memwit::list) gives in the workspace that keeps them.
        global_facts: Value,
        /// Set this if messages should name the commands and flags of `memwit`.
        command_line: bool,
        /// The names of the [tools](crate::Memwit::list_tools) that the agent has. A briefing
        /// mentions no other.
        tools: &[&str],
        /// Adds `rendered`, the answer as plain text, to the reports of the calls that tools make.
        rendered: bool,
    }
}

impl Options {
    /// Sets the project's root, and its name from the root's.
    #[must_use]
    pub fn project(self, root: &Path) -> Self {
        let options = self.project_root(&root.to_string_lossy());
        match root.file_name() {
            Some(name) => options.project_name(&name.to_string_lossy()),
            None => options,
        }
    }
}

json_object! {
    /// This is what [`Memwit::context`](crate::Memwit::context) should carry. Every field is
    /// optional.
    ContextRequest {
        /// Add this session's goal, open questions and decisions.
        session: &str,
        /// Add the best hits for this text.
        query: &str,
        /// This is the most bytes to return.
        budget: u64,
        /// Gives only what `session` is to be told at this moment, and notes it: `start`, `resume`,
        /// `prompt`, `failure` or `file`. For the last three, `query` is the prompt, the error or
        /// the path.
        moment: &str,
        /// Draws only on these of `notes`, `agent`, `facts`, `habits`, `cards`, `summaries`,
        /// `session` and `query`.
        sources: &[&str],
        /// Gives what a client's hook would.
        for_client: bool,
        /// Adds the ledger of `session`, or of the branch's newest, in place of other sessions' work.
        handover: bool,
        /// Also reports what was left out.
        explain: bool,
    }
}

json_object! {
    /// Narrows [`Memwit::recall`](crate::Memwit::recall). Every field is optional.
    RecallRequest {
        /// This is the most hits to return (10).
        limit: u64,
        /// This keeps only what this agent recorded or learnt.
        agent: &str,
        /// This keeps only what this session recorded.
        session: &str,
        /// This is a date or an instant, included.
        since: &str,
        /// This is a date or an instant, included.
        until: &str,
        /// This keeps only one kind of hit, such as `fact`, `session`, `commit` or `user`.
        kind: &str,
        /// This keeps only `stated`, `agent`, `curated`, `inferred`, `counted` or `imported` facts.
        origin: &str,
        /// This keeps only what was said or done on this branch.
        branch: &str,
        /// This keeps only the work that changed this file, and the facts that name it.
        file: &str,
        /// Keeps only the facts with this tag.
        tag: &str,
        /// Gives each hit an `explanation` of its score by words.
        explain: bool,
    }
}

json_object! {
    /// Names what [`Memwit::forget_many`](crate::Memwit::forget_many) is to take.
    ForgetRequest {
        /// Takes these items, and what was made from them.
        ids: &[&str],
        /// Takes all of these sessions, and of their subagents'.
        sessions: &[&str],
        /// Erases these characters wherever they stand, such as a leaked key. It implies `purge`.
        value: &str,
        /// Also erases the text from every file.
        purge: bool,
        /// Reports what would change, and changes nothing.
        dry_run: bool,
        /// Allows a sweeping purge.
        force: bool,
    }
}

json_object! {
    /// Names what [`Memwit::share`](crate::Memwit::share) is to give to teammates.
    ShareRequest {
        /// Shares these items.
        ids: &[&str],
        /// Reports what teammates would get, and changes nothing.
        dry_run: bool,
        /// Moves shared facts back to the private log.
        undo: bool,
    }
}

json_object! {
    /// Narrows [`Memwit::list`](crate::Memwit::list). Every field is optional.
    ListRequest {
        /// Lists `fact`s, as by default, or the cards of `session`s or `commit`s.
        kind: &str,
        /// Gives at most this many items (50).
        limit: u64,
        /// Goes on from the page that gave this cursor.
        cursor: &str,
        /// Keeps only `stated`, `agent`, `curated`, `inferred`, `counted` or `imported` facts.
        origin: &str,
        /// Keeps only what came from this session.
        session: &str,
        /// Keeps only what belongs to this branch.
        branch: &str,
        /// Keeps only what has all of these words.
        text: &str,
        /// Keeps only the facts that name this file, or the sessions that changed it.
        file: &str,
        tag: &str,
        /// Keeps only the items with these IDs.
        ids: &[&str],
        pinned: bool,
        shared: bool,
        /// This is a date or an instant, included.
        since: &str,
        /// This is a date or an instant, included.
        until: &str,
    }
}

json_object! {
    /// Adjusts [`Memwit::record_commits`](crate::Memwit::record_commits). Every field is optional.
    CommitsRequest {
        /// Counts the commits, and changes nothing.
        dry_run: bool,
        /// Leaves out the history from before the workspace was set up, unless it was asked for.
        follow: bool,
        /// `{tracked, removed}`: the paths that git has, and those that commits took away.
        tree: Value,
    }
}

json_object! {
    /// This is what [`Memwit::add_fact`](crate::Memwit::add_fact) stores. It needs a `text`.
    NewFact {
        text: &str,
        source: &str,
        /// This is the ID of an item that it supersedes.
        replaces: &str,
        tags: &[&str],
        /// The parts of commands, and the paths, at which the agent is reminded of it.
        triggers: &[&str],
        /// From this date or instant on it is left out.
        expires: &str,
        /// Keeps it out of git.
        private: bool,
    }
}

json_object! {
    /// Adjusts [`Memwit::compact_messages`](crate::Memwit::compact_messages). It needs a `budget` or a
    /// `context`.
    MessagesRequest {
        /// This is the most tokens that the list may have.
        budget: u64,
        /// This many of the newest turns stay as they are, if they fit.
        keep_turns: u64,
        /// What the provider counted for the request that gave the newest reply.
        input_tokens: u64,
    }
}

impl MessagesRequest {
    /// Attaches recall to the user's messages, and has the report give a `briefing`. Of `context`,
    /// only `budget` and `sources` may be set.
    #[must_use]
    pub fn context(mut self, context: ContextRequest) -> Self {
        self.0.insert("context".into(), context.0.into());
        self
    }
}

json_object! {
    /// Chooses the page of [`Memwit::read_session`](crate::Memwit::read_session).
    SessionRequest {
        /// Skips this many lines.
        from: u64,
        /// Gives at most this many events (200).
        limit: u64,
        /// Begins near the words that the item with this ID is from.
        around: &str,
    }
}

impl SessionRequest {
    /// Also gives the page as chat messages.
    #[must_use]
    pub fn with_messages(mut self) -> Self {
        self.0.insert("as".into(), "messages".into());
        self
    }
}

json_object! {
    /// Adjusts [`Memwit::gc`](crate::Memwit::gc). Every field is optional.
    GcRequest {
        /// Keeps this many days, whatever the config says.
        days: u64,
        /// Counts what would go, and changes nothing.
        dry_run: bool,
    }
}

json_object! {
    /// Chooses a page of users, or of an export.
    PageRequest {
        /// Goes on from the page that gave this cursor.
        cursor: &str,
        /// Gives at most this many users (1,000).
        limit: u64,
    }
}

/// This says where a learning goes in an agent's file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Placement<'a> {
    /// This is `architecture`, `pattern`, `guideline`, `domain`, `strategy`, `mistake`,
    /// `integration`, `performance` or `context`. Any other goes to Recent Learnings.
    LearningType(&'a str),
    /// This is a section by name, added if need be.
    Section(&'a str),
}

/// This says how full an agent's context is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TokenUsage {
    pub tokens: i64,
    /// This says how much it holds; `None` for the workspace's `flush.window_tokens`.
    pub window: Option<u64>,
}
