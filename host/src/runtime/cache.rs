//! Compiled components, kept per user so that only the first run compiles.
//!
//! An entry is native code. It is run only if it is the user's own and sound: its last 16 bytes are
//! the checksum of its name and of the rest. Reading 12 MB would be a quarter of a hook's time, so a
//! note beside it names the version of the file that was last found sound. Any trouble with the cache
//! just means compiling.

use std::cmp::Reverse;
use std::env;
use std::fs::{self, DirBuilder, File, Metadata, OpenOptions};
use std::hash::{Hash, Hasher};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use wasmtime::Engine;
use wasmtime::component::Component;
use xxhash_rust::xxh3::{Xxh3, xxh3_128};

use crate::store::Directory;

/// The digest of the component inside this crate.
pub const EMBEDDED: &str = env!("MEMWIT_COMPONENT_SHA256");
/// The embedded component as native code; empty in a debug build. It still goes into the cache,
/// because a file can be mapped as code, while loading these bytes copies them all.
static PRECOMPILED: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/memwit.cwasm"));

const CHECKSUM_BYTES: usize = 16;
/// A change within this time of another may leave a file's version as it was.
const COARSEST_TICK: Duration = Duration::from_secs(2);
const ENTRIES_KEPT: usize = 8;
const EXTENSION: &str = "cwasm";

/// `digest` is the SHA-256 of `wasm` in hex: with a weaker hash one component could pose as
/// another.
pub fn load(
    engine: &Engine,
    wasm: &[u8],
    digest: &str,
    chosen: Option<&Path>,
) -> wasmtime::Result<Component> {
    let mut settings = Xxh3::new();
    engine.precompile_compatibility_hash().hash(&mut settings);
    let name = format!("{digest}-{:016x}", settings.finish());

    for folder in folders(chosen) {
        let entry = Entry {
            folder: &folder,
            name: &name,
        };
        if let Some(component) = entry.open(engine) {
            return Ok(component);
        }
        let Ok(_lock) = entry.lock() else { continue };
        // Whoever held the lock has probably compiled it.
        if let Some(component) = entry.open(engine) {
            return Ok(component);
        }
        let compiled = compile(engine, wasm, digest);
        if !compiled
            .as_ref()
            .is_ok_and(|component| entry.save(component).is_ok())
        {
            let _ = fs::remove_file(entry.path("tmp"));
        }
        let _ = prune(&folder);
        return compiled;
    }
    compile(engine, wasm, digest)
}

fn compile(engine: &Engine, wasm: &[u8], digest: &str) -> wasmtime::Result<Component> {
    if digest == EMBEDDED {
        // SAFETY: the build made these bytes from this component, with this version of wasmtime.
        // It refuses them if they are empty, or need another processor or other engine settings.
        if let Ok(component) = unsafe { Component::deserialize(engine, PRECOMPILED) } {
            return Ok(component);
        }
    }
    Component::from_binary(engine, wasm)
}

/// Lists the cache folders to try, in order. The temporary folder serves a user whose home is
/// missing or read-only.
fn folders(chosen: Option<&Path>) -> Vec<PathBuf> {
    let named = || {
        env::var_os("MEMWIT_CACHE_DIR")
            .filter(|dir| !dir.is_empty())
            .map(PathBuf::from)
    };
    if let Some(folder) = chosen.map(Path::to_owned).or_else(named) {
        return vec![folder];
    }
    let usual = directories::BaseDirs::new().map(|dirs| dirs.cache_dir().join("memwit"));
    #[cfg(unix)]
    let spare = Some(env::temp_dir().join(format!(
        "memwit-cache-{}",
        rustix::process::geteuid().as_raw()
    )));
    #[cfg(not(unix))]
    let spare = None;
    usual.into_iter().chain(spare).collect()
}

struct Entry<'a> {
    folder: &'a Path,
    name: &'a str,
}

