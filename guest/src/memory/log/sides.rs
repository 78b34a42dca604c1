//! Which file a line goes to.

use std::collections::BTreeSet;

use super::{Log, LogLine, NewMemory, Op, Side, in_force, is_live_on};
use crate::base::advice::SHARE;
use crate::base::error::Result;
use crate::base::id::Id;
use crate::base::json::to_json;
use crate::memory::fact::{AGENT_SOURCE, Origin, Provenance, objection};
use crate::storage::workspace::{TextFile, Transaction};

/// Longest chain of replacements that is followed. A longer one can only be a loop that somebody
/// wrote by hand.
pub(super) const MOST_REPLACEMENTS: usize = 64;
/// The mark that a line keeps when it leaves the shared log, if it may be somebody else's.
pub(super) const FROM_GIT: &str = "git";

impl Log<'_> {
    /// Returns whether teammates get this memory: the shared log has it in force.
    pub fn is_shared(&self, id: &Id) -> Result<bool> {
        Ok(self.scope.user().is_none() && is_live_on(Side::Shared, id, &self.lines_about(id)?))
    }

    /// Lists every memory that teammates get, with one pass over the shared log.
    pub fn shared_ids(&self) -> Result<BTreeSet<Id>> {
        let mut lines = Vec::new();
        if self.scope.user().is_none() {
            self.file.of(Side::Shared).each(0, |line, _| {
                lines.push(line);
                Ok(true)
            })?;
        }
        Ok(in_force(lines).into_iter().map(|line| line.id).collect())
    }

    /// Writes a fact to the shared log without its quote, its session or its labels, and returns
    /// that line. What the private log knows of it stays there.
    pub fn share(&mut self, mut fact: LogLine) -> Result<LogLine> {
        fact.provenance.keep();
        fact.at = self.latest(&fact.id)?.map_or(fact.at, |line| line.at);
        let provenance = Provenance {
            origin: fact.origin(),
            tags: fact.provenance.tags.clone(),
            triggers: fact.provenance.triggers.clone(),
            expires: fact.provenance.expires,
            said: fact.provenance.said,
            ..Provenance::default().within(fact.provenance.fact_scope())
        };
        let line = LogLine {
            op: Op::Add,
            source: fact
                .source
                .clone()
                .filter(|source| source.starts_with(AGENT_SOURCE)),
            replaces: self.shared_predecessor(&fact.id)?,
            provenance,
            side: Side::Shared,
            ..LogLine::tombstone(&fact.id, &fact.text, fact.at)
        };
        self.push(line.clone());
        if fact.side == Side::Private {
            let is_pinned = fact.pinned == Some(true);
            self.echo(fact, is_pinned);
        }
        Ok(line)
    }

    /// Makes `change` move every line about `ids` from `shared`, which is the shared log, to the
    /// private one. The other lines keep their bytes.
    pub fn make_private(
        &self,
        shared: &TextFile,
        ids: &BTreeSet<Id>,
        change: &mut Transaction,
    ) -> Result<()> {
        shared.check_editable()?;
        let mut kept = String::new();
        let mut moved = String::new();
        for text in shared.text().split_inclusive('\n') {
            match serde_json::from_str::<LogLine>(text) {
                Ok(mut line) if ids.contains(&line.id) => {
                    line.by = self.is_from_repository(&line).then(|| FROM_GIT.to_owned());
                    moved.extend([&to_json(&line), "\n"]);
                }
                _ => kept.push_str(text),
            }
        }
        // A shared line lacks the quote, the session and the evidence, so it must not end up last.
        for (id, seq) in ids.iter().zip(self.last_seq.saturating_add(1)..) {
            if let Some(mut last) = self.latest(id)?.filter(|it| it.side == Side::Private) {
                let is_pinned = last.pinned == Some(true);
                if !is_pinned {
                    last.let_fade(&self.lines_about(id)?);
                }
                let line = LogLine {
                    seq,
                    pinned: Some(is_pinned),
                    ..last
                };
                moved.extend([&to_json(&line), "\n"]);
            }
        }
        self.ws.guard_private_log()?;
        change.append(&self.scope.log_files()[Side::Private as usize], moved)?;
        change.replace(shared, kept.into());
        Ok(())
    }

    /// Finds the fact that teammates still have in force, and that `id` has replaced here, perhaps
    /// in several steps.
    fn shared_predecessor(&self, id: &Id) -> Result<Option<Id>> {
        let mut current = id.clone();
        for _ in 0..MOST_REPLACEMENTS {
            let lines = self.lines_about(&current)?;
            let own = lines.into_iter().rev().filter(|line| line.id == current);
            let Some(old) = own.filter_map(|line| line.replaces).next() else {
                break;
            };
            if self.is_shared(&old)? {
                return Ok(Some(old));
            }
            current = old;
        }
        Ok(None)
    }

    /// Finds the retired facts that `id` has replaced, perhaps in several steps.
    pub fn earlier_wordings(&self, id: &Id) -> Result<BTreeSet<Id>> {
        let mut found = BTreeSet::new();
        let mut waiting = vec![id.clone()];
        while let Some(id) = waiting.pop() {
            let own = self
                .lines_about(&id)?
                .into_iter()
                .filter(|line| line.id == id);
            for old in own.filter_map(|line| line.replaces) {
                if self.is_retired(&old)? && found.insert(old.clone()) {
                    waiting.push(old);
                }
            }
        }
        Ok(found)
    }

    /// Chooses the file for a new memory. This is the only way into git: it takes a person's
    /// choice, and a text that raises no [`objection`].
    pub fn side_for(&self, memory: &NewMemory) -> Result<Side> {
        let is_overheard = matches!(
            memory.provenance.origin,
            Some(Origin::Inferred | Origin::Curated | Origin::Counted)
        );
        let is_chosen = memory.side == Side::Shared && !is_overheard && !self.ws.keeps_private();
        if !is_chosen || self.scope.user().is_some() {
            return self.within_reach(Side::Private);
        }
        let labels = memory.source.iter().chain(&memory.reference);
        let Some(why) = objection(self.ws, &memory.text, &memory.provenance, labels) else {
            return self.within_reach(Side::Shared);
        };
        if self.ws.is_in_repository() {
            self.ws.warn(format!("that was kept private, since {why}"));
        }
        Ok(Side::Private)
    }

    /// Returns `wanted`, or the other side if that file does not exist here.
    pub(super) fn within_reach(&self, wanted: Side) -> Result<Side> {
        if self.scope.user().is_some() {
            return Ok(Side::Shared);
        }
        if wanted == Side::Shared && self.ws.is_off_branch()? {
            self.ws.warn(
                format!("this branch does not have the workspace's shared files, so that was kept private; {SHARE} shares it from a branch that has them"),
            );
            return Ok(Side::Private);
        }
        Ok(wanted)
    }

    /// Repeats in the private file a fact that both files now speak of. Neither file can see that
    /// by itself, and a repetition raises the revision on which derived things depend.
    pub(super) fn echo(&mut self, line: LogLine, is_pinned: bool) {
        self.push(LogLine {
            replaces: None,
            pinned: Some(is_pinned),
            side: Side::Private,
            ..line
        });
    }
}
