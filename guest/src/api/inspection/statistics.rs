//! How much a memory holds, and how it has grown.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::base::error::Result;
use crate::base::json::json_argument;
use crate::memory::card::deck::Deck;
use crate::memory::view::View;
use crate::recall::list;
use crate::storage::workspace::Workspace;
use crate::summarise::model::Spend;

const DAY_MS: i64 = 86_400_000;
const MOST_DAYS: u32 = 3_660;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Request {
    days: Option<u32>,
}

#[derive(Debug, Default, Serialize)]
struct Usage {
    folder: String,
    files: u64,
    bytes: u64,
}

#[derive(Debug, Default, Serialize)]
struct Day {
    date: String,
    sessions: u64,
    facts: u64,
    calls: u64,
    tokens: u64,
    cost_usd: Option<f64>,
}

#[derive(Debug, Serialize)]
pub struct Statistics {
    facts: usize,
    pinned: usize,
    shared: usize,
    sessions: usize,
    disk: Vec<Usage>,
    /// The oldest comes first, and today last.
    days: Vec<Day>,
}

pub fn statistics(ws: &Workspace, request: &str) -> Result<Statistics> {
    let request: Request = json_argument("request", request)?;
    ws.require()?;
    let views = [View::open(ws)?];
    let facts = list::facts(&views)?;
    let deck = Deck::of(&views[0])?;
    let spend = Spend::load(ws)?;
    let mut days = BTreeMap::new();
    for back in 0..request.days.unwrap_or(30).min(MOST_DAYS) {
        let date = ws
            .local(ws.now().millis() - i64::from(back) * DAY_MS)
            .date();
        let spent = spend.days.get(&date).cloned().unwrap_or_default();
        let day = Day {
            date: date.clone(),
            calls: spent.calls,
            tokens: spent.tokens,
            cost_usd: spent.cost_usd,
            ..Day::default()
        };
        days.insert(date, day);
    }
    let start = ws.now().millis() - (days.len() as i64 + 1) * DAY_MS;
    for entry in deck.with_cards().filter(|entry| entry.ended >= start) {
        days.entry(ws.local(entry.ended).date())
            .and_modify(|day| day.sessions += 1);
    }
    for fact in facts.iter().filter(|fact| fact.at.millis() >= start) {
        days.entry(ws.local(fact.at.millis()).date())
            .and_modify(|day| day.facts += 1);
    }
    Ok(Statistics {
        facts: facts.len(),
        pinned: facts.iter().filter(|fact| fact.pinned).count(),
        shared: facts.iter().filter(|fact| fact.shared).count(),
        sessions: deck.with_cards().count(),
        disk: disk(ws)?,
        days: days.into_values().collect(),
    })
}

/// Gives the size of each folder at the top of the caller's scope. Its other files count as `.`.
fn disk(ws: &Workspace) -> Result<Vec<Usage>> {
    let mut folders = BTreeMap::<String, Usage>::new();
    for file in ws.list(ws.scope.root(), true)? {
        let relative = ws.scope.relative(&file.path);
        let folder = relative.split_once('/').map_or(".", |(folder, _)| folder);
        let usage = folders.entry(folder.to_owned()).or_default();
        folder.clone_into(&mut usage.folder);
        usage.files += 1;
        usage.bytes += file.size;
    }
    Ok(folders.into_values().collect())
}
