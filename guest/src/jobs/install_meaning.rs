//! Checks the published files of the meaning model and packs them. The store of this job is the
//! user's meaning folder, not a workspace.

use memwit_encoder::PACK_BYTES;
use memwit_encoder::packing::{self, Piece};
use memwit_types::{MeaningInstalled, ModelFile};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use xxhash_rust::xxh3::xxh3_64;

use crate::base::error::{Error, ErrorKind, Result};
use crate::base::host::{Condition, FileFailureKind};
use crate::storage::call::{Feed, Job, Progress, Span};
use crate::storage::layout::{MEANING_DRAFT, MEANING_PACK};
use crate::storage::workspace::{ChangeKind, Workspace};

const MODEL: &str = "sentence-transformers/all-MiniLM-L6-v2";
const VOCABULARY: Published = Published {
    name: "vocab.txt",
    size: 231_508,
};
const WEIGHTS: Published = Published {
    name: "model.safetensors",
    size: 90_868_376,
};
const VOCABULARY_SHA256: &str = "07eced375cec144d27c900241f3e339478dec958f92fddbc551f295c992038a3";
/// A hash cannot be carried half done from one step to the next. So each piece of the weights is
/// hashed with SHA-256 after the hex digest of the piece before it, and this is the last digest.
const WEIGHTS_CHAIN: &str = "af7213424a7c2240b0fa4ab0daaaedc13200b48fde5df30d6ca56747b80080fc";
/// The XXH3 of the pack, which is the same on every platform.
const PACK_CHECKSUM: u64 = 0x6c20_17c7_c7e1_0dff;

/// A file of the model's repository.
#[derive(Clone, Copy, Debug)]
struct Published {
    name: &'static str,
    size: u64,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct InstallJob {
    /// The number of pieces requested so far. The first is the vocabulary.
    asked: usize,
    chain: String,
    /// The draft's version, so that two installations cannot mix their pieces.
    version: String,
    installed: bool,
    packed: bool,
}

impl Job for InstallJob {
    type Outcome = MeaningInstalled;

    const IS_FOR_ANYBODY: bool = true;

    fn outcome(&self) -> MeaningInstalled {
        let file = |Published { name, size }| ModelFile {
            name: name.to_owned(),
            size,
        };
        MeaningInstalled {
            model: MODEL.to_owned(),
            files: [VOCABULARY, WEIGHTS].map(file).into(),
            installed: self.installed,
            packed: self.packed,
            bytes: PACK_BYTES as u32,
        }
    }
}

pub fn step(ws: &Workspace, job: &mut InstallJob, dry_run: bool, feed: &Feed) -> Result<Progress> {
    if dry_run {
        job.installed = is_sound(ws, MEANING_PACK)?;
        return Ok(Progress::FINISHED);
    }
    let progress = advance(ws, job, feed);
    if progress.is_err() && !job.version.is_empty() {
        let unchanged = Condition::Version(job.version.clone());
        let _ = ws.host().remove(MEANING_DRAFT, &unchanged);
    }
    progress
}

fn advance(ws: &Workspace, job: &mut InstallJob, feed: &Feed) -> Result<Progress> {
    let vocabulary = VOCABULARY.source_in(feed)?;
    let weights = WEIGHTS.source_in(feed)?;
    let fed = feed.pieces.first().map_or(&[][..], Vec::as_slice);
    let pieces: Vec<Piece> = Piece::all().collect();
    match job.asked {
        0 => {}
        1 => {
            if format!("{:x}", Sha256::digest(fed)) != VOCABULARY_SHA256 {
                return Err(VOCABULARY.refusal("its hash differs"));
            }
            job.write(ws, &packing::vocabulary(&String::from_utf8_lossy(fed)))?;
        }
        asked => {
            let hash = Sha256::new_with_prefix(&job.chain).chain_update(fed);
            job.chain = format!("{:x}", hash.finalize());
            let packed = pieces.get(asked - 2).and_then(|piece| piece.pack(fed));
            let packed = packed.ok_or_else(|| WEIGHTS.refusal("it changed while it was read"))?;
            job.write(ws, &packed)?;
        }
    }
    let before = pieces.iter().take(job.asked.saturating_sub(1));
    let done = before.map(|piece| piece.bytes() as u64).sum();
    let wanted = match job.asked.checked_sub(1).map(|place| pieces.get(place)) {
        None => Span {
            source: vocabulary,
            offset: 0,
            length: VOCABULARY.size,
        },
        Some(Some(piece)) => Span {
            source: weights,
            offset: done,
            length: piece.bytes() as u64,
        },
        Some(None) => return job.finish(ws).map(|()| Progress::FINISHED),
    };
    job.asked += 1;
    Ok(Progress {
        wants: vec![wanted],
        ..Progress::more(done, WEIGHTS.size)
    })
}

impl InstallJob {
    fn write(&mut self, ws: &Workspace, bytes: &[u8]) -> Result<()> {
        let written = if self.version.is_empty() {
            ws.host().put(MEANING_DRAFT, bytes, &Condition::Always)
        } else {
            let unchanged = Condition::Version(self.version.clone());
            ws.host().append(MEANING_DRAFT, bytes, &unchanged)
        };
        if written
            .as_ref()
            .is_err_and(|failure| failure.kind != FileFailureKind::Conflict)
        {
            // A part of the piece may have been written, so the draft's version is not known.
            let _ = ws.host().remove(MEANING_DRAFT, &Condition::Always);
        }
        let written = written.map_err(|failure| Error::storage("write", MEANING_DRAFT, failure))?;
        self.version = written.after.version;
        Ok(())
    }

