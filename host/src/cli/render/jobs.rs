//! The answers of flushing, compression, curation, compaction and maintenance.

use memwit::types::{
    Action, Compacted, Compressed, Curated, Embedded, Figure, Reason, TurnOutcome,
};
use memwit::{Flushed, Maintained, MaintainedAll, Verdict};

use super::count;

pub fn should_flush(verdict: &Verdict) -> String {
    let reasons: Vec<&str> = verdict.reasons.iter().map(|it| it.as_str()).collect();
    let mut lines = vec![match &reasons[..] {
        [] => "No flush is needed.".to_owned(),
        reasons => format!("A flush is needed: {}.", reasons.join(", ")),
    }];
    let figures = verdict.figures;
    for (trigger, figure) in [
        ("events", Some(figures.events)),
        ("minutes", Some(figures.minutes)),
        ("tokens", figures.tokens),
    ] {
        if let Some(Figure { value, threshold }) = figure {
            lines.push(format!("  {trigger}: {value} of {threshold}"));
        }
    }
    lines.join("\n")
}

pub fn flush(flushed: &Flushed) -> String {
    let turn = match flushed.turn {
        TurnOutcome::Saved => {
            format!(
                "\nSaved {} to {}.",
                count(flushed.notes, "note"),
                text(&flushed.notes_path)
            )
        }
        TurnOutcome::Nothing => "\nThe silent turn found nothing to save.".to_owned(),
        TurnOutcome::Due | TurnOutcome::Failed => "\nThe silent turn is still due.".to_owned(),
        TurnOutcome::NoModel => String::new(),
    };
    format!("Wrote {}.{turn}", flushed.path)
}

fn text(given: &Option<String>) -> &str {
    given.as_deref().unwrap_or_default()
}

/// Empty for a job that failed, whose error says it all.
fn skipped(job: &str, action: Action, reason: Option<Reason>) -> String {
    let why = match reason.filter(|_| action == Action::Skipped) {
        Some(Reason::NoContextDir) => "there is no workspace; run `memwit init`",
        Some(Reason::Cooldown) => "one ran a moment ago; --force overrides this",
        Some(Reason::Busy) => "another process is doing it",
        Some(Reason::Empty) => "nothing is waiting",
        Some(Reason::Backoff) => "the model failed a moment ago; --force overrides this",
        Some(Reason::NoModel) => "it needs a model; name one with --model, such as claude-code",
        Some(Reason::DailyCap) => "today's cap on model use is reached",
        _ => return String::new(),
    };
    format!("Skipped {job}: {why}.")
}

pub fn compress(job: &Compressed) -> String {
    match job.action {
        Action::Compressed => format!(
            "Compressed into {} ({}).",
            text(&job.path),
            text(&job.model_id)
        ),
        other => skipped("compression", other, job.reason),
    }
}

pub fn curate(job: &Curated) -> String {
    match job.action {
        Action::Curated => format!(
            "Added {}, replaced {} and retired {} ({}).",
            count(job.added, "fact"),
            job.replaced,
            job.retired,
            text(&job.model_id)
        ),
        other => skipped("curation", other, job.reason),
    }
}

pub fn compact(job: &Compacted) -> String {
    match job.action {
        Action::Compacted => format!(
            "Compacted the log through memory {} into {} ({}).",
            job.through_seq.unwrap_or_default(),
            text(&job.path),
            text(&job.model_id)
        ),
        other => skipped("compaction", other, job.reason),
    }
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

pub fn maintain_all(report: &MaintainedAll) -> String {
    format!(
        "Maintained shared memory, and {} of {}.",
        report.maintained,
        count(report.users, "user")
    )
}
