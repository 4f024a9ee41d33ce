//! Number formatting for table cells.

use std::time::Duration;

/// Rounds `number` to an integer and adds thousands separators.
pub fn format_count(number: f64) -> String {
    match number.round() as u64 {
        small @ ..1000 => small.to_string(),
        large => format!("{},{:03}", format_count((large / 1000) as f64), large % 1000),
    }
}

/// Formats `number` with one decimal place if it is below 100, and otherwise as an integer.
pub fn format_decimal(number: f64) -> String {
    if number < 100.0 { format!("{number:.1}") } else { format_count(number) }
}

/// Formats `ratio` as in `1.25×`.
pub fn format_ratio(ratio: f64) -> String {
    format!("{ratio:.2}×")
}

/// Formats `megabytes` as in `1,056 MB`.
pub fn format_megabytes(megabytes: f64) -> String {
    format!("{} MB", format_count(megabytes))
}

/// Formats `duration` as in `2.5 ms`.
pub fn format_millis(duration: Duration) -> String {
    format!("{} ms", format_decimal(duration.as_secs_f64() * 1e3))
}
