//! Validation rules for Chat Completions requests.

use super::decode_request::ChatRequest;
use crate::dialect::history::{UnpairedPart, pair_calls};
use crate::dialect::openai;
use crate::dialect::validation::{ValidationResult, ValidationRules, rule};
use crate::model::{Message, Part, Role};

const MAX_TOOL_COUNT: usize = 128;
const MAX_NAME_LENGTH: usize = 64;
/// Limits of 40 and 64 have both been reported, so the larger one applies.
const MAX_CALL_ID_LENGTH: usize = 64;

/// Returns an error for the first violation of an enabled rule.
pub fn validate_request(parsed: &ChatRequest, rules: &ValidationRules) -> ValidationResult {
    let request = &parsed.request;
    rules.require_model(&request.model)?;
    rules.require_messages("messages", request.messages.len())?;
    if parsed.has_stream_options && !request.stream {
        let reason = "only allowed when 'stream' is enabled";
        rules.report_violation(rule::STREAM_OPTIONS, "stream_options", reason)?;
    }
    if parsed.has_strict_format {
        openai::validate_strict_format(rules, "response_format.json_schema.schema", request.format)?;
    }
    if parsed.tools.len() > MAX_TOOL_COUNT {
        let tool_count = parsed.tools.len();
        let reason = format_args!("array too long: {tool_count} tools, and the maximum is {MAX_TOOL_COUNT}");
        rules.report_violation(rule::TOO_MANY_TOOLS, "tools", reason)?;
    }
    for (index, tool) in parsed.tools.iter().enumerate() {
        tool.validate(rules, format_args!("tools[{index}].{}", tool.get_type()), MAX_NAME_LENGTH)?;
    }
    validate_call_ids(&request.messages, rules)?;
    validate_call_pairs(&request.messages, rules)
}

fn validate_call_ids(messages: &[Message], rules: &ValidationRules) -> ValidationResult {
    for (index, message) in messages.iter().enumerate() {
        let ids = message.parts.iter().filter_map(|part| match part {
            Part::Call { id, .. } => Some(id.unescape()),
            _ => None,
        });
        for (call_index, id) in ids.enumerate() {
            if id.chars().count() > MAX_CALL_ID_LENGTH {
                rules.report_violation(
                    rule::CALL_ID,
                    format_args!("messages[{index}].tool_calls[{call_index}].id"),
                    format_args!("string too long: '{id:.200}' is over {MAX_CALL_ID_LENGTH} characters"),
                )?;
            }
        }
    }
    Ok(())
}

fn validate_call_pairs(messages: &[Message], rules: &ValidationRules) -> ValidationResult {
    let is_deadline = |_, role| role != Role::Tool;
    pair_calls(messages, is_deadline, |unpaired| match unpaired {
        UnpairedPart::Call { message_index, id } => rules.report_violation(
            rule::UNANSWERED_CALL,
            format_args!("messages[{message_index}]"),
            format_args!(
                "an assistant message with 'tool_calls' must be followed by tool messages \
                 responding to each 'tool_call_id', and none responds to '{id:.200}'"
            ),
        ),
        UnpairedPart::Result { message_index, id, .. } => rules.report_violation(
            rule::ORPHAN_RESULT,
            format_args!("messages[{message_index}]"),
            format_args!(
                "messages with role 'tool' must be a response to a preceding message with \
                 'tool_calls', and no call there has the id '{id:.200}'"
            ),
        ),
    })
}
