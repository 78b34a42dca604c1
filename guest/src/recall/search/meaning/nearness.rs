//! How near the stored texts are to one query.

use memwit_encoder::Probe;

use super::model::{self, Model};
use super::shard::{self, Shard};
use super::tier::VectorTier;
use crate::recall::search::terms::WordMap;
use crate::storage::layout::{Folder, Scope};
use crate::storage::workspace::Workspace;

pub struct Nearness<'w> {
    ws: &'w Workspace<'w>,
    probe: Probe,
    /// False if the query was too long to embed whole.
    pub is_whole: bool,
}

impl<'w> Nearness<'w> {
    /// Embeds the first `tokens` of `text`. Returns `None` if there is no model or nothing to
    /// compare with, or if the model is not trusted with this text.
    pub fn to(ws: &'w Workspace<'w>, text: &str, tokens: usize) -> Option<Self> {
        let has_vectors = |scope: &Scope| {
            let files = ws.list(&scope.folder(Folder::Meaning), false);
            files.is_ok_and(|files| !files.is_empty())
        };
        if !model::is_installed(ws) || !ws.scopes().iter().any(has_vectors) {
            return None;
        }
        let model = Model::open(ws)?;
        let query = model.query_tokens(text, tokens)?;
        Some(Self {
            ws,
            is_whole: query.count() < tokens,
            probe: Probe::new(model.embed(&[query])?.first()?),
        })
    }

    /// Computes the cosine of each text in `tiers` that has a vector, by its fingerprint.
    pub fn cosines(&self, tiers: &[VectorTier]) -> WordMap<u64, f32> {
        let mut files = Vec::new();
        for scope in self.ws.scopes() {
            for &tier in tiers {
                files.extend(shard::files(self.ws, &scope, tier));
            }
        }
        let mut cosines = WordMap::default();
        // The items of a damaged shard are found by their words until `maintain` has made it again.
        for shard in files.iter().filter_map(|file| Shard::read(self.ws, file)) {
            for (fingerprint, vector) in shard.entries() {
                cosines.extend(vector.map(|vector| (fingerprint, self.probe.cosine(vector))));
            }
        }
        cosines
    }
}
