//! What was done to facts.

use serde::Deserialize;

#[derive(Deserialize)]
pub struct Pinned {
    ids: Vec<String>,
    pinned: bool,
}

pub fn pin(Pinned { ids, pinned }: &Pinned) -> String {
    format!(
        "{} {}.",
        if *pinned { "Pinned" } else { "Unpinned" },
        ids.join(", ")
    )
}

#[derive(Deserialize)]
pub struct Restored {
    ids: Vec<String>,
}

pub fn restore(Restored { ids }: &Restored) -> String {
    format!("Restored {}.", ids.join(", "))
}
