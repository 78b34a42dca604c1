//! The repository's commits, read from `git log` and handed to the component in batches.

use std::io::{BufRead, BufReader, Split};
use std::path::Path;
use std::process::{Child, ChildStdout, Stdio};

use anyhow::Result;
use memwit::types::Commit;
use memwit::{CommitsRecorded, CommitsRequest, Memwit};

use crate::cli::git;

/// Older commits seldom bear on today's code, and every search would pay for them.
pub const MOST: usize = 10_000;
const BATCH: usize = 250;
/// The main line of work counts even while no worktree has it checked out.
const MAIN_LINES: [&str; 3] = [
    "refs/heads/main",
    "refs/heads/master",
    "refs/remotes/origin/HEAD",
];

/// A running `git log`. Other branches are left out: they hold abandoned tries, built sites and
/// other tools' records.
pub struct Log {
    git: Child,
    fields: Split<BufReader<ChildStdout>>,
    /// The number of commits read so far.
    pub read: usize,
}

impl Log {
    /// Starts `git log`. Returns `None` outside a repository, or if git is not installed.
    pub fn open(project: &Path, with_files: bool) -> Option<Self> {
        let top = git::top(project)?;
        let mut command = git::command(project)?;
        command.args(["log", "-z", "--format=%x00%H%x00%aI%x00%aN%x00%P%x00%B"]);
        // The user's settings must not change what is printed.
        command.args(["--encoding=UTF-8", "--no-show-signature", "--no-follow"]);
        if with_files {
            command.args(["--name-only", "--no-renames", "--root", "--relative"]);
        }
        command.arg(format!("--max-count={MOST}"));
        command.args(["--ignore-missing", "HEAD"]).args(MAIN_LINES);
        command.args(
            git::worktrees(project)
                .into_iter()
                .filter_map(|tree| tree.head),
        );
        command.arg("--");
        if top != project {
            command.arg(".");
        }
        // A partial clone would otherwise go to the network for each commit.
        command.env("GIT_NO_LAZY_FETCH", "1");
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut git = command.spawn().ok()?;
        let fields = BufReader::new(git.stdout.take()?).split(0);
        Some(Self {
            git,
            fields,
            read: 0,
        })
    }

    /// Records the next batch and returns its report, or `None` at the end.
    pub fn send(
        &mut self,
        memwit: &Memwit,
        request: &CommitsRequest,
    ) -> Result<Option<CommitsRecorded>> {
        let batch: Vec<Commit> = std::iter::from_fn(|| self.commit()).take(BATCH).collect();
        if batch.is_empty() {
            return Ok(None);
        }
        self.read += batch.len();
        let mut lines = String::new();
        // Git prints no date for a commit whose author line is damaged.
        let is_dated = |commit: &&Commit| chrono::DateTime::parse_from_rfc3339(&commit.at).is_ok();
        for commit in batch.iter().filter(is_dated) {
            lines.extend([&serde_json::to_string(commit)?, "\n"]);
        }
        Ok(Some(memwit.record_commits(lines, request)?))
    }

    /// Returns git's error message, if it failed. Call it once all has been read.
    pub fn complaint(&mut self) -> Option<String> {
        let said = std::io::read_to_string(self.git.stderr.take()?).ok()?;
        let has_failed = !self.git.wait().ok()?.success();
        let line = said.lines().next().filter(|_| has_failed)?;
        Some(format!("git could not list all the commits: {line}"))
    }

    /// An empty field comes before each commit, and no file's name is empty.
    fn commit(&mut self) -> Option<Commit> {
        let hash = std::iter::from_fn(|| self.field()).find(|field| !field.trim().is_empty())?;
        let mut commit = Commit {
            hash,
            at: self.field()?,
            author: Some(self.field()?),
            merge: self.field()?.contains(' '),
            message: self.field()?,
            files: Vec::new(),
        };
        while let Some(file) = self.field().filter(|field| !field.is_empty()) {
            let file = file.trim_start_matches('\n');
            commit
                .files
                .extend((!file.is_empty()).then(|| file.to_owned()));
        }
        Some(commit)
    }

    fn field(&mut self) -> Option<String> {
        let bytes = self.fields.next()?.ok()?;
        Some(String::from_utf8_lossy(&bytes).into_owned())
    }
}

impl Drop for Log {
    fn drop(&mut self) {
        let _ = self.git.kill();
        let _ = self.git.wait();
    }
}

/// Takes in the commits that have been made or pulled since the last time, and counts them.
pub fn follow(memwit: &Memwit, project: &Path) -> Result<u64> {
    let Some(mut log) = Log::open(project, true) else {
        return Ok(0);
    };
    let request = CommitsRequest::new().follow(true);
    let mut commits = 0;
    while let Some(report) = log.send(memwit, &request)? {
        commits += report.commits;
        let has_met_the_past = report.known != 0 || report.earlier != 0;
        if report.commits == 0 && has_met_the_past {
            break;
        }
    }
    if let Some(tree) = super::tree::of(project) {
        memwit.record_commits(String::new(), &request.tree(tree))?;
    }
    Ok(commits)
}
