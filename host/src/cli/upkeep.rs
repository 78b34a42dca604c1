//! `memwit pause`, `resume` and `gc`.

use anyhow::Result;
use memwit::{GcRequest, Memwit};

use super::input::Given;
use super::output::Output;
use super::progress;
use super::render::{count, size};

pub fn pause(memwit: &Memwit, paused: bool) -> Result<Output> {
    Ok(Output::of(memwit.pause(paused)?, |report| {
        match report.paused {
            Some(_) => "Recording is paused, in running sessions too. Memory is still handed back.\n`memwit resume` ends the pause.",
            None => "Recording goes on. What happened during a pause stays out.",
        }
        .to_owned()
    }))
}

#[derive(clap::Args)]
#[command(after_help = "\
Facts, notes, agents' files and whatever git has always stay. With retention.days in config.toml,
`maintain` does this by itself.

Example:
  memwit gc --days 180 --dry-run")]
pub struct GcArgs {
    /// Keep the sessions of this many days [default: retention.days]
    #[arg(long, value_name = "N")]
    days: Option<u64>,
    /// Count what would go, and change nothing
    #[arg(long)]
    dry_run: bool,
}

pub fn gc(memwit: Memwit, args: &GcArgs) -> Result<Output> {
    let request = GcRequest::new()
        .dry_run(args.dry_run)
        .given(args.days, GcRequest::days);
    let report = progress::shown(memwit, "Removing").gc(&request)?;
    Ok(Output::of(report, |report| match report.days {
        None => {
            "Everything is kept. Give --days N, or set retention.days in config.toml.".to_owned()
        }
        Some(days) if report.files == 0 => format!("Nothing is older than {}.", count(days, "day")),
        Some(days) => format!(
            "{} {} older than {}: {}, {}. Every fact stays.",
            if report.dry_run {
                "Would remove"
            } else {
                "Removed"
            },
            count(report.sessions, "session"),
            count(days, "day"),
            count(report.files, "file"),
            size(report.bytes)
        ),
    }))
}
