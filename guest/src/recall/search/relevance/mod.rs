//! Finds the facts, sessions and commits that plainly bear on a prompt. Most prompts have none.
//! `docs/briefing.md` has the method and its figures.

mod evidence;
mod nearby;
mod quote;
mod topic;

use std::cmp::Reverse;

use evidence::{Evidence, Match};
use topic::Topic;

use super::index::{self, Budget, IndexResult, Source};
use super::record::is_lasting;
use super::visible::{VisibleItem, VisibleItems};
use crate::base::error::Result;
use crate::base::id::Id;
use crate::base::name::Name;
use crate::base::time::Timestamp;
use crate::memory::card::Reply;
use crate::memory::commit;
use crate::memory::event::EventKind;
use crate::memory::view::View;
use crate::storage::layout::FileKind;
use crate::storage::workspace::Workspace;

const PROMPT_TERMS: usize = 64;
/// A session needs this score in a young memory and in a mature one, where more matches by chance.
const SESSION_GATE: (f32, f32) = (0.3, 0.6);
/// Once the work is under way, a session needs this many times as much.
const UNDER_WAY: f32 = 1.7;
/// A fact or a commit needs the first score, and the second more for each factor of e in their number.
const ITEM_GATE: (f32, f32) = (0.55, 0.055);
/// Whatever follows the best of its sort needs this share of the best one's score.
const RUNNER_UP: f32 = 0.7;
const FACTS: usize = 3;
const WORKS: usize = 3;
/// A later session goes on with the best one's subject if it has this score for that subject, and
/// this share of the best one's score for the prompt.
const SEQUEL_GATE: (f32, f32) = (0.6, 1.3);
const SEQUEL_SHARE: f32 = 0.1;
const SEQUEL_TERMS: usize = 32;
/// Passages are taken from this many of a session's messages.
const MESSAGES: usize = 6;
const EVENTS_OF_WORK: usize = 8;
const PASSAGE_BYTES: usize = 260;

pub struct Prompt<'a> {
    pub text: &'a str,
    /// The prompt's own session, which is never a match.
    pub session: &'a Name,
    /// Whether the prompt sets the task, so that earlier work on the subject is news.
    pub is_opening: bool,
    /// The agent's last words, which the prompt answers.
    pub reply: &'a str,
    /// Whether the context already has the item with this ID.
    pub is_told: &'a dyn Fn(&str) -> bool,
}

#[derive(Default)]
pub struct Relevant {
    /// The best comes first, here and below.
    pub facts: Vec<Lasting>,
    pub works: Vec<Work>,
    /// Whether `maintain` should bring the index up to date.
    pub is_behind: bool,
}

/// A fact of the log, or an item of somebody's notes.
pub struct Lasting {
    pub id: Id,
    pub text: String,
    pub path: String,
}

/// A session or a commit.
pub struct Work {
    /// The session's name or the commit's hash.
    pub name: String,
    pub at: Timestamp,
    /// The date, name, subject and outcome.
    pub heading: String,
    /// The one that is likelier to hold the point comes first.
    pub passages: Vec<Passage>,
}

pub struct Passage {
    pub speaker: Speaker,
    pub text: String,
    /// The ID of the whole message. The next field is its position in the session.
    pub id: Id,
    pub line: u64,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Speaker {
    User,
    Agent,
    /// A commit's message, or an event that a caller recorded on purpose.
    Record,
}

/// A session, or one commit in a file of commits.
#[derive(Clone, Copy)]
struct Candidate {
    source: usize,
    commit: Option<u32>,
    score: f32,
}

pub fn relevant(ws: &Workspace, prompt: &Prompt) -> Result<Relevant> {
    if Topic::of(prompt.text, PROMPT_TERMS).is_small_talk() {
        return Ok(Relevant::default());
    }
    let own = ws.scope.session_file(prompt.session);
    index::with(ws, Budget::HOOK.except(&own), |index| {
        let mut topic = Topic::of(prompt.text, PROMPT_TERMS);
        let evidence = evidence::gather(index, &mut topic)?;
        let mut judge = Judge {
            prompt,
            visible: VisibleItems::new(index)?,
            topic,
            evidence,
            facts: Vec::new(),
        };
        judge.add_meaning()?;
        judge.facts = judge.facts()?;
        judge.topic.discount(prompt.reply);
        let works = judge.works()?;
        Ok(Relevant {
            facts: judge.facts,
            works,
            is_behind: index.is_behind,
        })
    })
}

struct Judge<'a> {
    prompt: &'a Prompt<'a>,
    visible: VisibleItems<'a>,
    topic: Topic,
    evidence: Evidence<'a>,
    facts: Vec<Lasting>,
}

