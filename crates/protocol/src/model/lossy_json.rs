//! JSON parsing that accepts unpaired surrogate escapes.

use std::sync::LazyLock;

use regex::bytes::{Captures, Regex};
use serde::de::DeserializeOwned;

/// Parses `json`, reading each unpaired surrogate escape as U+FFFD.
///
/// JavaScript writes such an escape (`\ud83d`) whenever it truncates a string inside a character. It is valid JSON,
/// but not valid in a Rust string.
pub fn parse_json_lossy<T: DeserializeOwned>(json: &[u8]) -> serde_json::Result<T> {
    serde_json::from_slice(json).or_else(|_| serde_json::from_slice(&replace_unpaired_surrogates(json)))
}

/// Replaces each unpaired surrogate escape in `json` with `\ufffd`.
pub fn replace_unpaired_surrogates(json: &[u8]) -> Vec<u8> {
    // An escaped backslash and a surrogate pair match first, so that group 1 matches only unpaired surrogates.
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        let (high, low) = ("(?i:d[89ab][0-9a-f]{2})", "(?i:d[c-f][0-9a-f]{2})");
        Regex::new(&format!(r"\\\\|\\u{high}\\u{low}|(\\u(?:{high}|{low}))")).expect("the pattern is valid")
    });
    let replace_escape =
        |escape: &Captures| if escape.get(1).is_some() { br"\ufffd".to_vec() } else { escape[0].to_vec() };
    ESCAPE.replace_all(json, replace_escape).into_owned()
}

#[cfg(test)]
mod tests {
    use super::parse_json_lossy;

    #[test]
    fn parse_replaces_only_unpaired_surrogates() {
        let text: String = parse_json_lossy(br#""\ud83d \uDE00 \ud83d\ude00 \\ud83d \ud83d\ud83d\ude00""#).unwrap();
        assert_eq!(text, "\u{fffd} \u{fffd} 😀 \\ud83d \u{fffd}😀");
    }
}
