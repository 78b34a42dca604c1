//! `state/imported`: a hash of each item that was imported and of where it went. With it, an item
//! that a person has since edited or deleted does not come back.

use std::collections::BTreeSet;

use xxhash_rust::xxh3::xxh3_64;

use crate::base::error::Result;
use crate::base::limits;
use crate::base::text::normalise;
use crate::storage::workspace::{Transaction, Workspace};

pub struct Receipts {
    path: String,
    hashes: BTreeSet<u64>,
    added: String,
}

fn hash(target: &str, text: &str) -> u64 {
    xxh3_64(format!("{target}\0{}", normalise(text)).as_bytes())
}

impl Receipts {
    pub fn load(ws: &Workspace) -> Result<Self> {
        let file = ws.read_text_up_to(&ws.scope.import_receipts(), limits::JSONL_BYTES)?;
        let hashes = file
            .text()
            .lines()
            .filter_map(|line| u64::from_str_radix(line, 16).ok())
            .collect();
        Ok(Self {
            path: file.path,
            hashes,
            added: String::new(),
        })
    }

    pub fn has(&self, target: &str, text: &str) -> bool {
        self.hashes.contains(&hash(target, text))
    }

    pub fn add(&mut self, target: &str, text: &str) {
        let hash = hash(target, text);
        if self.hashes.insert(hash) {
            self.added.push_str(&format!("{hash:016x}\n"));
        }
    }

    pub fn stage(self, change: &mut Transaction) -> Result<()> {
        change.append(&self.path, self.added)
    }
}
