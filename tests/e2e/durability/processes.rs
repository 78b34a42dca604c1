//! Many writers at once, and writers that are killed.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Write;
use std::process::{Command, Stdio};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

use super::texts;
use crate::support::{Execute, Project, files_under};

/// The `n`th of a mix of writes, each with a text of its own.
struct Change(usize);

impl Change {
    fn text(&self) -> String {
        format!("Item {} of the mix.", self.0)
    }

    /// Sets the command's arguments and returns its input. The change is safe to repeat.
    fn apply_to(&self, command: &mut Command) -> String {
        match self.0 % 3 {
            0 => command.args(["remember", &self.text()]),
            // Two agents, so that their files overflow into the log: a change of two files.
            1 => command.args(["learn", ["coder", "tester"][self.0 % 2], &self.text()]),
            _ => command.args(["record", "--session", ["a", "b"][self.0 % 2]]),
        };
        json!({"kind": "decision", "text": self.text(), "id": self.0.to_string()}).to_string()
    }

    fn run(&self, mut command: Command) {
        let stdin = self.apply_to(&mut command);
        assert_eq!(command.execute_with(stdin).ok().stderr.find("error"), None);
    }
}

/// Each of the first `changes` is in the workspace once, and nothing is damaged.
fn assert_all_there_once(project: &Project, changes: usize) {
    let mut found = BTreeMap::<String, usize>::new();
    for (path, content) in project.files() {
        let items = if path.ends_with("_agent.md") {
            content
                .lines()
                .filter_map(|line| Some(line.strip_prefix("- ")?.to_owned()))
                .collect()
        } else if path.ends_with(".jsonl") && !path.starts_with("state/") {
            texts(&content)
        } else {
            Vec::new()
        };
        items
            .into_iter()
            .for_each(|text| *found.entry(text).or_default() += 1);
    }
    for change in (0..changes).map(Change) {
        // A decision is an event of its session and a fact of the log.
        let copies = if change.0 % 3 == 2 { 2 } else { 1 };
        assert_eq!(
            found.get(&change.text()),
            Some(&copies),
            "{}",
            change.text()
        );
    }
    let seq = |line| serde_json::from_str::<Value>(line).ok()?["seq"].as_u64();
    let log = project.read("log/memories.jsonl");
    assert!(log.lines().filter_map(seq).is_sorted_by(|a, b| a < b));
    let report = project.json(&["doctor"]);
    assert_eq!(report["healthy"], true, "{report}");
}

/// 16 processes at a time make 100 changes each, with `compress` and `compact` beside them.
fn sixteen_writers(project: &Project, store: Option<&str>) {
    const WRITERS: usize = 16;
    const EACH: usize = 100;
    let command = || {
        let mut command = project.command();
        command.envs(store.map(|url| ("MEMWIT_STORE", url)));
        command
    };
    command().arg("init").execute().ok();
    let writing = AtomicBool::new(true);
    thread::scope(|scope| {
        for job in ["compress", "compact"] {
            let writing = &writing;
            scope.spawn(move || {
                while writing.load(SeqCst) {
                    command().arg(job).execute().ok();
                }
            });
        }
        let write = |writer| (0..EACH).for_each(|n| Change(writer * EACH + n).run(command()));
        let writers: Vec<_> = (0..WRITERS)
            .map(|writer| scope.spawn(move || write(writer)))
            .collect();
        let outcomes: Vec<_> = writers.into_iter().map(|writer| writer.join()).collect();
        writing.store(false, SeqCst);
        assert!(outcomes.iter().all(Result::is_ok));
    });

    command().arg("compact").execute().ok();
    if let Some(url) = store {
        project.run(&["copy", url, ".memwit"]).ok();
    }
    assert_all_there_once(project, WRITERS * EACH);
    assert_eq!(project.json(&["compact"])["action"], "skipped");
}

#[test]
fn sixteen_writers_lose_and_double_nothing() {
    sixteen_writers(&Project::empty(), None);
}

