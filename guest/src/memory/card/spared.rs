//! The cached cards that a forget leaves as they are. A card does not know which events its sentences
//! are from, so the forget's change removes the cache, and these are put back once it is done.

use std::collections::{BTreeMap, BTreeSet};

use super::cache::Cache;
use super::deck::version_of;
use crate::base::error::Result;
use crate::memory::session;
use crate::storage::layout::{Folder, session_stem};
use crate::storage::workspace::Workspace;

pub struct Spared(Cache);

impl Spared {
    /// Takes the newest cards, but for those of the sessions at `paths`.
    pub fn by_forget(ws: &Workspace, paths: &BTreeSet<String>) -> Self {
        Self::without(Cache::load_newest(ws, &ws.scope), paths)
    }

    /// Takes only those whose files are as they were read, for no other text has been looked through.
    pub fn by_purge(ws: &Workspace, paths: &BTreeSet<String>) -> Result<Self> {
        let mut cache = Cache::load_newest(ws, &ws.scope);
        cache.load_older(ws, &ws.scope);
        let files = ws.list(&ws.scope.folder(Folder::Sessions), false)?;
        let sessions = session::among(&files).into_iter();
        let versions: BTreeMap<&str, u64> = sessions
            .map(|(stem, file)| (stem, version_of(file)))
            .collect();
        cache
            .sessions
            .retain(|stem, known| versions.get(stem.as_str()) == Some(&known.version));
        Ok(Self::without(cache, paths))
    }

    fn without(mut cache: Cache, paths: &BTreeSet<String>) -> Self {
        for stem in paths.iter().filter_map(|path| session_stem(path)) {
            cache.sessions.remove(stem);
        }
        cache.is_complete = false;
        Self(cache)
    }

    pub fn put_back(self, ws: &Workspace) {
        if !self.0.sessions.is_empty() {
            self.0.save(ws);
        }
    }
}
