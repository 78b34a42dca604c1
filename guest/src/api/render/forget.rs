//! What `forget` did, or would do.

use memwit_types::{Forgotten, Touched};

use super::{Render, count};

/// The report lists more places than this.
const LISTED: usize = 20;

impl Render for Forgotten {
    fn render(&self) -> String {
        let mut lines = vec![headline(self)];
        if self.dry_run || self.purged {
            lines.extend(listed(&self.items, self.count as usize));
        }
        if !self.left.is_empty() {
            lines.push(
                "These have the same words within other text, and stay. Forget them by ID, or erase the words as a value:"
                    .to_owned(),
            );
            lines.extend(listed(&self.left, self.left.len()));
        }
        if self.dry_run && self.sweeping {
            lines.push(
                "This is a sweeping change, so it needs --force on the command line.".to_owned(),
            );
        }
        if self.dry_run {
            lines.push("Nothing was changed.".to_owned());
        }
        lines.join("\n")
    }
}

fn headline(forgot: &Forgotten) -> String {
    let mut named: Vec<String> = forgot
        .sessions
        .iter()
        .map(|name| format!("session {name}"))
        .collect();
    if forgot.ids.len() > LISTED {
        named.push(count(forgot.ids.len(), "item"));
    } else {
        named.extend(forgot.ids.iter().cloned());
    }
    let its = if named.len() == 1 && forgot.ids.len() <= 1 {
        "its"
    } else {
        "their"
    };
    let named = named.join(", ");
    let files = count(forgot.files.len(), "file");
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

fn listed(places: &[Touched], total: usize) -> impl Iterator<Item = String> {
    let line = |place: &Touched| {
        let file = match place.line {
            0 => place.path.clone(),
            line => format!("{}:{line}", place.path),
        };
        let id = place.id.as_deref();
        let parts = [Some(file.as_str()), id, place.text.as_deref()];
        let parts: Vec<&str> = parts.into_iter().flatten().collect();
        format!("  {:<7}  {}", place.action, parts.join("  ").trim_end())
    };
    let more = (total > LISTED).then(|| format!("  and {} more", total - LISTED));
    places.iter().take(LISTED).map(line).chain(more)
}
