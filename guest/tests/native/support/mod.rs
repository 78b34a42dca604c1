//! Calling the exports as a host would, and looking at what they left.

pub mod api;
mod host;

use std::collections::BTreeMap;

pub use host::{Memory, START, failure, key, reply};
use proptest::test_runner::{Config, RngSeed};
use serde::Serialize;
use serde_json::Value;

use crate::base::error::Result;
use crate::base::host::Host;
use crate::storage::call;
use crate::storage::call::{Job, Progress};
use crate::storage::workspace::Workspace;

pub const OPTIONS: &str =
    r#"{"project_name": "shop", "project_root": "/home/dev/shop", "command_line": true}"#;

pub const NOW: &str = "sessions/now.md";
pub const TODAY: &str = "sessions/today-2026-03-14.md";

pub fn event(kind: &str, text: &str) -> Value {
    serde_json::json!({"kind": kind, "text": text})
}

/// Each summary in a day's file has only the four headings, in order and none empty, and keeps its
/// limits.
pub fn assert_valid_summaries(file: &str) {
    for summary in file
        .split("<!-- summary ")
        .skip(1)
        .map(|summary| summary.split_once("-->\n").unwrap().1.trim_end())
    {
        assert!(
            summary.len() < 4096 && (summary.is_empty() || summary.starts_with("## ")),
            "{summary}"
        );
        let mut headings = [
            "Decisions",
            "Open Questions",
            "Files Touched",
            "Active Threads",
        ]
        .iter();
        for section in format!("\n{summary}").split("\n## ").skip(1) {
            let (heading, items) = section
                .split_once('\n')
                .unwrap_or_else(|| panic!("an empty section in {summary}"));
            assert!(
                headings.any(|known| *known == heading) && items.starts_with("- "),
                "{summary}"
            );
            for item in items.lines().map(|line| {
                line.strip_prefix("- ")
                    .unwrap_or_else(|| panic!("prose in {summary}"))
            }) {
                let fits = if heading == "Files Touched" {
                    item.starts_with("path: ") || item.starts_with("and ")
                } else {
                    item.chars().count() <= 80
                };
                assert!(fits && !item.contains(char::is_control), "{item}");
            }
        }
    }
}

/// Settings for a property test that is quick and the same on every run.
pub fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Config::default()
    }
}

/// One export call, as its report.
pub fn call_as<T: Serialize>(
    host: &dyn Host,
    options: &str,
    export: impl FnOnce(&Workspace) -> Result<T>,
) -> Result<Value> {
    api::run(host, options, export).map(|answer| api::report(&answer))
}

/// A long job run to its end, as its last report.
pub fn job_as<J: Job>(
    host: &dyn Host,
    options: &str,
    step: impl Fn(&Workspace, &mut J) -> Result<Progress>,
) -> Result<Value> {
    fed(&[] as &[(&str, &str)], |_, cursor| {
        api::run_step(host, options, cursor, &step)
    })
}

/// A job that is offered `files`, run to its end, as its last report.
pub fn fed<T: Serialize>(
    files: &[(&str, impl AsRef<[u8]>)],
    mut step: impl FnMut(&call::Feed, Option<&str>) -> Result<(T, call::Step)>,
) -> Result<Value> {
    let sources = files.iter().map(|(name, bytes)| call::Source {
        name: (*name).into(),
        size: bytes.as_ref().len() as u64,
        modified: START - 1000,
    });
    let mut feed = call::Feed {
        sources: sources.collect(),
        pieces: Vec::new(),
    };
    let mut cursor = None;
    loop {
        let done = step(&feed, cursor.as_deref())?;
        let piece = |span: &call::Span| {
            let rest = &files[span.source as usize].1.as_ref()[span.offset as usize..];
            rest[..rest.len().min(span.length as usize)].to_vec()
        };
        feed.pieces = done.1.wants.iter().map(piece).collect();
        cursor.clone_from(&done.1.cursor);
        if cursor.is_none() {
            return Ok(api::report(&done));
        }
    }
}

impl Memory {
    /// A host with a new workspace.
    pub fn new() -> Self {
        let host = Self::default();
        host.call(api::init).unwrap();
        host
    }

    pub fn with_config(config: &str) -> Self {
        let host = Self::new();
        host.write("config.toml", config);
        host
    }

    pub fn call<T: Serialize>(
        &self,
        export: impl FnOnce(&Workspace) -> Result<T>,
    ) -> Result<Value> {
        call_as(self, OPTIONS, export)
    }

    pub fn job<J: Job>(
        &self,
        step: impl Fn(&Workspace, &mut J) -> Result<Progress>,
    ) -> Result<Value> {
        job_as(self, OPTIONS, step)
    }

    pub fn record(&self, session: &str, events: impl IntoIterator<Item = Value>) -> Value {
        let lines: String = events
            .into_iter()
            .map(|event| format!("{event}\n"))
            .collect();
        self.call(|ws| api::record(ws, session, lines.as_bytes()))
            .unwrap()
    }

    /// Returns the memory's ID.
    pub fn remember(&self, text: &str) -> String {
        self.call(|ws| api::remember(ws, text, None, None)).unwrap()["id"]
            .as_str()
            .unwrap()
            .to_owned()
    }

    pub fn compress(&self, force: bool) -> Value {
        self.job(|ws, job| api::compress(ws, job, force)).unwrap()
    }

    pub fn compact(&self) -> Value {
        self.job(|ws, job| api::compact(ws, job, false)).unwrap()
    }

    pub fn context(&self) -> String {
        self.context_as(OPTIONS)
    }

    pub fn context_as(&self, options: &str) -> String {
        self.context_for(options, serde_json::json!({}))
    }

    pub fn context_for(&self, options: &str, request: Value) -> String {
        let request = serde_json::from_value(request).unwrap();
        call_as(self, options, |ws| api::context(ws, &request)).unwrap()["content"]
            .as_str()
            .unwrap()
            .to_owned()
    }

    pub fn json(&self, path: &str) -> Value {
        serde_json::from_str(&self.text(path)).unwrap()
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
        String::from_utf8(
            self.bytes(path)
                .unwrap_or_else(|| panic!("{path} does not exist")),
        )
        .unwrap()
    }

    /// The same files under new versions, as after `cp -r`.
    pub fn copied(&self) -> Self {
        let copy = Self::default();
        copy.now.set(self.now.get());
        copy.replaced.set(1 << 32);
        copy.versions.set(self.versions.get());
        for (path, (bytes, _)) in self.files.borrow().iter() {
            copy.write(path, bytes);
        }
        copy
    }

    /// Fills `sessions/` until `maintain` takes a survey.
    pub fn crowd(&self) {
        for number in 0..crate::storage::workspace::SURVEY_FROM {
            self.write(&format!("sessions/{number}.txt"), "");
        }
    }

    pub fn is_surveyed(&self) -> bool {
        let changes = self.bytes("cache/changes").unwrap_or_default();
        serde_json::from_slice::<Value>(&changes).is_ok_and(|it| it["survey"].is_object())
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
