//! The lines of counted facts, and of facts with triggers.

use std::collections::{BTreeMap, BTreeSet};

use super::{Log, LogLine, Marked, Side};
use crate::base::error::Result;
use crate::base::id::Id;
use crate::base::time::Timestamp;
use crate::memory::fact::Provenance;

impl Log<'_> {
    /// Finds the latest line of each live fact that has the mark and is wanted.
    pub fn marked(
        &self,
        mark: Marked,
        is_wanted: impl Fn(&LogLine) -> bool,
    ) -> Result<Vec<LogLine>> {
        let lines = self.file.find(mark.key())?.into_iter();
        let ids: BTreeSet<Id> = lines.filter(&is_wanted).map(|line| line.id).collect();
        let mut facts = Vec::new();
        for id in &ids {
            facts.extend(self.latest(id)?.filter(&is_wanted));
        }
        Ok(facts)
    }

    /// Maps the key of every lesson there has ever been to its fact, or to `None` if that was
    /// retired.
    pub fn lessons(&self) -> Result<BTreeMap<String, Option<LogLine>>> {
        let lines = self.file.find(Marked::Lesson.key())?.into_iter();
        let ids: BTreeMap<String, Id> = lines
            .filter_map(|line| Some((line.provenance.lesson?, line.id)))
            .collect();
        let latest = |(key, id)| Ok((key, self.latest(&id)?));
        let mut facts: BTreeMap<String, Option<LogLine>> =
            ids.into_iter().map(latest).collect::<Result<_>>()?;
        // Words that have faded may since have become another lesson's.
        facts.retain(|key, fact| {
            let now = fact.as_ref().and_then(|it| it.provenance.lesson.as_ref());
            now.is_none_or(|now| now == key)
        });
        Ok(facts)
    }

    /// Restates a counted fact, with its evidence as it is now.
    pub fn recount(&mut self, fact: &LogLine, at: Timestamp, provenance: Provenance) {
        self.push(LogLine {
            at: at.max(fact.at),
            provenance,
            replaces: None,
            pinned: Some(false),
            side: Side::Private,
            ..fact.clone()
        });
    }
}
