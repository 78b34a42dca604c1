//! The log of hook failures, which `status` and `doctor` show. The host writes it, because the
//! component may be what failed.

use anyhow::Result;
use chrono::{DateTime, FixedOffset, SecondsFormat};
use memwit::clock::Clock;
use memwit::store::{Condition, FilePath};
use memwit::{Error, ErrorKind};
use serde_json::json;

use super::globals::Globals;
use super::locate::Place;

const PATH: &str = "state/hook-failures.jsonl";
/// Past this the older half is dropped.
const MAX_BYTES: u64 = 64 << 10;
const MAX_MESSAGE_CHARS: usize = 500;
const MAX_EVENT_CHARS: usize = 64;

/// Logs a hook's failure, on a best-effort basis: there is nowhere to report that this failed too.
pub fn log(globals: &Globals, place: &Place, client: &str, event: &str, error: &Error) {
    if globals.read_only() || error.kind == ErrorKind::NoWorkspace {
        return;
    }
    let cut = |text: &str, chars| text.chars().take(chars).collect::<String>();
    let line = json!({
        "at": timestamp(&globals.clock()),
        "client": client,
        "event": cut(event, MAX_EVENT_CHARS),
        "message": cut(&error.message, MAX_MESSAGE_CHARS),
    });
    let _ = append(globals, place, &format!("{line}\n"));
}

fn timestamp(clock: &impl Clock) -> Option<String> {
    let now = clock.now();
    let at = DateTime::from_timestamp_millis(now)?
        .with_timezone(&FixedOffset::east_opt(clock.utc_offset(now))?);
    Some(at.to_rfc3339_opts(SecondsFormat::Secs, false))
}

fn append(globals: &Globals, place: &Place, line: &str) -> Result<()> {
    let mut files = globals.open_store(place)?.begin()?;
    let path = FilePath::new(PATH)?;
    if files.list(None, false)?.is_empty() {
        return Ok(());
    }
    let size = files.stat(&path)?.map_or(0, |entry| entry.size);
    let torn = size > 0 && files.read(&path, size - 1, 1)?.content != b"\n";
    let line = if torn { &format!("\n{line}") } else { line };
    let after = files
        .append(&path, line.as_bytes(), &Condition::Always)?
        .after;
    if after.size > MAX_BYTES {
        let newer = files.read(&path, after.size - MAX_BYTES / 2, MAX_BYTES)?;
        let whole_lines = newer
            .content
            .splitn(2, |&byte| byte == b'\n')
            .last()
            .unwrap_or_default();
        files.put(&path, whole_lines, &Condition::Version(newer.entry.version))?;
    }
    Ok(())
}
