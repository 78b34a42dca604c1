//! A model's summary, checked and repaired.

use std::collections::BTreeMap;

use crate::base::markdown::strip_marker;
use crate::base::path::relative_path;
use crate::memory::summary::{Heading, Summary, TouchedFile};
use crate::summarise::model::reply::{Input, sections};

/// Parses the summary in a tidied reply. `recorded` lists the files that the events name, which
/// stay whatever the model says.
pub(super) fn check(
    reply: &str,
    input: &str,
    recorded: &[TouchedFile],
    root: Option<&str>,
) -> Result<Summary, String> {
    let input = Input::new(input);
    let mut lists = BTreeMap::<Heading, Vec<String>>::new();
    let mut current = None;
    for section in sections(reply) {
        // Items under a heading of the model's own still belong to the section before.
        current = section
            .heading
            .as_deref()
            .and_then(place_of)
            .or(current.map(|_| Heading::Threads));
        let Some(place) = current else { continue };
        let items = if section.items.is_empty() {
            section
                .prose
                .into_iter()
                .filter(|line| input.supports(line))
                .collect()
        } else {
            section.items
        };
        lists
            .entry(place)
            .or_default()
            .extend(items.into_iter().filter(|item| {
                !input.is_chat(item) || (place == Heading::Questions && item.ends_with('?'))
            }));
    }
    if current.is_none() {
        return Err("it had none of the four headings".into());
    }
    let [decisions, questions, files, threads] =
        Heading::ALL.map(|heading| lists.remove(&heading).unwrap_or_default());
    let ground = |items: Vec<String>| {
        items
            .iter()
            .map(|item| input.ground(item))
            .filter(|item| !item.is_empty())
            .collect()
    };
    let mut summary = Summary {
        cited: Vec::new(),
        decisions: ground(decisions),
        questions: ground(questions),
        files: Vec::new(),
        threads: ground(threads),
    };
    for (path, action) in files.iter().map(|item| split_file(item)) {
        let relative = relative_path(path.trim_start_matches("./"), root);
        if input.has_path(&relative) && !summary.files.iter().any(|file| file.path == relative) {
            let known = recorded.iter().find(|file| file.path == relative);
            let verb = known.map(|file| file.verb.clone()).unwrap_or_default();
            summary.files.push(TouchedFile {
                path: relative,
                verb,
                action: input.ground(action),
            });
        }
    }
    if summary.is_empty() {
        return Err("it had no item under its headings that the input bears out".into());
    }
    let missing: Vec<_> = recorded
        .iter()
        .filter(|file| !summary.files.iter().any(|kept| kept.path == file.path))
        .cloned()
        .collect();
    summary.files.extend(missing);
    Ok(summary)
}

fn place_of(title: &str) -> Option<Heading> {
    let title = title.to_lowercase();
    let nouns = Heading::ALL
        .into_iter()
        .zip(["decision", "question", "file", "thread"]);
    let by_name = Heading::ALL
        .into_iter()
        .find(|heading| title.contains(&heading.to_string().to_lowercase()));
    by_name.or_else(|| {
        nouns
            .into_iter()
            .find(|(_, noun)| title.contains(noun))
            .map(|(heading, _)| heading)
    })
}

fn split_file(item: &str) -> (&str, &str) {
    let item = strip_marker(item).unwrap_or(item);
    let item = ["path:", "Path:", "**path**:", "**path:**"]
        .iter()
        .find_map(|label| item.strip_prefix(label))
        .unwrap_or(item);
    let splits = [" — ", " – ", " -- ", " - ", "—", ": ", " ("]
        .into_iter()
        .filter_map(|sign| item.split_once(sign));
    let (path, action) = splits
        .min_by_key(|(path, _)| path.len())
        .unwrap_or((item, ""));
    let action = if action.contains('(') {
        action
    } else {
        action.trim_end_matches(')')
    };
    (path.trim_matches([' ', '`', '*', '"']), action.trim())
}

/// Makes sure that `summary` has every citation of the input.
pub(super) fn restore_citations(summary: &mut Summary, input: &str) {
    let Summary {
        decisions,
        questions,
        files,
        threads,
        ..
    } = summary;
    let actions = files.iter_mut().map(|file| &mut file.action);
    let mut items: Vec<&mut String> = actions
        .chain(threads.iter_mut())
        .chain(questions)
        .chain(decisions)
        .collect();
    let homeless = Input::new(input).restore_citations(&mut items);
    summary.threads.extend(homeless);
    // What remains stood in the middle of a long event, which the input leaves out.
    summary.cited.retain(|id| !input.contains(id.as_str()));
}
