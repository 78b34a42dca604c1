//! `memwit forget`.

use anyhow::Result;
use memwit::{ForgetRequest, Memwit};
use serde_json::{Value, json};

use super::global;
use super::input::{self, Given};
use super::output::{Output, invalid};

/// One call names one sort of thing, so that `--session` cannot be mistaken for a filter.
#[derive(clap::Args)]
#[group(skip)]
#[command(group(clap::ArgGroup::new("what").required(true)))]
pub struct Args {
    /// As recall prints it, or a commit's hash; leave out the #, which starts a shell comment
    #[arg(value_name = "ID", group = "what")]
    ids: Vec<String>,
    /// Take all of this session, and of its subagents'; may be repeated
    #[arg(long = "session", value_name = "NAME", group = "what")]
    sessions: Vec<String>,
    /// Erase these characters wherever they stand; - reads them from stdin
    #[arg(long, value_name = "TEXT", group = "what", allow_hyphen_values = true)]
    value: Option<String>,
    /// Also erase the text from every file; git history and paraphrases are out of reach
    #[arg(long)]
    purge: bool,
    /// List what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Allow a purge that changes many items
    #[arg(long)]
    force: bool,
}

pub fn run(memwit: &Memwit, args: Args) -> Result<Output> {
    let value = match args.value.as_deref() {
        Some("-") => Some(
            String::from_utf8(input::stdin("the value to erase")?)
                .map_err(|_| invalid("the value on stdin is not UTF-8; give it as text"))?,
        ),
        // With hyphens allowed, a forgotten value would swallow the very flag that makes it safe.
        Some(flag @ ("--dry-run" | "--purge" | "--force" | "--json")) => {
            anyhow::bail!(invalid(format!(
                "--value needs the text to erase, before {flag}"
            )))
        }
        _ => args.value,
    };
    let ids: Vec<&str> = args.ids.iter().map(String::as_str).collect();
    let sessions: Vec<&str> = args.sessions.iter().map(String::as_str).collect();
    let request = ForgetRequest::new()
        .ids(&ids)
        .sessions(&sessions)
        .given(value.as_deref(), ForgetRequest::value)
        .purge(args.purge)
        .dry_run(args.dry_run)
        .force(args.force);
    let mut output = Output::rendered(memwit.forget_many(&request)?);
    // A value goes from the person's own facts too, which every briefing has.
    if let Some(own) = global::own(memwit).filter(|_| value.is_some()) {
        add_global(&mut output, &Output::rendered(own.forget_many(&request)?));
    }
    Ok(output)
}

fn add_global(Output { json, text }: &mut Output, global: &Output) {
    let count = |report: &Value| report["count"].as_u64().unwrap_or_default();
    if global.json["files"] != json!([]) {
        *text = global::with_global_answer(text, &global.text);
    }
    json["count"] = (count(json) + count(&global.json)).into();
    for list in ["files", "items"] {
        if let (Some(all), Some(more)) = (json[list].as_array_mut(), global.json[list].as_array()) {
            all.extend(more.iter().cloned());
        }
    }
}
