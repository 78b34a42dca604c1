//! The `import-memory` export: other tools' files, a batch a step.

mod agents;
mod batch;
mod intake;
mod kit;
mod layout;
mod merge;
mod notes;
mod receipts;
mod rehearsal;
mod tycode;

use intake::Outcome;
use layout::{Planned, Target};
use memwit_types::{Imported, Left, Options, Taken};
use rehearsal::Rehearsal;
use serde::{Deserialize, Serialize};

use crate::base::error::{Error, Result};
use crate::base::host::Host;
use crate::base::text::{clean, one_line};
use crate::jobs::init;
use crate::storage::call;
use crate::storage::call::{Feed, Job, Progress, Source, Span, Step};
use crate::storage::workspace::Workspace;

/// The work of one step, in bytes of notes.
const BATCH_COST: u64 = 1 << 20;

#[derive(Default, Serialize, Deserialize)]
struct ImportJob {
    report: Imported,
    /// The index in the plan of the batch that the last step asked for; `None` before the first
    /// step.
    next: Option<usize>,
}

impl Job for ImportJob {
    type Outcome = Imported;

    fn outcome(&self) -> Imported {
        let mut report = self.report.clone();
        report.taken.sort_by(|a, b| a.path.cmp(&b.path));
        report.left.sort_by(|a, b| a.path.cmp(&b.path));
        report
    }
}

/// Runs one step. It takes the host, since a dry run may not even finish a change that a crash
/// left.
pub fn step(
    host: &dyn Host,
    options: &Options,
    dry_run: bool,
    feed: &Feed,
    cursor: Option<&str>,
) -> Result<(Imported, Step)> {
    let rehearsal = Rehearsal::new(host);
    let (imported, mut step) = call::run_step(
        if dry_run { &rehearsal } else { host },
        options,
        cursor,
        |ws, job: &mut ImportJob| {
            ws.require_settings()?;
            super::frame::settle(ws)?;
            job.report.dry_run = dry_run;
            job.advance(ws, feed)
        },
    )?;
    if dry_run {
        step.notices.changes.clear();
    }
    Ok((imported, step))
}

impl ImportJob {
    fn advance(&mut self, ws: &Workspace, feed: &Feed) -> Result<Progress> {
        if !ws.exists()? {
            init::init(ws)?;
        }
        let (plan, left) = layout::plan(&feed.sources, ws.scope.user());
        let mut done = self.next.unwrap_or(0);
        if self.next.is_none() {
            left.into_iter().for_each(|(index, reason)| {
                self.note(&feed.sources[index], "", Outcome::Left(reason))
            });
        } else {
            let files = first_batch(plan.get(done..).unwrap_or_default(), &feed.sources);
            if files.len() != feed.pieces.len() {
                return Err(Error::input(
                    "the feed does not hold the pieces that the last step wanted",
                ));
            }
            for (file, outcome) in files.iter().zip(batch::take(ws, files, feed)?) {
                self.note(&feed.sources[file.source], file.tool, outcome);
            }
            done += files.len();
        }
        self.next = Some(done);
        let whole = |file: &Planned| Span {
            source: file.source as u32,
            offset: 0,
            length: feed.sources[file.source].size,
        };
        let wants: Vec<Span> = first_batch(plan.get(done..).unwrap_or_default(), &feed.sources)
            .iter()
            .map(whole)
            .collect();
        Ok(Progress {
            more: !wants.is_empty(),
            done: done as u64,
            total: plan.len() as u64,
            wants,
            wait_ms: 0,
        })
    }

    fn note(&mut self, source: &Source, tool: &str, outcome: Outcome) {
        let path = shown(&source.name);
        match outcome {
            Outcome::Taken { items, into } => {
                self.report.items += items;
                self.report.taken.push(Taken {
                    path,
                    tool: tool.to_owned(),
                    items,
                    into,
                });
            }
            Outcome::Left(reason) => self.report.left.push(Left { path, reason }),
        }
    }
}

/// Makes a source's name safe to print on a terminal.
fn shown(name: &str) -> String {
    if name.contains(char::is_control) {
        one_line(&clean(name))
    } else {
        name.to_owned()
    }
}

/// Picks the files for one step: a single user's, and either all of tycode's or none.
fn first_batch<'p>(plan: &'p [Planned], sources: &[Source]) -> &'p [Planned] {
    let mut cost = 0;
    let fits = |file: &&Planned| {
        let first = &plan[0];
        let was_full = cost >= BATCH_COST;
        // Every item that an agent learns has the file parsed anew.
        cost += (sources[file.source].size + 2048)
            * if matches!(file.target, Target::Agent(_)) {
                16
            } else {
                1
            };
        file.user == first.user
            && file.target.is_tycode() == first.target.is_tycode()
            && (!was_full || file.target.is_tycode())
    };
    &plan[..plan.iter().take_while(fits).count()]
}
