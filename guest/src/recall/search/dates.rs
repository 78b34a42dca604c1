//! The dates that a query names, such as "3 May 2023", "in June" or "yesterday".

use chrono::{Datelike, Days, Months, NaiveDate, NaiveTime};

use super::index::DAY_MS;
use crate::base::time::Timestamp;
use crate::storage::workspace::Workspace;

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const WEEKDAYS: [&str; 7] = [
    "monday",
    "tuesday",
    "wednesday",
    "thursday",
    "friday",
    "saturday",
    "sunday",
];
const COUNTS: [&str; 7] = ["one", "two", "three", "four", "five", "six", "seven"];
/// What happened is often written down a little later.
const TOLD_WITHIN_DAYS: i64 = 3;
/// How many years back to look for a month that is named without a year.
const YEARS: i32 = 30;
const MOST_PERIODS: usize = 128;

#[derive(Default)]
pub struct Named {
    /// Each period's first and last millisecond, in the user's time zone.
    pub periods: Vec<(i64, i64)>,
    /// The query's words that are not part of a date.
    pub other_words: Vec<String>,
    /// The same periods with no days of grace.
    pub exact_periods: Vec<(i64, i64)>,
}

/// A first day and the day after the last.
type Period = (NaiveDate, NaiveDate);

pub fn named_in(ws: &Workspace, wording: &str) -> Named {
    let words = Vec::from_iter(wording.split_whitespace());
    let mut named = Named::default();
    let today = ws.now().0.date_naive();
    let mut at = 0;
    while at < words.len() {
        let (used, periods, slack) = if let Some((used, period)) = relative(&words[at..], today) {
            (used, vec![period], 0)
        } else if let Some((used, year, month, day)) = absolute(&words[..at], &words[at..]) {
            let years = year.map_or(today.year() - YEARS..=today.year(), |year| year..=year);
            (
                used,
                years.filter_map(|year| period(year, month, day)).collect(),
                TOLD_WITHIN_DAYS,
            )
        } else {
            named.other_words.push(words[at].to_owned());
            (1, Vec::new(), 0)
        };
        let millis = |day: NaiveDate| {
            Timestamp::from_local(ws.host(), day.and_time(NaiveTime::MIN)).millis()
        };
        for (first, end) in periods.into_iter().take(MOST_PERIODS - named.periods.len()) {
            let last = millis(end) - 1;
            named.exact_periods.push((millis(first), last));
            named.periods.push((millis(first), last + slack * DAY_MS));
        }
        at += used;
    }
    named
}

fn relative(words: &[&str], today: NaiveDate) -> Option<(usize, Period)> {
    let monday = today - Days::new(today.weekday().num_days_from_monday().into());
    let first_of_month = today.with_day(1)?;
    let tomorrow = today.succ_opt()?;
    let one_day = |day: NaiveDate| (day, day + Days::new(1));
    // A weekday is the last one before today.
    let weekday = |name: &str| {
        let place = WEEKDAYS.iter().position(|day| *day == name)? as u32;
        let back = (today.weekday().num_days_from_monday() + 6 - place) % 7 + 1;
        Some(one_day(today - Days::new(back.into())))
    };
    let count = |word: &str| match COUNTS.iter().position(|count| *count == word) {
        Some(place) => Some(place as u64 + 1),
        None if word == "a" => Some(1),
        None => word.parse::<u8>().ok().map(u64::from),
    };
    Some(match words {
        ["today", ..] => (1, (today, tomorrow)),
        ["this", "morning" | "afternoon", ..] => (2, (today, tomorrow)),
        [number, "day" | "days", "ago", ..] => (3, one_day(today - Days::new(count(number)?))),
        [number, "week" | "weeks", "ago", ..] => {
            let first = monday - Days::new(7 * count(number)?);
            (3, (first, first + Days::new(7)))
        }
        ["last" | "past", number, "days", ..] => (3, (today - Days::new(count(number)?), tomorrow)),
        ["yesterday", ..] => (1, (today.pred_opt()?, today)),
        ["this", "week", ..] => (2, (monday, tomorrow)),
        ["last", "week", ..] => (2, (monday - Days::new(7), monday)),
        ["this", "month", ..] => (2, (first_of_month, tomorrow)),
        ["last", "month", ..] => (2, (first_of_month - Months::new(1), first_of_month)),
        ["last", day, ..] | ["on", day] => (2, weekday(day)?),
        [day] => (1, weekday(day)?),
        _ => return None,
    })
}

/// The number of words used, the year, the month and the day.
type Reading = (usize, Option<i32>, Option<u32>, Option<u32>);

fn absolute(before: &[&str], words: &[&str]) -> Option<Reading> {
    let word = |place: usize| words.get(place).copied().unwrap_or_default();
    let year = |place| {
        word(place)
            .parse()
            .ok()
            .filter(|year| (1970..2200).contains(year))
    };
    let day = |place| {
        let digits = ["st", "nd", "rd", "th"]
            .iter()
            .find_map(|ending| word(place).strip_suffix(ending));
        digits
            .unwrap_or(word(place))
            .parse()
            .ok()
            .filter(|day| (1..=31).contains(day))
    };
    let month = |place| {
        let is_named = |name: &&str| *name == word(place) || name[..3] == *word(place);
        MONTHS
            .iter()
            .position(is_named)
            .map(|month| month as u32 + 1)
    };
    let with_year = |used: usize, month, day| {
        Some((
            used + usize::from(year(used).is_some()),
            year(used),
            month,
            day,
        ))
    };
    // Alone, "may", "march" and "2048" are more often something else.
    let is_announced = before
        .last()
        .is_some_and(|word| ["in", "during", "of", "last", "early", "mid", "late"].contains(word));

    let after_day = if word(1) == "of" { 2 } else { 1 };
    if let (Some(year), Ok(month @ 1..=12), 2) = (year(0), word(1).parse(), word(1).len()) {
        Some((
            2 + usize::from(day(2).is_some()),
            Some(year),
            Some(month),
            day(2),
        ))
    } else if day(0).is_some() && month(after_day).is_some() {
        with_year(after_day + 1, month(after_day), day(0))
    } else if month(0).is_some() && day(1).is_some() {
        with_year(2, month(0), day(1))
    } else if month(0).is_some() && (is_announced || year(1).is_some()) {
        with_year(1, month(0), None)
    } else {
        year(0)
            .filter(|_| is_announced)
            .map(|year| (1, Some(year), None, None))
    }
}

fn period(year: i32, month: Option<u32>, day: Option<u32>) -> Option<Period> {
    let first = NaiveDate::from_ymd_opt(year, month.unwrap_or(1), day.unwrap_or(1))?;
    let months = Months::new(if month.is_some() { 1 } else { 12 });
    Some((
        first,
        if day.is_some() {
            first.succ_opt()?
        } else {
            first + months
        },
    ))
}
