//! Deserializes YAML documents, with errors that give the source location and the likely cause.

use serde::de::DeserializeOwned;
use serde_saphyr::budget::BudgetBreach;
use serde_saphyr::granit_parser::Parser;
use serde_saphyr::{Error, MessageFormatter, UserMessageFormatter};

use super::error::FileError;
use super::read::{BOM, MAX_FILE_BYTES, check_size};
use super::source;
use crate::suggestion::format_unknown_name;

const NULL_STRING_MESSAGE: &str = "missing value; quote a string that is empty or starts with `#`";
const TAG_MESSAGE: &str = "YAML reads a leading `!` as a tag, and tags are not allowed; quote the value";

/// Parses one YAML document. `name` identifies the file in errors.
pub fn parse<T: DeserializeOwned>(name: &str, text: &str) -> Result<T, FileError> {
    check_size(name, text.len(), MAX_FILE_BYTES)?;
    let text = text.trim_start_matches(BOM);
    reject_tags(name, text)?;
    let options = serde_saphyr::options! {
        strict_booleans: true,
        with_snippet: false,
        // Many aliases of one anchor are common. The size of their expansion is still limited.
        budget: serde_saphyr::budget! { enforce_alias_anchor_ratio: false },
    };
    source::with_document(text, || serde_saphyr::from_str_with_options(text, options)).map_err(|error| {
        let message = describe_error(error.original_error());
        match error.location() {
            Some(location) => {
                let hint = find_syntax_hint(text, location.line());
                FileError::with_location(name, text, location.line(), location.column(), format!("{message}{hint}"))
            }
            None => FileError::without_location(name, message),
        }
    })
}

/// Returns an error for any tag. YAML reads `!a && b` as a tagged `b`, which would silently drop the negation.
fn reject_tags(name: &str, text: &str) -> Result<(), FileError> {
    if !text.contains('!') {
        return Ok(());
    }
    let mut events = Parser::new_from_str(text).map_while(Result::ok);
    match events.find_map(|(_, span)| span.tag_start()) {
        Some(marker) => {
            Err(FileError::with_location(name, text, marker.line() as u64, marker.col() as u64 + 1, TAG_MESSAGE))
        }
        None => Ok(()),
    }
}

fn describe_error(error: &Error) -> String {
    match error {
        Error::SerdeUnknownField { field, expected, .. } => format_unknown_name("key", field, expected),
        Error::SerdeUnknownVariant { variant, expected, .. } => format_unknown_name("name", variant, expected),
        Error::SerdeMissingField { field, .. } => format!("the key `{field}` is missing"),
        Error::Budget { breach: BudgetBreach::ScalarBytes { .. }, .. } => {
            "the text exceeds the limit of 64 MB once aliases are expanded".to_owned()
        }
        Error::Eof { .. } => "the file is empty".to_owned(),
        Error::NullIntoString { .. } => NULL_STRING_MESSAGE.to_owned(),
        Error::SerdeInvalidType { unexpected, expected, .. } if unexpected == "unit value" => {
            format!("missing value; expected {expected}")
        }
        Error::ExpectedMappingEndAfterEnumVariantValue { .. } => {
            "this item takes one key; start the next with `-`".to_owned()
        }
        Error::Unexpected { expected: "sequence start", .. } => "expected a list".to_owned(),
        Error::Unexpected { expected: "mapping start", .. } => "expected a map".to_owned(),
        Error::Unexpected { expected: "string scalar", .. } => "expected a string".to_owned(),
        other => UserMessageFormatter.format_message(other).into_owned(),
    }
}

/// Returns a hint if `line_number` contains a common YAML syntax error, or else an empty string.
fn find_syntax_hint(text: &str, line_number: u64) -> &'static str {
    let line = text.lines().nth(line_number.saturating_sub(1) as usize).unwrap_or_default();
    let has_value_prefix = |prefix: &str| {
        [": ", "- "].iter().any(|separator| line.contains(&format!("{separator}{prefix}")))
            && !line.contains(['"', '\''])
    };
    if line.contains('\u{a0}') {
        "; this line has a non-breaking space, which is not whitespace in YAML"
    } else if line.starts_with("```") {
        "; remove the Markdown fence"
    } else if has_value_prefix("{{") {
        "; quote a value that starts with `{{`"
    } else if line.matches(": ").count() > 1 && !line.contains(['"', '\'', '{', '[', '#']) {
        "; quote a value that has `: ` in it"
    } else {
        ""
    }
}
