//! What a search gives back.

use memwit_types::Item;

use super::index::{GLOBAL_PATH, IndexResult};
use super::record::Speaker;
use super::rounded;
use super::score::Explanation;
use super::visible::{VisibleItem, VisibleItems};
use crate::base::name::session_name;
use crate::base::time::Timestamp;
use crate::memory::card::Card;
use crate::memory::view::View;
use crate::storage::workspace::GlobalFact;

#[derive(Debug)]
pub struct Hit {
    /// A card or a habit has a session's name here.
    pub id: String,
    /// The text with its detail or, if that is long, the passage that matches best.
    pub text: String,
    pub score: f64,
    pub place: Place,
    /// Only on request, and only for what its words found.
    pub explanation: Option<Explanation>,
}

impl Hit {
    /// Creates a direct answer, which takes the score of the hits beside it.
    pub(super) fn answer(id: String, text: String, place: Place) -> Self {
        Self {
            id,
            text,
            score: 0.0,
            place,
            explanation: None,
        }
    }

    /// Makes a hit that `card` stands behind. It has no score yet.
    pub(super) fn of_card(view: &View, card: &Card, kind: &str, text: String) -> Self {
        Self::answer(card.session.clone(), text, Place::of_card(view, card, kind))
    }
}

impl From<Hit> for memwit_types::Hit {
    fn from(hit: Hit) -> Self {
        let explanation = hit.explanation.map(|it| memwit_types::Explanation {
            words: rounded(it.words),
            session: rounded(it.session),
            date: rounded(it.date),
            weight: rounded(it.weight),
            has_every_word: it.has_every_word,
        });
        Self {
            id: hit.id,
            text: hit.text,
            score: hit.score,
            path: hit.place.path,
            line: hit.place.line,
            at: hit.place.at.into(),
            reference: hit.place.reference,
            kind: hit.place.kind,
            session: hit.place.session,
            agent: hit.place.agent,
            speaker: hit.place.speaker,
            explanation,
        }
    }
}

/// Where an item lives and where it came from.
#[derive(Debug)]
pub struct Place {
    pub path: String,
    pub line: Option<u64>,
    pub at: Timestamp,
    pub reference: Option<String>,
    /// An event's kind, or `memory`, `note`, `learning`, `snapshot`, `summary`, `commit`, `session`
    /// or `habit`.
    pub kind: String,
    pub session: Option<String>,
    pub agent: Option<String>,
    pub speaker: Option<Speaker>,
}

impl Place {
    pub fn new(path: String, at: Timestamp, kind: &str, session: Option<String>) -> Self {
        Self {
            path,
            line: None,
            at,
            reference: None,
            kind: kind.to_owned(),
            session,
            agent: None,
            speaker: None,
        }
    }

    /// The item that is here, with nothing around it.
    pub fn item(self, id: String, text: String) -> Item {
        Item {
            id,
            text,
            path: self.path,
            line: self.line,
            at: self.at.into(),
            reference: self.reference,
            kind: self.kind,
            session: self.session,
            agent: self.agent,
            speaker: self.speaker,
            ..Item::default()
        }
    }

    /// The place of a global fact, which is in no file of this workspace.
    pub fn of_global(fact: &GlobalFact) -> Self {
        Self::new(GLOBAL_PATH.to_owned(), fact.at, "memory", None)
    }

    pub fn of_card(view: &View, card: &Card, kind: &str) -> Self {
        let path = view.scope.session_file(&session_name(&card.session));
        Self::new(path, card.ended, kind, Some(card.session.clone()))
    }

    pub(super) fn of(visible: &VisibleItems, hit: &VisibleItem) -> IndexResult<Self> {
        let own_kind = || hit.record.kind.clone().unwrap_or_default().to_string();
        Ok(Self {
            path: hit.source.path.clone(),
            line: Some(hit.record.line).filter(|&line| line > 0),
            at: visible.at(hit)?,
            reference: hit.record.reference.clone(),
            kind: hit.source.item_kind().map_or_else(own_kind, str::to_owned),
            session: hit
                .source
                .session()
                .map(|name| name.to_string())
                .or(hit.record.session.clone()),
            agent: hit.record.agent.clone(),
            speaker: hit.record.speaker(),
        })
    }
}
