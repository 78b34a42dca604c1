//! `memwit compact-messages`: compaction for an agent in any language.

use anyhow::{Context, Result, ensure};
use clap::Args;
use memwit::{ContextRequest, Memwit, MessagesRequest};
use serde_json::Value;

use super::input::{Given, stdin};
use super::output::{Output, invalid};

#[derive(Args)]
#[command(after_help = "\
Reads a JSON array of messages in the shape of OpenAI, Anthropic, Gemini or the AI SDK, records those
that are new, and prints the array to send. With --json it prints the whole report.

Example:
  memwit compact-messages --session chat-1 --budget 20000 < messages.json")]
pub struct CompactArgs {
    /// The session's name
    #[arg(long, value_name = "ID")]
    session: String,
    /// The most tokens that the messages may have
    #[arg(long, value_name = "N", required_unless_present = "context")]
    budget: Option<u64>,
    /// Leave this many of the newest turns as they are, if they fit
    #[arg(long, value_name = "N")]
    keep_turns: Option<u64>,
    /// What the provider counted for the request that gave the newest reply
    #[arg(long, value_name = "N")]
    input_tokens: Option<u64>,
    /// Attach what memory has on the user's newest message; --json also gives a briefing for the system text
    #[arg(long)]
    context: bool,
}

pub fn run(memwit: &Memwit, args: &CompactArgs) -> Result<Output> {
    let bytes = stdin("a JSON array of messages")?;
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    ensure!(
        !is_malformed,
        invalid("stdin is not UTF-8; save it as UTF-8")
    );
    let messages: Value =
        serde_json::from_str(&text).context(invalid("stdin must be one JSON array of messages"))?;
    let request = MessagesRequest::new()
        .given(args.budget, MessagesRequest::budget)
        .given(args.keep_turns, MessagesRequest::keep_turns)
        .given(args.input_tokens, MessagesRequest::input_tokens)
        .given(
            args.context.then(ContextRequest::new),
            MessagesRequest::context,
        );
    let report = memwit.compact_messages(&args.session, &messages, &request)?;
    Ok(Output::of(report, |report| report.messages.clone()))
}
