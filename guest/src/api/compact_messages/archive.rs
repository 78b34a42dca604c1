//! The whole texts of what a compaction cuts, which memory is to hold so that `show` opens them.

use std::collections::BTreeMap;

use crate::base::id::citations;
use crate::base::text::{Original, clean};
use crate::base::time::Timestamp;
use crate::clients::chat::{Keep, Message, ToolUse, storable};
use crate::memory::event::{Event, EventKind};
use crate::storage::layout::Scope;

/// A placeholder ID as long as a real one, for a cut that is only being measured.
const ANY_ID: &str = "#P-00000000";

pub struct Archive<'s> {
    scope: &'s Scope,
    /// False if the messages may hold what was paused or purged. A cut then cites no ID.
    may_store: bool,
    /// By ID.
    events: BTreeMap<String, Event>,
}

impl<'s> Archive<'s> {
    pub fn new(scope: &'s Scope, may_store: bool) -> Self {
        Self {
            scope,
            may_store,
            events: BTreeMap::new(),
        }
    }

    pub fn add(&mut self, text: String, detail: Option<String>) -> Option<String> {
        if !self.may_store {
            return None;
        }
        let text = clean(&storable(text));
        let id = self.scope.item_id(&text).to_string();
        let event = Event {
            id: Some(format!("cleared:{}", id.trim_start_matches('#'))),
            detail,
            ..Event::new(EventKind::Cleared, text, Timestamp::default())
        };
        self.events.insert(id.clone(), event);
        Some(id)
    }

    pub fn cited_in(mut self, messages: &[Message]) -> Vec<Event> {
        let texts = messages.iter().flat_map(Message::content);
        let ids = texts.flat_map(|text| citations(&text));
        ids.filter_map(|id| self.events.remove(id.as_str()))
            .collect()
    }
}

/// Cuts the parts of the message at one place.
pub struct Keeper<'a, 's> {
    /// None while the cut is only being measured.
    pub archive: Option<&'a mut Archive<'s>>,
    /// The calls that the message makes or answers.
    pub uses: Vec<&'a ToolUse>,
    /// The IDs of those that stay whole.
    pub spared: Vec<&'a str>,
}

impl Keep for Keeper<'_, '_> {
    fn spares(&self, call_id: &str) -> bool {
        self.spared.contains(&call_id)
    }

    fn keep(&mut self, whole: String, call_id: Option<&str>) -> Original {
        let mut uses = self.uses.iter();
        Original {
            has_failed: uses.any(|call| Some(&*call.id) == call_id && call.has_failed),
            id: match &mut self.archive {
                Some(archive) => archive.add(whole, None),
                None => Some(ANY_ID.to_owned()),
            },
        }
    }
}
