//! Having the model add to the ledger what no rule can tell: what was tried, and why.

use super::fit::Limits;
use crate::base::error::Result;
use crate::base::markdown::strip_marker;
use crate::base::name::Name;
use crate::base::text::{clean, digest, one_line, shorten_at_word};
use crate::base::time::Timestamp;
use crate::clients::chat::Message;
use crate::memory::view::View;
use crate::storage::layout::FileKind;
use crate::summarise::ledger::Ledger;
use crate::summarise::model::{JobName, Model, Outcome, Prompt};

const LOCK_WAIT_MS: u32 = 30_000;
/// About a quarter of the ledger's room, and no more than a model writes well.
const BUDGET_TOKENS_PER_BYTE: usize = 4;
const BYTES: (usize, usize) = (160, 6_000);

/// Asks the model for a summary of `messages`. Returns `None` if there is no model or it fails.
pub fn summary(
    view: &View,
    session: &Name,
    ledger: &Ledger,
    messages: &[Message],
    limits: &Limits,
) -> Result<Option<Vec<String>>> {
    let ws = view.ws;
    let Some(model) = Model::get(ws, None)? else {
        return Ok(None);
    };
    let lock = ws.job_lock_within(&JobName::Messages.to_string(), LOCK_WAIT_MS)?;
    if lock.is_none() || ws.is_erased()? {
        return Ok(None);
    }
    let bytes = (limits.budget / BUDGET_TOKENS_PER_BYTE).clamp(BYTES.0, BYTES.1);
    let input = input(view, ledger.summary(), messages, model.input_bytes(bytes));
    let prompt = Prompt {
        job: JobName::Messages,
        system: format!(
            include_str!("../../../prompts/messages.md"),
            words = bytes / 7
        ),
        chunk: format!("{} {}", session.stem(), digest(&[&input])),
        input,
        order: "Now write the list.",
        output_bytes: bytes,
    };
    Ok(match model.ask(&prompt, false, items)?.0 {
        Outcome::Accepted(items) => Some(items),
        Outcome::Failed(failure) => {
            ws.warn(format!(
                "the ledger was made without the model: {}",
                failure.error
            ));
            None
        }
        Outcome::GiveUp | Outcome::TooLong | Outcome::Withheld(_) => None,
    })
}

/// Builds the model's input from the earlier summary and the newest messages, shortening the
/// longest until all fit.
fn input(view: &View, earlier: &[String], messages: &[Message], bytes: usize) -> String {
    let earlier: String = earlier
        .iter()
        .map(|it| format!("earlier: {it}\n"))
        .collect();
    let earlier = &earlier[..earlier.floor_char_boundary(bytes / 2)];
    let bytes = bytes - earlier.len();
    let mut said = Vec::new();
    for event in messages
        .iter()
        .flat_map(|it| it.events(Timestamp::default()))
    {
        let speaker = if event.relayed {
            "notification".to_owned()
        } else {
            event.kind.to_string()
        };
        let text = view.text(FileKind::Session, &clean(&event.text));
        let text = text.filter(|text| !text.is_empty());
        said.extend(text.map(|text| format!("{speaker}: {}", one_line(&text))));
    }
    let size = |longest: usize| -> usize { said.iter().map(|it| it.len().min(longest) + 1).sum() };
    let mut longest = said.iter().map(String::len).max().unwrap_or(0);
    while longest > 80 && size(longest) > bytes {
        longest = longest * 3 / 4;
    }
    let lines: Vec<String> = said
        .iter()
        .map(|line| shorten_at_word(line, longest))
        .collect();
    let all = lines.join("\n");
    earlier.to_owned() + &all[all.ceil_char_boundary(all.len().saturating_sub(bytes))..]
}

fn items(reply: &str) -> std::result::Result<Vec<String>, String> {
    let items = reply.lines().filter_map(|line| strip_marker(line.trim()));
    let items: Vec<String> = items
        .map(|item| one_line(&clean(item)))
        .filter(|item| !item.is_empty())
        .collect();
    if items.is_empty() {
        return Err("it had no lines that start with \"- \"".to_owned());
    }
    Ok(items)
}
