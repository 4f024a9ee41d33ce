//! Errors with a source location.

use std::fmt::{self, Display};

/// The number of characters displayed on each side of the error column in a long line.
const CONTEXT_CHARS: usize = 80;

/// An error in a file. Displays as `file:line:column: message`, then the source line with a caret under the column.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileError(String);

impl FileError {
    /// Creates an error at the 1-based `line` and `column` of `text`, the content of the file `name`.
    pub fn with_location(name: &str, text: &str, line: u64, column: u64, message: impl Display) -> Self {
        let header = format!("{name}:{line}:{column}: {message}");
        let Some(source_line) = text.lines().nth(line.saturating_sub(1) as usize) else {
            return Self(header);
        };
        let column_index = (column.saturating_sub(1) as usize).min(source_line.chars().count());
        let excerpt_start = column_index.saturating_sub(CONTEXT_CHARS);
        let excerpt: String = (source_line.chars().skip(excerpt_start).take(2 * CONTEXT_CHARS))
            .map(|character| if character.is_control() { ' ' } else { character })
            .collect();
        let gutter = " ".repeat(line.to_string().len());
        let indent = " ".repeat(column_index - excerpt_start);
        Self(format!("{header}\n {line} | {excerpt}\n {gutter} | {indent}^"))
    }

    /// Creates an error about the file `name` that has no source location.
    pub fn without_location(name: &str, message: impl Display) -> Self {
        Self(format!("{name}: {message}"))
    }
}

impl Display for FileError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for FileError {}