impl<'a> Judge<'a> {
    fn source(&self, place: usize) -> &'a Source {
        &self.visible.index.sources[place]
    }

    fn add_meaning(&mut self) -> IndexResult<()> {
        let gates = nearby::Gates {
            fact: self.item_gate(is_lasting),
            commit: self.item_gate(|kind| kind == FileKind::Commits),
            session: self.session_gate(),
        };
        let wants_work = self.prompt.is_opening && self.candidates().is_empty();
        let index = self.visible.index;
        nearby::add(
            index,
            self.prompt.text,
            &mut self.evidence,
            &gates,
            wants_work,
        )
    }

    fn session_gate(&self) -> f32 {
        let gate = self.evidence.by_maturity(SESSION_GATE);
        if self.prompt.is_opening {
            gate
        } else {
            gate * UNDER_WAY
        }
    }

    /// The minimum score for the items of one sort of file, which rises with their number.
    fn item_gate(&self, is_wanted: impl Fn(FileKind) -> bool) -> f32 {
        let sources = self
            .visible
            .index
            .sources
            .iter()
            .filter(|source| is_wanted(source.kind));
        let count: usize = sources.map(|source| source.items.len()).sum();
        ITEM_GATE.0 + ITEM_GATE.1 * (count.max(1) as f32).ln()
    }

    /// Lists the items of one sort of file that pass their gate, the best first.
    fn passing(&self, is_wanted: impl Fn(FileKind) -> bool) -> Vec<Match> {
        let gate = self.item_gate(&is_wanted);
        let passes = |found: &&Match| {
            found.score >= gate && is_wanted(self.source(found.source as usize).kind)
        };
        let mut matches: Vec<Match> = self
            .evidence
            .matches
            .iter()
            .filter(passes)
            .copied()
            .collect();
        matches.sort_by(|a, b| b.score.total_cmp(&a.score).then(b.item.cmp(&a.item)));
        matches
    }

    fn facts(&self) -> IndexResult<Vec<Lasting>> {
        let mut facts: Vec<Lasting> = Vec::new();
        let mut least = None;
        for found in self.passing(is_lasting) {
            if facts.len() == FACTS || least.is_some_and(|least| found.score < least) {
                break;
            }
            let Some(hit) = self.visible.get(found.item)?.filter(|hit| !hit.is_abridged) else {
                continue;
            };
            least.get_or_insert(RUNNER_UP * found.score);
            if facts.iter().all(|fact| fact.id != hit.id) {
                facts.push(Lasting {
                    text: hit.record.whole(),
                    path: hit.source.path.clone(),
                    id: hit.id,
                });
            }
        }
        Ok(facts)
    }

    /// Lists the sessions and commits that pass their gates, the best first.
    fn candidates(&self) -> Vec<Candidate> {
        let gate = self.session_gate();
        let sessions = self.evidence.sessions.iter().enumerate();
        let mut candidates: Vec<Candidate> = sessions
            .filter(|(_, score)| **score >= gate)
            .map(|(source, &score)| Candidate {
                source,
                commit: None,
                score,
            })
            .collect();
        // Among thousands of commits, one shared word is always chance.
        let commits = self.passing(|kind| kind == FileKind::Commits);
        candidates.extend(
            commits
                .iter()
                .filter(|found| found.terms > 1 && found.score >= gate)
                .map(|found| Candidate {
                    source: found.source as usize,
                    commit: Some(found.item),
                    score: found.score,
                }),
        );
        candidates.sort_by(|a, b| b.score.total_cmp(&a.score));
        candidates
    }

    fn works(&mut self) -> IndexResult<Vec<Work>> {
        let mut works: Vec<Work> = Vec::new();
        let mut least = None;
        let mut candidates = self.candidates();
        candidates.truncate(3 * WORKS);
        self.prefetch(&candidates[..candidates.len().min(WORKS)])?;
        for candidate in candidates {
            let is_full = works.len() >= if self.prompt.is_opening { WORKS } else { 1 };
            if is_full || least.is_some_and(|least| candidate.score < least) {
                break;
            }
            let Some(work) = self.work(candidate)? else {
                continue;
            };
            if works
                .iter()
                .any(|other| other.name == work.name || other.repeats(&work))
            {
                continue;
            }
            least.get_or_insert(RUNNER_UP * candidate.score);
            let sequel = if works.is_empty() {
                self.sequel(candidate, work.at)?
            } else {
                None
            };
            works.push(work);
            if let Some(sequel) = sequel {
                works.extend(self.work(sequel)?);
            }
        }
        Ok(works)
    }

    fn prefetch(&self, candidates: &[Candidate]) -> IndexResult<()> {
        let index = self.visible.index;
        let mut items = Vec::new();
        for candidate in candidates.iter().filter(|_| index.ws.reads_ahead()) {
            let source = self.source(candidate.source);
            index.prefetch_card(source);
            items.extend(
                self.best_items(*candidate)
                    .into_iter()
                    .map(|(_, item)| item),
            );
        }
        index.prefetch_items(&items)
    }

    /// Finds a later session on the same subject as `best`. It may overrule `best` in words that
    /// the prompt does not have.
    fn sequel(&self, best: Candidate, at: Timestamp) -> IndexResult<Option<Candidate>> {
        let index = self.visible.index;
        let sessions = self.evidence.sessions.iter().enumerate();
        let close = sessions.filter(|(_, score)| **score >= SEQUEL_SHARE * best.score);
        let mut later = Vec::new();
        for (source, &score) in close {
            if self.source(source).began() > Some(at.millis()) {
                later.push(Candidate {
                    source,
                    commit: None,
                    score,
                });
            }
        }
        if later.is_empty() {
            return Ok(None);
        }
        let said: Vec<String> = self
            .messages(best)?
            .into_iter()
            .map(|(_, hit)| hit.record.text)
            .collect();
        let likeness =
            evidence::gather(index, &mut Topic::of(&said.join("\n"), SEQUEL_TERMS))?.sessions;
        let gate = self.evidence.by_maturity(SEQUEL_GATE);
        later.retain(|candidate| likeness[candidate.source] >= gate);
        let both = |candidate: &Candidate| candidate.score * likeness[candidate.source];
        Ok(later.into_iter().max_by(|a, b| both(a).total_cmp(&both(b))))
    }

    /// Lists the items that match best, each with its score, the best first.
    fn best_items(&self, of: Candidate) -> Vec<(f32, u32)> {
        let mut matches: Vec<(f32, u32)> = match of.commit {
            Some(item) => vec![(of.score, item)],
            None => self.evidence.messages(self.visible.index, of.source),
        };
        matches.sort_by(|a, b| b.0.total_cmp(&a.0));
        matches.truncate(MESSAGES);
        matches
    }

    /// Loads those of a candidate's best items that may be shown.
    fn messages(&self, of: Candidate) -> IndexResult<Vec<(f32, VisibleItem<'a>)>> {
        let matches = self.best_items(of);
        self.visible
            .index
            .prefetch_items(&Vec::from_iter(matches.iter().map(|(_, item)| *item)))?;
        let mut messages = Vec::new();
        for (score, item) in matches {
            // What matched may be the very words that were taken out.
            let hit = self.visible.get(item)?.filter(|hit| !hit.is_abridged);
            messages.extend(hit.map(|hit| (score, hit)));
        }
        Ok(messages)
    }

    fn work(&mut self, candidate: Candidate) -> IndexResult<Option<Work>> {
        let source = self.source(candidate.source);
        let mut messages = self.messages(candidate)?;
        let Some(&(best, ref first)) = messages.first() else {
            return Ok(None);
        };
        let view = self.visible.view(source);
        let work = match source.session() {
            Some(_) => {
                let card = self.visible.index.card(view, source)?;
                // Once the work is under way a session is told for its passage, not for what it did.
                let heading = if self.prompt.is_opening {
                    card.gist(view)
                } else {
                    card.heading(view)
                };
                card.parent.is_none().then(|| Work {
                    heading,
                    at: card.ended,
                    name: card.session,
                    passages: Vec::new(),
                })
            }
            None => commit_of(view, first)?,
        };
        let Some(mut work) = work else {
            return Ok(None);
        };
        // A conversation's later word is the one that held.
        let is_close = |score: f32| score >= best / 2.0;
        messages.sort_by_key(|(score, hit)| Reverse(is_close(*score).then_some(hit.item)));
        for (_, hit) in messages {
            let Some(speaker) = speaker(&hit) else {
                continue;
            };
            if work
                .passages
                .iter()
                .any(|passage| passage.speaker == speaker)
            {
                continue;
            }
            // Of what the agent says on its way to a tool, only a cause or a choice is no narration.
            let mut said = hit.record.whole();
            if speaker == Speaker::Agent && self.goes_on(&hit)? {
                said = Vec::from_iter(Reply::new(&said).findings()).join("\n");
            }
            let is_known = |statement: &str| {
                let id = source.scope.id(statement);
                work.heading.contains(statement.trim_end_matches('.'))
                    || (self.prompt.is_told)(id.as_str())
                    || self.facts.iter().any(|fact| fact.id == id)
            };
            let bytes = if candidate.commit.is_some() {
                2 * PASSAGE_BYTES
            } else {
                PASSAGE_BYTES
            };
            let text = quote::passage(&said, &mut self.topic, bytes, &is_known);
            work.passages.extend(text.map(|text| Passage {
                speaker,
                text,
                line: hit.record.line,
                id: hit.id,
            }));
        }
        // One that only asked the same has nothing to tell.
        let has_news = !work.passages.is_empty()
            || candidate.commit.is_some()
            || source.items.len() >= EVENTS_OF_WORK;
        let is_empty = work.heading.ends_with(':') && work.passages.is_empty();
        Ok((has_news && !is_empty).then_some(work))
    }

    /// Whether the agent's turn went on after it had said this.
    fn goes_on(&self, said: &VisibleItem) -> IndexResult<bool> {
        if said.item + 1 == said.source.items.end {
            return Ok(false);
        }
        let next = self.visible.get(said.item + 1)?;
        Ok(next.is_some_and(|next| {
            use EventKind::{Assistant, File, Plan, Task, Tool};
            matches!(
                next.record.kind,
                Some(Assistant | Tool | File | Plan | Task)
            )
        }))
    }
}

