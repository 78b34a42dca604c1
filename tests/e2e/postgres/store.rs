//! What the shared contract tests leave open: chunks, workspaces, races and cost.

use std::time::Duration;

use memwit::store::Condition::{self, Always};
use memwit::store::{Directory, Entry, FailureKind, Files, LockName, Postgres, Store};

use super::{Database, path, read};

/// Does one random thing, the same for the same seed, and describes the outcome.
fn step(files: &mut dyn Files, seed: u64) -> Result<String, FailureKind> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let names = [
        "a", "a.b", "d/a", "d/e/ä", "d0/a", "d.x/a", "d%/a", "d_/a", "cache/a",
    ];
    let [file, other] = [(); 2].map(|()| path(rng.choice(names).unwrap()));
    let sizes = [0, 1, 100, 32_767, 32_768, 32_769, 70_000];
    let data: Vec<u8> = (0..rng.choice(sizes).unwrap())
        .map(|_| rng.u8(..))
        .collect();
    let current = files.stat(&file).unwrap().map(|entry| entry.version);
    let only_if = match rng.u8(..8) {
        0 => Condition::Absent,
        1 => Condition::Version("stale\0".into()),
        2 | 3 => Condition::Version(current.clone().unwrap_or_default()),
        _ => Always,
    };
    let shape = |entry: Entry| format!("{} {}", entry.path, entry.size);
    let outcome = match rng.u8(..10) {
        0 => files
            .put(&file, &data, &only_if)
            .map(|done| format!("{} {}", done.before == current, shape(done.after))),
        1..4 => files
            .append(&file, &data, &only_if)
            .map(|done| format!("{} {}", done.before == current, shape(done.after))),
        4 => files
            .rename(&file, &other, &only_if)
            .map(|()| String::new()),
        5 => files.remove(&file, &only_if).map(|()| String::new()),
        6 => {
            let folder = rng
                .choice(["d", "d/e", "d%", "d_", "none"])
                .filter(|_| rng.bool())
                .map(path);
            files.list(folder.as_ref(), rng.bool()).map(|entries| {
                format!(
                    "{:?}",
                    entries
                        .into_iter()
                        .map(shape)
                        .collect::<std::collections::BTreeSet<_>>()
                )
            })
        }
        _ => {
            let [offset, length] = [(); 2].map(|()| {
                if rng.u8(..8) == 0 {
                    u64::MAX
                } else {
                    rng.choice(sizes).unwrap()
                }
            });
            files.read(&file, offset, length).map(|got| {
                format!(
                    "{} {:x}",
                    shape(got.entry),
                    xxhash_rust::xxh3::xxh3_64(&got.content)
                )
            })
        }
    };
    outcome.map_err(|failure| failure.kind)
}

#[test]
#[ignore = "needs .ci/postgres"]
fn random_requests_get_the_same_answers_as_from_a_directory() {
    let database = Database::new();
    let folder = tempfile::tempdir().unwrap();
    let mut ours = database.files();
    let mut theirs = Directory::new(folder.path()).begin().unwrap();
    for seed in 0..1_500 {
        assert_eq!(
            step(&mut *ours, seed),
            step(&mut *theirs, seed),
            "seed {seed}"
        );
    }
    let stored = "select (select sum(length(data)) from memwit.chunks) = (select sum(size) from memwit.files)";
    assert_eq!(
        database.sql(stored),
        "t",
        "replaced or removed content is left behind"
    );
}

#[test]
#[ignore = "needs .ci/postgres"]
fn workspaces_share_neither_files_nor_locks() {
    let database = Database::new();
    let lock = LockName::new("write").unwrap();
    let names = ["a", "A", "a/b", "a'; --", "%25"];
    let mut all = names.map(|name| {
        Postgres::new(&database.workspace_url(name))
            .unwrap()
            .begin()
            .unwrap()
    });
    for (files, name) in all.iter_mut().zip(names) {
        assert!(files.list(None, true).unwrap().is_empty());
        assert!(files.lock(&lock, Duration::ZERO).unwrap());
        files
            .put(&path("b/c"), name.as_bytes(), &Condition::Absent)
            .unwrap();
    }
    all[0].remove(&path("b/c"), &Always).unwrap();
    for (files, name) in all.iter_mut().zip(names).skip(1) {
        assert_eq!(read(&mut **files, "b/c"), name);
    }
}

#[test]
#[ignore = "needs .ci/postgres"]
fn writers_with_no_lock_never_tear_a_file_whatever_the_servers_defaults() {
    let database = Database::new();
    let name = database.sql("select current_database()");
    database.sql(&format!(
        "alter database {name} set default_transaction_isolation = 'serializable'"
    ));
    std::thread::scope(|scope| {
        for writer in 0..6 {
            let mut files = database.files();
            scope.spawn(move || {
                for _ in 0..60 {
                    match writer % 3 {
                        0 => files.put(&path("a"), b"head\n", &Always).unwrap(),
                        _ => files.append(&path("a"), b"line\n", &Always).unwrap(),
                    };
                    let got = files.read(&path("a"), 0, u64::MAX).unwrap();
                    assert_eq!(got.content.len() as u64, got.entry.size);
                    assert!(got.content[5..].chunks(5).all(|line| line == b"line\n"));
                }
            });
        }
    });
}

#[test]
#[ignore = "needs .ci/postgres"]
fn an_append_and_a_ranged_read_touch_a_few_rows_of_a_long_file() {
    // The planner must choose well with statistics, with none, and with those of a small table.
    for (before, after) in [
        ("select", "select"),
        ("select", "analyze"),
        ("analyze", "select"),
    ] {
        let database = Database::new();
        let mut files = database.files();
        files.put(&path("log"), b"0123456789", &Always).unwrap();
        database.sql(before);
        let mut use_twenty_times = || {
            for _ in 0..20 {
                let size = files
                    .append(&path("log"), b"0123456789", &Always)
                    .unwrap()
                    .after
                    .size;
                for offset in [5, size / 40 * 10 + 5, size - 15] {
                    assert_eq!(
                        files.read(&path("log"), offset, 12).unwrap().content,
                        b"567890123456"
                    );
                }
            }
        };
        use_twenty_times();
        database.sql(
            "insert into memwit.chunks select id, at, '0123456789' from memwit.files, generate_series(size, 499990, 10) at;
            update memwit.files set size = 500000",
        );
        database.sql(after);
        use_twenty_times();

        // A session reports its counts when it ends.
        database.disconnect();
        let rows = database.sql(
            "select seq_tup_read + (select sum(idx_tup_read) from pg_stat_user_indexes where relname = 'chunks')
            from pg_stat_user_tables where relname = 'chunks'",
        );
        assert!(
            (240..1_000).contains(&rows.parse::<u64>().unwrap()),
            "{rows} of 50,000 rows; {before}, {after}"
        );
    }
}
