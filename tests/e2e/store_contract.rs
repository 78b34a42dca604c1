//! What `wit/imports.wit` promises of every store. Each case runs on a directory and on PostgreSQL.

use std::collections::HashSet;
use std::thread;
use std::time::{Duration, Instant};

use memwit::store::Condition::{Absent, Always, Version};
use memwit::store::{Directory, FailureKind, FilePath, Files, LockName, Store};

macro_rules! on_every_store {
    ($($case:ident),* $(,)?) => {$(
        mod $case {
            #[test]
            fn directory() {
                let folder = tempfile::tempdir().unwrap();
                super::$case(&super::Directory::new(folder.path().join("new")));
            }

            #[test]
            #[ignore = "needs .ci/postgres"]
            fn postgres() {
                super::$case(&crate::postgres::Database::new().store());
            }

            #[test]
            #[ignore = "needs .ci/postgres"]
            fn postgres_through_a_pooler() {
                super::$case(&crate::postgres::Database::new().pooled().store());
            }
        }
    )*};
}

on_every_store!(
    a_missing_file_stays_missing,
    conditions_catch_another_writer,
    of_racing_conditional_writes_one_wins,
    a_rename_keeps_the_content_and_a_remove_ends_it,
    a_version_is_not_used_twice_however_fast_the_writes,
    a_read_gives_as_much_of_the_range_as_there_is,
    a_listing_keeps_to_its_folder,
    a_lock_excludes_until_unlock_or_the_end_of_the_call,
);

pub fn path(path: &str) -> FilePath {
    FilePath::new(path).unwrap()
}

pub fn read(files: &mut dyn Files, name: &str) -> String {
    String::from_utf8(files.read(&path(name), 0, u64::MAX).unwrap().content).unwrap()
}

pub fn listed(files: &mut dyn Files, folder: Option<&str>, recursive: bool) -> Vec<String> {
    let entries = files.list(folder.map(path).as_ref(), recursive).unwrap();
    let mut paths: Vec<_> = entries.into_iter().map(|entry| entry.path).collect();
    paths.sort();
    paths
}

pub fn a_missing_file_stays_missing(store: &dyn Store) {
    let mut files = store.begin().unwrap();
    let file = path("a/b.md");
    let stale = Version("0".into());
    assert_eq!(files.stat(&file).unwrap(), None);
    assert_eq!(
        files.read(&file, 0, 1).unwrap_err().kind,
        FailureKind::NotFound
    );
    assert_eq!(
        files.remove(&file, &Always).unwrap_err().kind,
        FailureKind::NotFound
    );
    assert_eq!(
        files.rename(&file, &path("c"), &Always).unwrap_err().kind,
        FailureKind::NotFound
    );
    assert_eq!(
        files.put(&file, b"x", &stale).unwrap_err().kind,
        FailureKind::Conflict
    );
    assert_eq!(
        files.append(&file, b"x", &stale).unwrap_err().kind,
        FailureKind::Conflict
    );
    assert!(listed(&mut *files, None, true).is_empty());
}

fn conditions_catch_another_writer(store: &dyn Store) {
    let mut files = store.begin().unwrap();
    let file = path("notes.md");
    let other = path("old/notes.md");
    let first = files.put(&file, b"one", &Absent).unwrap();
    assert_eq!(
        (first.before, files.stat(&file).unwrap().as_ref()),
        (None, Some(&first.after))
    );
    assert!((first.after.modified - chrono::Utc::now().timestamp_millis()).abs() < 600_000);
    let second = files
        .append(&file, b" two", &Version(first.after.version.clone()))
        .unwrap();
    assert_eq!(
        (second.before, second.after.size),
        (Some(first.after.version), 7)
    );

    store
        .begin()
        .unwrap()
        .put(&file, b"mine now", &Always)
        .unwrap();
    let stale = Version(second.after.version);
    let refusals = [
        files.put(&file, b"x", &stale).map(drop),
        files.put(&file, b"x", &Absent).map(drop),
        files.append(&file, b"x", &stale).map(drop),
        files.append(&file, b"x", &Absent).map(drop),
        files.rename(&file, &other, &stale),
        files.remove(&file, &stale),
        files
            .put(&other, b"taken", &Always)
            .and_then(|_| files.rename(&file, &other, &Always)),
    ];
    assert_eq!(
        refusals.map(|refusal| refusal.unwrap_err().kind),
        [FailureKind::Conflict; 7]
    );
    assert_eq!(
        [
            read(&mut *files, "notes.md"),
            read(&mut *files, "old/notes.md")
        ],
        ["mine now", "taken"]
    );
}

