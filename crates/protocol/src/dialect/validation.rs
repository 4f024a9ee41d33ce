//! The names of the request validation rules, and the checks that several dialects share.
//!
//! To add a rule, declare it in [`rule`] and call `report_violation` in the dialect's `validate.rs`.

use std::fmt::Display;
use std::ops::RangeInclusive;

use crate::model::{HttpError, LazyString};

/// The result of a validation check.
pub(super) type ValidationResult = Result<(), HttpError>;

macro_rules! declare_rules {
    ($($constant:ident = $name:literal,)+) => {
        $(#[doc = concat!("The `", $name, "` rule.")] pub const $constant: &str = $name;)+
        /// The name of every rule.
        pub const ALL: &[&str] = &[$($name),+];
    };
}

/// The rule names. `docs/refusals.md` has the evidence for each rule.
pub mod rule {
    declare_rules! {
        UNANSWERED_CALL = "unanswered_call",
        ORPHAN_RESULT = "orphan_result",
        RESULTS_FIRST = "results_first",
        CALL_ID = "call_id",
        DUPLICATE_CALL_ID = "duplicate_call_id",
        TOOL_NAME = "tool_name",
        TOO_MANY_TOOLS = "too_many_tools",
        STRICT_SCHEMA = "strict_schema",
        ALTERED_REASONING = "altered_reasoning",
        FOREIGN_SIGNATURE = "foreign_signature",
        DROPPED_REASONING = "dropped_reasoning",
        LONE_REASONING = "lone_reasoning",
        THINKING_BUDGET = "thinking_budget",
        UNSTORED_ITEM = "unstored_item",
        MISSING_MODEL = "missing_model",
        MISSING_MAX_TOKENS = "missing_max_tokens",
        EMPTY_MESSAGES = "empty_messages",
        EMPTY_TEXT = "empty_text",
        PREFILL = "prefill",
        CACHE_MARKERS = "cache_markers",
        STREAM_OPTIONS = "stream_options",
        SAMPLING = "sampling",
        MISPLACED_CONTENT = "misplaced_content",
    }
}

/// The set of enabled validation rules.
#[derive(Clone, Copy, Debug, Default)]
pub struct ValidationRules<'a> {
    /// Disables all rules.
    pub lenient: bool,
    /// The names of the disabled rules.
    pub allowed: &'a [String],
}

impl ValidationRules<'_> {
    /// No rule is enabled.
    pub const NONE: ValidationRules<'static> = ValidationRules { lenient: true, allowed: &[] };

    /// Whether `rule` is enabled.
    pub fn is_enabled(&self, rule: &str) -> bool {
        !self.lenient && !self.allowed.iter().any(|allowed| allowed == rule)
    }

    /// Returns an error for a violation of `rule` at the JSON path `path`, unless the rule is disabled.
    #[cold]
    pub(super) fn report_violation(
        &self,
        rule: &'static str,
        path: impl Display,
        reason: impl Display,
    ) -> ValidationResult {
        if !self.is_enabled(rule) {
            return Ok(());
        }
        let error = HttpError::new_bad_request(format!("{path}: {reason} (refusal rule: {rule})"));
        Err(error.with_param(path.to_string()).with_rule(rule))
    }

    /// Checks that `model` is not empty.
    pub(super) fn require_model(&self, model: &LazyString) -> ValidationResult {
        if model.is_empty() {
            self.report_violation(rule::MISSING_MODEL, "model", "this field is required")?;
        }
        Ok(())
    }

    /// Checks that the array `field` has at least one message.
    pub(super) fn require_messages(&self, field: &str, message_count: usize) -> ValidationResult {
        if message_count == 0 {
            self.report_violation(rule::EMPTY_MESSAGES, field, "at least one is required")?;
        }
        Ok(())
    }

    /// Checks that `identifier` consists of ASCII letters, digits, `_` and `-`, and that its length is in
    /// `length_range`.
    pub(super) fn require_identifier(
        &self,
        rule: &'static str,
        path: impl Display,
        identifier: &LazyString,
        length_range: RangeInclusive<usize>,
    ) -> ValidationResult {
        let identifier = identifier.unescape();
        let is_valid_byte = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-';
        if length_range.contains(&identifier.len()) && identifier.bytes().all(is_valid_byte) {
            return Ok(());
        }
        let quantifier = match length_range.into_inner() {
            (_, usize::MAX) => "+".to_owned(),
            (min_length, max_length) => format!("{{{min_length},{max_length}}}"),
        };
        let reason = format_args!("'{identifier:.200}' does not match pattern '^[a-zA-Z0-9_-]{quantifier}$'");
        self.report_violation(rule, path, reason)
    }
}

/// Returns the name of every validation rule.
pub fn list_rule_names() -> impl Iterator<Item = &'static str> {
    rule::ALL.iter().copied()
}
