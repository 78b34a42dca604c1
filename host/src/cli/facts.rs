//! The commands that write and list facts.

use anyhow::Result;
use memwit::{ListRequest, Memwit, NewFact};

use super::input::{Given, stdin};
use super::output::Output;
use super::render;

#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  memwit remember 'The API listens on port 8443' --source ops
  memwit remember 'The API listens on port 443' --replaces P-4K7QX2MD
  memwit remember 'No deploys during the audit' --expires 2026-04-01 --tag ops
  memwit remember 'Push to a branch, never to main' --when 'git push'
  memwit remember --global 'Answer in British English'
  memwit remember --jsonl < facts.jsonl"#)]
pub struct RememberArgs {
    /// The fact
    #[arg(allow_hyphen_values = true, required_unless_present = "jsonl")]
    text: Option<String>,
    /// Where it came from
    #[arg(long)]
    source: Option<String>,
    /// An item that this one supersedes
    #[arg(long, value_name = "ID")]
    replaces: Option<String>,
    /// A label to list it by; may be repeated
    #[arg(long = "tag", value_name = "TAG")]
    tags: Vec<String>,
    /// Remind the agent of it before a call with these words or this path; may be repeated
    #[arg(long = "when", value_name = "TRIGGER", allow_hyphen_values = true)]
    triggers: Vec<String>,
    /// Leave it out from this date or instant on
    #[arg(long, value_name = "DATE")]
    expires: Option<String>,
    /// Keep it out of git
    #[arg(long)]
    private: bool,
    /// Read many from stdin, one {"text", "at"?, "source"?, "ref"?} a line
    #[arg(long, conflicts_with_all = ["text", "source", "replaces", "tags", "triggers", "expires", "private"])]
    jsonl: bool,
}

pub fn remember(memwit: &Memwit, args: &RememberArgs) -> Result<Output> {
    let Some(text) = &args.text else {
        let memories = stdin("memories, one JSON object a line")?;
        return Ok(Output::of(
            memwit.remember_many(memories)?,
            render::items::remember_many,
        ));
    };
    let fact = NewFact::new()
        .text(text)
        .tags(&borrowed(&args.tags))
        .triggers(&borrowed(&args.triggers))
        .private(args.private)
        .given(args.source.as_deref(), NewFact::source)
        .given(args.replaces.as_deref(), NewFact::replaces)
        .given(args.expires.as_deref(), NewFact::expires);
    Ok(Output::rendered(memwit.add_fact(&fact)?))
}

pub fn borrowed(texts: &[String]) -> Vec<&str> {
    texts.iter().map(String::as_str).collect()
}

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  memwit list --origin inferred
  memwit list --private --text migration
  memwit list --kind session --file src/fines.ts --since 2026-03-01")]
pub struct ListArgs {
    /// fact, forgotten, session or commit [default: fact]
    #[arg(long)]
    kind: Option<String>,
    /// The most items to print [default: 50]
    #[arg(long, value_name = "N")]
    limit: Option<u64>,
    /// Go on from where an earlier page ended
    #[arg(long)]
    cursor: Option<String>,
    /// Only stated, agent, curated, inferred, counted or imported facts
    #[arg(long)]
    origin: Option<String>,
    /// Only what came from this session
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Only what belongs to this branch
    #[arg(long)]
    branch: Option<String>,
    /// Only what has all of these words
    #[arg(long, value_name = "WORDS")]
    text: Option<String>,
    /// Only the facts that name this file, or the sessions and commits that changed it
    #[arg(long, value_name = "PATH")]
    file: Option<String>,
    /// Only facts with this tag
    #[arg(long)]
    tag: Option<String>,
    /// Only pinned facts
    #[arg(long)]
    pinned: bool,
    /// Only facts that git has
    #[arg(long)]
    shared: bool,
    /// Only facts that git does not have
    #[arg(long, conflicts_with = "shared")]
    private: bool,
    /// Only from this date or instant on
    #[arg(long, value_name = "DATE")]
    since: Option<String>,
    /// Only up to and including this date or instant
    #[arg(long, value_name = "DATE")]
    until: Option<String>,
}

pub fn list(memwit: &Memwit, args: &ListArgs) -> Result<Output> {
    let request = ListRequest::new()
        .given(args.kind.as_deref(), ListRequest::kind)
        .given(args.limit, ListRequest::limit)
        .given(args.cursor.as_deref(), ListRequest::cursor)
        .given(args.origin.as_deref(), ListRequest::origin)
        .given(args.session.as_deref(), ListRequest::session)
        .given(args.branch.as_deref(), ListRequest::branch)
        .given(args.text.as_deref(), ListRequest::text)
        .given(args.file.as_deref(), ListRequest::file)
        .given(args.tag.as_deref(), ListRequest::tag)
        .given(args.pinned.then_some(true), ListRequest::pinned)
        .given(
            (args.shared || args.private).then_some(args.shared),
            ListRequest::shared,
        )
        .given(args.since.as_deref(), ListRequest::since)
        .given(args.until.as_deref(), ListRequest::until);
    Ok(Output::rendered(memwit.list(&request)?))
}

#[derive(clap::Args)]
pub struct Ids {
    /// As list prints them; leave out the #, which starts a shell comment
    #[arg(required = true, value_name = "ID")]
    ids: Vec<String>,
}

pub fn pin(memwit: &Memwit, Ids { ids }: &Ids, pinned: bool) -> Result<Output> {
    Ok(Output::of(
        memwit.pin(&ids.join(" "), pinned)?,
        render::facts::pin,
    ))
}

pub fn restore(memwit: &Memwit, Ids { ids }: &Ids) -> Result<Output> {
    Ok(Output::of(
        memwit.restore(&borrowed(ids))?,
        render::facts::restore,
    ))
}
