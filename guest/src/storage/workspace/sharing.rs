//! Keeping private files out of git.
//!
//! A split workspace has them outside the project, and guards only `now.md` and the host's locks.
//!
//! The workspace's own `.gitignore` is tracked, so it vanishes on a branch from before memwit, and
//! nothing automatic may change it. Each private folder therefore gets a *guard*: a `.gitignore`
//! that ignores itself, and so stays through every switch. Git prefers a guard's rules to the
//! tracked ones.

use super::Workspace;
use crate::base::error::Result;
use crate::base::host::{Condition, SplitFolders};
use crate::base::text::digest;
use crate::storage::layout;
use crate::storage::layout::{FileKind, Folder, Scope};

const HEADER: &str = "# memwit keeps this file, so that these rules hold on every branch.\n";

/// Whether git takes session summaries and daily notes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Sharing {
    Private,
    /// `git.share_summaries` is on.
    Shared,
    /// memwit 1.0 or another tool made the workspace, and its own `.gitignore` decides.
    Inherited,
}

impl Sharing {
    fn guard(self, folder: Folder) -> String {
        let rules = match (folder, self) {
            (Folder::Sessions, Self::Shared) => "*\n!/today-*.md\n",
            (Folder::Sessions, Self::Inherited) => "/.gitignore\n/*.jsonl\n/*.log\n/now.md\n/*/\n",
            (Folder::Notes, Self::Private) => "/.gitignore\n/users/\n/????-??-??*.md\n",
            (Folder::Notes, Self::Shared) => "/.gitignore\n/users/\n!/????-??-??*.md\n",
            (Folder::Notes, Self::Inherited) => "/.gitignore\n/users/\n",
            (Folder::Log, _) => "/.gitignore\n/private.jsonl\n/compaction_*.json\n",
            _ => "*\n",
        };
        format!("{HEADER}{rules}")
    }
}

