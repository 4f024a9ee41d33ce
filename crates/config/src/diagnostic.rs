//! Writes messages to stderr. They quote requests, whose text must not control a terminal or a CI runner.

use std::fmt;
use std::io::{self, Write};

use crate::text::push_escaped;

/// Like `eprintln!`, but escapes the text, and ignores a closed or full stderr instead of panicking.
#[doc(hidden)]
#[macro_export]
macro_rules! print_diagnostic {
    ($($text:tt)*) => {
        $crate::diagnostic::write_diagnostic(::std::format_args!($($text)*))
    };
}

/// The implementation of [`print_diagnostic`].
#[doc(hidden)]
pub fn write_diagnostic(message: fmt::Arguments) {
    let _ = io::stderr().write_all((escape_message(&message.to_string()) + "\n").as_bytes());
}

/// Escapes control characters other than line feed and tab, and the prefixes of CI logging commands.
pub fn escape_message(message: &str) -> String {
    let mut escaped = String::with_capacity(message.len());
    for line in message.split_inclusive('\n') {
        // GitHub Actions ignores indentation before `::`.
        let (indentation, content) = line.split_at(line.len() - line.trim_start().len());
        push_escaped(&mut escaped, indentation, is_separator_or_bidi_control);
        if content.starts_with("::") {
            escaped.push('\\');
        }
        push_escaped(&mut escaped, content, is_separator_or_bidi_control);
    }
    // GitHub Actions and Azure Pipelines accept these anywhere in a line.
    escaped.replace("##[", "##\\[").replace("##vso[", "##vso\\[")
}

fn is_separator_or_bidi_control(character: char) -> bool {
    matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}
