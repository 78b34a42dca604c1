//! What was forgotten or withdrawn, and `restore` can bring back.

use memwit_types::Listed;

use super::facts::logged;
use crate::base::error::{Error, Result};
use crate::base::text::clean;
use crate::memory::log::{LogLine, Op};
use crate::memory::retired::restorable;
use crate::memory::view::View;

/// Each item has the time at which it went.
pub fn forgotten(view: &View) -> Result<Vec<Listed>> {
    if view.ws.options.caller_is_agent {
        return Err(Error::input("only a person can list what was forgotten"));
    }
    let mut items = Vec::new();
    for id in view.retired_ids() {
        let lines = view.log.lines_about(id)?;
        let last = lines.iter().max_by_key(|line| line.at);
        let (Some(last), Some(was)) = (last, restorable(id, &lines)) else {
            continue;
        };
        let is_purged = last.text.is_empty();
        if last.op == Op::Forget && !is_purged && !was.provenance.has_expired(view.ws.now()) {
            let line = LogLine {
                text: clean(&was.text),
                at: last.at,
                ..was.clone()
            };
            items.push(Listed {
                note: was.op == Op::Forget,
                quote: None,
                ..logged(line)
            });
        }
    }
    Ok(items)
}
