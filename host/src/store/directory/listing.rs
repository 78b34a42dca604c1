//! Listing one folder. Its cost is a `stat` for each file, so threads share those of a large one.

use std::io::{self, ErrorKind};
use std::thread;

use cap_fs_ext::DirEntryExt;
use cap_std::fs::{Dir, DirEntry};

use super::entry;
use crate::store::{Entry, path};

const NAMES_PER_THREAD: usize = 512;
const MOST_THREADS: usize = 4;

#[derive(Default)]
pub struct Listing {
    pub files: Vec<Entry>,
    pub folders: Vec<String>,
}

pub fn list(dir: &Dir, folder: &str) -> io::Result<Listing> {
    let items = dir.entries()?.collect::<io::Result<Vec<_>>>()?;
    if items.len() < 2 * NAMES_PER_THREAD {
        return describe(folder, &items);
    }
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let threads = cores.min(MOST_THREADS).min(items.len() / NAMES_PER_THREAD);
    let (own, others) = items.split_at(items.len() / threads);
    thread::scope(|scope| {
        let start = |share| {
            (
                share,
                thread::Builder::new().spawn_scoped(scope, move || describe(folder, share)),
            )
        };
        let helpers: Vec<_> = others.chunks(own.len() + 1).map(start).collect();
        let mut all = describe(folder, own)?;
        for (share, helper) in helpers {
            let done = helper.ok().and_then(|helper| helper.join().ok());
            let mut part = done.unwrap_or_else(|| describe(folder, share))?;
            all.files.append(&mut part.files);
            all.folders.append(&mut part.folders);
        }
        Ok(all)
    })
}

fn describe(folder: &str, items: &[DirEntry]) -> io::Result<Listing> {
    let mut listing = Listing::default();
    for item in items {
        let Ok(name) = item.file_name().into_string() else {
            continue;
        };
        let path = if folder.is_empty() {
            name
        } else {
            [folder, "/", &name].concat()
        };
        if path::fault(&path).is_some() {
            continue;
        }
        match item.full_metadata() {
            Ok(metadata) if metadata.is_file() => listing.files.push(entry(path, &metadata)),
            Ok(metadata) if metadata.is_dir() => listing.folders.push(path),
            Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
            _ => {}
        }
    }
    // The component sorts them, which is far quicker when they are in order already.
    listing.files.sort_unstable_by(|a, b| a.path.cmp(&b.path));
    Ok(listing)
}
