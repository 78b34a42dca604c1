//! Behind a pooler that lends a session for one transaction at a time.

use std::time::Duration;

use memwit::store::Condition::Always;
use memwit::store::{FailureKind, LockName};

use super::{Database, path, read};

#[test]
#[ignore = "needs .ci/postgres"]
fn a_lock_outlasts_commits_errors_and_other_locks_and_each_change_shows_at_once() {
    let database = Database::new().pooled();
    let [job, write] = ["compress", "write"].map(|name| LockName::new(name).unwrap());
    let [mut holder, mut other] = [(); 2].map(|()| database.files());
    assert!(holder.lock(&job, Duration::ZERO).unwrap());
    for round in ["1", "2", "3"] {
        assert!(other.lock(&write, Duration::ZERO).unwrap());
        assert!(!holder.lock(&write, Duration::from_millis(20)).unwrap());
        other.unlock(&write);
        assert!(holder.lock(&write, Duration::ZERO).unwrap());
        for name in ["a", "b"] {
            holder.put(&path(name), round.as_bytes(), &Always).unwrap();
        }
        let refused = holder.rename(&path("a"), &path("b"), &Always).unwrap_err();
        assert_eq!(refused.kind, FailureKind::Conflict);
        assert_eq!(read(&mut *other, "a"), round);
        assert!(!other.lock(&write, Duration::ZERO).unwrap());
        holder.unlock(&write);
        assert!(!other.lock(&job, Duration::ZERO).unwrap());
    }
    drop(holder);
    assert!(other.lock(&job, Duration::ZERO).unwrap());
    drop(other);
    database.assert_sessions_are_clean();
}

#[test]
#[ignore = "needs .ci/postgres"]
fn a_lock_outlasts_the_servers_limit_on_idle_transactions() {
    let database = Database::new();
    let name = database.sql("select current_database()");
    database.sql(&format!(
        "alter database {name} set idle_in_transaction_session_timeout = 200"
    ));
    let mut files = database.pooled().files();
    assert!(
        files
            .lock(&LockName::new("compress").unwrap(), Duration::ZERO)
            .unwrap()
    );
    std::thread::sleep(Duration::from_millis(500));
    files.put(&path("a"), b"1", &Always).unwrap();
}
