//! `memwit replay`, of one file or many.

use std::path::PathBuf;

use anyhow::Result;
use memwit::{ErrorKind, Memwit, Source};
use serde_json::{Value, json};

use super::globals::Globals;
use super::output::Output;
use super::{clients, input, progress, render};

/// The fields that are summed over the files' reports.
const TOTALS: [&str; 6] = [
    "recorded",
    "skipped_lines",
    "flushes",
    "notes",
    "remembered",
    "learned",
];

pub fn run(
    memwit: Memwit,
    files: &[PathBuf],
    session: Option<&str>,
    globals: &Globals,
) -> Result<Output> {
    // A name that is wrong stops it before anything is written.
    let open = |file| Ok((file, input::source(file as &PathBuf, &globals.clock())?));
    let mut sources = files.iter().map(open).collect::<Result<Vec<_>>>()?;
    if files.len() == 1 {
        let (_, source) = sources.remove(0);
        let report = progress::shown(memwit, "Replaying").replay(source, session)?;
        return Ok(Output::of(report, render::replay::describe));
    }
    // A later word has to replace an earlier one, whatever order the shell gave the names.
    let began = |file: &PathBuf| file.is_file().then(|| clients::began(file)).flatten();
    if files.iter().all(|file| began(file).is_some()) {
        sources.sort_by_cached_key(|(file, _)| began(file));
    }
    many(&memwit, sources, session)
}

fn many(
    memwit: &Memwit,
    sources: Vec<(&PathBuf, Source)>,
    session: Option<&str>,
) -> Result<Output> {
    let bar = progress::bar("Replaying", sources.len() as u64);
    let mut reports = Vec::new();
    let mut lines = Vec::new();
    for (file, source) in bar.wrap_iter(sources.into_iter()) {
        let file = file.to_string_lossy();
        let mut report = match memwit.replay(source, session) {
            Ok(replayed) => {
                lines.push(render::replay::in_brief(&file, &replayed));
                replayed.into_json()
            }
            // One bad file must not keep the others out.
            Err(error) if matches!(error.kind, ErrorKind::InvalidInput | ErrorKind::Limit) => {
                lines.push(format!("{file}: left out: {error}"));
                json!({ "error": error })
            }
            Err(error) => return Err(error.into()),
        };
        report["file"] = file.into();
        reports.push(report);
    }
    let mut json = json!({});
    for name in TOTALS {
        let figures = reports.iter().filter_map(|report| report[name].as_u64());
        json[name] = figures.sum::<u64>().into();
    }
    for name in ["changes", "warnings"] {
        let mut all: Vec<&Value> = Vec::new();
        for item in reports
            .iter()
            .filter_map(|report| report[name].as_array())
            .flatten()
        {
            all.extend((!all.contains(&item)).then_some(item));
        }
        json[name] = json!(all);
    }
    if let Some(error) = reports.iter().find_map(|report| report.get("error")) {
        json["error"] = error.clone();
    }
    let contexts = reports
        .iter_mut()
        .filter_map(|report| report.as_object_mut()?.remove("context"));
    json["context"] = contexts.last().unwrap_or_else(|| "".into());
    json["files"] = reports.into();
    let context = json["context"]
        .as_str()
        .filter(|context| !context.is_empty());
    lines.extend(
        context.map(|context| format!("\nThe next session starts with:\n\n{}", context.trim_end())),
    );
    let text = lines.join("\n");
    Ok(Output { json, text })
}