impl Entry<'_> {
    fn path(&self, extension: &str) -> PathBuf {
        self.folder.join(format!("{}.{extension}", self.name))
    }

    fn checksum(&self, code: u128) -> [u8; CHECKSUM_BYTES] {
        xxh3_128(&[self.name.as_bytes(), &code.to_le_bytes()].concat()).to_le_bytes()
    }

    fn open(&self, engine: &Engine) -> Option<Component> {
        let path = self.path(EXTENSION);
        if !self.folder_is_own() || !self.is_intact(&path).ok()? {
            return None;
        }
        // SAFETY: the file is what `save` wrote for this component and engine: only this user can
        // write it, its checksum holds, and entries are replaced by renaming, never in place.
        let mapped = unsafe { Component::deserialize_file(engine, &path) };
        // A folder mounted `noexec` cannot be mapped as code, but can be read.
        // SAFETY: as above.
        mapped
            .ok()
            .or_else(|| unsafe { Component::deserialize(engine, fs::read(&path).ok()?).ok() })
    }

    fn folder_is_own(&self) -> bool {
        let own_link = fs::symlink_metadata(self.folder).is_ok_and(|link| is_own(&link));
        own_link && fs::metadata(self.folder).is_ok_and(|folder| is_own(&folder))
    }

    fn is_intact(&self, path: &Path) -> io::Result<bool> {
        let metadata = fs::symlink_metadata(path)?;
        if !metadata.is_file() || !is_own(&metadata) || metadata.len() <= CHECKSUM_BYTES as u64 {
            return Ok(false);
        }
        let version = Directory::version_of(&metadata);
        if fs::read(self.path("sound")).is_ok_and(|noted| noted == version.as_bytes()) {
            return Ok(true);
        }
        let mut file = File::open(path)?;
        let code = hash((&file).take(metadata.len() - CHECKSUM_BYTES as u64))?;
        let mut stored = [0; CHECKSUM_BYTES];
        file.read_exact(&mut stored)?;
        let is_intact = stored == self.checksum(code);
        let age = SystemTime::now().duration_since(metadata.modified()?);
        // Windows has no time that every change sets. What is noted must outlast a power cut.
        if is_intact && cfg!(unix) && age.is_ok_and(|age| age >= COARSEST_TICK) {
            let note = || {
                let mut note = private_file()
                    .create(true)
                    .truncate(true)
                    .open(self.path("sound"))?;
                file.sync_all()?;
                note.write_all(version.as_bytes())
            };
            let _ = note();
        }
        Ok(is_intact)
    }

    /// Makes concurrent first runs compile once.
    fn lock(&self) -> io::Result<File> {
        let mut folder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
        folder.recursive(true).create(self.folder)?;
        if !self.folder_is_own() {
            return Err(io::ErrorKind::PermissionDenied.into());
        }
        let file = private_file().create(true).open(self.path("lock"))?;
        file.lock()?;
        Ok(file)
    }

    /// Saves the compiled code without syncing: the checksum catches what a power cut leaves.
    fn save(&self, component: &Component) -> io::Result<()> {
        let code = component
            .serialize()
            .map_err(|error| io::Error::other(error.to_string()))?;

        let temporary = self.path("tmp");
        let _ = fs::remove_file(&temporary);
        let mut file = private_file().create_new(true).open(&temporary)?;
        file.write_all(&code)?;
        file.write_all(&self.checksum(xxh3_128(&code)))?;
        drop(file);
        fs::rename(temporary, self.path(EXTENSION))
    }
}

fn hash(source: impl Read) -> io::Result<u128> {
    let mut bytes = BufReader::with_capacity(1 << 16, source);
    let mut hash = Xxh3::new();
    while let piece @ [_, ..] = bytes.fill_buf()? {
        hash.update(piece);
        let length = piece.len();
        bytes.consume(length);
    }
    Ok(hash.digest128())
}

fn private_file() -> OpenOptions {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true);
    options
}

/// Whether the file belongs to this user and is not world-writable. A link's own mode means
/// nothing.
#[cfg(unix)]
fn is_own(metadata: &Metadata) -> bool {
    use std::os::unix::fs::MetadataExt;
    metadata.uid() == rustix::process::geteuid().as_raw()
        && (metadata.is_symlink() || metadata.mode() & 0o002 == 0)
}

#[cfg(not(unix))]
fn is_own(_: &Metadata) -> bool {
    true
}

/// Removes all but the newest entries, and this build's own. Every entry began with its lock file.
fn prune(folder: &Path) -> io::Result<()> {
    let mut entries = Vec::new();
    for file in fs::read_dir(folder)? {
        let file = file?;
        let name = file.file_name();
        let Some(name) = name.to_str().and_then(|name| name.strip_suffix(".lock")) else {
            continue;
        };
        // The folder may be one that holds other things too.
        let is_entry = name.len() == 81 && name.bytes().all(|b| b.is_ascii_hexdigit() || b == b'-');
        if is_entry && !name.starts_with(EMBEDDED) {
            entries.push((Reverse(file.metadata()?.modified()?), name.to_owned()));
        }
    }
    entries.sort();
    for (_, name) in entries.iter().skip(ENTRIES_KEPT) {
        for extension in [EXTENSION, "sound", "tmp", "lock"] {
            let _ = fs::remove_file(Entry { folder, name }.path(extension));
        }
    }
    Ok(())
}
