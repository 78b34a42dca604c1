//! Which of the offered files are memory, whose they are and where they go, going by their names.

use chrono::NaiveDate;

use crate::base::limits;
use crate::base::name::Name;
use crate::storage::call::Source;
use crate::storage::layout::Folder;

const SNAPSHOTS: &str = "claude-memory-agent";
/// chatgpt-on-wechat has the same layout.
const OPENCLAW: &str = "openclaw";
const MPM: &str = "claude-mpm";
pub const KIT: &str = "claude-memory-kit";
const TYCODE: &str = "tycode";
pub const CLAUDE_CODE: &str = "claude-code";

pub const NOT_MEMORY: &str = "it is not one of a known tool's memory files";

/// A folder with one of these is a project or an agent's home, where not every file is memory.
const DOCUMENTS: &[&str] = &[
    "readme",
    "changelog",
    "contributing",
    "license",
    "agents",
    "claude",
    "gemini",
    "soul",
    "identity",
    "tools",
    "heartbeat",
    "bootstrap",
    "dreams",
];

/// A file's destination, in import order: tycode is first so that its memories keep their numbers.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Target {
    Log,
    /// tycode's summary of the memories up to this number.
    Compaction(u64),
    /// `MEMORY.md`.
    Curated,
    /// A file at this path in the folder of daily notes.
    Notes(String),
    /// Like `Notes`, but only if its front matter shows it to be one of Claude Code's memories.
    MaybeNotes(String),
    /// The log if the file is one of memory-kit's facts, and otherwise notes.
    Fact(String),
    /// A snapshot or session file, by its folder and name.
    Record(Folder, String),
    Agent(Name),
}

