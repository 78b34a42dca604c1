//! `memwit backfill`: taking in the project's past sessions and commits.

mod commits;
mod offer;
mod tree;

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use clap::ValueEnum;
pub use commits::follow;
use memwit::types::{Left, Origin};
use memwit::{Backfilled, CommitsRequest, Error, ListRequest, Memwit, Options, Report};
pub use offer::offer;
use serde::Serialize;

use self::commits::Log;
use super::clients::{Client, Past};
use super::globals::Globals;
use super::output::Output;
use super::render::count;
use super::roots::ProjectRoots;
use super::{locate, progress};

/// A compressed transcript is held whole, so a batch cannot be much larger.
const BATCH: usize = 128;
const SHOWN_OF_EACH: u64 = 3;

/// What a run took in, or would take in.
#[derive(Default, Serialize)]
struct Taken {
    dry_run: bool,
    sessions: u64,
    commits: u64,
    /// The number of new sessions, by client.
    clients: BTreeMap<&'static str, u64>,
    recorded: u64,
    remembered: u64,
    known_transcripts: u64,
    known_commits: u64,
    noise_commits: u64,
    warnings: Vec<String>,
    /// The newest facts that memwit found by itself.
    #[serde(skip)]
    learned: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<Error>,
}

pub fn run(dry_run: bool, globals: &Globals) -> Result<Output> {
    let place = globals.place(locate::own)?;
    // A model that is merely configured would be called for every session there ever was.
    let is_model_asked = globals.typed().iter().any(|flag| flag.name == "model");
    let memwit = if is_model_asked {
        globals.open_with_model(&place)?
    } else {
        globals.open(&place)?
    };
    let taken = Taken::run(&memwit, &globals.project_folder(&place)?, dry_run)?;
    Ok(Output {
        text: taken.describe(),
        json: serde_json::to_value(taken)?,
    })
}

impl Taken {
    fn run(memwit: &Memwit, project: &Path, dry_run: bool) -> Result<Self> {
        let mut taken = Self {
            dry_run,
            ..Self::default()
        };
        taken.take_commits(memwit, project)?;
        taken.take_sessions(memwit, project)?;
        if !dry_run && taken.recorded > 0 {
            for origin in [Origin::Counted, Origin::Curated, Origin::Inferred] {
                let request = ListRequest::new().origin(origin).limit(SHOWN_OF_EACH);
                let facts = memwit.list(&request)?.items.into_iter();
                taken
                    .learned
                    .extend(facts.map(|fact| format!("  {} ({})", fact.text, fact.id)));
            }
        }
        Ok(taken)
    }

    fn take_commits(&mut self, memwit: &Memwit, project: &Path) -> Result<()> {
        let Some(mut log) = Log::open(project, !self.dry_run) else {
            return Ok(());
        };
        let bar = progress::counter("Reading commits");
        let request = CommitsRequest::new().dry_run(self.dry_run);
        while let Some(report) = log.send(memwit, &request)? {
            self.commits += report.commits;
            self.known_commits += report.known;
            self.noise_commits += report.noise;
            self.note_warnings(&report);
            bar.set_position(log.read as u64);
        }
        self.warnings.extend(log.complaint());
        if log.read == commits::MOST {
            let warning = format!("only the newest {} commits are read", commits::MOST);
            self.warnings.push(warning);
        }
        Ok(())
    }

