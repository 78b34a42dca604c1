//! The commands, their arguments and their help.

use std::path::PathBuf;

use clap::{Parser, Subcommand};

use super::clients::Client;
use super::globals::Globals;
use super::meaning::Meaning;

/// Memory for AI agents: saves what matters before it is forgotten, and hands it back as markdown
#[derive(Parser)]
#[command(
    name = "memwit",
    version,
    after_help = "\
Examples:
  memwit install claude-code               give an agent a memory in this project
  memwit replay transcript.jsonl           turn a past session into memory
  memwit remember 'Tests run with just test'
  memwit recall 'how do the tests run?'
  memwit context                           what the next prompt should carry

Exit status: 0 done or skipped, 1 failed, 2 bad usage."
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub globals: Globals,
}

// Deferred, so that a start builds only the arguments of the command that was typed.
#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Create the workspace; safe to repeat
    Init,

    /// Append to a session from stdin: events as JSON lines, or a list of chat messages
    #[command(
        after_help = r#"An event is {"kind", "text", "at"?, "detail"?, "importance"?, "status"?, "agent"?, "id"?, "ref"?,
"branch"?, "person"?}.
Kinds: user, assistant, tool, file, decision, fact, error, goal, title, question, answer, entity, compaction.
If any event is malformed, none is stored. One whose id the session already holds is skipped.

Example:
  echo '{"kind": "decision", "text": "Use pnpm"}' | memwit record --session monday"#
    )]
    Record {
        /// The session's name
        #[arg(long, value_name = "ID")]
        session: String,
        /// The agent of events that name none
        #[arg(long)]
        agent: Option<String>,
    },

    /// Run an events file or an agent's transcript through the whole loop
    #[command(after_help = "\
Reads events files and the transcripts of Claude Code, Codex and Gemini CLI, and creates the
workspace if need be. Replaying a file again adds only what is new. Several files are taken oldest
first.