    fn finish(&mut self, ws: &Workspace) -> Result<()> {
        if self.chain != WEIGHTS_CHAIN {
            return Err(WEIGHTS.refusal("its hash differs"));
        }
        if !is_sound(ws, MEANING_DRAFT)? {
            let message = "the packed model does not read back as it was written; try again";
            return Err(Error::new(ErrorKind::Storage, message));
        }
        let _ = ws.host().remove(MEANING_PACK, &Condition::Always);
        let unchanged = Condition::Version(self.version.clone());
        ws.host()
            .rename(MEANING_DRAFT, MEANING_PACK, &unchanged)
            .map_err(|failure| Error::storage("write", MEANING_PACK, failure))?;
        ws.changed(ChangeKind::Created, MEANING_PACK, None);
        self.installed = true;
        self.packed = true;
        Ok(())
    }
}

fn is_sound(ws: &Workspace, path: &str) -> Result<bool> {
    if ws.stat(path)?.map(|entry| entry.size) != Some(PACK_BYTES as u64) {
        return Ok(false);
    }
    let pack = ws.read_whole(path, PACK_BYTES)?;
    Ok(pack.is_some_and(|(bytes, _)| xxh3_64(&bytes) == PACK_CHECKSUM))
}

impl Published {
    /// Returns its number among the files that the host offers.
    fn source_in(self, feed: &Feed) -> Result<u32> {
        let Self { name, size } = self;
        let mut sources = (0..).zip(&feed.sources);
        match sources.find(|(_, offered)| offered.name == name) {
            Some((source, offered)) if offered.size == size => Ok(source),
            Some((_, offered)) => {
                Err(self.refusal(&format!("it has {} bytes instead of {size}", offered.size)))
            }
            None => Err(Error::input(format!(
                "{name} is missing; give a folder that holds {} and {} of {MODEL}",
                VOCABULARY.name, WEIGHTS.name
            ))),
        }
    }

    fn refusal(self, why: &str) -> Error {
        let name = self.name;
        Error::input(format!(
            "{name} is not the one of {MODEL}: {why}; download it again"
        ))
    }
}
