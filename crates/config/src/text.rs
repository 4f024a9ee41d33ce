//! Escapes and truncates untrusted text for messages.

const MAX_EXCERPT_CHARS: usize = 120;

/// Returns the start of `text`, quoted and escaped.
pub fn format_excerpt(text: &str) -> String {
    match text.char_indices().nth(MAX_EXCERPT_CHARS) {
        Some((end, _)) => format!("{:?}…", &text[..end]),
        None => format!("{text:?}"),
    }
}

/// Escapes control characters other than line feed and tab, and the two code points that XML forbids.
pub fn escape_control_chars(text: &str) -> String {
    let mut output = String::with_capacity(text.len());
    push_escaped(&mut output, text, |character| matches!(character, '\u{fffe}' | '\u{ffff}'));
    output
}

/// Appends `text` to `output`. Escapes control characters other than line feed and tab, and characters for which
/// `is_forbidden` returns true.
pub(crate) fn push_escaped(output: &mut String, text: &str, is_forbidden: impl Fn(char) -> bool) {
    for character in text.chars() {
        if is_forbidden(character) || (character.is_control() && !matches!(character, '\n' | '\t')) {
            output.extend(character.escape_default());
        } else {
            output.push(character);
        }
    }
}