fn of_racing_conditional_writes_one_wins(store: &dyn Store) {
    let create = |text: String| {
        store
            .begin()
            .unwrap()
            .put(&path("x"), text.as_bytes(), &Absent)
            .map(|_| text)
    };
    let winners: Vec<_> = thread::scope(|scope| {
        let writers: Vec<_> = (0..8)
            .map(|n| scope.spawn(move || create(n.to_string())))
            .collect();
        writers
            .into_iter()
            .filter_map(|writer| writer.join().unwrap().ok())
            .collect()
    });
    assert_eq!(winners, [read(&mut *store.begin().unwrap(), "x")]);
}

fn a_rename_keeps_the_content_and_a_remove_ends_it(store: &dyn Store) {
    let mut files = store.begin().unwrap();
    let old = path("a");
    let new = path("b/c");
    let version = files.put(&old, b"text", &Always).unwrap().after.version;
    files.rename(&old, &new, &Version(version)).unwrap();
    assert_eq!(
        (files.stat(&old).unwrap(), &*read(&mut *files, "b/c")),
        (None, "text")
    );
    files.remove(&new, &Always).unwrap();
    assert_eq!(files.append(&new, b"", &Always).unwrap().before, None);
    assert_eq!(read(&mut *files, "b/c"), "");
}

fn a_version_is_not_used_twice_however_fast_the_writes(store: &dyn Store) {
    let mut files = store.begin().unwrap();
    let versions: HashSet<_> = (0..500)
        .map(|_| {
            files
                .put(&path("cache/x"), b"same", &Always)
                .unwrap()
                .after
                .version
        })
        .collect();
    assert_eq!(versions.len(), 500);
}

fn a_read_gives_as_much_of_the_range_as_there_is(store: &dyn Store) {
    let mut files = store.begin().unwrap();
    for piece in ["012", "34567", "89"] {
        files.append(&path("x"), piece.as_bytes(), &Always).unwrap();
    }
    for (offset, length, expected) in [
        (2, 3, "234"),
        (7, u64::MAX, "789"),
        (10, 1, ""),
        (u64::MAX, u64::MAX, ""),
        (0, 0, ""),
        (4, 0, ""),
    ] {
        let excerpt = files.read(&path("x"), offset, length).unwrap();
        assert_eq!(
            (excerpt.content.as_slice(), excerpt.entry.size),
            (expected.as_bytes(), 10)
        );
    }
}

fn a_listing_keeps_to_its_folder(store: &dyn Store) {
    let mut files = store.begin().unwrap();
    for name in ["a.md", "a/one.md", "a/b/two.md", "a0/three.md"] {
        files.put(&path(name), b"", &Always).unwrap();
    }
    assert!(
        files
            .lock(&LockName::new("write").unwrap(), Duration::ZERO)
            .unwrap()
    );
    assert_eq!(listed(&mut *files, None, false), ["a.md"]);
    assert_eq!(listed(&mut *files, Some("a"), false), ["a/one.md"]);
    assert_eq!(
        listed(&mut *files, Some("a"), true),
        ["a/b/two.md", "a/one.md"]
    );
    assert_eq!(
        listed(&mut *files, None, true),
        ["a.md", "a/b/two.md", "a/one.md", "a0/three.md"]
    );
    assert!(listed(&mut *files, Some("missing"), true).is_empty());
}

fn a_lock_excludes_until_unlock_or_the_end_of_the_call(store: &dyn Store) {
    let mut first = store.begin().unwrap();
    let mut second = store.begin().unwrap();
    let write = LockName::new("write").unwrap();
    let other = LockName::new("other").unwrap();
    assert!(first.lock(&write, Duration::ZERO).unwrap());
    second.unlock(&write);
    for wait in [Duration::ZERO, Duration::from_millis(50)] {
        let began = Instant::now();
        assert!(!second.lock(&write, wait).unwrap() && began.elapsed() >= wait);
    }
    assert!(second.lock(&other, Duration::ZERO).unwrap());
    first.unlock(&write);
    assert!(second.lock(&write, Duration::ZERO).unwrap());
    thread::spawn(move || drop(second));
    assert!(first.lock(&other, Duration::from_secs(60)).unwrap());
}