impl Target {
    pub fn is_tycode(&self) -> bool {
        matches!(self, Self::Log | Self::Compaction(_))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Planned {
    /// The user whose folder the file goes to; `None` for the caller's own scope.
    pub user: Option<Name>,
    pub target: Target,
    /// An index into the sources.
    pub source: usize,
    pub tool: &'static str,
}

type Placed = Result<(&'static str, Target), String>;

/// Lists the files to import, in order, and the reason for skipping each of the others.
pub fn plan(sources: &[Source], caller: Option<&Name>) -> (Vec<Planned>, Vec<(usize, String)>) {
    let folder = Listing::new(sources);
    let mut planned = Vec::new();
    let mut left = Vec::new();
    for (index, source) in sources.iter().enumerate() {
        let placed = folder.place(&source.name).and_then(|(tool, target)| {
            let limit = if target == Target::Log {
                limits::INPUT_BYTES
            } else {
                limits::FILE_BYTES
            };
            limits::check("it", source.size, limit).map_err(|error| error.message)?;
            Ok(Planned {
                user: owner(&source.name, caller)?,
                target,
                source: index,
                tool,
            })
        });
        match placed {
            Ok(file) => planned.push(file),
            Err(reason) => left.push((index, reason)),
        }
    }
    planned.sort();
    (planned, left)
}

fn in_user_folder(path: &str) -> Option<(&str, &str)> {
    path.strip_prefix("memory/users/")?.split_once('/')
}

fn owner(path: &str, caller: Option<&Name>) -> Result<Option<Name>, String> {
    let Some((folder, _)) = in_user_folder(path) else {
        return Ok(None);
    };
    let user =
        Name::new("user", Name::from_stem(folder).as_str()).map_err(|error| error.message)?;
    match caller {
        None => Ok(Some(user)),
        Some(caller) if *caller == user => Ok(None),
        Some(_) => Err("it is another user's; import it as that user, or as none".to_owned()),
    }
}

/// What the file names, taken together, reveal about the folder.
struct Listing {
    has_main_notes: bool,
    /// The folders that hold a `MEMORY.md` and nothing but memory, as Claude Code's does.
    auto_memory: Vec<&'static str>,
}

impl Listing {
    fn new(sources: &[Source]) -> Self {
        let has = |path: &str| {
            sources
                .iter()
                .any(|source| source.name.eq_ignore_ascii_case(path))
        };
        let is_bare = sources
            .iter()
            .all(|source| !source.name.contains('/') && !is_document(&source.name));
        let auto_memory = [
            ("", is_bare && sources.len() > 1 && has("MEMORY.md")),
            (".claude/memory", has(".claude/memory/MEMORY.md")),
        ];
        Self {
            has_main_notes: has("MEMORY.md"),
            auto_memory: auto_memory
                .into_iter()
                .filter(|(_, is)| *is)
                .map(|(folder, _)| folder)
                .collect(),
        }
    }

    fn place(&self, path: &str) -> Placed {
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        if folder == ".tycode/memory" {
            return tycode(name);
        }
        let stem = match name.rsplit_once('.') {
            Some((stem, extension)) if extension.eq_ignore_ascii_case("md") => stem,
            _ if name.ends_with(".compress.log") => {
                return leave("it lists attempts to compress, not memories");
            }
            _ => return leave(NOT_MEMORY),
        };
        if stem.eq_ignore_ascii_case("readme") {
            return leave("it is a README");
        }
        if is_backup(stem) {
            return leave("it is a backup");
        }
        let is_main = stem.eq_ignore_ascii_case("memory");
        if let Some((_, inside)) = in_user_folder(path) {
            return user_file(inside);
        }
        if let Some(inside) = path.strip_prefix("context/") {
            return memory_kit(inside, stem);
        }
        match (folder, path.strip_prefix("memory/")) {
            (".claude-mpm/memories", _) => agent(stem),
            ("" | ".claude/memory", _) => self.loose_file(folder, name, stem),
            // The folder above Claude Code's.
            ("memory", _) if is_main && !self.has_main_notes => Ok((CLAUDE_CODE, Target::Curated)),
            (_, Some(inside)) if !inside.split('/').any(|part| part.starts_with('.')) => {
                Ok((OPENCLAW, Target::Notes(inside.to_owned())))
            }
            _ => leave(NOT_MEMORY),
        }
    }

    /// Places a file that lies in the folder itself, which may also be one tool's own folder, or in
    /// `.claude/memory`.
    fn loose_file(&self, folder: &str, name: &str, stem: &str) -> Placed {
        let is_auto_memory = self.auto_memory.contains(&folder);
        let names_agent = ["_agent", "_memories"]
            .iter()
            .any(|suffix| stem.ends_with(suffix));
        match stem {
            _ if stem.eq_ignore_ascii_case("memory") => Ok((
                if is_auto_memory {
                    CLAUDE_CODE
                } else {
                    OPENCLAW
                },
                Target::Curated,
            )),
            _ if stem.strip_prefix("flush_").is_some_and(starts_with_digit) => Ok((
                SNAPSHOTS,
                Target::Record(Folder::Snapshots, format!("{stem}.md")),
            )),
            _ if is_auto_memory => Ok((CLAUDE_CODE, Target::Notes(name.to_owned()))),
            _ if is_document(name) => {
                leave("it is a document or an agent's instructions, not memory")
            }
            _ if names_agent && !self.has_main_notes => agent(stem),
            _ if stem.parse::<NaiveDate>().is_ok() => {
                Ok((OPENCLAW, Target::Notes(name.to_owned())))
            }
            _ => Ok((CLAUDE_CODE, Target::MaybeNotes(name.to_owned()))),
        }
    }
}

fn leave(reason: &str) -> Placed {
    Err(reason.to_owned())
}

fn starts_with_digit(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit())
}

fn is_document(name: &str) -> bool {
    // In capitals, since `tools.md` may well be a topic of memory.
    let stem = name.split('.').next().unwrap_or_default();
    !stem.contains(char::is_lowercase)
        && DOCUMENTS
            .iter()
            .any(|document| stem.eq_ignore_ascii_case(document))
}

/// `db_backup_agent` is an agent, and `db_backup_2026` may be a topic.
fn is_backup(stem: &str) -> bool {
    ["_agent_backup", "_memories_backup"]
        .iter()
        .any(|mark| stem.contains(mark))
        || [".bak", ".backup", ".orig"]
            .iter()
            .any(|ending| stem.ends_with(ending))
}

fn tycode(name: &str) -> Placed {
    let number = name
        .strip_prefix("compaction_")
        .and_then(|rest| rest.strip_suffix(".json")?.parse().ok());
    match number {
        Some(number) => Ok((TYCODE, Target::Compaction(number))),
        None if name == "memories_log.json" => Ok((TYCODE, Target::Log)),
        None => leave(NOT_MEMORY),
    }
}

fn agent(stem: &str) -> Placed {
    if stem
        .split_once("_backup_")
        .is_some_and(|(_, after)| starts_with_digit(after))
    {
        return leave("it is a backup");
    }
    let name = stem.strip_suffix("_memories").unwrap_or(stem);
    let name = name.strip_suffix("_agent").unwrap_or(name);
    // claude-mpm has kept this one agent's memory as pm_agent.md and as PM_memories.md.
    let name = Name::from_stem(if name == "PM" { "pm" } else { name });
    Ok((
        MPM,
        Target::Agent(Name::new("agent", name.as_str()).map_err(|error| error.message)?),
    ))
}

fn user_file(inside: &str) -> Placed {
    match inside.split_once('/') {
        None if inside.eq_ignore_ascii_case("MEMORY.md") => Ok((OPENCLAW, Target::Curated)),
        Some(("state" | "cache" | "log", _)) => leave(NOT_MEMORY),
        _ => Ok((OPENCLAW, Target::Notes(inside.to_owned()))),
    }
}

fn memory_kit(inside: &str, stem: &str) -> Placed {
    let target = match inside.split_once('/') {
        None if stem.eq_ignore_ascii_case("memory") => Target::Curated,
        Some(("sessions", rest)) if rest == "now.md" || stem.starts_with("today-") => {
            Target::Record(Folder::Sessions, format!("{stem}.md"))
        }
        // Its digests of older sessions. As notes they are in git, like the summaries that they
        // replace.
        Some(("sessions", rest)) => Target::Notes(format!("sessions-{}", rest.replace('/', "-"))),
        Some(("memory", "INDEX.md" | "MAP.md")) => {
            return leave("it is an index of the facts beside it");
        }
        Some(("memory", rest)) if rest.contains("tombstones/") || rest.contains("superseded/") => {
            return leave(super::kit::RETIRED);
        }
        Some(("memory", rest)) => Target::Fact(rest.to_owned()),
        _ => return leave(NOT_MEMORY),
    };
    Ok((KIT, target))
}
