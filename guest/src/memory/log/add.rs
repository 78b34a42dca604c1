//! Adding a memory to the log, which may already have lines about it.

use super::{
    Log, LogLine, NewMemory, Op, Remembered, Side, Standing, is_live_on, last_of, legacy, model_for,
};
use crate::base::advice::UNSHARE;
use crate::base::error::Result;
use crate::base::id::Id;
use crate::base::text::{normalise, quote};
use crate::base::time::Timestamp;
use crate::memory::fact::{Origin, Provenance};

/// What adding a memory comes to.
enum Effect {
    /// It is new, it comes back, or it replaces a fact that is still live.
    Add,
    /// It is live but private, and is now meant for git.
    Share,
    /// It is live, at this `seq`. At most its date, origin or labels change.
    Restate(u64),
    /// It was retired, and stays so.
    Nothing,
}

impl Effect {
    /// `lines` are those about `id`. `is_replacing` says that the memory would retire another.
    fn of(memory: &NewMemory, id: &Id, lines: &[LogLine], side: Side, is_replacing: bool) -> Self {
        match Standing::of(id, lines.to_vec()) {
            Standing::Live(_) if is_replacing => Self::Add,
            Standing::Live(_) if side == Side::Shared && !is_live_on(side, id, lines) => {
                Self::Share
            }
            Standing::Live(entry) => Self::Restate(entry.seq),
            Standing::Retired { .. } if !may_come_back(memory, id, lines) => Self::Nothing,
            _ => Self::Add,
        }
    }
}

impl Log<'_> {
    /// Adds a memory unless the log holds it.
    pub fn add(&mut self, mut memory: NewMemory) -> Result<Remembered> {
        let (id, lines) = self.identify(&memory.text)?;
        memory.replaces.take_if(|old| *old == id);
        let (mut old_lines, mut is_replacing) = (Vec::new(), false);
        if let Some(old) = &memory.replaces {
            old_lines = self.lines_about(old)?;
            is_replacing = !matches!(
                Standing::of(old, old_lines.clone()),
                Standing::Retired { .. }
            );
        }
        let side = self.side_for(&memory)?;
        let effect = Effect::of(&memory, &id, &lines, side, is_replacing);
        let added = matches!(effect, Effect::Add);
        let seq = match effect {
            Effect::Add => self.write(memory, &id, side, lines, old_lines),
            Effect::Share => {
                if self.scope.user().is_none() && self.ws.is_in_repository() {
                    self.ws.warn(format!(
                        "{id} was private, and is now shared; {UNSHARE} takes it back"
                    ));
                }
                self.write(memory, &id, side, lines, old_lines)
            }
            Effect::Restate(seq) => {
                self.restate(&lines, &memory, side);
                seq
            }
            Effect::Nothing => lines.iter().map(|line| line.seq).min().unwrap_or_default(),
        };
        Ok(Remembered { id, seq, added })
    }

    /// Returns the ID of `text`, and the lines about it. Should another text have that ID already,
    /// this one takes the ID of itself with a counter after it.
    fn identify(&self, text: &str) -> Result<(Id, Vec<LogLine>)> {
        let mut id = self.scope.id(text);
        for counter in 1.. {
            let lines = self.lines_about(&id)?;
            let others = |line: &&LogLine| {
                line.id == id && !line.text.is_empty() && normalise(&line.text) != normalise(text)
            };
            let Some(other) = lines.iter().find(others) else {
                return Ok((id, lines));
            };
            self.ws.warn(format!(
                "{id} already stands for {}, so {} has another ID",
                quote(&other.text),
                quote(text)
            ));
            id = self.scope.id(&format!("{text}\0{counter}"));
        }
        unreachable!("a log has fewer lines than there are counters")
    }

    /// Stages the memory's line, and returns its `seq`. `old_lines` are about what it replaces.
    fn write(
        &mut self,
        memory: NewMemory,
        id: &Id,
        side: Side,
        mut lines: Vec<LogLine>,
        old_lines: Vec<LogLine>,
    ) -> u64 {
        let was_pinned = last_of(id, &lines).is_some_and(|last| last.pinned == Some(true));
        let is_on_other_side = lines.iter().any(|line| line.side != side);
        lines.extend(old_lines);
        let at = memory.at.unwrap_or_else(|| self.now_after(&lines));
        let NewMemory {
            text,
            source,
            reference,
            replaces,
            mut provenance,
            ..
        } = memory;
        provenance.origin.take_if(|origin| {
            *origin == Origin::Stated
                && legacy::implied_origin(source.as_deref(), &text) == Some(Origin::Stated)
        });
        provenance.quote.take_if(|quote| *quote == text);
        let line = LogLine {
            seq: 0,
            id: id.clone(),
            op: Op::Add,
            text,
            at,
            source,
            reference,
            replaces,
            provenance,
            pinned: None,
            by: None,
            side,
        };
        let echo = is_on_other_side.then(|| line.clone());
        let seq = self.push(line);
        if let Some(line) = echo {
            self.echo(line, was_pinned);
        }
        seq
    }

    /// Restates a live fact if that changes anything: it is the latest word again, it has a more
    /// trusted origin, it was only the repository's word, or it has other labels.
    fn restate(&mut self, lines: &[LogLine], memory: &NewMemory, side: Side) {
        let added = lines.iter().filter(|line| line.op == Op::Add);
        let Some(last) = added.max_by_key(|line| line.at) else {
            return;
        };
        let at = memory.at.unwrap_or_else(|| self.now_after(lines));
        let given = &memory.provenance;
        let said = given.origin.filter(|origin| *origin != Origin::Imported);
        let is_more_trusted =
            said.is_some_and(|origin| last.origin().is_none_or(|before| origin < before));
        let is_newest = last.seq == self.last_seq && last.at.date() == at.date();
        let is_renewed = memory.may_restate && at > last.at && !is_newest;
        let is_adopted = memory.may_restate && self.is_from_repository(last);
        let is_relabelled = has_other_labels(given, &last.provenance, at);
        if at < last.at || !(is_more_trusted || is_adopted || is_relabelled || is_renewed) {
            return;
        }
        // That somebody agrees with the repository is no news for git.
        let side = if is_adopted && !is_more_trusted {
            Side::Private
        } else {
            side
        };
        let earlier = model_for(side, lines).unwrap_or(last);
        let mut provenance = if is_more_trusted || is_adopted {
            given.clone()
        } else {
            earlier.provenance.clone()
        };
        if is_relabelled {
            self.ws.warn(format!(
                "{} was there already, and now has these tags, triggers and expiry",
                last.id
            ));
            relabel(&mut provenance, given);
        } else if provenance.triggers.is_empty() {
            provenance.triggers.clone_from(&earlier.provenance.triggers);
        }
        provenance.said = None;
        // The words are now this session's, and go if it is forgotten.
        if is_renewed && provenance.origin == given.origin {
            provenance.session.clone_from(&given.session);
        }
        self.push(LogLine {
            at,
            provenance,
            by: None,
            replaces: None,
            pinned: Some(last.pinned == Some(true) && !is_adopted),
            side,
            ..earlier.clone()
        });
    }
}

