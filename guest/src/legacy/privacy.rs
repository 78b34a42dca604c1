//! Finding the ways in which a workspace of memwit 1.0 gives prompts to git, and closing them.

use std::collections::BTreeSet;

use memwit_types::Privacy;

use crate::base::error::Result;
use crate::base::id::Id;

use crate::memory::event::Event;
use crate::memory::log::{Log, Op, Side};
use crate::storage::jsonl;
use crate::storage::jsonl::Position;
use crate::storage::layout::{CONFIG, FileKind, GITIGNORE, IGNORED};
use crate::storage::workspace::{TextFile, Transaction, Workspace};

/// The lines of memwit 1.0's `.gitignore` that are no longer true of a private workspace.
const OUTDATED: [&str; 2] = [
    "# Notes, agent files, the log and session summaries are for sharing. The rest stays on this machine.",
    "!/sessions/today-*.md",
];

/// `ws` has the workspace's own config. `keep_copy` sets a copy of a file aside before it is changed.
pub fn examine(
    ws: &Workspace,
    fix: bool,
    keep_copy: impl Fn(&Workspace, &str, &mut Transaction) -> Result<TextFile>,
) -> Result<Privacy> {
    let mut privacy = Privacy::default();
    if ws.scope.user().is_some() {
        return Ok(privacy);
    }
    if !ws.config.git.share_summaries {
        let ids = overheard(ws)?;
        privacy.summaries = !ws.is_split() && shares_summaries(ws)?;
        Log::open(ws)?.file.of(Side::Shared).each(0, |line, _| {
            privacy.log_lines += u64::from(ids.contains(&line.id));
            Ok(!ids.is_empty())
        })?;
        let is_found = privacy.summaries || privacy.log_lines > 0;
        privacy.fixed = is_found && fix;
        privacy.shares_prompts = is_found && !fix;
        if privacy.fixed {
            ws.write(|| {
                let mut change = ws.transaction();
                if privacy.summaries {
                    ignore_summaries(ws, &mut change)?;
                }
                if !ids.is_empty() {
                    let file = keep_copy(ws, &ws.scope.log_file(), &mut change)?;
                    Log::open(ws)?.make_private(&file, &ids, &mut change)?;
                }
                change.commit()
            })?;
        }
    }
    if fix {
        ws.refresh_guards()?;
    }
    Ok(privacy)
}

/// Another tool's folder, used in place, has no config, and its rules are not memwit's to judge.
fn shares_summaries(ws: &Workspace) -> Result<bool> {
    let rules = ws.read_text(GITIGNORE)?;
    let has = |rule: &str| rules.text().lines().any(|line| line.trim() == rule);
    let ignores_all = has("*") || has("/*");
    Ok(ws.stat(CONFIG)?.is_some() && !ignores_all && !ws.has_private_rules()?)
}

/// Finds the IDs that are in the shared log only because memwit overheard them, or because an event
/// with that text was forgotten.
fn overheard(ws: &Workspace) -> Result<BTreeSet<Id>> {
    let mut overheard = BTreeSet::new();
    let mut chosen = BTreeSet::new();
    let mut forgotten = BTreeSet::new();
    Log::open(ws)?.file.of(Side::Shared).each(0, |line, _| {
        match line.op {
            Op::Add if line.is_overheard() => overheard.insert(line.id),
            Op::Add => chosen.insert(line.id),
            Op::Forget => !line.text.is_empty() && forgotten.insert(line.id),
        };
        Ok(true)
    })?;
    forgotten.retain(|id| !chosen.contains(id) && !overheard.contains(id));
    for entry in ws.memory_files(&ws.scope)? {
        if !forgotten.is_empty() && FileKind::of(&entry.path) == Some(FileKind::Session) {
            jsonl::scan(ws, &entry.path, Position::default(), entry.size, |line| {
                let id = line.parse::<Event>().map(|event| ws.scope.id(&event.text));
                overheard.extend(id.ok().and_then(|id| forgotten.take(&id)));
                Ok(true)
            })?;
        }
    }
    Ok(&overheard - &chosen)
}

/// Adds today's rules to the `.gitignore`, and keeps those that a person added.
fn ignore_summaries(ws: &Workspace, change: &mut Transaction) -> Result<()> {
    let file = ws.read_text(GITIGNORE)?;
    let is_own = |line: &&str| {
        let mut known = IGNORED.lines().chain(OUTDATED);
        !known.any(|rule| rule == line.trim())
    };
    let lines = IGNORED.lines().chain(file.text().lines().filter(is_own));
    let text: String = lines.flat_map(|line| [line, file.line_ending()]).collect();
    change.replace(&file, text.into());
    Ok(())
}