impl Work {
    /// Whether both quote one message, as a forked session or a rebased commit does.
    fn repeats(&self, other: &Self) -> bool {
        let mut ids = self.passages.iter().map(|passage| &passage.id);
        ids.any(|id| other.passages.iter().any(|passage| passage.id == *id))
    }
}

fn commit_of(view: &View, hit: &VisibleItem) -> Result<Option<Work>> {
    let found = commit::find(view, hit.record.reference.as_deref().unwrap_or_default())?;
    Ok(found
        .and_then(|commit| commit.shown(view))
        .map(|commit| Work {
            heading: commit.line(view.ws),
            at: commit.at,
            name: commit.hash,
            passages: Vec::new(),
        }))
}

/// Returns `None` for an event that is not worth quoting.
fn speaker(hit: &VisibleItem) -> Option<Speaker> {
    match hit.record.kind.as_ref()? {
        _ if hit.source.kind == FileKind::Commits => Some(Speaker::Record),
        EventKind::User | EventKind::Assistant if hit.record.is_relayed => None,
        EventKind::User => Some(Speaker::User),
        EventKind::Assistant => Some(Speaker::Agent),
        EventKind::Decision | EventKind::Fact | EventKind::Answer | EventKind::Learning => {
            Some(Speaker::Record)
        }
        _ => None,
    }
}
