//! The hits for a briefing's query, each with who said it.

use memwit_types::Author;

use super::explain::Sort;
use super::layout::{Candidate, Claim, Source};
use super::{Gatherer, facts};
use crate::base::error::Result;
use crate::base::id::Id;
use crate::base::text::one_line;
use crate::memory::view::View;
use crate::recall::search::{self, Hit};
use crate::storage::layout::FileKind;

/// Gathers the best hits, each short enough that several fit.
pub(super) fn hits(gatherers: &[Gatherer], query: &str, budget: usize) -> Result<Source> {
    let shared = &gatherers[0];
    let mut candidates = Vec::new();
    for hit in search::best(shared.view.ws, query, (budget / 10).clamp(200, 2000))? {
        // A host may record the question before it asks what bears on it.
        if hit.place.kind == "user" && one_line(&hit.text) == one_line(query) {
            continue;
        }
        let mut views = gatherers.iter().map(|gatherer| &gatherer.view);
        let view = views.find(|view| view.scope.owns(&hit.place.path));
        let candidate = candidate(view.unwrap_or(&shared.view), &hit)?;
        candidates.push(candidate.named(&hit.id).found_in(hit.place.path));
    }
    let title = "Found for the query";
    Ok(shared.source(Sort::Query, title, Claim::Whole(12), "hits", candidates))
}

fn candidate(view: &View, hit: &Hit) -> Result<Candidate> {
    let kind = FileKind::of(&hit.place.path);
    if kind == Some(FileKind::Log)
        && let Some(fact) = view
            .facts(Vec::from_iter(view.log.latest(&Id::parse(&hit.id)?)?))
            .pop()
    {
        return Ok(facts::candidate(view, &fact).because(Sort::Query.why()));
    }
    let date = view.ws.local(hit.place.at.millis()).date();
    let labelled = |speaker, line: String| {
        Candidate::labelled(&hit.text, &format!("{line} ({date}, {})", hit.id)).said_by(speaker)
    };
    let quoted = |lead: &str| format!("{lead}: \"{}\"", one_line(&hit.text));
    Ok(match hit.place.kind.as_str() {
        "session" | "habit" => Candidate::item(None, &hit.text),
        "user" => labelled(Author::User, quoted("The user said")),
        "assistant" => labelled(Author::Agent, quoted("The agent said")),
        "note" => labelled(Author::Notes, hit.text.clone()),
        other => labelled(Author::Recorded, quoted(&format!("Recorded as {other}"))),
    })
}
