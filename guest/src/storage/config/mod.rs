//! `config.toml`: every threshold and limit, with its default and its range.

mod lines;
mod read;

use std::collections::BTreeMap;

use memwit_types::Profile;
pub use read::{Fault, parse, parse_onto};

use crate::base::name::Name;

/// The workspace format that this version reads and writes.
pub const FORMAT: u64 = 1;

/// The caps on the model that are in force unless the host gives others. A workspace can only lower
/// them.
pub const DEFAULT_CALLS_PER_DAY: u64 = 200;
pub const DEFAULT_TOKENS_PER_DAY: u64 = 2_000_000;

/// Where a setting's value goes.
enum Slot<'a> {
    Number {
        value: &'a mut usize,
        least: usize,
        most: usize,
    },
    Switch(&'a mut bool),
}

macro_rules! settings {
    ($($table:ident: $Table:ident { $($key:ident: $type:ty = $default:literal $(in $least:literal..=$most:literal)?, $doc:literal;)* })*) => {
        $(#[derive(Clone, Debug)]
        pub struct $Table {
            $(#[doc = $doc] pub $key: $type,)*
        })*

        #[derive(Clone, Debug)]
        pub struct Config {
            $(pub $table: $Table,)*
            /// The profile of the calls that name none.
            pub profile: Option<Profile>,
            /// The `[agents.NAME]` tables, by name.
            per_agent: BTreeMap<String, AgentOverrides>,
        }

        impl Default for Config {
            fn default() -> Self {
                Self { $($table: $Table { $($key: $default,)* },)* profile: None, per_agent: BTreeMap::new() }
            }
        }

        impl Config {
            fn slot(&mut self, path: &str) -> Option<Slot<'_>> {
                match path {
                    $($(concat!(stringify!($table), ".", stringify!($key)) => {
                        Some(slot!(&mut self.$table.$key $(, $least, $most)?))
                    })*)*
                    _ => None,
                }
            }
        }

        const KEYS: &[&str] = &[$($(concat!(stringify!($table), ".", stringify!($key)),)*)*];

        /// Every setting at its default, commented out.
        pub const SETTINGS: &str = concat!($(
            "\n[", stringify!($table), "]\n",
            $("# ", stringify!($key), " = ", stringify!($default), "  # ", $doc, "\n",)*
        )*);
    };
}

macro_rules! slot {
    ($value:expr) => {
        Slot::Switch($value)
    };
    ($value:expr, $least:literal, $most:literal) => {
        Slot::Number {
            value: $value,
            least: $least,
            most: $most,
        }
    };
}

settings! {
    flush: Flush {
        events: usize = 50 in 1..=1_000_000_000, "flush after this many events";
        minutes: usize = 30 in 1..=1_000_000_000, "flush this many minutes after the last flush";
        window_tokens: usize = 200_000 in 1..=1_000_000_000, "the agent's window, when the caller gives none";
        reserve_tokens: usize = 20_000 in 0..=1_000_000_000, "the part of the window that the agent keeps free";
        soft_margin_tokens: usize = 4_000 in 0..=1_000_000_000, "flush this far ahead of the reserve";
    }
    snapshot: Snapshot {
        min_importance: usize = 7 in 1..=10, "decisions below this are left out";
        decisions: usize = 10 in 0..=10_000, "the most decisions that a snapshot shows";
        facts: usize = 15 in 0..=10_000, "the most facts that it shows";
        actions: usize = 30 in 0..=10_000, "the most actions that it shows";
        entities: usize = 20 in 0..=10_000, "the most entities that it shows";
        errors: usize = 5 in 0..=10_000, "the most solved errors that it shows";
        decision_chars: usize = 300 in 10..=100_000, "characters of a decision";
        detail_chars: usize = 150 in 10..=100_000, "characters of a fact's details";
        action_chars: usize = 100 in 10..=100_000, "characters of an action";
        error_chars: usize = 200 in 10..=100_000, "characters of an error";
        solution_chars: usize = 100 in 10..=100_000, "characters of an error's solution";
        listed: usize = 20 in 1..=100_000, "snapshots that `flushes list` shows";
    }
    agents: Agents {
        enabled: bool = true, "if false, `learn` skips and context has no agent files";
        auto_learning: bool = false, "let flushes and compressions add learnings";
        size_kb: usize = 8 in 1..=1_024, "the size of a file";
        sections: usize = 10 in 5..=1_000, "sections in a file";
        items_per_section: usize = 15 in 1..=10_000, "items in a section";
        item_chars: usize = 120 in 20..=10_000, "characters in an item";
    }
    compress: Compress {
        cooldown_seconds: usize = 120 in 0..=1_000_000, "the pause after a compression by a model";
        summary_bytes: usize = 4_096 in 512..=1_000_000, "the size of a session's summary";
        item_chars: usize = 80 in 40..=10_000, "characters in one of its items";
    }
    log: Log {
        compact_after: usize = 16 in 1..=1_000_000_000, "this many new memories make a compaction due";
        summary_bytes: usize = 4_096 in 512..=1_000_000, "the size of the rolling summary";
        recent: usize = 16 in 0..=100, "this many of the newest facts rank right after the rules";
    }
    context: Context {
        budget_bytes: usize = 8_000 in 0..=100_000_000, "the size of context, when the caller gives none";
        earned_bytes: usize = 5_000 in 0..=100_000_000, "the part of it for what no person wrote or pinned";
        cards: usize = 4 in 0..=30, "the most sessions that it tells of";
        at_start: bool = true, "give the briefing when a session starts or was compacted";
        at_prompt: bool = true, "give what plainly bears on a prompt";
        at_call: bool = true, "hold a call back once if it meets a fact's trigger";
        at_failure: bool = true, "give what mended a failure before";
        at_file: bool = true, "give the facts that name a file, when it is first touched";
        prompt_bytes: usize = 1_500 in 0..=100_000_000, "the most that a prompt gets";
        hint_bytes: usize = 500 in 0..=100_000_000, "the most that a failure or a file gets";
        notices: bool = true, "tell the person in one line when memory is loaded or a fact is kept";
    }
    git: Git {
        share_summaries: bool = false, "let git take session summaries and daily notes, which quote prompts";
    }
    retention: Retention {
        days: usize = 0 in 0..=100_000, "remove sessions that ended this long ago; 0 keeps them all";
    }
    model: Model {
        timeout_seconds: usize = 50 in 1..=3_600, "how long one call may take";
        max_calls_per_day: usize = 1_000_000_000 in 0..=1_000_000_000, "lowers the host's cap on calls";
        max_tokens_per_day: usize = 1_000_000_000 in 0..=1_000_000_000, "lowers the host's cap on tokens";
    }
}

