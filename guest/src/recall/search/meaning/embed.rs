//! Embeds new items, a bounded step at a time, and drops the vectors of texts that are gone.

use std::cmp::Reverse;
use std::collections::HashSet;

use foldhash::fast::FixedState;
use memwit_encoder::Tokens;
use memwit_types::Embedded;
use xxhash_rust::xxh3::xxh3_64;

use super::model::{self, Model};
use super::shard::{self, Shard};
use super::tier::{VectorTier, tiers};
use crate::base::error::{Error, Result};
use crate::base::host::{Condition, FileInfo};
use crate::base::id::split_citations;
use crate::recall::search::index::{self, Budget, Index, IndexResult};
use crate::storage::call::Progress;
use crate::storage::layout::{Folder, Scope};
use crate::storage::workspace::{EMBED_LOCK, Workspace};

/// A step embeds about this many tokens, which takes about two seconds.
const STEP_TOKENS: usize = 4096;
/// The texts that go through the model together have about this many.
const BATCH_TOKENS: usize = 256;
const LOCK_WAIT_MS: u32 = 5000;

/// Whether the model is installed and the facts have changed since they were last embedded.
pub fn is_due(ws: &Workspace) -> Result<bool> {
    if !model::is_installed(ws) {
        return Ok(false);
    }
    Ok(ws.read_cache(&ws.scope.embedded()) != Some(state_of_facts(ws)?))
}

fn state_of_facts(ws: &Workspace) -> Result<u64> {
    let mut state = shard::LAYOUT.to_string();
    let folders = [
        Folder::Agents,
        Folder::Log,
        Folder::Notes,
        Folder::ToolNotes,
    ];
    for file in ws.memory_files_in(&ws.scope, &folders, None)? {
        state.extend([file.path, file.version]);
    }
    Ok(xxh3_64(state.as_bytes()))
}

/// Embeds some of what is new. `done` stays None if no model is installed.
pub fn step(ws: &Workspace, done: &mut Option<Embedded>) -> Result<Progress> {
    if !model::is_installed(ws) {
        return Ok(Progress::FINISHED);
    }
    // A caller that may not write, or that finds another at work, has nothing to do.
    let Some((_lock, model)) = ws
        .try_job_lock(EMBED_LOCK)
        .ok()
        .flatten()
        .zip(Model::open(ws))
    else {
        return Ok(Progress::FINISHED);
    };
    if ws.is_erased()? {
        return Ok(Progress::FINISHED);
    }
    let done = done.get_or_insert_default();
    let state = state_of_facts(ws)?;
    let outcome = index::with(ws, Budget::WHOLE, |index| {
        let tiers = tiers(index)?;
        let mut outcome = Outcome::default();
        for tier in VectorTier::ALL {
            let mut filling = Filling::open(index, &tiers, ws.scope.clone(), tier)?;
            if outcome.saved.is_none() && !filling.missing.is_empty() {
                outcome.saved = Some(filling.add_some(&model, &mut done.embedded)?);
            }
            outcome.waiting += filling.missing.len() as u64;
            outcome.facts_wait |= tier == VectorTier::Facts && !filling.missing.is_empty();
        }
        Ok(outcome)
    })?;
    if !outcome.facts_wait && ws.read_cache(&ws.scope.embedded()) != Some(state) {
        ws.put_cache(&ws.scope.embedded(), state.to_string().as_bytes());
    }
    done.waiting = outcome.waiting;
    if outcome.saved == Some(true) && outcome.waiting > 0 {
        return Ok(Progress::more(done.embedded, done.embedded + done.waiting));
    }
    Ok(Progress::FINISHED)
}

/// Drops the vectors of all texts that the saved index lacks, and returns the shards that are left.
pub fn prune(ws: &Workspace) -> Result<Vec<String>> {
    let files = ws.list(&ws.scope.folder(Folder::Meaning), false)?;
    if files.is_empty() {
        return Ok(Vec::new());
    }
    let index = Index::open(ws, std::slice::from_ref(&ws.scope), Budget::NOTHING)?;
    let fingerprints = (0..index.len()).filter_map(|item| index.fingerprint(item).ok());
    let indexed: HashSet<u64, FixedState> = fingerprints.collect();
    let left = files
        .into_iter()
        .filter_map(|file| tidied(ws, file, |fingerprint| indexed.contains(&fingerprint)));
    Ok(left.map(|(_, file)| file.path).collect())
}

#[derive(Default)]
struct Outcome {
    /// Whether the new vectors were saved; `None` if there was nothing to embed.
    saved: Option<bool>,
    waiting: u64,
    facts_wait: bool,
}

/// One tier of one scope, with the items that belong in it.
struct Filling<'i> {
    index: &'i Index<'i>,
    scope: Scope,
    tier: VectorTier,
    /// The items that have no entry yet, each as its fingerprint and number, newest first.
    missing: Vec<(u64, u32)>,
    /// The shard that new entries go to, with its path and the state that it was read in.
    open: (Shard, String, Condition),
}

