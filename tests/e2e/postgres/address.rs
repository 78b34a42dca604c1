//! URLs. These need no server.

use memwit::store::Postgres;

#[test]
fn a_url_is_shown_without_its_password() {
    for (url, shown) in [
        (
            "postgres://me:s3cret@localhost/db",
            "postgres://me@localhost:5432/db?workspace=default",
        ),
        (
            "postgresql://me:s3@cr/e:t@localhost:6/db?workspace=a%20b",
            "postgres://me@localhost:6/db?workspace=a b",
        ),
        (
            " postgres://[::1]/db?user=me&password=s3cret&\n",
            "postgres://me@[::1]:5432/db?workspace=default",
        ),
    ] {
        let store = Postgres::new(url).unwrap();
        assert_eq!(store.to_string(), shown);
        assert!(!format!("{store:?}").contains("s3"));
    }
}

#[test]
fn a_wrong_url_is_explained_and_never_quoted() {
    for (url, said) in [
        ("mysql://me:s3cret@localhost/db", "postgres://"),
        ("postgres://me:s3?cret@localhost/db", "%3F"),
        ("postgres://me:s3cret/db", "port"),
        ("postgres://me:s3cret@/db", "no host"),
        ("postgres://me:s3cret@localhost/db?worksapce=a", "worksapce"),
        ("postgres://localhost/db?password=s3&cret=1", "%26"),
        ("postgres://localhost/db?password=s3&cret", "NAME=VALUE"),
        ("postgres://me:s3cret@localhost/db?workspace=", "1 to 200"),
        ("postgres://me:s3cret@localhost/db?workspace=%00", "control"),
        (
            "postgres://me:s3cret@localhost/db?sslmode=yes",
            "verify-full",
        ),
    ] {
        let message = Postgres::new(url).unwrap_err().message;
        assert!(
            message.contains(said) && !message.contains("s3") && !message.contains("cret"),
            "{url}: {message}"
        );
    }
}

#[test]
fn a_url_given_as_a_folder_does_not_become_one() {
    let project = crate::support::Project::empty();
    let run = project
        .run(&["--dir", "postgres://me:s3cret@localhost/db", "init"])
        .exits(2);
    assert!(
        run.stderr.contains("--store") && !run.stderr.contains("s3cret"),
        "{run:?}"
    );
    assert_eq!(std::fs::read_dir(project.root()).unwrap().count(), 0);
}
