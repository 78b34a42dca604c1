//! Every path in a workspace, and what the file at a path is. No other module spells one out.
//! `docs/formats.md` describes the files.

use crate::base::id::{Id, split_citations};
use crate::base::name::Name;
use crate::base::path::file_name;

pub const CONFIG: &str = "config.toml";
/// The person's own settings, which only a split workspace has.
pub const PERSONAL: &str = "personal.toml";
/// A marker that the host puts on the private side when the project's folder may hold private
/// files.
pub const MOVE: &str = "state/move.json";
/// A marker that the host keeps on the private side while git tracks `now.md`.
pub const TRACKED_SCRATCH: &str = "state/tracked-scratch";
/// Ends the name by which memwit knows the project folder's summaries or notes of a day, since the
/// private side has a file of their own name.
const SHARED_DAY: &str = ".shared.md";
pub const GITIGNORE: &str = ".gitignore";
pub const GITATTRIBUTES: &str = ".gitattributes";
pub const AGENTS_README: &str = "agents/README.md";
const LAST_REQUEST: &str = "sent";
pub const USERS: &str = "memory/users";
/// The cached list of the folders under `memory/` that are no user's.
pub const NOTE_FOLDERS: &str = "cache/note-folders";
/// The record of what the model has cost for all users together.
pub const TOTAL_SPEND: &str = "state/spend-total.json";
/// The log of failed hooks. The host writes it, since the component may be what failed.
pub const HOOK_FAILURES: &str = "state/hook-failures.jsonl";

/// The commits' file, which lies under `sessions/` because every release has told git to leave that
/// alone.
const COMMITS: &str = "git/commits.jsonl";

/// The model's pack, which lies with its draft in the user's meaning folder. Raise the number when
/// the pack's format changes.
pub const MEANING_PACK: &str = "all-MiniLM-L6-v2.1.pack";
pub const MEANING_DRAFT: &str = "all-MiniLM-L6-v2.1.part";

