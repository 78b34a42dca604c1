//! What differs between operating systems.

use std::fs::File;
use std::io::{self, ErrorKind};

use cap_std::fs::{Dir, DirBuilder, Metadata, OpenOptions};

/// Formats `<inode>-<size>-<mtime in ns>-<ctime in ns>`, as every host spells it.
#[cfg(unix)]
pub fn version(metadata: &Metadata) -> String {
    use cap_std::fs::MetadataExt;
    use std::fmt::Write;
    let nanos = |seconds: i64, nanos: i64| i128::from(seconds) * 1_000_000_000 + i128::from(nanos);
    let modified = nanos(metadata.mtime(), metadata.mtime_nsec());
    let changed = nanos(metadata.ctime(), metadata.ctime_nsec());
    // Growing it would be a tenth of a listing's time.
    let mut version = String::with_capacity(64);
    let _ = write!(
        version,
        "{}-{}-{modified}-{changed}",
        metadata.ino(),
        metadata.len()
    );
    version
}

/// The creation time stands in for the change time, which Rust does not offer here.
#[cfg(not(unix))]
pub fn version(metadata: &Metadata) -> String {
    use cap_fs_ext::MetadataExt;
    let nanos = |time: io::Result<cap_std::time::SystemTime>| {
        time.ok()
            .and_then(|time| time.into_std().duration_since(std::time::UNIX_EPOCH).ok())
            .unwrap_or_default()
    };
    let modified = nanos(metadata.modified()).as_nanos();
    let created = nanos(metadata.created()).as_nanos();
    format!("{}-{}-{modified}-{created}", metadata.ino(), metadata.len())
}

#[cfg(unix)]
pub fn new_file(is_private: bool) -> OpenOptions {
    use cap_std::fs::OpenOptionsExt;
    let mut options = OpenOptions::new();
    options.mode(if is_private { 0o600 } else { 0o666 });
    options
}

#[cfg(unix)]
pub fn new_folder(is_private: bool) -> DirBuilder {
    use cap_std::fs::DirBuilderExt;
    let mut builder = DirBuilder::new();
    builder.mode(if is_private { 0o700 } else { 0o777 });
    builder
}

/// A file takes its folder's access list, and a person's data folder is theirs alone.
#[cfg(not(unix))]
pub fn new_file(_: bool) -> OpenOptions {
    OpenOptions::new()
}

#[cfg(not(unix))]
pub fn new_folder(_: bool) -> DirBuilder {
    DirBuilder::new()
}

/// Reads a range, or as much of it as the file has, in one system call if it can.
pub fn read_at(file: &File, offset: u64, length: u64) -> io::Result<Vec<u8>> {
    let length = usize::try_from(length).unwrap_or(usize::MAX);
    let mut content = Vec::new();
    content.try_reserve_exact(length)?;
    content.resize(length, 0);
    let mut filled = 0;
    while filled < length {
        let (rest, at) = (&mut content[filled..], offset + filled as u64);
        #[cfg(unix)]
        let read = std::os::unix::fs::FileExt::read_at(file, rest, at);
        #[cfg(windows)]
        let read = std::os::windows::fs::FileExt::seek_read(file, rest, at);
        match read {
            Ok(0) => break,
            Ok(bytes) => filled += bytes,
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    content.truncate(filled);
    Ok(content)
}

/// Returns an open file with its metadata, unless it has been removed or replaced.
pub fn still_in_place(file: File) -> Option<(File, Metadata)> {
    let metadata = Metadata::from_file(&file).ok()?;
    (cap_fs_ext::MetadataExt::nlink(&metadata) == 1).then_some((file, metadata))
}

/// Makes a folder's new, moved and removed names durable. Windows has no such call.
pub fn sync_folder(dir: &Dir) -> io::Result<()> {
    if cfg!(windows) {
        return Ok(());
    }
    let folder = dir.open(".")?.into_std();
    // The system's own stamps are coarse, so the folder's version could miss the next change.
    let _ = folder.set_modified(std::time::SystemTime::now());
    match folder.sync_all() {
        // Some network and shared file systems cannot sync a folder.
        Err(error)
            if matches!(
                error.kind(),
                ErrorKind::InvalidInput | ErrorKind::Unsupported
            ) =>
        {
            Ok(())
        }
        synced => synced,
    }
}

/// Keeps a file private that a person made private. Not every file system has modes to copy.
pub fn copy_permissions(old: &Metadata, new: &File) {
    let _ = old
        .permissions()
        .into_std(new)
        .and_then(|permissions| new.set_permissions(permissions));
}

/// Makes a rename that fails if `target` exists.
pub fn rename_new(from: &Dir, name: &str, to: &Dir, target: &str) -> io::Result<()> {
    #[cfg(any(target_os = "linux", target_vendor = "apple"))]
    {
        use rustix::fs::{RenameFlags, renameat_with};
        use rustix::io::Errno;
        match renameat_with(from, name, to, target, RenameFlags::NOREPLACE) {
            // This file system lacks the flag.
            Err(Errno::INVAL | Errno::NOSYS | Errno::NOTSUP) => {}
            renamed => return Ok(renamed?),
        }
    }
    if to.symlink_metadata(target).is_ok() {
        return Err(ErrorKind::AlreadyExists.into());
    }
    from.rename(name, to, target)
}