Examples:
  memwit replay examples/session.jsonl
  memwit replay saved/*.jsonl")]
    Replay {
        /// The files, or - for stdin
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
        /// Record under this session instead of the one that the file names
        #[arg(long, value_name = "ID")]
        session: Option<String>,
        /// The agent of events that name none
        #[arg(long)]
        agent: Option<String>,
    },

    /// Take in this project's past sessions and commit messages; safe to stop and to repeat
    #[command(after_help = "\
Finds what Claude Code, Codex and Gemini CLI have kept of this project's sessions, in any of its
worktrees. It calls a model only if --model is on the command line.

Example:
  memwit backfill --dry-run")]
    Backfill {
        /// Say what would be taken, and change nothing
        #[arg(long)]
        dry_run: bool,
    },

    /// Ask whether a session should be flushed now
    #[command(after_help = "\
The exit status is 0 either way; scripts read `needed` from --json.

Example:
  memwit should-flush --session monday --tokens 180000 --window 200000")]
    ShouldFlush {
        /// The session's name
        #[arg(long, value_name = "ID")]
        session: String,
        /// How full the agent's context is
        #[arg(long, value_name = "N", allow_negative_numbers = true)]
        tokens: Option<i64>,
        /// How much the context holds [default: flush.window_tokens in config.toml]
        #[arg(long, value_name = "N", requires = "tokens")]
        window: Option<u64>,
    },

    /// Write a session's snapshot, and run the silent turn if there is a model
    #[command(after_help = "Example:\n  memwit flush --session monday --tokens 180000")]
    Flush {
        /// The session's name
        #[arg(long, value_name = "ID")]
        session: String,
        /// How full the agent's context is
        #[arg(long, value_name = "N", allow_negative_numbers = true)]
        tokens: Option<i64>,
    },

    /// List or print snapshots
    Flushes {
        #[command(subcommand)]
        action: Option<Flushes>,
    },

    /// Add a learning to an agent's memory
    #[command(
        after_help = "Example:\n  memwit learn reviewer 'Never mock the database' --type mistake"
    )]
    Learn {
        /// The agent's name
        agent: String,
        /// What was learnt
        #[arg(allow_hyphen_values = true)]
        text: String,
        /// architecture, pattern, guideline, domain, strategy, mistake, integration, performance or context
        #[arg(long = "type", value_name = "TYPE", conflicts_with = "section")]
        learning_type: Option<String>,
        /// A section by name, added if need be
        #[arg(long)]
        section: Option<String>,
    },

    /// Print an agent's memory
    Agent {
        /// The agent's name
        agent: String,
    },

    /// Summarise the sessions that are waiting
    Compress {
        /// Ignore the cooldown and the back-off after failures
        #[arg(long)]
        force: bool,
    },

    /// Append a fact to the log
    Remember(super::facts::RememberArgs),

    /// Print the lessons that belong in AGENTS.md or CLAUDE.md, as a diff
    Suggest {
        /// Add them to the file
        #[arg(long)]
        apply: bool,
    },

    /// Roll the log's summary forward
    Compact {
        /// Ignore the back-off after failures
        #[arg(long)]
        force: bool,
    },

    /// Fit a list of chat messages on stdin into a budget of tokens
    CompactMessages(super::compact_messages::CompactArgs),

    /// Have the model turn past sessions into facts
    #[command(after_help = "\
It makes about one model call for each session that is waiting, within the daily caps. `maintain`
does the same for the sessions of the last 14 days.

Example:
  memwit curate --model claude-code")]
    Curate {
        /// Ignore the back-off after failures
        #[arg(long)]
        force: bool,
    },

    /// Do all that is due: new commits, silent turns, compression, curation and compaction
    Maintain {
        /// A hook of this client started it, so a failure goes to the hooks' log
        #[arg(long, hide = true)]
        for_hook: Option<Client>,
        /// Only take in new commits
        #[arg(long, hide = true)]
        commits_only: bool,
        /// Do it for shared memory and for every user
        #[arg(long, conflicts_with_all = ["for_hook", "commits_only"])]
        all_users: bool,
    },

    /// Print what the next prompt should carry
    #[command(
        after_help = "Example:\n  memwit context --agent reviewer --query 'login flow' --budget 4000"
    )]
    Context {
        /// Add this agent's memory
        #[arg(long)]
        agent: Option<String>,
        /// Add this session's goal, open questions and decisions
        #[arg(long, value_name = "ID")]
        session: Option<String>,
        /// Add the best hits for this text
        #[arg(long, allow_hyphen_values = true)]
        query: Option<String>,
        /// The most bytes to print [default: 8000]
        #[arg(long, value_name = "BYTES")]
        budget: Option<u64>,
        /// Print only what --session is to be told at this moment, and note it: start, resume, or
        /// with the text in --query, prompt, call, failure or file
        #[arg(long)]
        moment: Option<String>,
        /// Draw only on these: notes, agent, facts, habits, cards, summaries, session, query
        #[arg(long, value_delimiter = ',', value_name = "NAMES")]
        sources: Option<Vec<String>>,
        /// Add the ledger of --session, or of this branch's newest session, to go on with its work
        #[arg(long, conflicts_with = "moment")]
        handover: bool,
        /// Give the reason for each line, and what was left out
        #[arg(long, conflicts_with = "moment")]
        explain: bool,
    },

    /// Search everything, best first
    #[command(after_help = "Example:\n  memwit recall 'why did we drop redis' --since 2026-03-01")]
    Recall(super::recall::Args),

    /// List the facts in force, or the sessions' cards, newest first
    List(super::facts::ListArgs),

    /// Keep facts in every briefing
    #[command(after_help = "Example:\n  memwit pin P-4K7QX2MD")]
    Pin(super::facts::Ids),

    /// Let pinned facts take their chance with the others again
    Unpin(super::facts::Ids),

    /// Bring back facts that were forgotten and not purged
    Restore(super::facts::Ids),

    /// Stop recording, in running sessions too
    Pause,

    /// Record again after a pause
    Resume,

    /// Remove old sessions; never a fact
    Gc(super::upkeep::GcArgs),

    /// List or erase the users of this workspace
    Users {
        #[command(subcommand)]
        action: super::users::Users,
    },

    /// Print all facts, sessions and notes as JSON; with --user, that user's
    Export,

    /// Print a script that completes memwit's commands in a shell
    #[command(
        after_help = "Example:\n  memwit completions bash > ~/.local/share/bash-completion/completions/memwit"
    )]
    Completions { shell: clap_complete::Shell },

    /// Give private facts to teammates, through the log that git takes
    #[command(after_help = "\
They get the text, its date and its scope, and nothing else of its session.

Example:
  memwit share P-4K7QX2MD P-7K2M9QXA --dry-run")]
    Share {
        /// As list or recall prints them, with or without the #
        #[arg(required = true, value_name = "ID")]
        ids: Vec<String>,
        /// Show what teammates would get, and change nothing
        #[arg(long)]
        dry_run: bool,
        /// Move shared facts back to the private log
        #[arg(long)]
        undo: bool,
    },

    /// Print one item with its surroundings and history, or the card of a session or a commit
    #[command(after_help = "Example:\n  memwit show '#P-4K7QX2MD'")]
    Show {
        /// An item's ID, a session's name or a commit's hash; quote an ID, since # starts a shell comment
        id: String,
    },

    /// Take items, whole sessions or a leaked value out of memory
    #[command(after_help = "\
What was made from an item goes with it, and all other text stays as it is.

Examples:
  memwit forget P-4K7QX2MD P-7K2M9QXA
  memwit forget P-4K7QX2MD --purge --dry-run
  memwit forget --session 7c1e09ab --purge
  memwit forget --value - < leaked-key.txt")]
    Forget(super::forget::Args),

    /// Take in other tools' memory; safe to repeat
    #[command(after_help = "\
Looks in the folder for .claude/memory (claude-memory-agent), MEMORY.md and memory (OpenClaw,
chatgpt-on-wechat), .claude-mpm/memories, context (claude-memory-kit) and .tycode/memory. The folder
can also be Claude Code's auto-memory folder.

Examples:
  memwit import . --dry-run
  memwit import ~
  memwit import ~/.claude/projects/<project>/memory")]
    Import {
        /// The folder that holds the other tools' files, which are never changed
        project_dir: PathBuf,
        /// Say what would be taken, and change nothing
        #[arg(long)]
        dry_run: bool,
    },

    /// Set up search by meaning, which finds a memory that shares no word with the query
    Meaning {
        #[command(subcommand)]
        action: Meaning,
    },

    /// Show the workspace's state and the model's spend
    Status,

    /// Find faults, and name their fixes
    Doctor {
        /// Repair what can be repaired, keeping a copy of what is set aside
        #[arg(long)]
        fix: bool,
    },

    /// Copy a workspace between a folder and a database; safe to repeat
    #[command(after_help = "\
The source is kept. The target must be new, or what an interrupted copy left.

Example:
  memwit copy .memwit 'postgres://memwit@db.example.com/agents?workspace=shop'")]
    Copy {
        /// A workspace folder or a postgres:// URL
        from: String,
        /// Likewise
        to: String,
        /// Make the copy a workspace of memwit-wasi.wasm, which no other host then opens
        #[arg(long)]
        wasi: bool,
    },

    /// Give an agent a memory in this project: a workspace, hooks and the MCP server
    Install(super::install::InstallArgs),

    /// Take the hooks and the MCP server out again; the workspace stays
    Uninstall(super::install::UninstallArgs),

    /// See and edit the memory in a browser, on this machine only
    View(super::view::Args),

    /// Handle one of an agent's events, given as JSON on stdin; always exits 0
    Hook(HookArgs),

    /// Serve memory to an agent over the Model Context Protocol, on stdin and stdout
    Mcp,

    /// Write the built-in component to a file, for another host to run
    #[command(after_help = "Example:\n  memwit component memwit.wasm")]
    Component {
        /// The file to write
        file: PathBuf,
    },
}

#[derive(Subcommand)]
pub enum Flushes {
    /// List the newest snapshots (the default)
    List,
    /// Print one snapshot
    Show {
        /// As `list` prints it [default: the newest]
        name: Option<String>,
    },
}

#[derive(clap::Args)]
pub struct HookArgs {
    pub client: Client,
    /// With no model, ask the agent itself to save what should last when a flush is due
    #[arg(long)]
    pub agent_turn: bool,
    /// When a session starts in a repository with no workspace, make one that git leaves out
    #[arg(long)]
    pub everywhere: bool,
}
