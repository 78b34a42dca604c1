//! What `wit/imports.wit` promises of a directory, beyond `store_contract`.

use std::fs;
use std::time::Duration;

use memwit::store::Condition::{Absent, Always, Version};
use memwit::store::{Directory, FailureKind, Files, LockName, Store};

use crate::store_contract::{a_missing_file_stays_missing, listed, path};
use crate::support::{Project, files_under};

fn begin(project: &Project) -> Box<dyn Files> {
    Directory::new(project.workspace()).begin().unwrap()
}

#[test]
fn only_a_write_that_happens_creates_the_workspace() {
    let project = Project::empty();
    a_missing_file_stays_missing(&Directory::new(project.workspace()));
    let mut files = begin(&project);
    let file = path("a/b.md");
    assert!(!project.workspace().exists());
    assert_eq!(files.append(&file, b"x", &Absent).unwrap().before, None);
    assert_eq!(project.read("a/b.md"), "x");
}

#[cfg(unix)]
#[test]
fn a_folder_that_is_made_anew_between_two_reads_is_seen() {
    let project = Project::empty();
    let mut files = begin(&project);
    let file = path("a/b.md");
    files.put(&file, b"old", &Absent).unwrap();
    assert_eq!(files.read(&file, 0, 9).unwrap().content, b"old");
    fs::remove_dir_all(project.workspace().join("a")).unwrap();
    project.write("a/b.md", "new");
    assert_eq!(files.read(&file, 0, 9).unwrap().content, b"new");
}

#[test]
fn conditions_catch_a_persons_edit() {
    let project = Project::empty();
    let mut files = begin(&project);
    let file = path("notes.md");
    let stale = Version(files.put(&file, b"one", &Absent).unwrap().after.version);
    project.write("notes.md", "mine now");
    assert_eq!(
        files.put(&file, b"x", &stale).unwrap_err().kind,
        FailureKind::Conflict
    );
    assert_eq!(project.read("notes.md"), "mine now");
}

#[cfg(unix)]
#[test]
fn a_version_is_spelt_as_every_host_spells_it() {
    use std::os::unix::fs::MetadataExt;
    let project = Project::empty();
    let version = begin(&project)
        .put(&path("x"), b"abc", &Always)
        .unwrap()
        .after
        .version;
    let m = project.workspace().join("x").metadata().unwrap();
    assert_eq!(
        version,
        format!(
            "{}-3-{}{:09}-{}{:09}",
            m.ino(),
            m.mtime(),
            m.mtime_nsec(),
            m.ctime(),
            m.ctime_nsec()
        )
    );
}

#[test]
fn a_listing_has_only_files_that_the_component_could_use() {
    let project = Project::empty();
    for p in [
        "top.md",
        "a/one.md",
        "a/b/two.md",
        "state/journal",
        "state/locks/write",
        ".git/config",
    ] {
        project.write(p, "");
    }
    fs::create_dir(project.workspace().join("empty")).unwrap();
    let mut files = begin(&project);
    assert_eq!(listed(&mut *files, None, false), ["top.md"]);
    assert_eq!(listed(&mut *files, Some("a"), false), ["a/one.md"]);
    assert_eq!(
        listed(&mut *files, None, true),
        ["a/b/two.md", "a/one.md", "state/journal", "top.md"]
    );
    assert!(listed(&mut *files, Some("missing"), true).is_empty());
}

#[test]
fn a_lock_is_the_one_that_every_host_takes() {
    let project = Project::empty();
    let mut files = begin(&project);
    assert!(
        files
            .lock(&LockName::new("write").unwrap(), Duration::ZERO)
            .unwrap()
    );
    assert!(
        fs::File::open(project.workspace().join("state/locks/write"))
            .unwrap()
            .try_lock()
            .is_err()
    );
}

#[test]
fn the_next_lock_clears_away_a_dead_writers_temporary_file_but_not_a_live_ones() {
    let project = Project::empty();
    let litter = || {
        files_under(&project.workspace())
            .into_keys()
            .filter(|path| path.contains("tmp"))
            .count()
    };
    let take_lock = || {
        assert!(
            begin(&project)
                .lock(&LockName::new("write").unwrap(), Duration::ZERO)
                .unwrap()
        )
    };
    begin(&project).put(&path("x"), b"", &Always).unwrap();
    project.write("state/locks/put.tmp-0123456789abcdef", "half");
    let writer = fs::File::open(project.workspace().join("state/locks/put.guard")).unwrap();
    writer.lock_shared().unwrap();
    take_lock();
    assert_eq!(litter(), 1);
    writer.unlock().unwrap();
    take_lock();
    assert_eq!(litter(), 0);
}
