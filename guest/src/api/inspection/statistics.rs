//! How much a memory holds, and how it has grown.

use std::collections::BTreeMap;

use memwit_types::{Day, FolderSize, Statistics, StatisticsRequest};

use crate::base::error::Result;
use crate::base::time::Timestamp;
use crate::memory::view::View;
use crate::recall::list;
use crate::recall::search::{self, Budget};
use crate::storage::workspace::Workspace;
use crate::summarise::model::Spend;

const DAY_MS: i64 = 86_400_000;
const MOST_DAYS: u32 = 3_660;

pub fn statistics(ws: &Workspace, request: StatisticsRequest) -> Result<Statistics> {
    ws.require()?;
    let views = [View::open(ws)?];
    let facts = list::facts(&views)?;
    let sessions: Vec<i64> = search::with_cards(&views[0], Budget::CARDS, |cards| {
        Ok(cards.findable().map(|it| it.content.ended).collect())
    })?;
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
    for &ended in sessions.iter().filter(|ended| **ended >= start) {
        days.entry(ws.local(ended).date())
            .and_modify(|day| day.sessions += 1);
    }
    let times = facts
        .iter()
        .map(|fact| Timestamp::of_answer(&fact.at).millis());
    for at in times.filter(|at| *at >= start) {
        days.entry(ws.local(at).date())
            .and_modify(|day| day.facts += 1);
    }
    Ok(Statistics {
        facts: facts.len() as u32,
        pinned: facts.iter().filter(|fact| fact.pinned).count() as u32,
        shared: facts.iter().filter(|fact| fact.shared).count() as u32,
        sessions: sessions.len() as u32,
        disk: disk(ws)?,
        days: days.into_values().collect(),
    })
}

/// Measures each folder at the top of the caller's scope. Its other files count as `.`.
fn disk(ws: &Workspace) -> Result<Vec<FolderSize>> {
    let mut folders = BTreeMap::<String, FolderSize>::new();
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
