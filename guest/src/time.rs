//! Instants, and the ways that people spell them.

use chrono::{DateTime, Datelike, FixedOffset, NaiveDate, NaiveDateTime, NaiveTime, SecondsFormat};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::host::Clock;
use crate::{Error, Result};

/// A moment with the UTC offset it was given in. It compares by the moment alone.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Instant(pub DateTime<FixedOffset>);

/// Years 1 to 9999 less a day at each end, which RFC 3339 can write in any offset.
const RANGE_MS: (i64, i64) = (-62_135_510_400_000, 253_402_214_400_000);

impl Instant {
    pub fn new(millis: i64, offset_seconds: i32) -> Self {
        let utc = DateTime::from_timestamp_millis(millis.clamp(RANGE_MS.0, RANGE_MS.1)).unwrap_or_default();
        let offset = FixedOffset::east_opt(offset_seconds / 60 * 60);
        Self(offset.map_or(utc.fixed_offset(), |offset| utc.with_timezone(&offset)))
    }

    pub fn local(clock: &dyn Clock, millis: i64) -> Self {
        Self::new(millis, clock.utc_offset(millis))
    }

    pub fn millis(self) -> i64 {
        self.0.timestamp_millis()
    }

    /// `YYYY-MM-DD`
    pub fn date(self) -> String {
        self.0.date_naive().to_string()
    }

    /// `YYYY-MM-DD HH:MM:SS`
    pub fn date_time(self) -> String {
        self.0.format("%Y-%m-%d %H:%M:%S").to_string()
    }

    /// RFC 3339 to the second, with the offset in figures.
    pub fn to_seconds(self) -> String {
        self.0.to_rfc3339_opts(SecondsFormat::Secs, false)
    }

    pub fn from_rfc3339(text: &str) -> Option<Self> {
        DateTime::parse_from_rfc3339(text).ok().map(Self)
    }

    /// Reads any usual spelling. One without a zone is local time.
    pub fn parse(clock: &dyn Clock, text: &str) -> Result<Self> {
        let text = text.trim();
        if let Some(instant) = Self::from_rfc3339(text).or_else(|| from_epoch(clock, text)) {
            return Ok(instant);
        }
        if let Ok(instant) = DateTime::parse_from_rfc2822(text) {
            return Ok(Self(instant));
        }
        let wrong = |why| {
            Error::input(format!(
                "the time {} {why}; write it like 2026-03-14T09:26:53Z",
                crate::text::quote(text)
            ))
        };
        let mut readings = readings(text);
        readings.dedup();
        match readings[..] {
            [(naive, Some(offset))] => {
                Ok(Self::new(naive.and_utc().timestamp_millis() - i64::from(offset) * 1000, offset))
            }
            [(naive, None)] => Ok(Self::from_local(clock, naive)),
            [] => Err(wrong("cannot be read")),
            _ => Err(wrong("could have its day or its month first")),
        }
    }

    pub fn from_local(clock: &dyn Clock, naive: NaiveDateTime) -> Self {
        let wall = naive.and_utc().timestamp_millis();
        let guess = wall - i64::from(clock.utc_offset(wall)) * 1000;
        Self::local(clock, wall - i64::from(clock.utc_offset(guess)) * 1000)
    }
}

/// Seconds or milliseconds since 1970; the two ranges do not overlap for any likely date.
fn from_epoch(clock: &dyn Clock, text: &str) -> Option<Instant> {
    let millis = match text.parse::<f64>().ok()? {
        seconds @ 1e8..1e11 => seconds * 1000.0,
        millis @ 1e11..1e13 => millis,
        _ => return None,
    };
    Some(Instant::local(clock, millis.round() as i64))
}

const DATES: &[&str] = &[
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%Y年%m月%d日",
    "%d.%m.%Y",
    "%d/%m/%Y",
    "%m/%d/%Y",
    "%d-%m-%Y",
    "%m-%d-%Y",
    "%d %B %Y",
    "%d-%B-%Y",
    "%B %d, %Y",
    "%B %d %Y",
    "%A, %B %d, %Y",
    "%A, %d %B %Y",
    "%a %B %d %Y",
    "%Y%m%d",
];
const TIMES: &[&str] = &["%I:%M:%S%.f %p", "%I:%M %p", "%H:%M:%S%.f", "%H:%M", "%H%M%S%.f"];

/// Every way to read `text` as a date, then maybe a time, then maybe a zone.
fn readings(text: &str) -> Vec<(NaiveDateTime, Option<i32>)> {
    let reading = |format: &&str| {
        let (date, rest) = NaiveDate::parse_and_remainder(text, format).ok()?;
        let rest = rest.trim_start_matches(['T', 't', ',', '_', ' ']).trim_start_matches("at ");
        let (time, zone) = match rest {
            "" => (NaiveTime::MIN, ""),
            _ => TIMES.iter().find_map(|format| NaiveTime::parse_and_remainder(rest, format).ok())?,
        };
        let offset = match zone.trim() {
            "" => None,
            zone => Some(zone_seconds(zone)?),
        };
        (1000..=9999).contains(&date.year()).then(|| (date.and_time(time), offset))
    };
    DATES.iter().filter_map(reading).collect()
}

fn zone_seconds(zone: &str) -> Option<i32> {
    let zone = zone.to_ascii_uppercase();
    let figures = zone.trim_start_matches("UTC").trim_start_matches("GMT").trim_end_matches("UTC").trim();
    match figures {
        "" | "Z" => Some(0),
        _ if figures.len() == 3 => {
            format!("{figures}:00").parse().ok().map(|zone: FixedOffset| zone.local_minus_utc())
        }
        _ => figures.parse().ok().map(|zone: FixedOffset| zone.local_minus_utc()),
    }
}

impl std::fmt::Display for Instant {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0.to_rfc3339_opts(SecondsFormat::AutoSi, true))
    }
}

impl Serialize for Instant {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Instant {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        Self::from_rfc3339(&text).ok_or_else(|| serde::de::Error::custom("a time must be RFC 3339"))
    }
}