    /// Goes from the oldest on, so that a later word replaces an earlier one.
    fn take_sessions(&mut self, memwit: &Memwit, project: &Path) -> Result<()> {
        let roots = ProjectRoots::of(project);
        let mut found: Vec<(Client, Past)> = Vec::new();
        for &client in Client::value_variants() {
            let past = (client.wiring().past_sessions)(&roots);
            found.extend(past.into_iter().map(|past| (client, past)));
        }
        // One call takes many files, since it ends with work on the whole workspace. With a model, a
        // call has a limit on requests, and the sessions are read in their order.
        let has_model = memwit.has_model();
        found.sort_by_key(|(client, past)| {
            (
                (!has_model).then(|| (client.name(), past.root.clone())),
                past.began,
            )
        });
        let runs = found.chunk_by(|(a, one), (b, other)| a == b && one.root == other.root);
        let batches = runs.flat_map(|run| run.chunks(if has_model { 1 } else { BATCH }));

        let bar = progress::bar("Reading sessions", found.len() as u64);
        for batch in batches {
            let (client, first) = &batch[0];
            let mut sources = Vec::new();
            for (_, past) in batch {
                match past.source() {
                    Ok(source) => sources.push(source),
                    Err(error) => self.warnings.push(error.message),
                }
            }
            let root = Options::new().project_root(&first.root.to_string_lossy());
            let report = memwit.with_options(root).backfill(&sources, self.dry_run)?;
            self.note_sessions(*client, &report);
            bar.inc(batch.len() as u64);
            // A model that has failed is not asked again for each session.
            if self.error.is_some() {
                break;
            }
        }
        Ok(())
    }

    fn note_sessions(&mut self, client: Client, report: &Backfilled) {
        let sessions = report.sessions;
        if sessions > 0 {
            self.sessions += sessions;
            *self.clients.entry(client.name()).or_default() += sessions;
        }
        self.known_transcripts += report.known;
        self.recorded += report.recorded;
        self.remembered += report.remembered;
        self.error = report.error();
        self.note_warnings(report);
        for Left { path, reason } in &report.left {
            self.warnings.push(format!("{path} was left out: {reason}"));
        }
    }

    fn note_warnings(&mut self, report: &Report) {
        for warning in report.warnings() {
            if !self.warnings.iter().any(|known| known == warning) {
                self.warnings.push(warning.to_owned());
            }
        }
    }

    fn is_empty(&self) -> bool {
        self.sessions + self.commits + self.recorded == 0
    }

    /// Formats `2 sessions (codex 1, gemini 1) and 40 commits`.
    fn amount(&self) -> String {
        let mut sessions = count(self.sessions, "session");
        let clients = self.clients.iter().map(|(name, n)| format!("{name} {n}"));
        if !self.clients.is_empty() {
            sessions += &format!(" ({})", clients.collect::<Vec<_>>().join(", "));
        }
        format!("{sessions} and {}", count(self.commits, "commit"))
    }

    fn describe(&self) -> String {
        let known = self.known_transcripts + self.known_commits;
        let mut lines = vec![match (self.is_empty(), self.dry_run) {
            (true, _) if known == 0 => {
                "This project has no past sessions or commits to take in.".to_owned()
            }
            (true, _) => "There is nothing new to take in.".to_owned(),
            (false, true) => format!(
                "Dry run; nothing was written. It would take in {}.",
                self.amount()
            ),
            (false, false) => format!("Took in {}.", self.amount()),
        }];
        if self.remembered > 0 {
            let facts = count(self.remembered, "lasting fact");
            lines.push(format!(
                "The sessions gave {facts}; check with `memwit list`."
            ));
        }
        if known > 0 {
            lines.push(format!(
                "Already in memory: {} and {}.",
                count(self.known_transcripts, "transcript"),
                count(self.known_commits, "commit")
            ));
        }
        if self.noise_commits > 0 {
            let noise = count(self.noise_commits, "commit");
            lines.push(format!(
                "Left out as merges, fixups or bots' bumps: {noise}."
            ));
        }
        if !self.learned.is_empty() {
            lines.push(format!(
                "Among what was learned:\n{}",
                self.learned.join("\n")
            ));
        }
        if !self.dry_run && !self.is_empty() {
            lines.push("`memwit context` prints what the next session will be told, and `memwit view` lets you correct it.".to_owned());
        }
        lines.join("\n")
    }
}
