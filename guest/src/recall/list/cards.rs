//! One page of the sessions' cards. Only the sessions on that page are read.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use memwit_types::{Listed, ListedCard};

use super::request::Request;
use crate::base::error::Result;
use crate::base::name::Name;
use crate::base::text::clean;
use crate::memory::card::Card;
use crate::memory::card::deck::{self, Deck};
use crate::memory::view::View;
use crate::recall::search::{self, SessionFilter};

const FILES: usize = 12;

/// Returns the requested page of cards, and their number on all pages.
pub fn page(views: &[View], request: &Request) -> Result<(Vec<Listed>, usize)> {
    let ws = views[0].ws;
    let filter = request.of_events();
    let found = (filter != SessionFilter::default()).then(|| search::sessions_with(ws, &filter));
    let found = found.transpose()?;
    let decks: Vec<Deck> = views.iter().map(Deck::of).collect::<Result<_>>()?;
    let mut wanted: Vec<(i64, &View, &Deck, &Name)> = Vec::new();
    for (view, deck) in views.iter().zip(&decks) {
        if deck.is_behind {
            ws.warn("some sessions have not been read yet; `maintain` reads them all, and so does listing again");
        }
        for entry in deck.with_cards() {
            let labels = Listed {
                session: Some(entry.name.to_string()),
                ..Listed::default()
            };
            let is_found =
                |found: &BTreeSet<String>| found.contains(&view.scope.session_file(&entry.name));
            if request.keeps_labels(&labels) && found.as_ref().is_none_or(is_found) {
                wanted.push((entry.ended, view, deck, &entry.name));
            }
        }
    }
    wanted.sort_by_key(|(ended, ..)| Reverse(*ended));
    let total = wanted.len();
    let mut items = Vec::new();
    for (_, view, deck, name) in request.page(wanted) {
        items.push(
            match deck.cards.iter().find(|card| card.session == name.as_str()) {
                Some(card) => listed(view, card),
                None => listed(view, &deck::card_of(view, name)?),
            },
        );
    }
    Ok((items, total))
}

fn listed(view: &View, card: &Card) -> Listed {
    let short = ListedCard {
        began: card.began.into(),
        subject: card.subject(view).as_deref().map(clean),
        person: card.person.as_deref().map(clean),
        commits: card.commits.len() as u32,
        files: card
            .files
            .iter()
            .take(FILES)
            .map(|file| clean(file))
            .collect(),
        open: card.left_open().count() as u32,
    };
    Listed {
        session: Some(card.session.clone()),
        branch: card.branch.clone(),
        card: Some(short),
        ..super::listed(card.session.clone(), card.line(view), card.ended)
    }
}
