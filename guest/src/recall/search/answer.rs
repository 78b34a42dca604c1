//! The cards and checks that answer a query directly.

use std::cmp::Reverse;

use super::cards::Cards;
use super::filter::{Kind, Request, about_file};
use super::hit::{Hit, Place};
use super::index::{IndexResult, Source};
use super::intent::Intent;
use super::query::Query;
use super::top_k::{Scored, TopK};
use super::visible::VisibleItems;
use crate::base::error::Result;
use crate::base::path::relative_path;
use crate::base::shell::{Script, is_file_command, is_shell_call};
use crate::memory::card::Card;
use crate::memory::fact::lesson;
use crate::memory::log::{LogLine, Marked};
use crate::storage::layout::FileKind;

/// What a session left open this long before the newest one has most likely been dealt with.
const OPEN_MS: i64 = 30 * 86_400_000;
/// A file's sessions leave room for what was said about it.
const CARDS_OF_FILE: usize = 5;
/// So many commands answer a question, from among so many of the best actions.
const COMMANDS: usize = 2;
const ACTIONS_READ: usize = 60;

pub struct Answerer<'a> {
    pub visible: &'a VisibleItems<'a>,
    pub query: &'a Query,
    pub request: &'a Request,
    pub is_allowed: &'a dyn Fn(u32) -> bool,
}

impl Answerer<'_> {
    fn wants(&self, kind: &Kind) -> bool {
        self.request.kind.as_ref().is_none_or(|asked| asked == kind)
    }

    /// Finds the direct answers, the best first.
    pub fn answers(&self) -> IndexResult<Vec<Hit>> {
        let index = self.visible.index;
        match &self.query.intent {
            Intent::HowToRun(stems) if self.wants(&Kind::Habit) && !self.request.is_narrowed() => {
                Ok(self.checks(stems)?)
            }
            _ if !self.wants(&Kind::Card) => Ok(Vec::new()),
            Intent::StillOpen => Ok(self.open_work()?),
            Intent::Happened(periods) => {
                let during = index.during(periods)?;
                let items = (0..index.len()).filter(|&item| during[item as usize]);
                self.cards_of(items, self.request.limit)
            }
            Intent::File(path) => {
                let path = relative_path(path, index.ws.options.project_root.as_deref());
                self.cards_of(about_file(index, &path)?.into_iter(), CARDS_OF_FILE)
            }
            Intent::HowToRun(_) | Intent::Search => Ok(Vec::new()),
        }
    }

    /// Returns the card of the session that `source` holds, if it has one.
    pub fn card(&self, source: &Source) -> Result<Option<Card>> {
        let view = self.visible.view(source);
        let card = source
            .session()
            .map(|_| self.visible.index.card(view, source))
            .transpose()?;
        Ok(card.filter(|card| card.has_content() && card.parent.is_none()))
    }

    pub fn hit(&self, source: &Source, card: &Card) -> Hit {
        let view = self.visible.view(source);
        Hit::of_card(view, card, "session", card.line(view))
    }

    /// Returns the cards of the newest sessions that hold any of `items`, which must be sorted.
    fn cards_of(&self, items: impl Iterator<Item = u32>, most: usize) -> IndexResult<Vec<Hit>> {
        let index = self.visible.index;
        let mut sessions: Vec<(i64, &Source)> = Vec::new();
        for item in items.filter(|&item| (self.is_allowed)(item)) {
            let is_known = sessions
                .last()
                .is_some_and(|(_, last)| last.items.contains(&item));
            if !is_known && index.source(item).kind == FileKind::Session {
                sessions.push((index.time(item)?, index.source(item)));
            }
        }
        sessions.sort_by_key(|(time, _)| Reverse(*time));
        let mut hits = Vec::new();
        for (_, source) in sessions {
            if hits.len() == most {
                break;
            }
            hits.extend(self.card(source)?.map(|card| self.hit(source, &card)));
        }
        Ok(hits)
    }

    fn open_work(&self) -> Result<Vec<Hit>> {
        let mut hits = Vec::new();
        for view in self.visible.views() {
            let cards = Cards::new(self.visible.index, view);
            let mut newest = None;
            for (place, source) in cards.listed.iter().enumerate() {
                if !source.items.clone().any(self.is_allowed) {
                    continue;
                }
                let ended = source.content.ended;
                if *newest.get_or_insert(ended) - ended > OPEN_MS {
                    break;
                }
                let card = cards.get(place)?;
                let line = card.open_line(view);
                hits.extend(line.map(|line| Hit::of_card(view, &card, "session", line)));
            }
        }
        hits.sort_by_key(|hit| Reverse(hit.place.at));
        Ok(hits)
    }

    /// Picks the best commands that passed, for a question of how something is done.
    pub fn commands(&self, actions: Vec<Scored>) -> IndexResult<Vec<Hit>> {
        let mut ranking = TopK::new(self.visible.index, actions);
        let mut hits: Vec<Hit> = Vec::new();
        for _ in 0..ACTIONS_READ {
            let Some(Scored { item, .. }) = ranking.next()?.filter(|_| hits.len() < COMMANDS)
            else {
                break;
            };
            let Some(found) = self.visible.get(item)?.filter(|it| !it.is_abridged) else {
                continue;
            };
            let command = &found.record.text;
            // The words of a commit's message or of a path that is read say nothing of how.
            let did_it = |words: &[String]| {
                !is_file_command(&words[0]) && self.query.is_in(&words.join(" "))
            };
            if found.record.has_passed
                && command.len() <= self.request.passage_bytes
                && is_shell_call(command)
                && Script::parse(command).actions().any(did_it)
                && hits.iter().all(|hit| hit.text != *command)
            {
                let place = Place::of(self.visible, &found)?;
                hits.push(Hit::answer(found.id.to_string(), command.clone(), place));
            }
        }
        Ok(hits)
    }

    fn checks(&self, stems: &[String]) -> Result<Vec<Hit>> {
        let mut hits = Vec::new();
        for view in self.visible.views() {
            let is_check =
                |fact: &LogLine| fact.provenance.lesson_kind() == Some(lesson::Kind::Check);
            let mut checks = view.facts(view.log.marked(Marked::Lesson, is_check)?);
            checks.sort_by_key(|fact| Reverse(fact.provenance.session_count()));
            let is_named = |fact: &LogLine| {
                let command = lesson::command_in(&fact.text);
                stems.iter().any(|stem| command.contains(stem))
            };
            if checks.iter().any(is_named) || !Intent::is_about_checks(stems) {
                checks.retain(is_named);
            }
            let [_, path] = view.scope.log_files();
            hits.extend(checks.into_iter().map(|fact| {
                let place = Place::new(path.clone(), fact.at, "habit", None);
                Hit::answer(fact.id.to_string(), fact.text, place)
            }));
        }
        Ok(hits)
    }
}
