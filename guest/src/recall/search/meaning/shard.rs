//! A file of vectors under `cache/meaning/`: its entries, and a checksum.
//!
//! An entry is keyed by its text's fingerprint, so it outlives edits, merges and the index.

use memwit_encoder::{VECTOR_BYTES, Vector};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::tier::VectorTier;
use crate::base::host::FileInfo;
use crate::storage::layout::{Folder, Scope};
use crate::storage::workspace::Workspace;

/// Raise it when the format changes, or the vector that an item gets.
pub const LAYOUT: u64 = 2;
const KEY_BYTES: usize = 8;
const ENTRY_BYTES: usize = KEY_BYTES + VECTOR_BYTES;
const CHECKSUM_BYTES: usize = 8;
/// A shard is written whole, so it is kept small.
const MOST_ENTRIES: usize = 1024;
/// The placeholder for a text that the model is not trusted with.
const NO_VECTOR: [u8; VECTOR_BYTES] = [0; VECTOR_BYTES];

#[derive(Default)]
pub struct Shard(Vec<u8>);

/// Lists the files of a tier, in order.
pub fn files(ws: &Workspace, scope: &Scope, tier: VectorTier) -> Vec<FileInfo> {
    let start = format!("{tier}-");
    let listed = ws.list(&scope.folder(Folder::Meaning), false);
    let mut files = listed.unwrap_or_default();
    files.retain(|file| file.file_name().starts_with(&start));
    files
}

/// Finds the first path of a tier that none of its `files` has.
pub fn free_path(scope: &Scope, tier: VectorTier, files: &[FileInfo]) -> String {
    let path = |number: usize| scope.file_in(Folder::Meaning, &format!("{tier}-{number:03}"));
    let is_free = |number: &usize| files.iter().all(|file| file.path != path(*number));
    path((0..files.len()).find(is_free).unwrap_or(files.len()))
}

fn checksum(content: &[u8]) -> [u8; CHECKSUM_BYTES] {
    xxh3_64_with_seed(content, LAYOUT).to_le_bytes()
}

fn key(entry: &[u8; ENTRY_BYTES]) -> u64 {
    u64::from_le_bytes(entry.as_chunks::<KEY_BYTES>().0[0])
}

impl Shard {
    /// Returns `None` if the file is damaged or gone.
    pub fn read(ws: &Workspace, file: &FileInfo) -> Option<Self> {
        let most = MOST_ENTRIES * ENTRY_BYTES + CHECKSUM_BYTES;
        let (mut bytes, _) = ws.read_range(&file.path, 0, most as u64).ok()??;
        let stored = bytes.split_off(bytes.len().checked_sub(CHECKSUM_BYTES)?);
        (checksum(&bytes) == *stored).then_some(Self(bytes))
    }

    pub fn to_file(&self) -> Vec<u8> {
        [&self.0[..], &checksum(&self.0)].concat()
    }

    /// How many more entries fit.
    pub fn room(&self) -> usize {
        MOST_ENTRIES.saturating_sub(self.0.len() / ENTRY_BYTES)
    }

    /// Yields each fingerprint, with its vector if it has one.
    pub fn entries(&self) -> impl Iterator<Item = (u64, Option<&[u8; VECTOR_BYTES]>)> {
        self.0.as_chunks::<ENTRY_BYTES>().0.iter().map(|entry| {
            let vector = entry.last_chunk().filter(|bytes| **bytes != NO_VECTOR);
            (key(entry), vector)
        })
    }

    pub fn push(&mut self, fingerprint: u64, vector: Option<&Vector>) {
        self.0.extend(fingerprint.to_le_bytes());
        self.0.extend(vector.map_or(&NO_VECTOR, |vector| &vector.0));
    }

    /// Keeps the entries whose fingerprints are `wanted`, and returns whether it dropped any.
    pub fn retain(&mut self, mut wanted: impl FnMut(u64) -> bool) -> bool {
        let entries = self.0.as_chunks::<ENTRY_BYTES>().0.iter();
        let mut kept = Vec::with_capacity(self.0.len());
        for entry in entries.filter(|entry| wanted(key(entry))) {
            kept.extend_from_slice(entry);
        }
        let has_dropped = kept.len() < self.0.len();
        self.0 = kept;
        has_dropped
    }
}
