//! Logging in, TLS, and connections that break.

use std::net::TcpListener;
use std::time::Duration;

use memwit::store::Condition::Always;
use memwit::store::{FailureKind, LockName, Postgres, Store};

use super::{Database, path, read, variable};
use crate::support::{Execute, Project, assert_contains};

#[test]
fn a_server_that_never_answers_is_a_clear_error() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!(
        "postgres://me:s3cret@{}/db?connect_timeout=1",
        silent.local_addr().unwrap()
    );
    let message = Project::empty().error("storage", &["--store", &url, "init"]);
    assert_contains(&message, "cannot connect to postgres://me@127.0.0.1:");
    assert_contains(&message, "did not answer");
    assert!(!message.contains("s3cret"));
}

#[test]
#[ignore = "needs .ci/postgres"]
fn a_failed_login_names_its_fix_and_no_password() {
    let database = Database::new();
    let project = Project::empty();
    let password = database.password();
    for (url, fix) in [
        (
            database.url.replace(password, &format!("{password}x")),
            "check the user and the password",
        ),
        (format!("{}_missing", database.url), "createdb"),
    ] {
        let message = project.error("storage", &["--store", &url, "init"]);
        assert!(
            message.contains(fix) && !message.contains(password),
            "{message}"
        );
    }
    let bare = database.url.replace(&format!(":{password}"), "");
    assert_contains(
        &project.error("storage", &["--store", &bare, "init"]),
        "password",
    );
    project
        .command()
        .env("MEMWIT_STORE", bare)
        .env("PGPASSWORD", password)
        .arg("init")
        .execute()
        .ok();
    assert!(!project.workspace().exists());
}

#[test]
#[ignore = "needs .ci/postgres"]
fn each_ssl_mode_checks_what_it_promises() {
    let database = Database::new();
    let home = variable("MEMWIT_TEST_POSTGRES_HOME");
    // The certificate is for `localhost`. `None` is a refusal, and `Some` says if there is
    // encryption.
    for (host, mode, root, expected) in [
        ("127.0.0.1", "disable", "", Some("f")),
        ("127.0.0.1", "prefer", "", Some("t")),
        ("127.0.0.1", "require", "", Some("t")),
        ("127.0.0.1", "require", "stranger", None),
        ("127.0.0.1", "verify-ca", "authority", Some("t")),
        ("127.0.0.1", "verify-ca", "stranger", None),
        ("127.0.0.1", "verify-full", "authority", None),
        ("localhost", "verify-full", "authority", Some("t")),
        ("localhost", "verify-full", "stranger", None),
        ("localhost", "verify-full", "missing", None),
        ("localhost", "verify-full", "", None),
        (&home.replace('/', "%2F"), "prefer", "", Some("f")),
    ] {
        database.disconnect();
        let root = if root.is_empty() {
            String::new()
        } else {
            format!("&sslrootcert={home}/{root}.crt")
        };
        let url = format!(
            "{}?sslmode={mode}{root}",
            database.url.replace("127.0.0.1", host)
        );
        let mut files = Postgres::new(&url).unwrap().begin().unwrap();
        let ours = "datname = current_database() and application_name = 'memwit'";
        let encrypted = match files.stat(&path("a")) {
            Ok(_) => Some(database.sql(&format!(
                "select ssl from pg_stat_ssl join pg_stat_activity using (pid) where {ours}"
            ))),
            Err(failure) => {
                assert_contains(&failure.message, "cert");
                None
            }
        };
        assert_eq!(encrypted.as_deref(), expected, "{host} {mode} {root}");
    }

    let url = format!(
        "{}?sslmode=verify-full",
        database.url.replace("127.0.0.1", "localhost")
    );
    Project::empty()
        .command()
        .env("SSL_CERT_FILE", format!("{home}/authority.crt"))
        .args(["--store", &url, "init"])
        .execute()
        .ok();
}

#[test]
#[ignore = "needs .ci/postgres"]
fn a_connection_lost_with_no_lock_is_replaced() {
    let database = Database::new();
    let store = database.store();
    store
        .begin()
        .unwrap()
        .append(&path("a"), b"1", &Always)
        .unwrap();
    database.disconnect();
    let mut files = store.begin().unwrap();
    files.append(&path("a"), b"2", &Always).unwrap();
    database.disconnect();
    assert_eq!(read(&mut *files, "a"), "12");

    // A change is never sent twice.
    database.disconnect();
    assert_contains(
        &files.append(&path("a"), b"3", &Always).unwrap_err().message,
        "may have been saved",
    );
    assert_eq!(read(&mut *files, "a"), "12");
}

#[test]
#[ignore = "needs .ci/postgres"]
fn a_call_that_has_lost_its_lock_can_do_nothing_more() {
    let database = Database::new();
    let lock = LockName::new("write").unwrap();
    let store = database.store();
    let mut first = store.begin().unwrap();
    let mut second = store.begin().unwrap();
    assert!(first.lock(&lock, Duration::ZERO).unwrap());
    database.disconnect();
    assert!(second.lock(&lock, Duration::ZERO).unwrap());

    assert_contains(
        &first.stat(&path("a")).unwrap_err().message,
        "lost the connection",
    );
    first.unlock(&lock);
    assert_eq!(
        first.put(&path("a"), b"late", &Always).unwrap_err().kind,
        FailureKind::Other
    );
    assert!(first.lock(&lock, Duration::ZERO).is_err());
    drop(first);
    assert!(!store.begin().unwrap().lock(&lock, Duration::ZERO).unwrap());
    assert_eq!(second.stat(&path("a")).unwrap(), None);
}

#[test]
#[ignore = "needs .ci/postgres"]
fn it_can_be_used_and_dropped_inside_an_async_runtime() {
    let database = Database::new();
    tokio::runtime::Builder::new_current_thread()
        .build()
        .unwrap()
        .block_on(async {
            database.files().put(&path("a"), b"1", &Always).unwrap();
            assert_eq!(read(&mut *database.files(), "a"), "1");
        });
}

#[test]
#[ignore = "needs .ci/postgres"]
fn a_request_that_hangs_is_blamed_on_the_server() {
    let database = Database::new();
    let project = Project::empty();
    project.json(&["--store", &database.url, "init"]);
    database.sql(
        "create function hang() returns trigger language plpgsql as 'begin perform pg_sleep(100); return null; end';
        create trigger hang before insert on memwit.chunks execute function hang()",
    );
    let message = project.error(
        "storage",
        &["--store", &database.url, "remember", "Too late"],
    );
    database.disconnect();
    assert_contains(&message, "did not answer in time");
}