/// What git is told to leave alone.
pub const IGNORED: &str = "\
# The config, MEMORY.md, agent files and the log of `remember` are for sharing. The rest stays on this machine.
/cache/
/state/
/flushes/
/log/compaction_*.json
/log/private.jsonl
/sessions/*
/memory/users/
/memory/????-??-??*.md
";
/// The rule in [`IGNORED`] that tells a private workspace from one of memwit 1.0.
pub const IGNORED_NOTES: &str = "/memory/????-??-??*.md";

/// How git is told to merge the files that it tracks.
pub const MERGED: &str = "\
# memwit adds lines to these files, so a merge keeps the lines of both sides.
/log/memories.jsonl merge=union text eol=lf
/memory/*.md merge=union
/agents/*_agent.md merge=union
/sessions/today-*.md merge=union
/MEMORY.md merge=union
";

/// A folder that every scope has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Folder {
    Agents,
    Snapshots,
    Log,
    Notes,
    Sessions,
    /// Where `now.md` is moved once it is summarised.
    Raw,
    Commits,
    /// Holds a second file for an agent, with the learnings that nobody chose to share. It lies
    /// under `sessions/` because every release has told git to leave that alone.
    PrivateAgents,
    /// Holds the notes of Anthropic's memory tool, and lies under `sessions/` for the same reason.
    ToolNotes,
    /// Holds a copy of each file under `state/` that says how far a job has got.
    Progress,
    State,
    FlushState,
    /// `doctor --fix` keeps a copy of each file here, as it was.
    SetAside,
    /// A hook leaves its events here while another holds the write lock.
    Inbox,
    Cache,
    Search,
    Meaning,
}

impl Folder {
    /// The folders that, with `MEMORY.md`, hold all of shared memory.
    pub const OF_MEMORY: [Self; 5] = [
        Self::Agents,
        Self::Snapshots,
        Self::Log,
        Self::Notes,
        Self::Sessions,
    ];
    pub const OF_BOOKKEEPING: [Self; 3] = [Self::State, Self::Progress, Self::Cache];
}

/// Shared memory at the workspace's root, or one user's folder, which has the same layout.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Scope {
    user: Option<Name>,
    /// Empty, or the user's folder and a slash.
    prefix: String,
}

impl Scope {
    pub const SHARED: Self = Self {
        user: None,
        prefix: String::new(),
    };

    /// Builds the scope of `user`, whose folder is called `folder`.
    pub fn of_user(user: Name, folder: &str) -> Self {
        Self {
            user: Some(user),
            prefix: format!("{USERS}/{folder}/"),
        }
    }

    /// Returns the scope that `path` lies in.
    pub fn of_path(path: &str) -> Self {
        let inside = path
            .strip_prefix(USERS)
            .and_then(|rest| rest.strip_prefix('/'));
        match inside.and_then(|rest| rest.split_once('/')) {
            Some((stem, _)) => Self::of_user(Name::from_stem(stem), stem),
            None => Self::SHARED,
        }
    }

    pub fn user(&self) -> Option<&Name> {
        self.user.as_ref()
    }

    pub fn id(&self, text: &str) -> Id {
        Id::of(self.user(), text)
    }

    /// Computes the ID under which `show` opens a stored text, whatever that cites.
    pub fn item_id(&self, text: &str) -> Id {
        self.id(&split_citations(text).0)
    }

    /// Returns whether `path` is in this scope and in no scope inside it.
    pub fn owns(&self, path: &str) -> bool {
        Self::of_path(path).prefix == self.prefix
    }

    /// Returns whether `path` is in `folder`, at any depth.
    pub fn is_in(&self, folder: Folder, path: &str) -> bool {
        path.strip_prefix(&self.folder(folder))
            .is_some_and(|rest| rest.starts_with('/'))
    }

    /// Returns whether `path` is state or a cache, as opposed to memory.
    pub fn is_bookkeeping(&self, path: &str) -> bool {
        Folder::OF_BOOKKEEPING
            .into_iter()
            .any(|folder| self.is_in(folder, path))
    }

    pub fn path(&self, relative: &str) -> String {
        [&self.prefix, relative].concat()
    }

    /// Returns the folder that holds the whole scope, which is empty for the workspace's root.
    pub fn root(&self) -> &str {
        self.prefix.trim_end_matches('/')
    }

    pub fn relative<'a>(&self, path: &'a str) -> &'a str {
        path.strip_prefix(&self.prefix).unwrap_or(path)
    }

    pub fn folder(&self, folder: Folder) -> String {
        self.path(match folder {
            Folder::Notes if self.user.is_some() => {
                return self.root().to_owned();
            }
            Folder::Notes => "memory",
            Folder::Agents => "agents",
            Folder::Snapshots => "flushes",
            Folder::Log => "log",
            Folder::Sessions => "sessions",
            Folder::Raw => "sessions/raw",
            Folder::Commits => "sessions/git",
            Folder::PrivateAgents => "sessions/agents",
            Folder::ToolNotes => "sessions/memories",
            Folder::Progress => "sessions/progress",
            Folder::State => "state",
            Folder::FlushState => "state/flush",
            Folder::SetAside => "state/set-aside",
            Folder::Inbox => "state/inbox",
            Folder::Cache => "cache",
            Folder::Search => "cache/search",
            Folder::Meaning => "cache/meaning",
        })
    }

    pub fn file_in(&self, folder: Folder, name: &str) -> String {
        format!("{}/{name}", self.folder(folder))
    }

    pub fn main_notes(&self) -> String {
        self.path("MEMORY.md")
    }

    pub fn daily_notes(&self, date: &str) -> String {
        self.file_in(Folder::Notes, &format!("{date}.md"))
    }

    pub fn agent_file(&self, agent: &Name) -> String {
        self.file_in(Folder::Agents, &format!("{}_agent.md", agent.stem()))
    }

    pub fn private_agent_file(&self, agent: &Name) -> String {
        self.file_in(Folder::PrivateAgents, &format!("{}_agent.md", agent.stem()))
    }

    pub fn session_file(&self, session: &Name) -> String {
        self.session_file_of(session.stem())
    }

    pub fn session_file_of(&self, stem: &str) -> String {
        self.file_in(Folder::Sessions, &format!("{stem}.jsonl"))
    }

    pub fn commits(&self) -> String {
        self.file_in(Folder::Sessions, COMMITS)
    }

    pub fn backfill_receipts(&self) -> String {
        self.file_in(Folder::State, "backfill.json")
    }

    pub fn summaries(&self, date: &str) -> String {
        self.file_in(Folder::Sessions, &format!("today-{date}.md"))
    }

    pub fn attempts(&self, date: &str) -> String {
        self.file_in(Folder::Sessions, &format!("{date}.compress.log"))
    }

    pub fn scratch(&self) -> String {
        self.file_in(Folder::Sessions, "now.md")
    }

    pub fn log_file(&self) -> String {
        self.file_in(Folder::Log, "memories.jsonl")
    }

    /// Returns the paths of the shared log and the private one.
    pub fn log_files(&self) -> [String; 2] {
        [self.log_file(), self.file_in(Folder::Log, "private.jsonl")]
    }

    pub fn rollup(&self, through_seq: u64) -> String {
        self.file_in(Folder::Log, &format!("compaction_{through_seq}.json"))
    }

    /// Parses the `through_seq` out of a rollup's path. Returns `None` for any other file.
    pub fn rollup_number(&self, path: &str) -> Option<u64> {
        let number = file_name(path)
            .strip_prefix("compaction_")?
            .strip_suffix(".json")?
            .parse()
            .ok()?;
        (self.rollup(number) == path).then_some(number)
    }

    pub fn journal(&self) -> String {
        self.file_in(Folder::State, "journal")
    }

    /// Names what an unfinished change has left for another copy of the clone to do.
    pub fn journal_for(&self, checkout: &str) -> String {
        self.file_in(Folder::State, &format!("journal-{checkout}"))
    }

    /// Names the record of the shared log's lines that were written here.
    pub fn own_lines(&self) -> String {
        self.file_in(Folder::Progress, "own-lines")
    }

    pub fn withheld(&self) -> String {
        self.file_in(Folder::Progress, "withheld")
    }

    pub fn erased_values(&self) -> String {
        self.file_in(Folder::Progress, "erased-values")
    }

    /// Names the list of facts that a model has retired, and that the person has not heard of.
    pub fn unannounced(&self) -> String {
        self.file_in(Folder::State, "unannounced.json")
    }

    /// Names a folder with a file for each client and event. It is a cache, so that noting a call
    /// costs no sync.
    pub fn hook_runs(&self) -> String {
        self.file_in(Folder::Cache, "hooks")
    }

    pub fn spend(&self) -> String {
        self.file_in(Folder::State, "spend.json")
    }

    pub fn backlog(&self) -> String {
        self.file_in(Folder::State, "compress.json")
    }

    pub fn curation(&self) -> String {
        self.file_in(Folder::State, "curate.json")
    }

    /// Names the file that says in which state the facts were last embedded.
    pub fn embedded(&self) -> String {
        self.file_in(Folder::Cache, "embedded")
    }

    pub fn purges(&self) -> String {
        self.file_in(Folder::State, "purges.json")
    }

    pub fn pauses(&self) -> String {
        self.file_in(Folder::State, "pauses.json")
    }

    pub fn gone_paths(&self) -> String {
        self.file_in(Folder::Cache, "gone-paths")
    }

    /// Names the file that says from which state of the sessions lessons were last counted.
    pub fn counted(&self) -> String {
        self.file_in(Folder::Cache, "counted")
    }

    pub fn changes(&self) -> String {
        self.file_in(Folder::Cache, "changes")
    }

    pub fn manifest(&self) -> String {
        self.file_in(Folder::Cache, "manifest")
    }

    pub fn import_receipts(&self) -> String {
        self.file_in(Folder::State, "imported")
    }

    pub fn flush_state(&self, session: &Name) -> String {
        self.file_in(Folder::FlushState, &format!("{}.json", session.stem()))
    }

    /// Names the cache of what a chat's model was last sent, which quotes shared memory too.
    pub fn last_request(&self, session: &Name) -> String {
        cache_path(&self.session_file(session), LAST_REQUEST)
    }

    pub fn injections(&self, session: &Name) -> String {
        self.file_in(Folder::State, &format!("injected/{}.jsonl", session.stem()))
    }

    pub fn new_snapshot(&self) -> Timestamped {
        Timestamped {
            start: self.file_in(Folder::Snapshots, "flush"),
            extension: "md",
        }
    }

    pub fn new_raw(&self) -> Timestamped {
        Timestamped {
            start: self.file_in(Folder::Raw, "now"),
            extension: "md",
        }
    }

    /// Returns the path that a file had before it was set aside, or `None` for any other file.
    pub fn original_of(&self, copy: &str) -> Option<String> {
        let name = copy.strip_prefix(&self.folder(Folder::SetAside))?;
        let stamped = name.strip_prefix('/')?.strip_suffix(".bak")?;
        let relative = stamped.trim_end_matches(|c: char| c == '_' || c.is_ascii_digit());
        Some(self.path(relative))
    }

    pub fn new_copy_of(&self, path: &str) -> Timestamped {
        Timestamped {
            start: self.file_in(Folder::SetAside, self.relative(path)),
            extension: "bak",
        }
    }
}

/// A path that still lacks its time: `<start>_YYYYMMDD_HHMMSS.<extension>`.
pub struct Timestamped {
    pub start: String,
    pub extension: &'static str,
}

/// Returns whether a file of this name belongs on the private side of a split workspace.
pub fn is_private(path: &str) -> bool {
    let (folder, rest) = path.split_once('/').unwrap_or(("", path));
    match folder {
        _ if file_name(path) == GITIGNORE => false,
        "cache" | "state" | "flushes" | "sessions" => true,
        "log" => rest != "memories.jsonl",
        "memory" => rest.starts_with("users/") || is_of_a_day(path),
        _ => path == PERSONAL,
    }
}

/// Returns whether the file at `path` holds shared memory's notes or summaries of one day.
pub fn is_of_a_day(path: &str) -> bool {
    let name = path
        .strip_prefix("memory/")
        .or_else(|| path.strip_prefix("sessions/today-"));
    name.is_some_and(|name| !name.contains('/') && date_of(name).is_some())
}

/// Returns the name by which memwit knows a day's file in the project's folder.
pub fn as_shared_day(path: &str) -> String {
    format!("{}{SHARED_DAY}", path.trim_end_matches(".md"))
}

/// Undoes [`as_shared_day`], or returns `None` for any other path.
pub fn of_shared_day(path: &str) -> Option<String> {
    let stem = path.strip_suffix(SHARED_DAY)?;
    is_of_a_day(path).then(|| format!("{stem}.md"))
}

/// Names the untracked `.gitignore` of one of shared memory's folders.
pub fn guard(folder: Folder) -> String {
    Scope::SHARED.file_in(folder, GITIGNORE)
}

/// Names the cache of kind `suffix` for the file at `path`.
pub fn cache_path(path: &str, suffix: &str) -> String {
    let scope = Scope::of_path(path);
    scope.file_in(Folder::Cache, &format!("{}.{suffix}", scope.relative(path)))
}

pub fn is_last_request(path: &str) -> bool {
    cached_file(path).is_some_and(|file| cache_path(&file, LAST_REQUEST) == path)
}

/// Returns the file that the cache at `path` was made from, as [`cache_path`] names it.
pub fn cached_file(path: &str) -> Option<String> {
    let scope = Scope::of_path(path);
    let (relative, _) = scope
        .relative(path)
        .strip_prefix("cache/")?
        .rsplit_once('.')?;
    Some(scope.path(relative))
}

/// Names the backup copy of the progress file at `path`, which is under `state/`.
pub fn progress_copy(path: &str) -> String {
    let scope = Scope::of_path(path);
    scope.file_in(
        Folder::Progress,
        scope.relative(path).trim_start_matches("state/"),
    )
}

/// Returns the stem of the session whose events a file of this name holds.
pub fn session_stem(path: &str) -> Option<&str> {
    file_name(path).strip_suffix(".jsonl")
}

pub fn agent_of(file_name: &str) -> Option<Name> {
    file_name.strip_suffix("_agent.md").map(Name::from_stem)
}

pub fn session_of_flush_state(file_name: &str) -> Option<Name> {
    file_name.strip_suffix(".json").map(Name::from_stem)
}

pub fn is_attempts(path: &str) -> bool {
    path.ends_with(".compress.log")
}

/// Parses the date in the name of a day's notes or summaries.
pub fn date_of(file_name: &str) -> Option<&str> {
    let date = file_name
        .trim_start_matches("today-")
        .strip_suffix(".md")?
        .get(..10)?;
    date.parse::<chrono::NaiveDate>().is_ok().then_some(date)
}

/// Parses the day in the name of a snapshot, of raw text, or of a day's summaries or attempts.
pub fn day_of(file_name: &str) -> Option<chrono::NaiveDate> {
    let formats = [
        "flush_%Y%m%d_",
        "now_%Y%m%d_",
        "today-%Y-%m-%d.",
        "%Y-%m-%d.",
    ];
    let parse = |format| chrono::NaiveDate::parse_and_remainder(file_name, format).ok();
    formats.into_iter().find_map(parse).map(|(day, _)| day)
}

/// Parses the local time in a snapshot's name.
pub fn snapshot_time(file_name: &str) -> Option<chrono::NaiveDateTime> {
    let (time, rest) =
        chrono::NaiveDateTime::parse_and_remainder(file_name, "flush_%Y%m%d_%H%M%S").ok()?;
    rest.ends_with(".md").then_some(time)
}

/// What a file in the workspace is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::FromRepr)]
pub enum FileKind {
    /// `MEMORY.md`, daily notes, any other markdown under `memory/`, and the memory tool's notes.
    Notes,
    Agent,
    Snapshot,
    /// `sessions/today-*.md`.
    Summary,
    /// `sessions/now.md` and `sessions/raw/`.
    Scratch,
    Session,
    /// The repository's commit messages. Each line reads as an event, but it is no session.
    Commits,
    Log,
    Rollup,
}

impl FileKind {
    /// Classifies the file at `path`. Returns `None` for one that holds no memory.
    pub fn of(path: &str) -> Option<Self> {
        let in_user = path
            .strip_prefix(USERS)
            .and_then(|rest| rest.strip_prefix('/')?.split_once('/'));
        let relative = in_user.map_or(path, |(_, inside)| inside);
        let (folder, name) = relative.split_once('/').unwrap_or(("", relative));
        let is_markdown = name
            .as_bytes()
            .last_chunk::<3>()
            .is_some_and(|end| end.eq_ignore_ascii_case(b".md"));
        match folder {
            "state" | "cache" => None,
            "log" if matches!(name, "memories.jsonl" | "private.jsonl") => Some(Self::Log),
            "log" => {
                (name.starts_with("compaction_") && name.ends_with(".json")).then_some(Self::Rollup)
            }
            "sessions" if name == COMMITS => Some(Self::Commits),
            "sessions" if name.ends_with(".jsonl") && !name.contains('/') => Some(Self::Session),
            "sessions" if name.starts_with("memories/") => Some(Self::Notes),
            _ if !is_markdown => None,
            "sessions" if name == "now.md" || name.starts_with("raw/") => Some(Self::Scratch),
            "sessions" if name.starts_with("agents/") => Some(Self::Agent),
            "sessions" => Some(Self::Summary),
            "flushes" => Some(Self::Snapshot),
            "agents" => (name != "README.md").then_some(Self::Agent),
            _ => Some(Self::Notes),
        }
    }

    pub fn is_markdown(self) -> bool {
        !matches!(
            self,
            Self::Session | Self::Commits | Self::Log | Self::Rollup
        )
    }

    /// Returns whether such a file's items restate parts of other items.
    pub fn is_derived(self) -> bool {
        matches!(self, Self::Snapshot | Self::Summary | Self::Rollup)
    }
}
