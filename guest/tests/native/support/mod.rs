//! Calling the exports as a host would, and looking at what they left.

mod host;

use std::collections::BTreeMap;

use memwit_guest::call::{self, Job, Progress};
use memwit_guest::host::Host;
use memwit_guest::{Result, Workspace, log, session, workspace};
use proptest::test_runner::{Config, RngSeed};
use serde::Serialize;
use serde_json::Value;

pub use host::{Memory, START, failure, reply};

pub const OPTIONS: &str = r#"{"project_name": "shop", "project_root": "/home/dev/shop"}"#;

/// Settings for a property test that is quick and the same on every run.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}

/// One export call, as its report.
pub fn call_as<T: Serialize>(
    host: &dyn Host,
    options: &str,
    export: impl FnOnce(&Workspace) -> Result<T>,
) -> Result<Value> {
    call::run(host, options, export).map(|answer| serde_json::from_str(&answer.report()).unwrap())
}

/// A long job run to its end, as its last report.
pub fn job_as<J: Job>(
    host: &dyn Host,
    options: &str,
    step: impl Fn(&Workspace, &mut J) -> Result<Progress>,
) -> Result<Value> {
    let mut cursor = None;
    loop {
        let done = call::run_step(host, options, cursor.as_deref(), &step)?;
        cursor = done.cursor;
        if cursor.is_none() {
            return Ok(serde_json::from_str(&done.answer.report()).unwrap());
        }
    }
}

impl Memory {
    /// A host with a new workspace.
    pub fn new() -> Self {
        let host = Self::default();
        host.call(workspace::init).unwrap();
        host
    }

    pub fn with_config(config: &str) -> Self {
        let host = Self::new();
        host.write("config.toml", config);
        host
    }

    pub fn call<T: Serialize>(&self, export: impl FnOnce(&Workspace) -> Result<T>) -> Result<Value> {
        call_as(self, OPTIONS, export)
    }

    pub fn job<J: Job>(&self, step: impl Fn(&Workspace, &mut J) -> Result<Progress>) -> Result<Value> {
        job_as(self, OPTIONS, step)
    }

    pub fn record(&self, session: &str, events: impl IntoIterator<Item = Value>) -> Value {
        let lines: String = events.into_iter().map(|event| format!("{event}\n")).collect();
        self.call(|ws| session::record(ws, session, lines.as_bytes())).unwrap()
    }

    /// Returns the memory's ID.
    pub fn remember(&self, text: &str) -> String {
        self.call(|ws| log::remember(ws, text, None, None)).unwrap()["id"].as_str().unwrap().to_owned()
    }

    /// Queues the model's next replies.
    pub fn replies(&self, texts: &[&str]) {
        for reply in texts.iter().map(|text| reply(text)) {
            self.script(|_, _| Ok(reply));
        }
    }

    pub fn wait(&self, seconds: i64) {
        self.now.set(self.now.get() + seconds * 1000);
    }

    pub fn text(&self, path: &str) -> String {
        String::from_utf8(self.bytes(path).unwrap_or_else(|| panic!("{path} does not exist"))).unwrap()
    }

    /// Every file but the caches.
    pub fn durable(&self) -> BTreeMap<String, Vec<u8>> {
        let files = self.files.borrow();
        files
            .iter()
            .filter(|(path, _)| !path.contains("cache/"))
            .map(|(path, (bytes, _))| (path.clone(), bytes.clone()))
            .collect()
    }

    /// The files, caches too, that hold `text`.
    pub fn holding(&self, text: &str) -> Vec<String> {
        let files = self.files.borrow();
        files
            .iter()
            .filter(|(_, (bytes, _))| String::from_utf8_lossy(bytes).contains(text))
            .map(|(path, _)| path.clone())
            .collect()
    }
}
