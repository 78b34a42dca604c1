//! `psql` and memwit, given the same URL and the same environment.

use std::process::Command;

use super::{Database, variable};
use crate::support::{Execute, Project, assert_contains, write_file};

#[derive(Clone, Copy)]
enum Memwit {
    Agrees,
    /// memwit refuses what `psql` accepts, with a message that names this.
    Refuses(&'static str),
}

#[test]
#[ignore = "needs .ci/postgres"]
fn memwit_connects_where_psql_does_or_says_why_not() {
    use Memwit::{Agrees, Refuses};
    let database = Database::new();
    let home = variable("MEMWIT_TEST_POSTGRES_HOME");
    let (login, rest) = database.url.split_once("@127.0.0.1:").unwrap();
    let (port, name) = rest.split_once('/').unwrap();
    Project::empty().json(&["--store", &database.url, "init"]);
    // Each has a URL, a variable, and the authority in `~/.postgresql/root.crt`.
    let rows = [
        ("SERVER?sslmode=require", "", "stranger", Agrees),
        ("SERVER?sslmode=require", "", "authority", Agrees),
        ("SERVER?sslmode=prefer", "", "stranger", Agrees),
        ("SERVER?sslmode=verify-ca", "", "authority", Agrees),
        ("SERVER?sslmode=verify-full", "", "authority", Agrees),
        (
            "SERVER?sslmode=disable",
            "PGCHANNELBINDING=require",
            "",
            Agrees,
        ),
        (
            "SERVER?sslmode=require",
            "PGCHANNELBINDING=require",
            "",
            Agrees,
        ),
        ("localhost:PORT", "PGDATABASE=NAME", "", Agrees),
        ("localhost/NAME", "PGPORT=PORT", "", Agrees),
        (":PORT/NAME", "PGHOST=localhost", "", Agrees),
        ("localhost/NAME?port=PORT", "", "", Agrees),
        (":PORT/NAME?host=HOME&sslmode=require", "", "", Agrees),
        ("SERVER?target_session_attrs=primary", "", "", Agrees),
        (
            "SERVER?gssencmode=disable&client_encoding=LATIN1&keepalives_count=3&sslcompression=0",
            "",
            "",
            Agrees,
        ),
        (
            "SERVER?ssl=true&sslsni=0&ssl_min_protocol_version=TLSv1.3&fallback_application_name=a",
            "",
            "",
            Agrees,
        ),
        ("SERVER?gssencmode=require", "", "", Agrees),
        (
            "SERVER?target_session_attrs=prefer-standby",
            "",
            "",
            Refuses("target_session_attrs"),
        ),
        (
            "SERVER?sslmode=prefer&sslrootcert=HOME/stranger.crt",
            "",
            "",
            Refuses("certificate"),
        ),
        (
            "SERVER?sslmode=require&sslrootcert=HOME/missing.crt",
            "",
            "",
            Refuses("sslrootcert"),
        ),
    ];
    let filled = |text: &str| {
        let names = [
            ("SERVER", "localhost:PORT/NAME"),
            ("PORT", port),
            ("NAME", name),
            ("HOME", &home),
        ];
        names.iter().fold(text.to_owned(), |text, (name, value)| {
            text.replace(name, value)
        })
    };
    let mut connected = 0;
    for (url, setting, root, expected) in rows {
        let project = Project::empty();
        if !root.is_empty() {
            let certificate = std::fs::read_to_string(format!("{home}/{root}.crt")).unwrap();
            write_file(&project.outside("home/.postgresql/root.crt"), certificate);
        }
        let full = format!("{login}@{}", filled(url));
        let setting = setting
            .split_once('=')
            .map(|(name, value)| (name, filled(value)));
        let mut psql = Command::new("psql");
        psql.args(["-Xqc", "table memwit.format", &full])
            .env("HOME", project.outside("home"));
        let theirs = psql.envs(setting.clone()).execute();
        let ours = project
            .command()
            .args(["--store", &full, "status"])
            .envs(setting)
            .execute();
        match expected {
            Agrees => assert_eq!(
                ours.code == Some(0),
                theirs.code == Some(0),
                "{url}: {ours:?} {theirs:?}"
            ),
            Refuses(cause) => assert_contains(&ours.stderr, cause),
        }
        connected += usize::from(ours.code == Some(0));
    }
    assert_eq!(connected, 13);
}
