//! Bringing a manifest's list of files up to date.

use super::budget::{Budget, Kinds};
use super::manifest::Manifest;
use super::source::Source;
use crate::base::error::Result;
use crate::storage::layout::{FileKind, Folder};
use crate::storage::workspace::Survey;

impl Manifest<'_> {
    /// Looks at the files that `budget` is for, except the sessions at rest. Only memwit writes
    /// those, and its change list would name them. Returns the size of the files that have gone.
    pub fn list_files(&mut self, budget: Budget) -> Result<u64> {
        let (ws, scope) = (self.ws, self.scope.clone());
        let mut changes = ws.changes(&scope);
        let survey = changes.take_survey(ws, &scope);
        let survey = survey.filter(|survey| survey.id == self.survey && !budget.is_thorough);
        let mut files = match budget.kinds {
            Kinds::Sessions => ws.sessions_folder(&scope, survey.as_ref())?,
            kinds => {
                let mut folders = kinds.folders().to_vec();
                folders.retain(|it| *it != Folder::Snapshots || self.snapshots.is_none());
                ws.memory_files_in(&scope, &folders, survey.as_ref())?
            }
        };
        let snapshots = self.snapshots.iter().flatten();
        for file in ws.stat_each(&Vec::from_iter(snapshots.map(|it| scope.path(it))))? {
            if let Err(place) = files.binary_search_by(|it| it.path.cmp(&file.path)) {
                files.insert(place, file);
            }
        }

        let is_listed = |path: &&String| files.binary_search_by(|it| it.path.cmp(path)).is_ok();
        let active = survey.iter().flat_map(Survey::active);
        let removed = Vec::from_iter(active.filter(|path| !is_listed(path)));

        // Both lists are in order, so each file is looked for after the one before.
        let mut is_seen = vec![false; self.sources.len()];
        let mut new = Vec::new();
        let mut place = 0;
        for file in files {
            let is_before = |source: &&Source| source.path < file.path;
            place += match self.sources.get(place).filter(is_before) {
                Some(_) => self.sources[place..].partition_point(|source| is_before(&source)),
                None => 0,
            };
            if let Some(source) = self
                .sources
                .get_mut(place)
                .filter(|it| it.path == file.path)
            {
                source.see(&file);
                is_seen[place] = true;
                place += 1;
            } else if let Some(kind) = FileKind::of(&file.path)
                && self.loads(kind, || &file.path)
            {
                let mut source = Source::new(&scope, String::new(), kind);
                source.see(&file);
                source.path = file.path;
                new.push(source);
            }
        }

        let top = scope.folder(Folder::Sessions);
        let is_at_rest = |source: &Source| {
            let is_surveyed = source.kind == FileKind::Session
                || source.path.rsplit_once('/').unzip().0 == Some(&top);
            is_surveyed && survey.is_some() && !removed.contains(&&source.path)
        };
        let mut is_there = is_seen;
        for (source, is_there) in self.sources.iter_mut().zip(&mut is_there) {
            *is_there = match source.kind {
                kind if *is_there || !budget.kinds.has(kind) => true,
                _ if !is_at_rest(source) => false,
                FileKind::Session => true,
                // People edit markdown in place, which leaves its folder as it was.
                _ => ws.stat(&source.path)?.map(|it| source.see(&it)).is_some(),
            };
        }
        let mut is_there = is_there.into_iter();
        let gone = self
            .sources
            .extract_if(.., |_| is_there.next() == Some(false));
        let gone = gone.map(|source| source.size).sum();
        self.insert(new);
        for source in &mut self.sources {
            source.stamp = changes.stamp(&source.path, source.stamp.version);
        }
        Ok(gone)
    }

    fn insert(&mut self, new: Vec<Source>) {
        const FEW: usize = 8;
        if new.len() > FEW {
            self.sources.extend(new);
            return self.sources.sort_by(|a, b| a.path.cmp(&b.path));
        }
        for source in new {
            let place = self.sources.partition_point(|it| it.path < source.path);
            self.sources.insert(place, source);
        }
    }
}
