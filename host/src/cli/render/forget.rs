//! What `forget` did, or would do.

use serde::Deserialize;

use super::count;

/// A person reads this many places, and `--json` has more.
const LISTED: usize = 20;

#[derive(Deserialize)]
pub struct Forgot {
    purged: bool,
    files: Vec<String>,
    ids: Vec<String>,
    sessions: Vec<String>,
    dry_run: bool,
    sweeping: bool,
    count: usize,
    items: Vec<Place>,
    left: Vec<Place>,
}

#[derive(Deserialize)]
struct Place {
    action: String,
    id: Option<String>,
    path: String,
    line: u64,
    text: Option<String>,
}

pub fn describe(forgot: &Forgot) -> String {
    let mut lines = vec![headline(forgot)];
    if forgot.dry_run || forgot.purged {
        lines.extend(listed(&forgot.items, forgot.count));
    }
    if !forgot.left.is_empty() {
        lines.push(
            "These have the same words within other text, and stay. Forget them by ID, or erase the words as a value:"
                .to_owned(),
        );
        lines.extend(listed(&forgot.left, forgot.left.len()));
    }
    if forgot.dry_run && forgot.sweeping {
        lines
            .push("This is a sweeping change, so it needs --force on the command line.".to_owned());
    }
    if forgot.dry_run {
        lines.push("Nothing was changed.".to_owned());
    }
    lines.join("\n")
}

fn headline(forgot: &Forgot) -> String {
    let mut named: Vec<String> = forgot
        .sessions
        .iter()
        .map(|name| format!("session {name}"))
        .collect();
    if forgot.ids.len() > LISTED {
        named.push(count(forgot.ids.len() as u64, "item"));
    } else {
        named.extend(forgot.ids.iter().cloned());
    }
    let its = if named.len() == 1 && forgot.ids.len() <= 1 {
        "its"
    } else {
        "their"
    };
    let named = named.join(", ");
    let files = count(forgot.files.len() as u64, "file");
    let (forget, erase) = if forgot.dry_run {
        ("Would forget", "erase")
    } else {
        ("Forgot", "erased")
    };
    match (named.is_empty(), forgot.purged) {
        (true, _) if forgot.files.is_empty() => "No file holds that value.".to_owned(),
        (true, _) if forgot.dry_run => format!("Would erase the value from {files}."),
        (true, _) => format!("Erased the value from {files}."),
        (false, true) => format!("{forget} {named} and {erase} {its} text from {files}."),
        (false, false) => format!("{forget} {named}."),
    }
}

fn listed(places: &[Place], total: usize) -> impl Iterator<Item = String> {
    let line = |place: &Place| {
        let file = match place.line {
            0 => place.path.clone(),
            line => format!("{}:{line}", place.path),
        };
        let parts = [Some(&file), place.id.as_ref(), place.text.as_ref()];
        let parts: Vec<&str> = parts.into_iter().flatten().map(String::as_str).collect();
        format!("  {:<7}  {}", place.action, parts.join("  ").trim_end())
    };
    let more = (total > LISTED).then(|| format!("  and {} more", total - LISTED));
    places.iter().take(LISTED).map(line).chain(more)
}
