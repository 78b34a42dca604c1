//! The reports of flushing, compression, curation, compaction and maintenance.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::count;

#[derive(Deserialize)]
pub struct Verdict {
    reasons: Vec<String>,
    figures: BTreeMap<String, Option<Figure>>,
}

#[derive(Deserialize)]
struct Figure {
    value: i64,
    threshold: i64,
}

pub fn should_flush(verdict: &Verdict) -> String {
    let mut lines = vec![match &verdict.reasons[..] {
        [] => "No flush is needed.".to_owned(),
        reasons => format!("A flush is needed: {}.", reasons.join(", ")),
    }];
    for (trigger, figure) in &verdict.figures {
        lines.extend(
            figure
                .iter()
                .map(|Figure { value, threshold }| format!("  {trigger}: {value} of {threshold}")),
        );
    }
    lines.join("\n")
}

#[derive(Deserialize)]
pub struct Flushed {
    path: String,
    #[serde(flatten)]
    turn: Turn,
}

#[derive(Deserialize)]
#[serde(tag = "turn", rename_all = "kebab-case")]
enum Turn {
    Saved { notes: u64, notes_path: String },
    Nothing,
    NoModel,
    Due,
    Failed,
}

pub fn flush(report: &Flushed) -> String {
    let turn = match &report.turn {
        Turn::Saved { notes, notes_path } => {
            format!("\nSaved {} to {notes_path}.", count(*notes, "note"))
        }
        Turn::Nothing => "\nThe silent turn found nothing to save.".to_owned(),
        Turn::Due | Turn::Failed => "\nThe silent turn is still due.".to_owned(),
        Turn::NoModel => String::new(),
    };
    format!("Wrote {}.{turn}", report.path)
}

#[derive(Deserialize)]
#[serde(tag = "action", rename_all = "lowercase")]
pub enum Outcome {
    Compressed {
        path: String,
        model_id: String,
    },
    Compacted {
        path: String,
        model_id: String,
        through_seq: u64,
    },
    Curated {
        added: u64,
        replaced: u64,
        retired: u64,
        model_id: String,
    },
    Skipped {
        reason: Skip,
    },
    /// A job that failed has an error, which says it all.
    #[serde(other)]
    Unfinished,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Skip {
    NoContextDir,
    Cooldown,
    Busy,
    Empty,
    Backoff,
    DailyCap,
    NoModel,
}

impl Outcome {
    fn describe(&self, job: &str) -> String {
        match self {
            Self::Compressed { path, model_id } => format!("Compressed into {path} ({model_id})."),
            Self::Compacted {
                path,
                model_id,
                through_seq,
            } => {
                format!("Compacted the log through memory {through_seq} into {path} ({model_id}).")
            }
            Self::Curated {
                added,
                replaced,
                retired,
                model_id,
            } => {
                format!(
                    "Added {}, replaced {replaced} and retired {retired} ({model_id}).",
                    count(*added, "fact")
                )
            }
            Self::Skipped { reason } => format!("Skipped {job}: {}.", reason.in_words()),
            Self::Unfinished => String::new(),
        }
    }
}

impl Skip {
    fn in_words(&self) -> &'static str {
        match self {
            Self::NoContextDir => "there is no workspace; run `memwit init`",
            Self::Cooldown => "one ran a moment ago; --force overrides this",
            Self::Busy => "another process is doing it",
            Self::Empty => "nothing is waiting",
            Self::Backoff => "the model failed a moment ago; --force overrides this",
            Self::NoModel => "it needs a model; name one with --model, such as claude-code",
            Self::DailyCap => "today's cap on model use is reached",
        }
    }
}

pub fn compress(outcome: &Outcome) -> String {
    outcome.describe("compression")
}

pub fn curate(outcome: &Outcome) -> String {
    outcome.describe("curation")
}

pub fn compact(outcome: &Outcome) -> String {
    outcome.describe("compaction")
}

#[derive(Deserialize)]
pub struct Maintained {
    turns: Vec<IgnoredAny>,
    compress: Outcome,
    curate: Option<Outcome>,
    compact: Option<Outcome>,
    meaning: Option<Embedded>,
}

#[derive(Deserialize)]
struct Embedded {
    embedded: u64,
    waiting: u64,
}

fn embedded(report: &Embedded) -> String {
    let done = format!(
        "Embedded {} for search by meaning",
        count(report.embedded, "text")
    );
    match (report.embedded, report.waiting) {
        (0, 0) => String::new(),
        (_, 0) => format!("{done}."),
        (_, waiting) => format!("{done}; {waiting} more wait for the next run."),
    }
}

pub fn maintain(report: &Maintained) -> String {
    let turns = report.turns.len() as u64;
    let mut lines =
        Vec::from_iter((turns > 0).then(|| format!("Ran {}.", count(turns, "silent turn"))));
    lines.push(compress(&report.compress));
    lines.extend(report.curate.iter().map(curate));
    lines.extend(report.compact.iter().map(compact));
    lines.extend(report.meaning.iter().map(embedded));
    lines.retain(|line| !line.is_empty());
    lines.join("\n")
}

#[derive(Deserialize)]
pub struct MaintainedAll {
    users: u64,
    maintained: u64,
}

pub fn maintain_all(report: &MaintainedAll) -> String {
    format!(
        "Maintained shared memory, and {} of {}.",
        report.maintained,
        count(report.users, "user")
    )
}
