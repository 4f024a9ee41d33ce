//! Truncates text for display, and writes to stdout.

use std::fmt;
use std::io::{self, Write};
use std::sync::OnceLock;

const MAX_TAIL_LINE_COUNT: usize = 8;
const MAX_TAIL_LINE_CHARS: usize = 300;

/// Returns at most `max_chars` characters of `text`, with a marker in place of the omitted middle.
pub fn truncate_middle(text: &str, max_chars: usize) -> String {
    let char_count = text.chars().count();
    if char_count <= max_chars {
        return text.to_owned();
    }
    let head: String = text.chars().take(max_chars * 3 / 4).collect();
    let tail: String = text.chars().skip(char_count - max_chars / 4).collect();
    format!("{head}… ({} more characters) …{tail}", char_count - max_chars)
}

/// Returns the last non-blank lines of `output`, without stack frames.
pub fn format_output_tail(output: &str) -> String {
    let is_relevant = |line: &&str| !line.trim().is_empty() && !line.starts_with("    at ");
    let mut lines: Vec<_> = output
        .lines()
        .rev()
        .filter(is_relevant)
        .take(MAX_TAIL_LINE_COUNT)
        .map(|line| truncate_middle(line, MAX_TAIL_LINE_CHARS))
        .collect();
    lines.reverse();
    lines.join("\n")
}

static STDOUT_ERROR: OnceLock<io::Error> = OnceLock::new();

/// Writes a line to stdout. A failure does not stop the run, which must clean up; see [`get_stdout_error`].
pub fn write_stdout_line(line: fmt::Arguments) {
    // A closed pipe, as with `| head`, is not an error.
    if let Some(error) =
        writeln!(io::stdout(), "{line}").err().filter(|error| error.kind() != io::ErrorKind::BrokenPipe)
    {
        let _ = STDOUT_ERROR.set(error);
    }
}

/// Returns the first error from [`write_stdout_line`].
pub fn get_stdout_error() -> Option<&'static io::Error> {
    STDOUT_ERROR.get()
}

/// Like `println!`, but records a failure instead of panicking.
macro_rules! print_line {
    ($($text:tt)*) => {
        $crate::text::write_stdout_line(format_args!($($text)*))
    };
}
pub(crate) use print_line;
