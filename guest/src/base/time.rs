//! Instants, and the ways that people spell them.

use chrono::{
    DateTime, Datelike, FixedOffset, NaiveDate, NaiveDateTime, NaiveTime, SecondsFormat, Weekday,
};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::base::error::{Error, Result};
use crate::base::host::Clock;
use crate::base::text::{one_line, quote};

/// An instant, with the UTC offset that it was given in. Compares by the instant alone.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Timestamp(pub DateTime<FixedOffset>);

/// Years 1 to 9999 less a day at each end, which RFC 3339 can write in any offset.
const RANGE_MS: (i64, i64) = (-62_135_510_400_000, 253_402_214_400_000);

impl Timestamp {
    pub fn new(millis: i64, offset_seconds: i32) -> Self {
        let utc = DateTime::from_timestamp_millis(millis.clamp(RANGE_MS.0, RANGE_MS.1))
            .unwrap_or_default();
        let offset = FixedOffset::east_opt(offset_seconds / 60 * 60);
        Self(offset.map_or(utc.fixed_offset(), |offset| utc.with_timezone(&offset)))
    }

    pub fn local(clock: &dyn Clock, millis: i64) -> Self {
        Self::new(millis, clock.utc_offset(millis))
    }

    pub fn millis(self) -> i64 {
        self.0.timestamp_millis()
    }

    /// Formats as `YYYY-MM-DD`.
    pub fn date(self) -> String {
        self.0.date_naive().to_string()
    }

    /// Formats as `YYYY-MM-DD HH:MM:SS`.
    pub fn date_time(self) -> String {
        self.0.format("%Y-%m-%d %H:%M:%S").to_string()
    }

    /// Formats as RFC 3339 to the second, with a numeric offset.
    pub fn to_seconds(self) -> String {
        self.0.to_rfc3339_opts(SecondsFormat::Secs, false)
    }

    pub fn from_rfc3339(text: &str) -> Option<Self> {
        DateTime::parse_from_rfc3339(text).ok().map(Self)
    }

