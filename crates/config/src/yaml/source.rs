//! Gives deserializers the source text of an unquoted number, which serde does not pass to them.

use std::cell::RefCell;

use serde::{Deserialize, Deserializer};
use serde_saphyr::Spanned;

thread_local! {
    /// The document that this thread is parsing.
    static DOCUMENT: RefCell<String> = const { RefCell::new(String::new()) };
}

/// Calls `parse`, during which [`deserialize_with_source_text`] reads from `document`.
pub(super) fn with_document<T>(document: &str, parse: impl FnOnce() -> T) -> T {
    let outer_document = DOCUMENT.replace(document.to_owned());
    let result = parse();
    DOCUMENT.set(outer_document);
    result
}

/// Deserializes a value. Also returns its source text, if that is unquoted and begins like a number.
pub fn deserialize_with_source_text<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    deserializer: D,
) -> Result<(T, Option<String>), D::Error> {
    let Spanned { value, defined, .. } = Spanned::<T>::deserialize(deserializer)?;
    let source_text = DOCUMENT.with_borrow(|document| {
        let start = defined.span().byte_offset()? as usize;
        let text = document.get(start..start + defined.span().byte_len()? as usize)?;
        let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
        let is_numeric =
            unsigned.strip_prefix('.').unwrap_or(unsigned).starts_with(|first: char| first.is_ascii_digit())
                && text.chars().all(|character| character.is_ascii_alphanumeric() || "._+-".contains(character));
        is_numeric.then(|| text.to_owned())
    });
    Ok((value, source_text))
}
