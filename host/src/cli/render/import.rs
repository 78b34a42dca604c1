//! `memwit import` for people: what was taken, and what was left and why.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{count, items, text};

/// A tool can have thousands of files; `--json` lists them all.
const LISTED: usize = 12;

pub fn describe(report: &Value) -> String {
    let taken = items(&report["taken"]);
    let left = items(&report["left"]);
    let (took, leaves) =
        if report["dry_run"] == true { ("Would take", "Would leave") } else { ("Took", "Left") };
    let mut lines = vec![match (taken, left) {
        ([], []) => "Found no memory files there; `memwit import --help` says where it looks.".to_owned(),
        ([], _) => "Nothing new to take.".to_owned(),
        _ => format!("{took} {} from {}.", count(&report["items"], "item"), count(&report["taken"], "file")),
    }];
    for (tool, files) in grouped(taken, "tool") {
        let tool = if tool == "openclaw" { "OpenClaw or chatgpt-on-wechat" } else { &tool };
        lines.push(format!("\nFrom {tool}:"));
        list(&mut lines, &files, |file| {
            format!("{}: {} into {}", text(&file["path"]), count(&file["items"], "item"), text(&file["into"]))
        });
    }
    for (reason, files) in grouped(left, "reason") {
        lines.push(format!("\n{leaves}, since {reason}:"));
        list(&mut lines, &files, |file| text(&file["path"]));
    }
    lines.join("\n")
}

fn grouped<'a>(files: &'a [Value], key: &str) -> BTreeMap<String, Vec<&'a Value>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    files.iter().for_each(|file| groups.entry(text(&file[key])).or_default().push(file));
    groups
}

fn list(lines: &mut Vec<String>, files: &[&Value], line: impl Fn(&Value) -> String) {
    lines.extend(files.iter().take(LISTED).map(|file| format!("  {}", line(file))));
    if files.len() > LISTED {
        lines.push(format!("  and {} (see --json)", count(&json!(files.len() - LISTED), "more file")));
    }
}
