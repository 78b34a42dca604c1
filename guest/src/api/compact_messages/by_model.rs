//! Having the model retell the older messages. The opening and the request in hand stay word for word.

use super::digest::{Digest, Part, is_summary};
use crate::base::error::Result;
use crate::base::markdown::strip_marker;
use crate::base::name::Name;
use crate::base::text::{clean, digest, one_line, shorten_at_word};
use crate::base::time::Timestamp;
use crate::memory::message::Message;
use crate::memory::view::View;
use crate::storage::layout::FileKind;
use crate::storage::workspace::Workspace;
use crate::summarise::model::{JobName, Model, Outcome, Prompt};

const LOCK_WAIT_MS: u32 = 30_000;
/// The model's lines get about half of the summary's room.
const BYTES_PER_TOKEN_OF_ROOM: usize = 2;

/// Leaves the digest as it is if there is no model, or if the model fails.
pub fn rewrite(
    ws: &Workspace,
    session: &Name,
    lines: &mut Digest,
    messages: &[Message],
    room: usize,
) -> Result<()> {
    let Some(model) = Model::get(ws, None)? else {
        return Ok(());
    };
    let lock = ws.job_lock_within(&JobName::Messages.to_string(), LOCK_WAIT_MS)?;
    if lock.is_none() || ws.is_erased()? {
        return Ok(());
    }
    let bytes = room * BYTES_PER_TOKEN_OF_ROOM;
    let input = input(&View::open(ws)?, lines, messages, model.input_bytes(bytes));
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
    match model.ask(&prompt, false, items)?.0 {
        Outcome::Accepted(items) => {
            lines
                .lines
                .retain(|(part, _)| !matches!(part, Part::Retold | Part::Agent));
            lines
                .lines
                .extend(items.into_iter().map(|item| (Part::Retold, item)));
        }
        Outcome::Failed(failure) => ws.warn(format!(
            "the summary was made without the model: {}",
            failure.error
        )),
        Outcome::GiveUp | Outcome::TooLong | Outcome::Withheld(_) => {}
    }
    Ok(())
}

/// Gives the earlier summary and the messages, with the longest ones shortened until all fit.
fn input(view: &View, lines: &Digest, messages: &[Message], bytes: usize) -> String {
    let retold = lines.lines.iter().filter(|(part, _)| *part == Part::Retold);
    let mut said: Vec<String> = retold.map(|(_, line)| format!("earlier: {line}")).collect();
    for message in messages.iter().filter(|message| !is_summary(message)) {
        for event in message.events(Timestamp::default()) {
            let text = view
                .text(FileKind::Session, &clean(&event.text))
                .filter(|text| !text.is_empty());
            said.extend(text.map(|text| format!("{}: {}", event.kind, one_line(&text))));
        }
    }
    let mut longest = said.iter().map(String::len).max().unwrap_or(0);
    while longest > 80
        && said
            .iter()
            .map(|line| line.len().min(longest) + 1)
            .sum::<usize>()
            > bytes
    {
        longest = longest * 3 / 4;
    }
    let lines: Vec<String> = said
        .iter()
        .map(|line| shorten_at_word(line, longest))
        .collect();
    let all = lines.join("\n");
    all[all.ceil_char_boundary(all.len().saturating_sub(bytes))..].to_owned()
}

fn items(reply: &str) -> std::result::Result<Vec<String>, String> {
    let items = reply.lines().filter_map(|line| strip_marker(line.trim()));
    let items: Vec<String> = items
        .map(one_line)
        .filter(|item| !item.is_empty())
        .collect();
    if items.is_empty() {
        return Err("it had no lines that start with \"- \"".to_owned());
    }
    Ok(items)
}