#[test]
#[ignore = "needs .ci/postgres"]
fn sixteen_writers_lose_and_double_nothing_in_postgres() {
    let database = crate::postgres::Database::new();
    sixteen_writers(&Project::empty(), Some(&database.url));
}

#[test]
#[ignore = "needs .ci/postgres"]
fn sixteen_writers_lose_and_double_nothing_through_a_postgres_pooler() {
    let database = crate::postgres::Database::new().pooled();
    sixteen_writers(&Project::empty(), Some(&database.url));
    database.assert_sessions_are_clean();
}

/// Kills the command `delay` after it takes the write lock; sooner would only hit its start-up.
/// False if it had already succeeded.
fn killed(project: &Project, command: &mut Command, stdin: &str, delay: Duration) -> bool {
    let lock = File::open(project.workspace().join("state/locks/write")).unwrap();
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    let _ = child.stdin.take().unwrap().write_all(stdin.as_bytes());
    while child.try_wait().unwrap().is_none() && lock.try_lock().is_ok() {
        lock.unlock().unwrap();
        thread::sleep(Duration::from_micros(100));
    }
    thread::sleep(delay);
    child.kill().unwrap();
    let status = child.wait().unwrap();
    assert!(
        status.success() || status.code().is_none() || cfg!(windows),
        "{command:?}: {status}"
    );
    !status.success()
}

#[test]
fn two_hundred_kills_lose_and_double_nothing_and_leave_no_litter() {
    let project = Project::new();
    let mut random = fastrand::Rng::with_seed(9);
    Change(0).run(project.command());
    // Follows how long a command takes on this machine, so that the kills fall all through one.
    let mut span = Duration::from_millis(10);

    let mut kills = 0;
    let mut changes = 1;
    let mut cut_short_after_writing = 0;
    while kills < 200 {
        let delay = span.mul_f64(random.f64());
        let mut command = project.command();
        let before = project.files();
        let job = [
            &["compress"][..],
            &["compact"],
            &["flush", "--session", "a"],
        ]
        .get(random.usize(..12))
        .copied();
        let was_killed = match job.filter(|_| changes > 3) {
            Some(job) => killed(&project, command.args(job), "", delay),
            None => {
                let stdin = Change(changes).apply_to(&mut command);
                changes += 1;
                killed(&project, &mut command, &stdin, delay)
            }
        };
        if was_killed {
            kills += 1;
            cut_short_after_writing += usize::from(project.files() != before);
            // The caller heard nothing, so it tries again.
            Change(changes - 1).run(project.command());
        }
        span = span.mul_f64(if was_killed { 1.02 } else { 0.93 });
    }
    println!("{cut_short_after_writing} of {kills} kills came after a write, in {changes} changes");
    assert!(
        cut_short_after_writing > 0,
        "every kill came before the first write"
    );

    let after_kills = project.files();
    // The kernel may stop a killed writer between two pages. That line was never acknowledged.
    for problem in project.json(&["doctor", "--fix"])["problems"]
        .as_array()
        .unwrap()
    {
        assert_eq!(problem["kind"], "bad-line", "{problem}");
        let file = &after_kills[problem["path"].as_str().unwrap()];
        let lines = file
            .split_inclusive('\n')
            .take(problem["line"].as_u64().unwrap() as usize);
        assert_eq!(
            (lines.map(str::len).sum::<usize>() - 1) % 4096,
            0,
            "{problem}"
        );
    }
    project.run(&["compress"]).ok();
    project.run(&["compact"]).ok();
    assert_all_there_once(&project, changes);
    let litter: Vec<_> = files_under(&project.root())
        .into_keys()
        .filter(|path| path.contains("tmp"))
        .collect();
    assert_eq!(litter, [] as [String; 0]);
    let summaries: String = project
        .files()
        .into_iter()
        .filter(|(path, _)| path.contains("today-"))
        .map(|f| f.1)
        .collect();
    assert!(
        (0..changes).all(|n| summaries.matches(&Change(n).text()).count() <= 1),
        "{summaries}"
    );
}
