//! claude-mpm's files. Each item is learned, so the agent's file keeps its limits.

use std::collections::BTreeSet;

use memwit_types::Placement;

use super::intake::{Intake, Origin, Outcome, key};
use crate::base::error::Result;
use crate::base::markdown::Kind;
use crate::base::name::Name;
use crate::base::text::shorten;
use crate::memory::agent_file::{AgentFile, sections};
use crate::memory::fact::AGENT_SOURCE;
use crate::memory::item;
use crate::memory::item::Item;
use crate::memory::log::{Side, Standing};
use crate::storage::layout::FileKind;

/// The maximum length of a section's name.
const NAME_CHARS: usize = 200;

/// Parses the items in order, each with its section as its heading. The file has no place for a
/// subheading, so that is an item too.
fn read(source: &str) -> Vec<Item> {
    let sections = sections::parse(source);
    let mut items = item::of_markdown(FileKind::Agent, source);
    items.retain(|item| item.kind != Kind::Prose || !is_stamp(&item.text));
    let subheadings = sections.iter().flat_map(|section| &section.blocks);
    items.extend(
        subheadings
            .filter(|block| matches!(block.kind, Kind::Heading(_)) && !block.text.is_empty())
            .map(|block| Item {
                written: None,
                text: block.text.clone(),
                detail: None,
                heading: None,
                kind: Kind::Item,
                range: block.range.clone(),
                line: block.line,
            }),
    );
    items.sort_by_key(|item| item.line);
    let mut seen = BTreeSet::new();
    items.retain(|item| seen.insert(key(item)));
    for item in &mut items {
        let above =
            sections[..sections.partition_point(|section| section.heading.line < item.line)].last();
        let name = above
            .map(|section| section.name.trim_matches(['#', ' ']))
            .filter(|name| name.contains(char::is_alphanumeric));
        item.heading = Some(shorten(name.unwrap_or(sections::RECENT), NAME_CHARS));
    }
    items
}

fn is_stamp(text: &str) -> bool {
    !text.contains('\n')
        && text
            .trim_start_matches(['*', '_'])
            .to_lowercase()
            .starts_with("last updated")
}

pub fn take(intake: &mut Intake, origin: &Origin, source: &str, name: &Name) -> Result<Outcome> {
    let ws = intake.ws;
    let all = read(source);
    let path = ws.scope.agent_file(name);
    let label = format!("{AGENT_SOURCE}{name}");
    let mut agent = AgentFile::load(ws, name)?;
    if let Some(earlier) = intake.agents.get(name) {
        agent.file = earlier.file.clone();
    }
    let mut held: BTreeSet<String> = item::of_markdown(FileKind::Agent, agent.file.text())
        .iter()
        .map(key)
        .collect();
    // The log has a text once, under whichever agent's file it left first.
    let mut logged_elsewhere = BTreeSet::new();
    for item in &all {
        if let Standing::Live(entry) = intake.log.standing(&ws.scope.id(&item.text))? {
            let keys = if entry.source.as_ref() == Some(&label) {
                &mut held
            } else {
                &mut logged_elsewhere
            };
            keys.insert(key(item));
        }
    }
    let mut fresh = intake.fresh(FileKind::Agent, &path, &all, &held);
    fresh
        .items
        .retain(|item| !fresh.is_repeat || !logged_elsewhere.contains(&key(item)));

    let limits = ws.config.agent(name);
    let mut room = limits.sections.saturating_mul(limits.items_per_section);
    for (section, items) in by_section(&fresh.items) {
        // Code and tables would not survive being put on one line.
        let (mut listed, mut logged): (Vec<&Item>, Vec<&Item>) =
            items.into_iter().partition(|item| {
                matches!(item.kind, Kind::Item | Kind::Prose)
                    && (ws.scope.user().is_some() || intake.may_share(origin, item))
            });
        logged.extend(listed.drain(listed.len().min(limits.items_per_section).min(room)..));
        room -= listed.len();
        // The oldest is last in a section, and goes in first.
        for item in logged.into_iter().rev() {
            let side = if intake.may_share(origin, item) {
                Side::Shared
            } else {
                Side::Private
            };
            intake.remember_on(side, &item.text, Some(&label), origin.modified)?;
        }
        for item in listed.into_iter().rev() {
            agent.add(
                &mut intake.log,
                &item.text,
                Some(&Placement::Section(section.to_owned())),
            )?;
        }
    }
    if !fresh.items.is_empty() {
        intake.agents.insert(name.clone(), agent);
    }
    all.iter()
        .for_each(|item| intake.receipts.add(&path, &key(item)));
    Ok(Outcome::of(all.len(), fresh.items.len() as u64, &path))
}

/// Repeated sections are joined. The standard ones come first, so that they are the ones to get a
/// place.
fn by_section<'i>(items: &[&'i Item]) -> Vec<(&'i str, Vec<&'i Item>)> {
    let mut groups: Vec<(&str, Vec<&Item>)> = Vec::new();
    for run in items.chunk_by(|a, b| a.heading == b.heading) {
        let name = run[0].heading.as_deref().unwrap_or_default();
        match groups
            .iter_mut()
            .find(|(other, _)| other.eq_ignore_ascii_case(name))
        {
            Some((_, items)) => items.extend(run),
            None => groups.push((name, run.to_vec())),
        }
    }
    groups.sort_by_key(|(name, _)| sections::rank(name).is_none());
    groups
}
