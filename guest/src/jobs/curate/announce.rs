//! Telling the person which facts a model has retired. That happens in the background, so the news
//! waits for the next session's start.

use serde::{Deserialize, Serialize};

use crate::base::advice;
use crate::base::error::Result;
use crate::base::id::Id;
use crate::base::text::{clean, one_line, shorten_at_word};
use crate::memory::log::{Log, Standing};
use crate::storage::workspace::{Transaction, Workspace};

const FACTS_QUOTED: usize = 3;
const FACT_CHARS: usize = 60;

#[derive(Default, Serialize, Deserialize)]
struct Unannounced {
    ids: Vec<Id>,
}

pub fn add(ws: &Workspace, ids: &[Id], change: &mut Transaction) -> Result<()> {
    if !ids.is_empty() {
        let path = ws.scope.unannounced();
        let mut waiting: Unannounced = ws.read_state(&path)?;
        waiting.ids.extend_from_slice(ids);
        change.put_json(&path, &waiting);
    }
    Ok(())
}

/// Takes the announcement, so that it is made once. It stays for a later start while another holds
/// the write lock.
pub fn take(ws: &Workspace) -> Result<Option<String>> {
    let path = ws.scope.unannounced();
    let lock = ws.stat(&path)?.and_then(|_| ws.try_write_lock(&ws.scope));
    if lock.is_none() {
        return Ok(None);
    }
    let waiting: Unannounced = ws.read_state(&path)?;
    let news = sentence(&Log::open(ws)?, &waiting.ids)?;
    ws.remove_now(&path).map(|()| news)
}

/// Words the announcement. Returns `None` if none of `ids` is still retired.
pub fn sentence(log: &Log, ids: &[Id]) -> Result<Option<String>> {
    let mut texts = Vec::new();
    let mut names = Vec::new();
    for id in ids {
        if let Standing::Retired { text, .. } = log.standing(id)?
            && !text.is_empty()
        {
            texts.push(format!(
                "\"{}\"",
                shorten_at_word(&one_line(&clean(&text)), FACT_CHARS)
            ));
            // A shell would take `#` for the start of a comment.
            names.push(id.as_str().trim_start_matches('#'));
        }
    }
    if texts.len() > FACTS_QUOTED {
        texts.truncate(FACTS_QUOTED);
        texts.push(format!("and {} more", names.len() - FACTS_QUOTED));
    }
    Ok((!names.is_empty()).then(|| {
        format!(
            "the model retired {} (undo: {})",
            texts.join(", "),
            advice::call(format!("restore {}", names.join(" ")), "`restore`")
        )
    }))
}
