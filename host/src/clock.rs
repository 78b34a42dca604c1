//! The `clock` import.

use std::str::FromStr;
use std::sync::Arc;
use std::time::SystemTime;

use chrono::{DateTime, Local, Utc};

/// Time, as the component sees it. Instants are milliseconds since 1970-01-01T00:00:00Z.
pub trait Clock: Send + Sync {
    fn now(&self) -> i64;

    /// Seconds that the user's local time is ahead of UTC at that instant.
    fn utc_offset(&self, at: i64) -> i32;
}

impl<C: Clock + ?Sized> Clock for Arc<C> {
    fn now(&self) -> i64 {
        (**self).now()
    }

    fn utc_offset(&self, at: i64) -> i32 {
        (**self).utc_offset(at)
    }
}

/// The machine's time and time zone.
#[derive(Debug, Clone, Copy, Default)]
pub struct SystemClock;

impl Clock for SystemClock {
    fn now(&self) -> i64 {
        Utc::now().timestamp_millis()
    }

    fn utc_offset(&self, at: i64) -> i32 {
        DateTime::from_timestamp_millis(at)
            .map_or(0, |at| at.with_timezone(&Local).offset().local_minus_utc())
    }
}

/// A clock that stands still, in a zone with one offset. Parses from RFC 3339.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct FixedClock {
    now: i64,
    utc_offset: i32,
}

impl FixedClock {
    pub fn new(now: i64, utc_offset: i32) -> Self {
        Self { now, utc_offset }
    }
}

impl FromStr for FixedClock {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let at = DateTime::parse_from_rfc3339(text.trim()).map_err(|_| {
            "give a time with its offset, such as 2026-03-14T09:26:53+01:00".to_owned()
        })?;
        Ok(Self::new(
            at.timestamp_millis(),
            at.offset().local_minus_utc(),
        ))
    }
}

impl Clock for FixedClock {
    fn now(&self) -> i64 {
        self.now
    }

    fn utc_offset(&self, _at: i64) -> i32 {
        self.utc_offset
    }
}

/// A file's time as an instant. A time too far off to count in milliseconds is 0.
pub(crate) fn millis(time: SystemTime) -> i64 {
    match time.duration_since(SystemTime::UNIX_EPOCH) {
        Ok(after) => i64::try_from(after.as_millis()).unwrap_or(0),
        Err(before) => -i64::try_from(before.duration().as_millis()).unwrap_or(0),
    }
}
