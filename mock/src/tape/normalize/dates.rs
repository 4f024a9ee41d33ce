//! Finds dates in text, and decides whether one is the current date or data.

use std::sync::LazyLock;

use jiff::SignedDuration;
use jiff::civil::{Date, Time};
use jiff::tz::Offset;
use regex::Regex;

use crate::tape::format::LocalTime;

const WEEKDAY: &str = "(?:(?:Mon|Tues?|Wed(?:nes)?|Thu(?:rs)?|Fri|Sat(?:ur)?|Sun)(?:day)?,? )?";
const MONTH: &str = "(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:t|tember)?\
                     |Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)";
const MONTH_ABBREVIATIONS: [&str; 12] =
    ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];
const TIME: &str = "[0-9]{1,2}:[0-9]{2}(?::[0-9]{2}(?:[.,][0-9]+)?)?(?:[ \u{202f}]?[AP]M)?\
                    (?:Z| ?[+-][0-9]{2}:?[0-9]{2}| (?:UTC|GMT|[A-Z]{1,3}T)(?:[+-][0-9]{4})?)?";
const YEAR: &str = "(?:19|20)[0-9]{2}";
/// The largest difference at which a time of day is still the current time. A session repeats its start time.
const CURRENT_TIME_TOLERANCE: SignedDuration = SignedDuration::from_hours(1);
const LABEL_SEARCH_BYTES: usize = 40;

/// Returns the regex for a date in ISO, slashed or English form, with an optional time.
pub fn build_date_pattern() -> String {
    let forms = [
        format!("{YEAR}[-/][01][0-9][-/][0-3][0-9]"),
        format!("[0-3]?[0-9]/[0-3]?[0-9]/{YEAR}"),
        format!("{WEEKDAY}{MONTH} +[0-3]?[0-9](?:st|nd|rd|th)?,? (?:{TIME} )?{YEAR}"),
        format!("{WEEKDAY}(?:[0-3]?[0-9] )?{MONTH},? {YEAR}"),
    ];
    format!(r"(?-u:\b)(?:{})(?:(?:T|,? | at ){TIME})?(?-u:\b)", forms.join("|"))
}

/// Whether `prefix`, the text before a date, labels it as the current date, as `Today's date is` does.
pub fn has_current_date_label(prefix: &str) -> bool {
    static LABEL: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = "(?i)(?:today(?:['’]?s date)?|current[ _-]?(?:date|time|day|month)(?:[ _]?(?:and |& )?time)?)";
        Regex::new(&format!(r#"{pattern}(?: is)?[ :=>"'*]{{1,5}}$"#)).expect("the pattern is valid")
    });
    LABEL.is_match(&prefix[prefix.ceil_char_boundary(prefix.len().saturating_sub(LABEL_SEARCH_BYTES))..])
}

/// Whether `text`, a match of the date pattern, denotes `now` in UTC, in local time or in its own offset.
pub fn is_current(text: &str, now: LocalTime) -> bool {
    static TIME_PATTERN: LazyLock<Regex> = LazyLock::new(|| Regex::new(TIME).expect("the pattern is valid"));
    let time_text = TIME_PATTERN.find(text).map(|time| time.as_str());
    let date_text = time_text.map_or(text.to_owned(), |time| text.replace(time, " "));
    let month = MONTH_ABBREVIATIONS.iter().position(|name| date_text.contains(name)).map(|index| index as i16 + 1);
    let numbers = parse_numbers(&date_text);
    let explicit_offset = time_text.and_then(parse_offset);
    let offsets = explicit_offset.map_or([Offset::UTC, now.offset], |offset| [offset; 2]);
    offsets.into_iter().map(|offset| offset.to_datetime(now.timestamp)).any(|now| {
        let dates = match (month, &numbers[..]) {
            (Some(month), &[year]) => [(year, month, now.day().into()); 2],
            (Some(month), &[day, year]) => [(year, month, day); 2],
            (None, &[year, month, day]) if year > 31 => [(year, month, day); 2],
            (None, &[first, second, year]) => [(year, first, second), (year, second, first)],
            _ => return false,
        };
        let mut dates = dates.into_iter().filter_map(|(year, month, day)| Date::new(year, month as i8, day as i8).ok());
        dates.any(|date| match time_text.map(parse_time) {
            None => date == now.date(),
            Some(time) => {
                time.is_some_and(|time| date.to_datetime(time).duration_since(now).abs() <= CURRENT_TIME_TOLERANCE)
            }
        })
    })
}

fn parse_numbers(text: &str) -> Vec<i16> {
    text.split(|character: char| !character.is_ascii_digit()).filter_map(|digits| digits.parse().ok()).collect()
}

fn parse_time(text: &str) -> Option<Time> {
    let &[hour, minute, ..] = &parse_numbers(text)[..] else { return None };
    let has_suffix = |suffix| text.split_once(suffix).is_some_and(|(_, rest)| !rest.starts_with('T'));
    let hour = if has_suffix("PM") {
        hour % 12 + 12
    } else if has_suffix("AM") {
        hour % 12
    } else {
        hour
    };
    Time::new(hour as i8, minute as i8, 0, 0).ok()
}

/// Returns `None` if the time has no offset, or only a zone abbreviation.
fn parse_offset(time: &str) -> Option<Offset> {
    let Some(sign_index) = time.find(['+', '-']) else {
        return ["Z", "UTC", "GMT"].iter().any(|zone| time.ends_with(zone)).then_some(Offset::UTC);
    };
    let hours_and_minutes: i32 = time[sign_index..].replace(':', "").parse().ok()?;
    Offset::from_seconds((hours_and_minutes / 100 * 60 + hours_and_minutes % 100) * 60).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn current_date_is_recognized_in_every_form_and_offset() {
        let now = LocalTime { timestamp: "2027-01-02T23:38:19Z".parse().unwrap(), offset: Offset::constant(9) };
        let current = [
            "2027-01-02",
            "2027/01/03",
            "Sat Jan 02 2027",
            "Sunday, January 3rd, 2027",
            "2 Jan 2027",
            "January 2027",
            "1/2/2027, 11:30:19 PM",
            "2/1/2027",
            "2027-01-02T23:38:19.120Z",
            "2027-01-02T18:00:00-05:30",
            "Sun Jan  3 08:38:19 JST 2027",
            "Sat, 02 Jan 2027 23:38:19 GMT",
        ];
        let other =
            ["2027-01-04", "2027-02-31", "May 2027", "2027-01-02T09:00:00Z", "2027-01-03T08:38:19Z", "1/2/2028"];
        let pattern = Regex::new(&format!("^{}$", build_date_pattern())).unwrap();
        for text in current.iter().chain(&other) {
            assert!(pattern.is_match(text), "{text}");
            assert_eq!(is_current(text, now), current.contains(text), "{text}");
        }
    }
}
