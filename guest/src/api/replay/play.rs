//! Recording what was read, and flushing where the policy would have.

use memwit_types::{FlushTrigger, ReplayedSnapshot, Turn, Verdict};

use super::ReplayJob;
use super::pace::Pace;
use crate::base::error::Result;
use crate::base::name::{Name, session_name};
use crate::clients::Item;
use crate::jobs::flush;
use crate::jobs::record::Recorder;
use crate::memory::event::EventKind;
use crate::memory::session::with_window;
use crate::storage::workspace::Workspace;

/// Keeps a step short on a slow disk.
const STOPS_PER_STEP: usize = 64;
const SNAPSHOTS_LISTED: usize = 12;
const KINDS_LISTED: usize = 32;

/// Why recording stopped.
#[derive(PartialEq)]
enum Stop {
    QueueEmpty,
    Policy,
    /// The next item is a compaction.
    Compaction,
    /// The parent's past is over, and the file's own session begins.
    Fork,
}

impl ReplayJob {
    pub(super) fn play(&mut self, ws: &Workspace, name: &Name) -> Result<()> {
        for _ in 0..STOPS_PER_STEP {
            let stop = self.record(ws, name)?;
            if stop == Stop::QueueEmpty {
                break;
            }
            if stop == Stop::Fork {
                let own = self.own_session.take().unwrap_or_default();
                self.report.session = session_name(&own).to_string();
                self.pace = Pace::default();
                break;
            }
            self.consider_flush(ws, name, stop == Stop::Compaction)?;
            if self.turn.is_some() {
                break;
            }
        }
        Ok(())
    }

    fn record(&mut self, ws: &Workspace, name: &Name) -> Result<Stop> {
        let mut recorder = Recorder::open(ws, name)?;
        if recorder.session.state().is_live && !self.source.matches_hooks() {
            self.queue.clear();
        }
        let mut stop = Stop::QueueEmpty;
        while stop == Stop::QueueEmpty
            && let Some(item) = self.queue.remove(0)
        {
            let mut event = match item {
                Item::Event(event) => event,
                Item::Session(session) if Some(&session) == self.own_session.as_ref() => {
                    stop = Stop::Fork;
                    continue;
                }
                Item::Session(_) => continue,
                Item::Usage(usage) => {
                    if self.pace.should_ask_after_usage(with_window(ws, usage)) {
                        stop = Stop::Policy;
                    }
                    continue;
                }
            };
            let is_transcript = self.source.is_transcript();
            if is_transcript {
                event.at = ws.local(event.at.millis());
                event = event.held_by(self.source.format());
            }
            self.began.get_or_insert(event.at);
            self.ended = Some(event.at);
            ws.set_now(Some(event.at));
            if event.kind == EventKind::Learning {
                self.report.agent.clone_from(&event.agent);
            }
            if event.kind == EventKind::Compaction {
                if !self.saved_for_compaction && !recorder.holds(&event)? {
                    self.queue.push_front(Item::Event(event));
                    self.saved_for_compaction = true;
                    stop = Stop::Compaction;
                    continue;
                }
                self.saved_for_compaction = false;
                self.pace.usage = None;
            }
            let before = recorder.added.len();
            let at = event.at;
            if is_transcript {
                recorder.add_transcribed(event)?
            } else {
                recorder.add_replayed(event)?
            }
            let added = recorder.added.len() - before;
            self.pace.is_new = added > 0;
            if self.pace.should_ask_after_events(added, at) {
                stop = Stop::Policy;
            }
        }
        for event in &recorder.added {
            let kind = event.kind.to_string();
            let is_listed = self.kinds.len() < KINDS_LISTED || self.kinds.contains_key(&kind);
            let kind = if is_listed { kind } else { "other".to_owned() };
            *self.kinds.entry(kind).or_default() += 1;
        }
        recorder.commit(&mut self.tally).map(|()| stop)
    }

    fn consider_flush(
        &mut self,
        ws: &Workspace,
        name: &Name,
        before_compaction: bool,
    ) -> Result<()> {
        let usage = self.pace.usage;
        let ask = || flush::should_flush(ws, name.as_str(), usage);
        let verdict = ask()?;
        let Verdict {
            figures, reasons, ..
        } = &verdict;
        let reasons = match before_compaction {
            true if figures.events.value > 0 => &[FlushTrigger::Compaction][..],
            false if flush::wants_snapshot(&verdict) => reasons,
            _ => {
                let has_just_begun = self.report.flushes == 0
                    && figures.events.value == 1
                    && figures.minutes.value == 0;
                self.pace.note(
                    &verdict,
                    ws.now(),
                    has_just_begun && self.began == self.ended,
                );
                return Ok(());
            }
        };
        let tokens = usage.map(|usage| usage.tokens);
        let snapped = flush::snapshot(ws, name, tokens, flush::Cause::Policy)?;
        self.report.flushes += 1;
        if self.report.snapshots.len() == SNAPSHOTS_LISTED {
            self.report.snapshots.remove(0);
        }
        self.report.snapshots.push(ReplayedSnapshot {
            path: snapped.path,
            at: ws.now().into(),
            reasons: reasons.to_vec(),
            events: figures.events.value,
            minutes: figures.minutes.value,
            tokens,
        });
        // A model that has failed is not asked again at every snapshot; the turn stays due.
        self.turn = (snapped.turn_due && self.report.error.is_none()).then(Turn::default);
        self.pace.note(&ask()?, ws.now(), true);
        Ok(())
    }
}
