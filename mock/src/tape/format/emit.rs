//! Writes YAML that diffs line by line, and that survives an editor's changes to line ends and
//! trailing white space.

use std::fmt::Write;

use serde::Serialize;
use serde_json::Value;

const KEYWORDS: &[&str] = &["true", "false", "null", "yes", "no", "on", "off", "y", "n", "nan", "inf", "infinity"];

/// Formats `map` as a YAML document.
pub fn format_document(map: &impl Serialize) -> String {
    let mut output = String::new();
    write_block(&mut output, &serde_json::to_value(map).expect("its keys are strings"), 0);
    output
}

/// Writes a map or a list. The caller has indented the first line.
fn write_block(output: &mut String, value: &Value, indent: usize) {
    let fields = value.as_object().into_iter().flatten().map(|(key, value)| (Some(key), value));
    let items = value.as_array().into_iter().flatten().map(|item| (None, item));
    for (index, (key, value)) in fields.chain(items).enumerate() {
        output.push_str(&" ".repeat(if index == 0 { 0 } else { indent }));
        match key {
            Some(key) => output.extend([&format_single_line(key), ":"]),
            None => output.push('-'),
        }
        match (key, value) {
            (_, Value::String(text)) => write_string(output, text, indent + 2),
            _ if is_flat(value) => output.extend([" ", &format_flow(value), "\n"]),
            (None, _) => {
                output.push(' ');
                write_block(output, value, indent + 2);
            }
            (Some(_), _) => {
                let indent = if value.is_array() { indent } else { indent + 2 };
                output.extend(["\n", &" ".repeat(indent)]);
                write_block(output, value, indent);
            }
        }
    }
}

fn is_flat(value: &Value) -> bool {
    match value {
        Value::Object(fields) => fields.is_empty(),
        Value::Array(items) => items.iter().all(|item| item.is_number() || item.as_str().is_some_and(is_plain)),
        _ => true,
    }
}

fn format_flow(value: &Value) -> String {
    match value {
        Value::Array(items) => format!("[{}]", items.iter().map(format_flow).collect::<Vec<_>>().join(", ")),
        Value::String(plain) => plain.clone(),
        other => other.to_string(),
    }
}

fn write_string(output: &mut String, text: &str, indent: usize) {
    let margin = " ".repeat(indent);
    let body = text.strip_suffix('\n').unwrap_or(text);
    let is_literal = |line: &str| {
        !line.ends_with([' ', '\t']) && line.chars().all(|character| character == '\t' || is_printable(character))
    };
    if !text.contains('\n') {
        output.extend([" ", &format_single_line(text), "\n"]);
    } else if !text.starts_with(char::is_whitespace) && !body.ends_with('\n') && body.split('\n').all(is_literal) {
        output.push_str(if text.ends_with('\n') { " |\n" } else { " |-\n" });
        for line in body.split('\n') {
            output.extend([if line.is_empty() { "" } else { &margin }, line, "\n"]);
        }
    } else {
        let lines = text.split_inclusive('\n').map(|line| match line.strip_prefix(' ') {
            Some(rest) => format!("\\ {}", escape_string(rest)),
            None => escape_string(line),
        });
        output.extend([" \"", &lines.collect::<Vec<_>>().join(&format!("\\\n{margin}")), "\"\n"]);
    }
}

fn format_single_line(text: &str) -> String {
    if is_plain(text) {
        text.to_owned()
    } else if text.chars().all(is_printable) {
        format!("'{}'", text.replace('\'', "''"))
    } else {
        format!("\"{}\"", escape_string(text))
    }
}

fn is_plain(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphabetic() || first == '/')
        && !text.ends_with(' ')
        && text.chars().all(|character| character.is_ascii_alphanumeric() || " _./-".contains(character))
        && !KEYWORDS.iter().any(|keyword| keyword.eq_ignore_ascii_case(text))
}

fn is_printable(character: char) -> bool {
    !character.is_control() && !matches!(character, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

fn escape_string(text: &str) -> String {
    let mut output = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '"' | '\\' => output.extend(['\\', character]),
            '\n' => output.push_str("\\n"),
            '\r' => output.push_str("\\r"),
            '\t' => output.push_str("\\t"),
            _ if is_printable(character) => output.push(character),
            _ => write!(output, "\\u{:04x}", character as u32).expect("writing to a String cannot fail"),
        }
    }
    output
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::{Value, json};

    const SPECIAL_TEXT: &str =
        r#"([ \t\n\r"'\\#:!|>&*{}\[\],%@`~=a1é🦀\x00\x1b\x7f\x85\xa0\u{2028}\u{feff}-]|---|\.\.\.|null|<<){0,12}"#;

    proptest! {
        #[test]
        fn text_round_trips_after_crlf_conversion_and_whitespace_trimming(text in SPECIAL_TEXT, key in "[a-z :'#]{0,4}") {
            let value = json!({"top": text, "list": [text, {"inner": text, "more": [[text]]}], "map": {key: text}});
            let written = super::format_document(&value);
            let edited: String = written.lines().map(|line| format!("{}\r\n", line.trim_end_matches([' ', '\t']))).collect();
            for source in [written, edited] {
                prop_assert_eq!(keyless_config::yaml::parse::<Value>("t", &source), Ok(value.clone()), "{}", source);
            }
        }
    }
}
