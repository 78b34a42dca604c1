//! The tables: when they are made, who may use them, and their format.

use std::process::Command;
use std::sync::Barrier;
use std::time::Duration;

use memwit::store::Condition::{Always, Version};
use memwit::store::{FailureKind, LockName, Postgres, Store};

use super::{Database, path, read};
use crate::released::{Stored, releases};
use crate::support::{Execute, Project, assert_contains};

#[test]
#[ignore = "needs .ci/postgres"]
fn the_first_write_makes_them_even_if_many_come_at_once() {
    let database = Database::new();
    let gate = Barrier::new(8);
    let mut early = database.files();
    assert!(early.list(None, true).unwrap().is_empty());
    assert_eq!(
        early.remove(&path("a"), &Always).unwrap_err().kind,
        FailureKind::NotFound
    );
    assert_eq!(
        database.sql("select to_regnamespace('memwit') is null"),
        "t"
    );

    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| {
                let mut files = database.files();
                files.stat(&path("a")).unwrap();
                gate.wait();
                files.append(&path("a"), b"x", &Always).unwrap();
            });
        }
    });
    assert_eq!(read(&mut *early, "a"), "xxxxxxxx");
}

#[test]
#[ignore = "needs .ci/postgres"]
fn every_released_database_opens_whole() {
    for release in releases() {
        let database = Database::new();
        Command::new("psql")
            .args(["-Xq", "--set=ON_ERROR_STOP=1", &database.url, "--file"])
            .arg(release.join("postgres.sql"))
            .execute()
            .ok();
        Stored::of(&release).check(&Project::empty(), &["--store", &database.url]);
    }
}

#[test]
#[ignore = "needs .ci/postgres"]
fn format_1_still_opens_and_a_newer_one_is_left_alone() {
    let database = Database::new();
    database.sql(include_str!("format-1.sql"));
    let mut files = database.files();
    assert_eq!(read(&mut *files, "MEMORY.md"), "one\ntwo\n");
    assert_eq!(
        files.stat(&path("MEMORY.md")).unwrap().unwrap().modified,
        1_767_225_600_123
    );
    files
        .append(
            &path("MEMORY.md"),
            b"three\n",
            &Version("00000000-0000-4000-8000-000000000002".into()),
        )
        .unwrap();
    files.put(&path("new.md"), b"new", &Always).unwrap();
    assert_eq!(read(&mut *files, "MEMORY.md"), "one\ntwo\nthree\n");

    // Releases that share a database must agree on a lock's key too.
    assert!(
        files
            .lock(&LockName::new("write").unwrap(), Duration::ZERO)
            .unwrap()
    );
    let here = "database = (select oid from pg_database where datname = current_database())";
    let key = format!(
        "select to_hex(classid::bigint << 32 | objid::bigint) from pg_locks where locktype = 'advisory' and {here}"
    );
    assert_eq!(database.sql(&key), "4a3dfc34b2932b99");

    database.sql("update memwit.format set version = 2");
    assert_contains(
        &database
            .files()
            .put(&path("MEMORY.md"), b"", &Always)
            .unwrap_err()
            .message,
        "upgrade memwit",
    );
    assert_eq!(
        database.sql("select size from memwit.files where path = 'MEMORY.md'"),
        "14"
    );
}

#[test]
#[ignore = "needs .ci/postgres"]
fn a_role_needs_only_the_documented_rights() {
    let database = Database::new();
    let role = |name: &str| {
        let role = format!("{name}_{}", std::process::id());
        database.sql(&format!(
            "create role {role} login password '{}'",
            database.password()
        ));
        (
            Postgres::new(&database.url.replacen("memwit", &role, 1))
                .unwrap()
                .begin()
                .unwrap(),
            role,
        )
    };
    let (mut owner, name) = role("owner");
    assert_eq!(
        owner.put(&path("a"), b"1", &Always).unwrap_err().kind,
        FailureKind::Denied
    );
    database.sql(&format!("create schema memwit authorization {name}"));
    owner.put(&path("a"), b"1", &Always).unwrap();

    let (mut other, name) = role("other");
    database.sql(&format!(
        "grant usage on schema memwit to {name}; grant select on all tables in schema memwit to {name}"
    ));
    assert_eq!(
        other.put(&path("a"), b"2", &Always).unwrap_err().kind,
        FailureKind::Denied
    );
    assert_eq!(read(&mut *other, "a"), "1");
    database.sql(&format!(
        "grant insert, update, delete on memwit.files, memwit.chunks to {name}"
    ));
    other.put(&path("b"), b"2", &Always).unwrap();
    other.remove(&path("a"), &Always).unwrap();
}
