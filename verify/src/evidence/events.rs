//! Extracts the JSON events from a process's stdout.

use keyless_mock::model::parse_json_lossy;
use serde_json::Value;

/// Returns the lines of `stdout` that are JSON objects, and an error if a line contains an event that cannot be parsed.
///
/// Other lines are ordinary output. While `is_running`, a last line with no line break may be incomplete.
pub fn parse_events(stdout: &str, is_stream: bool, is_running: bool) -> (Vec<Value>, Option<String>) {
    let (mut events, mut first_error) = (Vec::new(), None);
    for (line, line_number) in stdout.trim_start_matches('\u{feff}').split_inclusive('\n').zip(1..) {
        let line = if is_stream { line.trim_start() } else { line };
        let error = match line.starts_with('{').then(|| parse_json_lossy::<Value>(line.as_bytes())) {
            Some(Ok(event)) => {
                events.push(event);
                continue;
            }
            _ if is_running && !line.ends_with('\n') => continue,
            Some(Err(error)) if line.starts_with("{\"") => format!("is not valid JSON ({error})"),
            _ if is_stream && line.contains("{\"type\":") => "has other output before an event".to_owned(),
            _ => continue,
        };
        first_error.get_or_insert(format!("line {line_number} of stdout {error}"));
    }
    (events, first_error)
}