#[derive(Clone, Debug, Default)]
struct AgentOverrides {
    size_kb: Option<usize>,
    auto_learning: Option<bool>,
}

impl Config {
    /// Returns whether the config asks for something that deletes or publishes, which is each
    /// person's choice.
    pub fn has_personal(&self) -> bool {
        self.git.share_summaries || self.retention.days > 0
    }

    pub fn reset_personal(&mut self) {
        let defaults = Self::default();
        self.git = defaults.git;
        self.retention = defaults.retention;
    }

    /// Renders a `personal.toml` with these settings.
    pub fn personal_file(&self) -> String {
        format!(
            "# Your own settings for this project. Any other of config.toml can stand here too.\n\
             \n[git]\nshare_summaries = {}  # let git take session summaries and daily notes, which quote prompts\n\
             \n[retention]\ndays = {}  # remove sessions that ended this long ago; 0 keeps them all\n",
            self.git.share_summaries, self.retention.days
        )
    }

    /// Returns the `[agents]` settings with this agent's own on top.
    pub fn agent(&self, agent: &Name) -> Agents {
        let own = self
            .per_agent
            .get(agent.as_str())
            .cloned()
            .unwrap_or_default();
        Agents {
            size_kb: own.size_kb.unwrap_or(self.agents.size_kb),
            auto_learning: own.auto_learning.unwrap_or(self.agents.auto_learning),
            ..self.agents.clone()
        }
    }
}

/// Renders the file that `init` writes.
pub fn template(profile: Option<Profile>) -> String {
    let profile = match profile {
        Some(Profile::Conversation) => {
            "profile = \"conversation\"  # for the calls that name none\n"
        }
        Some(Profile::Coding) | None => "",
    };
    // An unset cap leaves the host's in force, so that is the default to show.
    let settings = SETTINGS
        .replace(
            "[git]",
            "# If `memwit status` names a private folder, [git] and [retention] count only in its personal.toml.\n[git]",
        )
        .replace(
            "calls_per_day = 1_000_000_000",
            &format!("calls_per_day = {DEFAULT_CALLS_PER_DAY}"),
        )
        .replace(
            "tokens_per_day = 1_000_000_000",
            &format!("tokens_per_day = {DEFAULT_TOKENS_PER_DAY}"),
        );
    format!(
        "# memwit's settings for this workspace. All are optional; the values shown are the defaults.\n\
         format = {FORMAT}\n{profile}{settings}\n\
         # One agent's own size_kb and auto_learning:\n# [agents.\"code-reviewer\"]\n# size_kb = 16\n"
    )
}
