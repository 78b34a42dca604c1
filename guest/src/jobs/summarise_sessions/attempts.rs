//! `sessions/YYYY-MM-DD.compress.log`: one line for each attempt.

use serde::Serialize;

use crate::base::error::Result;
use crate::base::json::to_json;
use crate::storage::workspace::{Transaction, Workspace};
use crate::summarise::model::{Reason, Usage};

pub(super) enum Attempt {
    Compressed {
        input_bytes: usize,
        output_bytes: usize,
    },
    Skipped(Reason),
    Failed {
        input_bytes: usize,
        category: Reason,
    },
}

#[derive(Default, Serialize)]
struct Line<'a> {
    ts: String,
    scope: &'a str,
    input_bytes: usize,
    output_bytes: usize,
    model_id: String,
    cost_usd: Option<f64>,
    duration_ms: u64,
    success: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    skipped_reason: Option<Reason>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error_category: Option<Reason>,
}

impl Attempt {
    pub fn log(&self, ws: &Workspace, usage: &Usage, change: &mut Transaction) -> Result<()> {
        let now = ws.now();

        let line = Line {
            ts: now.to_string(),
            scope: "session-end",
            model_id: usage.model_id(),
            cost_usd: usage.cost_usd,
            duration_ms: usage.duration_ms,
            success: true,
            ..Line::default()
        };
        let line = match *self {
            Self::Compressed {
                input_bytes,
                output_bytes,
            } => Line {
                input_bytes,
                output_bytes,
                ..line
            },
            Self::Skipped(reason) => Line {
                skipped_reason: Some(reason),
                ..line
            },
            Self::Failed {
                input_bytes,
                category,
            } => Line {
                input_bytes,
                success: false,
                error_category: Some(category),
                ..line
            },
        };
        change.append(&ws.scope.attempts(&now.date()), to_json(&line) + "\n")
    }

    pub fn commit(&self, ws: &Workspace, usage: &Usage) -> Result<()> {
        let _lock = ws.lock()?;
        if ws.is_erased()? {
            return Ok(());
        }
        let mut change = ws.transaction();
        self.log(ws, usage, &mut change)?;
        change.commit()
    }
}