impl<'i> Filling<'i> {
    /// Reads the tier, and takes out what is damaged or no longer wanted.
    fn open(
        index: &'i Index<'i>,
        tiers: &[Option<VectorTier>],
        scope: Scope,
        tier: VectorTier,
    ) -> IndexResult<Self> {
        let mut sources: Vec<_> = index.sources.iter().collect();
        sources.retain(|source| *source.scope == scope && !source.items.is_empty());
        let mut by_age = Vec::new();
        for source in sources {
            by_age.push((
                Reverse(index.time(source.items.end - 1)?),
                source.items.end,
                source.items.start,
            ));
        }
        by_age.sort();
        let mut wanted = HashSet::<u64, FixedState>::default();
        let mut missing = Vec::new();
        for item in by_age
            .into_iter()
            .flat_map(|(_, end, start)| (start..end).rev())
        {
            if tiers[item as usize] == Some(tier) && wanted.len() < tier.room() {
                let fingerprint = index.fingerprint(item)?;
                missing.extend(wanted.insert(fingerprint).then_some((fingerprint, item)));
            }
        }

        let files = shard::files(index.ws, &scope, tier);
        let new_path = shard::free_path(&scope, tier, &files);
        let mut open = (Shard::default(), new_path, Condition::Absent);
        for file in files {
            if let Some((shard, file)) = tidied(index.ws, file, |it| wanted.remove(&it))
                && shard.room() > 0
            {
                open = (shard, file.path, Condition::Version(file.version));
            }
        }
        missing.retain(|(fingerprint, _)| wanted.contains(fingerprint));
        Ok(Self {
            index,
            scope,
            tier,
            missing,
            open,
        })
    }

    /// Embeds one step's worth of the missing items, and returns whether they could be saved.
    fn add_some(&mut self, model: &Model, embedded: &mut u64) -> IndexResult<bool> {
        let mut batches: Vec<(Vec<u64>, Vec<Tokens>)> = Vec::new();
        let mut items = Vec::new();
        let mut count = 0;
        for &(fingerprint, item) in self.missing.iter().take(self.open.0.room()) {
            if count >= STEP_TOKENS {
                break;
            }
            items.push(item);
            let text = split_citations(&self.index.record(item)?.whole()).0;
            let Some(tokens) = model.item_tokens(&text, self.tier.tokens()) else {
                self.open.0.push(fingerprint, None);
                continue;
            };
            batches.resize_with(count / BATCH_TOKENS + 1, Default::default);
            let (fingerprints, texts) = &mut batches[count / BATCH_TOKENS];
            count += tokens.count();
            fingerprints.push(fingerprint);
            texts.push(tokens);
        }
        let mut added = 0;
        for (fingerprints, texts) in batches {
            let Some(vectors) = model.embed(&texts) else {
                return Ok(false);
            };
            for (fingerprint, vector) in fingerprints.into_iter().zip(&vectors) {
                self.open.0.push(fingerprint, Some(vector));
                added += 1;
            }
        }
        let is_saved = self.save(&items);
        if is_saved {
            *embedded += added;
            self.missing.drain(..items.len());
        }
        Ok(is_saved)
    }

    fn save(&self, items: &[u32]) -> bool {
        let ws = self.index.ws;
        let mut sources: Vec<_> = items.iter().map(|&item| self.index.source(item)).collect();
        sources.dedup_by_key(|source| source.items.start);
        let files = sources.iter().map(|source| (&*source.path, source.stamp));
        let Some(_lock) = ws.lock_for_derived(&self.scope, LOCK_WAIT_MS, files) else {
            return false;
        };
        let (shard, path, only_if) = &self.open;
        let saved = ws.host().put(path, &shard.to_file(), only_if);
        let failure = saved.map_err(|failure| Error::storage("write", path, failure));
        if let Err(error) = &failure
            && !error.conflict
        {
            ws.warn(format!("some memories have no vector yet: {error}"));
        }
        failure.is_ok()
    }
}

/// Reads a shard, and drops from its file the entries that are not wanted. A damaged file is removed.
fn tidied(
    ws: &Workspace,
    file: FileInfo,
    is_wanted: impl FnMut(u64) -> bool,
) -> Option<(Shard, FileInfo)> {
    let unchanged = Condition::Version(file.version.clone());
    let mut shard = Shard::read(ws, &file).unwrap_or_default();
    let has_dropped = shard.retain(is_wanted);
    if shard.entries().next().is_none() {
        let _ = ws.host().remove(&file.path, &unchanged);
        return None;
    }
    if !has_dropped {
        return Some((shard, file));
    }
    let _lock = ws.try_write_lock(&Scope::of_path(&file.path))?;
    let written = ws.host().put(&file.path, &shard.to_file(), &unchanged);
    Some((shard, written.ok()?.after))
}
