//! What was done to facts.

use memwit::{Pinned, Restored};

pub fn pin(Pinned { ids, pinned, .. }: &Pinned) -> String {
    format!(
        "{} {}.",
        if *pinned { "Pinned" } else { "Unpinned" },
        ids.join(", ")
    )
}

pub fn restore(Restored { ids, .. }: &Restored) -> String {
    format!("Restored {}.", ids.join(", "))
}
