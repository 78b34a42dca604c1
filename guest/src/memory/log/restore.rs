//! Bringing a retired fact back as it was.

use super::sides::{FROM_GIT, MOST_REPLACEMENTS};
use super::{Log, LogLine, Op, Side, is_live_on, model_for};
use crate::base::error::Result;
use crate::base::id::Id;
use crate::memory::fact::{Origin, Provenance};

impl Log<'_> {
    /// Repeats a retired fact's last line in each file that has lost it, and returns whether the log
    /// has such a line. The fact takes the place of the wording that it was corrected to.
    pub fn restore(&mut self, id: &Id) -> Result<bool> {
        let lines = self.lines_about(id)?;
        let mut own = lines.clone();
        own.retain(|line| line.id == *id && !line.text.is_empty());
        let Some(last) = model_for(Side::Private, &own) else {
            return Ok(false);
        };
        let correction = self.correction_of(id)?;
        let later = correction.as_ref().map(|id| self.lines_about(id));
        let later = later.transpose()?.unwrap_or_default();
        let at = self.now_after(&lines).max(self.now_after(&later));
        let again = |line: &LogLine| LogLine {
            at,
            provenance: Provenance {
                said: Some(line.date()),
                ..line.provenance.clone()
            },
            pinned: Some(line.pinned == Some(true)),
            ..line.clone()
        };

        if let Some(shared) = model_for(Side::Shared, &own)
            && !is_live_on(Side::Shared, id, &lines)
            && self.within_reach(Side::Shared)? == Side::Shared
        {
            let is_in_git = |id: &Id| is_live_on(Side::Shared, id, &later);
            self.push(LogLine {
                replaces: correction.clone().filter(is_in_git),
                ..again(shared)
            });
        }
        if self.scope.user().is_none() {
            self.push(LogLine {
                replaces: correction,
                by: self.is_from_repository(last).then(|| FROM_GIT.to_owned()),
                side: Side::Private,
                ..again(last)
            });
        }
        Ok(true)
    }

    /// Finds the fact in force that a caller has put in the place of `id`, perhaps in several steps.
    /// What a model or a guess put there may hold by itself, so it does not count.
    fn correction_of(&self, id: &Id) -> Result<Option<Id>> {
        let mut current = id.clone();
        for _ in 0..MOST_REPLACEMENTS {
            let mut lines = self.lines_about(&current)?;
            lines.sort_by_key(|line| line.at);
            let is_chosen = |line: &LogLine| {
                line.provenance.said.is_some()
                    || matches!(line.origin(), Some(Origin::Stated | Origin::Agent))
            };
            match lines.into_iter().rfind(|line| line.op == Op::Add) {
                Some(line) if line.id == current => {
                    return Ok(self.latest(&current)?.map(|fact| fact.id));
                }
                Some(line) if is_chosen(&line) => current = line.id,
                _ => break,
            }
        }
        Ok(None)
    }
}
