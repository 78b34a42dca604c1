//! The paths that facts name and that git has renamed or removed. A path that is merely absent proves
//! nothing, so the host says what git did.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::base::path::{last_part, leads_to, paths_in};

/// Each path as a fact names it, with where the file is now if that is known.
#[derive(Default, PartialEq, Serialize, Deserialize)]
pub struct GonePaths(BTreeMap<String, Option<String>>);

/// What git knows of the project's paths.
pub struct Tree {
    tracked: Vec<String>,
    /// The paths that commits took away, each with its next name if it was renamed.
    removed: BTreeMap<String, Option<String>>,
}

impl From<memwit_types::Tree> for Tree {
    fn from(tree: memwit_types::Tree) -> Self {
        Self {
            tracked: tree.tracked,
            removed: tree.removed.into_iter().collect(),
        }
    }
}

impl Tree {
    /// Follows a file through its renames to a path that git has.
    fn successor<'t>(&'t self, mut path: &'t String) -> Option<String> {
        for _ in 0..self.removed.len() {
            path = self.removed.get(path)?.as_ref()?;
            if self.tracked.contains(path) {
                return Some(path.clone());
            }
        }
        None
    }
}

impl GonePaths {
    pub fn among<'t>(texts: impl Iterator<Item = &'t str>, tree: &Tree) -> Self {
        let mut named = BTreeMap::<&str, BTreeSet<&str>>::new();
        for path in texts.flat_map(paths_in) {
            named.entry(last_part(path)).or_default().insert(path);
        }
        let names_of = |path: &str| {
            let names = path.split('/').filter_map(|part| named.get(part)).flatten();
            Vec::from_iter(names.copied().filter(|name| leads_to(name, path)))
        };
        let mut gone = BTreeMap::new();
        for path in tree.removed.keys() {
            for name in names_of(path) {
                let is_file = last_part(name) == last_part(path);
                gone.insert(
                    name.to_owned(),
                    is_file.then(|| tree.successor(path)).flatten(),
                );
            }
        }
        for name in tree.tracked.iter().flat_map(|path| names_of(path)) {
            gone.remove(name);
        }
        Self(gone)
    }

    /// Describes what became of the first renamed or removed path in `text`.
    pub fn note(&self, text: &str) -> Option<String> {
        let (path, successor) = paths_in(text).find_map(|path| self.0.get_key_value(path))?;
        Some(match successor {
            Some(successor) => format!("git has since renamed {path} to {successor}"),
            None => format!("{path} is gone from git since"),
        })
    }
}
