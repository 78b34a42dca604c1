//! The directory store, against what `wit/imports.wit` promises.

use std::collections::HashSet;
use std::fs;
use std::time::Duration;

use memwit::store::Condition::{Absent, Always, Version};
use memwit::store::{Directory, FailureKind, FilePath, Files, LockName, Store};

use crate::support::{Project, files_under};

fn begin(project: &Project) -> Box<dyn Files> {
    Directory::new(project.workspace()).begin().unwrap()
}

fn path(path: &str) -> FilePath {
    FilePath::new(path).unwrap()
}

fn listed(files: &mut dyn Files, folder: Option<&str>, recursive: bool) -> Vec<String> {
    let entries = files.list(folder.map(path).as_ref(), recursive).unwrap();
    let mut paths: Vec<_> = entries.into_iter().map(|entry| entry.path).collect();
    paths.sort();
    paths
}

#[test]
fn only_a_write_that_happens_creates_the_workspace() {
    let project = Project::empty();
    let (mut files, file, stale) = (begin(&project), path("a/b.md"), Version("0".into()));
    assert_eq!(files.stat(&file).unwrap(), None);
    assert!(listed(&mut *files, None, true).is_empty());
    assert_eq!(files.read(&file, 0, 1).unwrap_err().kind, FailureKind::NotFound);
    assert_eq!(files.remove(&file, &Always).unwrap_err().kind, FailureKind::NotFound);
    assert_eq!(files.rename(&file, &path("c"), &Always).unwrap_err().kind, FailureKind::NotFound);
    assert_eq!(files.put(&file, b"x", &stale).unwrap_err().kind, FailureKind::Conflict);
    assert_eq!(files.append(&file, b"x", &stale).unwrap_err().kind, FailureKind::Conflict);
    assert!(!project.workspace().exists());
    assert_eq!(files.append(&file, b"x", &Absent).unwrap().before, None);
    assert_eq!(project.read("a/b.md"), "x");
}

#[test]
fn conditions_catch_a_persons_edit() {
    let project = Project::empty();
    let (mut files, file, other) = (begin(&project), path("notes.md"), path("old/notes.md"));
    let first = files.put(&file, b"one", &Absent).unwrap().after;
    assert_eq!(files.stat(&file).unwrap().as_ref(), Some(&first));
    let second = files.append(&file, b" two", &Version(first.version.clone())).unwrap();
    assert_eq!((second.before, second.after.size), (Some(first.version), 7));

    project.write("notes.md", "mine now");
    let stale = Version(second.after.version);
    let refusals = [
        files.put(&file, b"x", &stale).map(drop),
        files.put(&file, b"x", &Absent).map(drop),
        files.append(&file, b"x", &stale).map(drop),
        files.append(&file, b"x", &Absent).map(drop),
        files.rename(&file, &other, &stale),
        files.remove(&file, &stale),
        files.put(&other, b"taken", &Always).and_then(|_| files.rename(&file, &other, &Always)),
    ];
    assert_eq!(refusals.map(|refusal| refusal.unwrap_err().kind), [FailureKind::Conflict; 7]);
    assert_eq!([project.read("notes.md"), project.read("old/notes.md")], ["mine now", "taken"]);
}

#[test]
fn a_version_is_not_used_twice_however_fast_the_writes() {
    let project = Project::empty();
    let mut files = begin(&project);
    let versions: HashSet<_> =
        (0..500).map(|_| files.put(&path("cache/x"), b"same", &Always).unwrap().after.version).collect();
    assert_eq!(versions.len(), 500);
}

#[cfg(unix)]
#[test]
fn a_version_is_spelt_as_every_host_spells_it() {
    use std::os::unix::fs::MetadataExt;
    let project = Project::empty();
    let version = begin(&project).put(&path("x"), b"abc", &Always).unwrap().after.version;
    let m = project.workspace().join("x").metadata().unwrap();
    assert_eq!(
        version,
        format!("{}-3-{}{:09}-{}{:09}", m.ino(), m.mtime(), m.mtime_nsec(), m.ctime(), m.ctime_nsec())
    );
}

#[test]
fn a_read_gives_as_much_of_the_range_as_there_is() {
    let project = Project::empty();
    project.write("x", "0123456789");
    let mut files = begin(&project);
    for (offset, length, expected) in
        [(2, 3, "234"), (7, u64::MAX, "789"), (10, 1, ""), (u64::MAX, u64::MAX, ""), (0, 0, "")]
    {
        let excerpt = files.read(&path("x"), offset, length).unwrap();
        assert_eq!((excerpt.content.as_slice(), excerpt.entry.size), (expected.as_bytes(), 10));
    }
}

#[test]
fn a_listing_has_only_files_that_the_component_could_use() {
    let project = Project::empty();
    for p in ["top.md", "a/one.md", "a/b/two.md", "state/journal", "state/locks/write", ".git/config"] {
        project.write(p, "");
    }
    fs::create_dir(project.workspace().join("empty")).unwrap();
    let mut files = begin(&project);
    assert_eq!(listed(&mut *files, None, false), ["top.md"]);
    assert_eq!(listed(&mut *files, Some("a"), false), ["a/one.md"]);
    assert_eq!(listed(&mut *files, None, true), ["a/b/two.md", "a/one.md", "state/journal", "top.md"]);
    assert!(listed(&mut *files, Some("missing"), true).is_empty());
}

#[test]
fn a_lock_excludes_this_process_too_until_unlock_or_the_end_of_the_call() {
    let project = Project::empty();
    let (mut first, mut second) = (begin(&project), begin(&project));
    let (write, other) = (LockName::new("write").unwrap(), LockName::new("other").unwrap());
    assert!(first.lock(&write, Duration::ZERO).unwrap());
    assert!(!second.lock(&write, Duration::from_millis(20)).unwrap());
    assert!(fs::File::open(project.workspace().join("state/locks/write")).unwrap().try_lock().is_err());
    assert!(second.lock(&other, Duration::ZERO).unwrap());
    first.unlock(&write);
    assert!(second.lock(&write, Duration::ZERO).unwrap());
    std::thread::spawn(move || drop(second));
    assert!(first.lock(&other, Duration::from_secs(60)).unwrap());
}

#[test]
fn the_next_lock_clears_away_a_dead_writers_temporary_file_but_not_a_live_ones() {
    let project = Project::empty();
    let litter = || files_under(&project.workspace()).into_keys().filter(|path| path.contains("tmp")).count();
    let take_lock =
        || assert!(begin(&project).lock(&LockName::new("write").unwrap(), Duration::ZERO).unwrap());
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
