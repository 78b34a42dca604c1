//! A throw-away project, and the real binary run inside it with a clean environment.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{fs, thread};

use memwit::store::Directory;
use memwit::{Builder, Memwit};
use serde_json::Value;
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_memwit");

/// The compile cache that all tests share, so that the component is compiled once.
pub fn cache_dir() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("memwit-cache")
}

/// A path in this repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

/// A folder `shop` to work in, with an empty home beside it.
pub struct Project {
    _temporary: TempDir,
    base: PathBuf,
}

impl Project {
    /// A project with no workspace.
    pub fn empty() -> Self {
        let temporary = tempfile::tempdir().unwrap();
        let base = temporary.path().canonicalize().unwrap();
        fs::create_dir(base.join("shop")).unwrap();
        fs::create_dir(base.join("home")).unwrap();
        Self {
            _temporary: temporary,
            base,
        }
    }

    /// A project after `memwit init`.
    pub fn new() -> Self {
        let project = Self::empty();
        project.run(&["init"]).ok();
        project
    }

    pub fn root(&self) -> PathBuf {
        self.base.join("shop")
    }

    pub fn workspace(&self) -> PathBuf {
        self.root().join(".memwit")
    }

    /// A path beside the project, for things that must lie outside it.
    pub fn outside(&self, path: &str) -> PathBuf {
        self.base.join(path)
    }

    /// The binary, set to run in the project. Add arguments, then use [`Execute`].
    pub fn command(&self) -> Command {
        self.program(BINARY)
    }

    /// Any program, in the same folder and environment.
    pub fn program(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        let kept = ["PATH", "SYSTEMROOT", "TMPDIR"]
            .into_iter()
            .filter_map(|k| Some((k, std::env::var_os(k)?)));
        command.env_clear().envs(kept).current_dir(self.root());
        command
            .env("HOME", self.outside("home"))
            .env("TZ", "UTC")
            .env("MEMWIT_CACHE_DIR", cache_dir());
        command
    }

    pub fn run(&self, args: &[&str]) -> Run {
        self.command().args(args).execute()
    }

    pub fn run_with(&self, args: &[&str], stdin: impl AsRef<[u8]>) -> Run {
        self.command().args(args).execute_with(stdin)
    }

    /// The report of a command that must succeed.
    pub fn json(&self, args: &[&str]) -> Value {
        self.json_with(args, "")
    }

    pub fn json_with(&self, args: &[&str], stdin: impl AsRef<[u8]>) -> Value {
        self.command()
            .arg("--json")
            .args(args)
            .execute_with(stdin)
            .ok()
            .json()
    }

    /// The message of a command that must fail with this kind of error.
    #[track_caller]
    pub fn error(&self, kind: &str, args: &[&str]) -> String {
        self.command()
            .arg("--json")
            .args(args)
            .execute()
            .error(kind)
    }

    /// The library on this project's workspace.
    pub fn library(&self) -> Builder {
        Memwit::builder(Directory::new(self.workspace()))
            .cache_dir(cache_dir())
            .meaning_dir(self.outside("home/meaning"))
    }

    /// A file of the workspace.
    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.workspace().join(path))
            .unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    /// The folder of private memory, which outside git is the workspace itself.
    pub fn private(&self) -> PathBuf {
        let status = self.json(&["--read-only", "status"]);
        status["private_folder"]
            .as_str()
            .map_or(self.workspace(), PathBuf::from)
    }

    #[track_caller]
    pub fn read_private(&self, path: &str) -> String {
        fs::read_to_string(self.private().join(path))
            .unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    /// Splits a workspace in git, and turns on the sharing of summaries for this person.
    pub fn share_summaries(&self, is_on: bool) {
        self.run(&["install", "claude-code", "--scope", "local"])
            .ok();
        write_file(
            &self.private().join("personal.toml"),
            format!("[git]\nshare_summaries = {is_on}\n"),
        );
    }

    /// The files in the home folder, but for private memory.
    pub fn files_at_home(&self) -> Vec<String> {
        let paths = files_under(&self.outside("home")).into_keys();
        paths
            .filter(|path| !path.contains("memwit/projects/"))
            .collect()
    }

    /// Writes a file of the workspace, as a person's editor would.
    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        write_file(&self.workspace().join(path), content);
    }

    /// The workspace's files, but for caches and locks: equal before and after means "nothing
    /// changed".
    pub fn files(&self) -> BTreeMap<String, String> {
        let mut files = files_under(&self.workspace());
        files.retain(|path, _| !path.starts_with("cache/") && !path.starts_with("state/locks/"));
        files
    }
}

/// Writes a file, and the folders that it needs.
pub fn write_file(path: &Path, content: impl AsRef<[u8]>) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}

/// Every regular file under `root`, by its `/`-separated path.
pub fn files_under(root: &Path) -> BTreeMap<String, String> {
    let mut files = BTreeMap::new();
    for entry in fs::read_dir(root).into_iter().flatten().flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        let kind = entry.file_type().unwrap();
        if kind.is_dir() {
            files.extend(
                files_under(&entry.path())
                    .into_iter()
                    .map(|(path, text)| (format!("{name}/{path}"), text)),
            );
        } else if kind.is_file()
            && let Ok(bytes) = fs::read(entry.path())
        {
            files.insert(name, String::from_utf8_lossy(&bytes).into_owned());
        }
    }
    files
}

/// Runs a command to its end.
pub trait Execute {
    fn execute_with(&mut self, stdin: impl AsRef<[u8]>) -> Run;

    fn execute(&mut self) -> Run {
        self.execute_with("")
    }
}

impl Execute for Command {
    fn execute_with(&mut self, stdin: impl AsRef<[u8]>) -> Run {
        let mut child = self
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let mut pipe = child.stdin.take().unwrap();
        let input = stdin.as_ref();
        let output = thread::scope(|scope| {
            // A command may end without reading its input.
            scope.spawn(move || pipe.write_all(input));
            child.wait_with_output().unwrap()
        });
        let text = |bytes| String::from_utf8(bytes).expect("output is UTF-8");
        Run {
            code: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }
}

/// How a command ended.
#[derive(Debug)]
pub struct Run {
    /// The exit code; `None` if a signal ended the process.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    #[track_caller]
    pub fn ok(self) -> Self {
        self.exits(0)
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(
            self.code,
            Some(code),
            "stdout: {}\nstderr: {}",
            self.stdout,
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error} in {self:?}"))
    }

    /// The message of a `--json` command that must have failed with this kind of error.
    #[track_caller]
    pub fn error(self, kind: &str) -> String {
        let report = self.exits(1).json();
        assert_eq!(report["error"]["kind"], kind, "{report}");
        report["error"]["message"].as_str().unwrap().to_owned()
    }
}

#[track_caller]
pub fn assert_contains(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}

/// The names of the WIT's exports.
pub fn exports() -> Vec<String> {
    let schema = memwit_schema::Schema::read(repository("wit")).unwrap();
    assert!(!schema.exports.is_empty());
    schema.exports.into_iter().map(|it| it.name).collect()
}
