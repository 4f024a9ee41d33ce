//! Signatures for reasoning blocks. They are unkeyed checksums, so any mock instance can verify them.

use std::fmt::Display;

use xxhash_rust::xxh3::xxh3_64;

use super::validation::{ValidationResult, ValidationRules, rule};

/// With 16 hex digits, a signature has 24 characters that are identical in every base64 alphabet. This matters to
/// clients that decode a signature to bytes.
const PREFIX: &str = "keyless0";

/// Returns the signature of the reasoning `text`.
pub fn sign_reasoning(text: &str) -> String {
    format!("{PREFIX}{:016x}", xxh3_64(text.as_bytes()))
}

/// Returns the constant signature for providers whose signatures are independent of the visible reasoning summary.
pub fn create_opaque_signature() -> String {
    sign_reasoning("")
}

/// Reports a violation at `path` unless `signature` equals `expected`. `reason` is the provider's error message.
pub fn validate_signature(
    rules: &ValidationRules,
    signature: &str,
    expected: &str,
    path: impl Display,
    reason: &str,
) -> ValidationResult {
    if signature == expected {
        return Ok(());
    }
    let (rule, cause) = match signature.starts_with(PREFIX) {
        true => (rule::ALTERED_REASONING, "it changed after the mock issued it"),
        false => (rule::FOREIGN_SIGNATURE, "the mock did not issue it"),
    };
    rules.report_violation(rule, path, format_args!("{reason}: {cause}"))
}
