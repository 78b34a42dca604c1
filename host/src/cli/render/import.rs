//! `memwit import` for people: what was taken, and what was left and why.

use std::collections::BTreeMap;

use memwit::Imported;
use memwit::types::{Left, Taken};

use super::count;

/// A tool can have thousands of files; `--json` lists them all.
const LISTED: usize = 12;

pub fn describe(report: &Imported) -> String {
    let took = if report.dry_run { "Would take" } else { "Took" };
    let leaves = if report.dry_run {
        "Would leave"
    } else {
        "Left"
    };
    let opening = match (&report.taken[..], &report.left[..]) {
        ([], []) => {
            "Found no memory files there; `memwit import --help` says where it looks.".to_owned()
        }
        ([], _) => "Nothing new to take.".to_owned(),
        (taken, _) => {
            format!(
                "{took} {} from {}.",
                count(report.items, "item"),
                count(taken.len() as u64, "file")
            )
        }
    };
    let taken = report.taken.iter().map(
        |Taken {
             path,
             tool,
             items,
             into,
         }| {
            let tool = if tool == "openclaw" {
                "OpenClaw or chatgpt-on-wechat"
            } else {
                tool
            };
            (
                format!("From {tool}"),
                format!("{path}: {} into {into}", count(*items, "item")),
            )
        },
    );
    let left = report
        .left
        .iter()
        .map(|Left { path, reason }| (format!("{leaves}, since {reason}"), path.clone()));
    opening + &grouped(taken) + &grouped(left)
}

/// Lists lines under their titles.
fn grouped(lines: impl Iterator<Item = (String, String)>) -> String {
    let mut groups = BTreeMap::<String, Vec<String>>::new();
    lines.for_each(|(title, line)| groups.entry(title).or_default().push(line));
    let mut text = String::new();
    for (title, mut lines) in groups {
        if lines.len() > LISTED {
            let more = lines.split_off(LISTED).len() as u64;
            lines.push(format!("and {} (see --json)", count(more, "more file")));
        }
        text += &format!("\n\n{title}:\n  {}", lines.join("\n  "));
    }
    text
}
