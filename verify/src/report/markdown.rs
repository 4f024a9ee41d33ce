//! Escapes text for Markdown table cells.

use keyless_config::text::escape_control_chars;

/// Escapes `text` so that it renders literally in a table cell.
pub fn escape_cell(text: &str) -> String {
    let mut cell = String::new();
    for c in escape_control_chars(&text.trim().replace('\r', " ")).chars() {
        match c {
            '\n' => cell.push(' '),
            '<' => cell.push_str("&lt;"),
            '&' => cell.push_str("&amp;"),
            '\\' | '|' | '`' | '*' | '_' | '[' | ']' | '~' => cell.extend(['\\', c]),
            _ => cell.push(c),
        }
    }
    cell
}

/// Formats `text` as a single-line code span for a table cell.
pub fn format_code_span(text: &str) -> String {
    let max_backtick_count = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(max_backtick_count + 1);
    let padding = if max_backtick_count > 0 { " " } else { "" };
    format!(
        "{fence}{padding}{}{padding}{fence}",
        escape_control_chars(&text.replace('|', "\\|").replace(['\n', '\r'], " "))
    )
}