    /// Reads back a time that memwit has put in an answer.
    pub fn of_answer(text: &str) -> Self {
        Self::from_rfc3339(text).unwrap_or_default()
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
                quote(text)
            ))
        };
        let plain = plain(text);
        let mut readings = readings(&plain);
        readings.dedup();
        match readings[..] {
            [(naive, Some(offset))] => {
                let zoned = FixedOffset::east_opt(offset)
                    .and_then(|zone| naive.and_local_timezone(zone).single());
                zoned.map(Self).ok_or_else(|| wrong("cannot be read"))
            }
            [(naive, None)] => Ok(Self::from_local(clock, naive)),
            [] if plain.rsplit_once(' ').is_some_and(|(time, zone)| {
                is_zone_name(zone) && !self::readings(time).is_empty()
            }) =>
            {
                Err(wrong("names its zone, which can mean several offsets"))
            }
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

/// Seconds, milliseconds, microseconds or nanoseconds since 1970, whose ranges do not overlap for
/// any date since 1980. `202603140926` falls between them. PowerShell writes
/// `/Date(1773476813000)/`.
fn from_epoch(clock: &dyn Clock, text: &str) -> Option<Timestamp> {
    let number = text
        .strip_prefix("/Date(")
        .and_then(|rest| rest.strip_suffix(")/"))
        .unwrap_or(text);
    let number = number.parse::<f64>().ok()?;
    let millis = [1e3, 1.0, 1e-3, 1e-6]
        .map(|unit| number * unit)
        .into_iter()
        .find(|ms| (3e11..1e13).contains(ms))?;
    Some(Timestamp::local(clock, millis.round() as i64))
}

/// Reduces `text` to lower case and single plain spaces, and drops the decoration that no format
/// skips.
fn plain(text: &str) -> String {
    let text = one_line(text)
        .to_lowercase()
        .replace("a.m.", "am")
        .replace("p.m.", "pm")
        .replace("sept ", "sep ");
    let word = |word: &str| {
        let is_day = |day: &&str| day.parse::<u8>().is_ok();
        let day = ["st", "nd", "rd", "th"]
            .iter()
            .find_map(|ending| word.trim_end_matches(',').strip_suffix(ending));
        // A comma after the seconds starts their fraction.
        let fraction = word
            .split_once(',')
            .filter(|(time, rest)| time.contains(':') && !rest.is_empty());
        fraction.map_or_else(
            || day.filter(is_day).unwrap_or(word).to_owned(),
            |(time, rest)| format!("{time}.{rest}"),
        )
    };
    let mut words: Vec<String> = text.split(' ').map(word).collect();
    // `date` and git put the year after the time: Sat Mar 14 09:26:53 UTC 2026.
    let is_year = |word: &String| word.len() == 4 && word.bytes().all(|byte| byte.is_ascii_digit());
    if let Some(time) = words
        .iter()
        .position(|word| word.contains(':'))
        .filter(|&time| time >= 2)
        && !words[..time].iter().any(is_year)
        && let Some(year) = words[time..].iter().position(is_year)
    {
        words[time..=time + year].rotate_right(1);
    }
    words.join(" ")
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
    "%d %B, %Y",
    "%d. %B %Y",
    "%d-%B-%Y",
    "%d/%B/%Y",
    "%B %d, %Y",
    "%B %d %Y",
    "%Y%m%d",
];
const TIMES: &[&str] = &[
    "%I:%M:%S%.f %p",
    "%I:%M %p",
    "%H:%M:%S%.f",
    "%H:%M",
    "%H.%M.%S",
    "%H%M%S%.f",
    "%H%M",
];

/// Lists every way to read [`plain`] text as maybe a weekday, a date, then maybe a time, then maybe
/// a zone.
fn readings(text: &str) -> Vec<(NaiveDateTime, Option<i32>)> {
    let weekday = text
        .split_once(' ')
        .filter(|(day, _)| day.trim_end_matches(',').parse::<Weekday>().is_ok());
    let text = weekday.map_or(text, |(_, rest)| rest);
    let reading = |format: &&str| {
        let (date, rest) = NaiveDate::parse_and_remainder(text, format).ok()?;
        let rest = rest
            .trim_start_matches(['t', ',', '_', ':', ' '])
            .trim_start_matches("at ");
        let (time, zone) = match rest {
            "" => (NaiveTime::MIN, ""),
            _ => TIMES
                .iter()
                .find_map(|format| NaiveTime::parse_and_remainder(rest, format).ok())?,
        };
        let offset = match zone.trim() {
            "" => None,
            zone => Some(zone_seconds(zone)?),
        };
        (1000..=9999)
            .contains(&date.year())
            .then(|| (date.and_time(time), offset))
    };
    DATES.iter().filter_map(reading).collect()
}

/// Parses UTC, or an offset that its zone's name may follow, into seconds east of UTC. A name alone
/// is ambiguous: CST has three meanings.
fn zone_seconds(zone: &str) -> Option<i32> {
    let figures = zone
        .trim_start_matches("utc")
        .trim_start_matches("gmt")
        .trim_start();
    let figures = figures.split([' ', '(', '[']).next()?;
    if matches!(figures, "" | "z") {
        return (!zone.starts_with(['(', '[']) || zone.contains("utc")).then_some(0);
    }
    let sign = if figures.starts_with('+') { 1 } else { -1 };
    let figures = figures.strip_prefix(['+', '-', '−'])?;
    let (hours, minutes) = match figures.split_once(':') {
        Some(parts) => parts,
        None if figures.len() > 2 => figures.split_at_checked(figures.len() - 2)?,
        None => (figures, "0"),
    };
    let hours = hours.parse::<u8>().ok()?;
    let minutes = minutes.parse::<u8>().ok()?;
    (hours < 24 && minutes < 60).then(|| sign * (i32::from(hours) * 3600 + i32::from(minutes) * 60))
}

fn is_zone_name(word: &str) -> bool {
    word.starts_with(char::is_alphabetic) && !word.contains(char::is_numeric)
}

impl std::fmt::Display for Timestamp {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0.to_rfc3339_opts(SecondsFormat::AutoSi, true))
    }
}

/// The WIT's `timestamp`.
impl From<Timestamp> for String {
    fn from(at: Timestamp) -> Self {
        at.to_string()
    }
}

impl Serialize for Timestamp {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Timestamp {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        Self::from_rfc3339(&text).ok_or_else(|| serde::de::Error::custom("a time must be RFC 3339"))
    }
}