impl Workspace<'_> {
    pub fn split(&self) -> Option<&SplitFolders> {
        self.host.store.split.as_ref()
    }

    pub fn is_split(&self) -> bool {
        self.split().is_some()
    }

    /// Tells this copy of a clone from others that share its private side.
    pub(super) fn checkout(&self) -> Option<String> {
        self.split().map(|split| digest(&[&split.shared_folder]))
    }

    /// Returns whether the workspace is known to be in a git repository.
    pub fn is_in_repository(&self) -> bool {
        self.is_split() || self.options.clone_id.is_some() || self.options.has_remote
    }

    /// Returns whether what the caller saves stays out of git. Only a person can choose to share.
    pub fn keeps_private(&self) -> bool {
        self.options.keep_private || self.options.caller_is_agent
    }

    /// Returns the path that takes a day's new summaries or notes, given its private one.
    pub fn day_file(&self, path: String) -> String {
        if self.is_split() && self.config.git.share_summaries && layout::is_of_a_day(&path) {
            return layout::as_shared_day(&path);
        }
        path
    }

    /// Once private, a clone stays so until the setting says otherwise, also on a branch that still
    /// has 1.0's rules.
    fn sharing(&self) -> Result<Sharing> {
        if self.config.git.share_summaries {
            return Ok(Sharing::Shared);
        }
        if self.is_split() {
            return Ok(Sharing::Private);
        }
        Ok(match self.guarded_as()? {
            Some(Sharing::Shared) if self.stat(layout::CONFIG)?.is_none() => Sharing::Shared,
            Some(Sharing::Shared | Sharing::Private) => Sharing::Private,
            _ if self.has_private_rules()? => Sharing::Private,
            _ => Sharing::Inherited,
        })
    }

    /// Returns whether the tracked `.gitignore` has the rules of a private workspace.
    pub fn has_private_rules(&self) -> Result<bool> {
        let tracked = self.read_text(layout::GITIGNORE)?;
        Ok(tracked
            .text()
            .lines()
            .any(|line| line.trim() == layout::IGNORED_NOTES))
    }

    /// Returns what the guards say now, or `None` if there are none that memwit wrote.
    fn guarded_as(&self) -> Result<Option<Sharing>> {
        let guard = self.read_text(&layout::guard(Folder::Sessions))?;
        let all = [Sharing::Private, Sharing::Shared, Sharing::Inherited];
        Ok(all
            .into_iter()
            .find(|sharing| sharing.guard(Folder::Sessions) == guard.text()))
    }

    /// Returns whether the checked-out commit lacks the workspace's shared files. A file made now
    /// would stop git from switching back to one that has it.
    pub fn is_off_branch(&self) -> Result<bool> {
        Ok(self.is_in_repository()
            && self.stat(layout::CONFIG)?.is_none()
            && self.stat(layout::GITIGNORE)?.is_none()
            && (self.is_split()
                || matches!(self.guarded_as()?, Some(Sharing::Private | Sharing::Shared))))
    }

    /// Returns whether the file at `path` is one that the workspace gives to git.
    pub fn is_in_git(&self, path: &str) -> Result<bool> {
        if !Scope::SHARED.owns(path) {
            return Ok(false);
        }
        Ok(match FileKind::of(path) {
            Some(FileKind::Scratch) | None => false,
            _ if self.is_split() => self.host.in_project(path).is_some(),
            Some(FileKind::Log) => path == Scope::SHARED.log_file(),
            Some(FileKind::Notes) if !layout::is_of_a_day(path) => !layout::is_private(path),
            Some(FileKind::Notes | FileKind::Summary) => self.sharing()? != Sharing::Private,
            kind => kind == Some(FileKind::Agent) && !layout::is_private(path),
        })
    }

    /// Guards the folders that even a reader writes in.
    pub(super) fn guard_bookkeeping(&self) {
        if self.options.clone_id.is_some() && !self.is_split() && self.exists().unwrap_or(false) {
            self.put_guards(&[Folder::State, Folder::Cache], Sharing::Private);
        }
    }

    /// Guards the other folders before a call's first change, if git is known to be in use.
    pub(super) fn guard_memory(&self) -> Result<()> {
        let is_wanted = self.is_in_repository() || self.config.git.share_summaries;
        if is_wanted && !self.call.is_guarded.replace(true) {
            self.guard_memory_as(self.sharing()?);
        }
        Ok(())
    }

    /// Brings the guards up to date, if there are any or git is known to be in use.
    pub fn refresh_guards(&self) -> Result<()> {
        if self.is_in_repository() || self.guarded_as()?.is_some() {
            self.guard_bookkeeping();
            self.guard_memory_as(self.sharing()?);
        }
        Ok(())
    }

    /// Guards the private log where the tracked rules are older than it, whichever host is calling.
    pub fn guard_private_log(&self) -> Result<()> {
        if !self.is_split() && !self.has_private_rules()? {
            self.put_guards(&[Folder::Log], Sharing::Private);
        }
        Ok(())
    }

    fn guard_memory_as(&self, sharing: Sharing) {
        let folders: &[Folder] = match self.is_split() {
            true if self.is_off_branch().unwrap_or(true) => &[],
            true => &[Folder::State, Folder::Notes, Folder::Sessions],
            false => &[
                Folder::Log,
                Folder::Snapshots,
                Folder::Notes,
                Folder::Sessions,
            ],
        };
        self.put_guards(folders, sharing);
    }

    /// A `.gitignore` that somebody else wrote is left alone. Where a guard cannot be written,
    /// neither can what it guards, so a failure is left for that write to report.
    fn put_guards(&self, folders: &[Folder], sharing: Sharing) {
        for folder in folders {
            let path = layout::guard(*folder);
            let wanted = sharing.guard(*folder);
            let is_due = self.read_text(&path).is_ok_and(|found| {
                found.entry.is_none()
                    || (found.text().starts_with(HEADER) && found.text() != wanted)
            });
            if is_due {
                let _ = self.host.put(&path, wanted.as_bytes(), &Condition::Always);
            }
        }
    }
}