/// Returns whether a retired memory comes back: it is said after it went, and either the caller
/// insists, or it is the person's word and was never forgotten.
fn may_come_back(memory: &NewMemory, id: &Id, lines: &[LogLine]) -> bool {
    let latest = lines.iter().map(|line| line.at).max();
    let is_persons_word = matches!(
        memory.provenance.origin,
        Some(Origin::Inferred | Origin::Curated)
    );
    memory.at.is_none_or(|at| Some(at) >= latest)
        && (memory.revive || (is_persons_word && was_overruled(id, lines)))
}

/// Returns whether the last word on a retired item was a replacement or a withdrawal, rather than a
/// `forget`.
fn was_overruled(id: &Id, lines: &[LogLine]) -> bool {
    lines
        .iter()
        .max_by_key(|line| line.at)
        .is_some_and(|line| line.id != *id || line.provenance.origin.is_some())
}

/// Returns whether `given` changes the tags, triggers or expiry. Giving none changes nothing, except
/// that it lifts an expiry that has passed.
fn has_other_labels(given: &Provenance, before: &Provenance, at: Timestamp) -> bool {
    (!given.triggers.is_empty() && given.triggers != before.triggers)
        || (!given.tags.is_empty() && given.tags != before.tags)
        || (given.expires != before.expires && (given.expires.is_some() || before.has_expired(at)))
}

fn relabel(provenance: &mut Provenance, given: &Provenance) {
    provenance.expires = given.expires;
    if !given.tags.is_empty() {
        provenance.tags.clone_from(&given.tags);
    }
    if !given.triggers.is_empty() {
        provenance.triggers.clone_from(&given.triggers);
    }
}
