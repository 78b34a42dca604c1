//! One page of the sessions' cards. Only the sessions on that page are read.

use std::cmp::Reverse;

use memwit_types::{Listed, ListedCard};

use super::request::Request;
use crate::base::error::Result;
use crate::base::text::clean;
use crate::memory::card::Card;
use crate::memory::view::View;
use crate::recall::search::{self, Budget, Cards, Index, SessionFilter};

const FILES: usize = 12;

/// Returns the requested page of cards, and their number on all pages.
pub fn page(views: &[View], request: &Request) -> Result<(Vec<Listed>, usize)> {
    let ws = views[0].ws;
    let filter = request.of_events();
    let found = (filter != SessionFilter::default()).then(|| search::sessions_with(ws, &filter));
    let found = found.transpose()?;
    let index = Index::open(ws, &ws.scopes(), Budget::CARDS)?;
    if index.is_behind {
        ws.warn("some sessions have not been read yet; `maintain` reads them all, and so does listing again");
    }
    let all: Vec<Cards> = views.iter().map(|view| Cards::new(&index, view)).collect();
    let mut wanted = Vec::new();
    for (view, cards) in views.iter().zip(&all) {
        let sources = match &found {
            Some(found) => cards.with_work_in(found),
            None => cards.findable().collect(),
        };
        for source in sources {
            let labels = Listed {
                session: Some(source.name().to_string()),
                ..Listed::default()
            };
            if request.keeps_labels(&labels) {
                wanted.push((view, cards, source));
            }
        }
    }
    wanted.sort_by_key(|(.., source)| Reverse(source.content.ended));
    let total = wanted.len();
    let mut items = Vec::new();
    for (view, cards, source) in request.page(wanted) {
        items.push(listed(view, &cards.of(source)?)?);
    }
    Ok((items, total))
}

fn listed(view: &View, card: &Card) -> Result<Listed> {
    let mut line = card.line(view);
    let mut subject = card.subject(view).as_deref().map(clean);
    if subject.is_none() {
        subject = super::opening(view, &card.session)?;
        line.extend(subject.iter().flat_map(|it| [" ", it]));
    }
    let short = ListedCard {
        began: card.began.into(),
        subject,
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
    Ok(Listed {
        session: Some(card.session.clone()),
        branch: card.branch.clone(),
        card: Some(short),
        ..super::listed(card.session.clone(), line, card.ended)
    })
}
