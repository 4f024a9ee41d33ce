//! Validation rules for Gemini requests.

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};

use super::decode_request::GeminiRequest;
use crate::dialect::signature;
use crate::dialect::validation::{ValidationResult, ValidationRules, rule};
use crate::model::{Message, Part, Role};

const MAX_NAME_LENGTH: usize = 128;
const MIN_VERSION_REQUIRING_SIGNATURES: u32 = 3;
/// The signatures that Google documents for calls that no Gemini model generated.
const PLACEHOLDER_SIGNATURES: [&str; 2] = ["skip_thought_signature_validator", "context_engineering_is_the_way_to_go"];

/// Returns an error for the first violation of an enabled rule.
pub fn validate_request(parsed: &GeminiRequest, rules: &ValidationRules) -> ValidationResult {
    if rules.lenient {
        return Ok(());
    }
    rules.require_messages("contents", parsed.request.messages.len())?;
    validate_function_names(parsed, rules)?;
    validate_response_counts(&parsed.request.messages, rules)?;
    for ((message_index, part_index), value) in &parsed.signatures {
        let value = value.unescape();
        if !is_placeholder(&value) {
            let path = format_args!("contents[{message_index}].parts[{part_index}].thoughtSignature");
            signature::validate_signature(
                rules,
                &value,
                &signature::create_opaque_signature(),
                path,
                "Corrupted thought signature",
            )?;
        }
    }
    if parse_major_version(parsed.request.model.as_raw()).is_some_and(|major| major >= MIN_VERSION_REQUIRING_SIGNATURES)
    {
        validate_required_signatures(parsed, rules)?;
    }
    Ok(())
}

fn validate_function_names(parsed: &GeminiRequest, rules: &ValidationRules) -> ValidationResult {
    for &(tool_index, group_index, index) in &parsed.functions {
        let name = parsed.request.tools[tool_index].name.unescape();
        let is_valid = name.len() <= MAX_NAME_LENGTH
            && name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.:-".contains(&byte));
        if !is_valid {
            rules.report_violation(
                rule::TOOL_NAME,
                format_args!("tools[{group_index}].functionDeclarations[{index}].name"),
                format_args!(
                    "Invalid function name '{name:.200}': it must match '^[a-zA-Z_][a-zA-Z0-9_.:-]{{0,127}}$'"
                ),
            )?;
        }
    }
    Ok(())
}

/// Checks that each turn has as many function responses as calls. Consecutive model contents are one turn, because
/// clients store each streamed chunk as a content.
fn validate_response_counts(messages: &[Message], rules: &ValidationRules) -> ValidationResult {
    let mut start_index = 0;
    for turn in messages.chunk_by(|previous, next| previous.role == Role::Assistant || next.role != Role::Assistant) {
        let iter_parts = || turn.iter().flat_map(|message| &message.parts);
        let call_count = iter_parts().filter(|part| matches!(part, Part::Call { .. })).count();
        let response_count = iter_parts().filter(|part| part.is_result()).count();
        if call_count != response_count {
            rules.report_violation(
                if call_count > response_count { rule::UNANSWERED_CALL } else { rule::ORPHAN_RESULT },
                format_args!("contents[{start_index}]"),
                format_args!(
                    "the number of function response parts ({response_count}) must be equal to the \
                     number of function call parts ({call_count}) of the function call turn"
                ),
            )?;
        }
        start_index += turn.len();
    }
    Ok(())
}

/// Checks that the first call of each step after the last user message has a signature.
fn validate_required_signatures(parsed: &GeminiRequest, rules: &ValidationRules) -> ValidationResult {
    let messages = &parsed.request.messages;
    let last_user_index = messages.iter().rposition(|message| message.role == Role::User);
    let mut is_first_call = true;
    for (index, message) in messages.iter().enumerate().skip(last_user_index.unwrap_or(0)) {
        is_first_call |= message.role != Role::Assistant;
        for (part_index, part) in message.parts.iter().enumerate() {
            if let Part::Call { name, .. } = part
                && std::mem::take(&mut is_first_call)
                && parsed.signatures.binary_search_by_key(&(index, part_index), |(indexes, _)| *indexes).is_err()
            {
                rules.report_violation(
                    rule::DROPPED_REASONING,
                    format_args!("contents[{index}].parts[{part_index}]"),
                    format_args!(
                        "Function call is missing a thought_signature in functionCall parts: `{:.200}`",
                        name.unescape()
                    ),
                )?;
            }
        }
    }
    Ok(())
}

/// Whether `signature` is a placeholder. Clients that store signatures as bytes send it base64-encoded.
fn is_placeholder(signature: &str) -> bool {
    let encoded = signature.trim_end_matches('=');
    PLACEHOLDER_SIGNATURES
        .iter()
        .any(|placeholder| *placeholder == signature || BASE64_STANDARD_NO_PAD.encode(placeholder) == encoded)
}

fn parse_major_version(model: &str) -> Option<u32> {
    model.strip_prefix("gemini-")?.split(['.', '-']).next()?.parse().ok()
}
