//! Validation rules for Responses requests.

use std::fmt::{self, Display};

use super::decode_request::ResponsesRequest;
use super::item::LONE_REASONING_SUFFIX;
use crate::dialect::history::{UnpairedPart, pair_calls};
use crate::dialect::openai::{self, ToolDefinition};
use crate::dialect::signature;
use crate::dialect::validation::{ValidationResult, ValidationRules, rule};
use crate::model::{HttpError, LazyString, Role};

const MAX_NAME_LENGTH: usize = 64;
const MAX_NAMESPACED_NAME_LENGTH: usize = 128;

/// Returns an error for the first violation of an enabled rule.
pub fn validate_request(parsed: &ResponsesRequest, rules: &ValidationRules) -> ValidationResult {
    if rules.lenient {
        return Ok(());
    }
    let request = &parsed.request;
    if !parsed.is_partial {
        rules.require_model(&request.model)?;
    }
    if parsed.has_strict_format {
        openai::validate_strict_format(rules, "text.format.schema", request.format)?;
    }
    validate_tools(&parsed.tools, &"tools", MAX_NAME_LENGTH, rules)?;
    for (index, tools) in &parsed.added_tools {
        let path = format_args!("{}.tools", InputPath::new(parsed, *index));
        validate_tools(tools, &path, MAX_NAME_LENGTH, rules)?;
    }
    for (index, id) in &parsed.references {
        report_unstored_item(InputPath::new(parsed, *index), id, rules)?;
    }
    validate_reasoning(parsed, rules)?;
    validate_call_pairs(parsed, rules)
}

/// The JSON path of an item, given by its index in `input`; `None` if it comes from the previous response.
#[derive(Clone, Copy)]
struct InputPath(Option<usize>);

impl InputPath {
    fn new(parsed: &ResponsesRequest, message_index: usize) -> Self {
        Self(message_index.checked_sub(parsed.inherited_message_count))
    }
}

impl Display for InputPath {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.0 {
            Some(index) => write!(formatter, "input[{index}]"),
            None => formatter.write_str("previous_response_id"),
        }
    }
}

fn validate_tools(
    tools: &[ToolDefinition],
    array_path: &dyn Display,
    max_name_length: usize,
    rules: &ValidationRules,
) -> ValidationResult {
    for (index, tool) in tools.iter().enumerate() {
        tool.validate(rules, format_args!("{array_path}[{index}]"), max_name_length)?;
        let members_path = format_args!("{array_path}[{index}].tools");
        validate_tools(&tool.members, &members_path, MAX_NAMESPACED_NAME_LENGTH, rules)?;
    }
    Ok(())
}

fn report_unstored_item(path: InputPath, id: &LazyString, rules: &ValidationRules) -> ValidationResult {
    let id = id.unescape();
    let reason =
        format_args!("Item with id '{id:.200}' not found. Items are not persisted when `store` is set to false");
    let result = rules.report_violation(rule::UNSTORED_ITEM, path, reason);
    result.map_err(|error| HttpError { status: 404, ..error })
}

fn validate_reasoning(parsed: &ResponsesRequest, rules: &ValidationRules) -> ValidationResult {
    let is_stored = parsed.request.dialect_options.inputs_to_store.is_some();
    for item in parsed.reasoning.iter().filter(|item| item.index >= parsed.inherited_message_count) {
        let path = InputPath::new(parsed, item.index);
        let id = item.id.unescape();
        let next_message = parsed.request.messages.get(item.index + 1);
        let is_followed = next_message.is_some_and(|next| next.role == Role::Assistant);
        if !is_followed && !id.is_empty() && !id.ends_with(LONE_REASONING_SUFFIX) {
            let reason =
                format_args!("Item '{id:.200}' of type 'reasoning' was provided without its required following item");
            rules.report_violation(rule::LONE_REASONING, path, reason)?;
        }
        match &item.encrypted_content {
            Some(content) => {
                let reason = "The encrypted content could not be verified";
                signature::validate_signature(
                    rules,
                    &content.unescape(),
                    &signature::create_opaque_signature(),
                    path,
                    reason,
                )
                .map_err(|error| error.with_code("invalid_encrypted_content"))?;
            }
            None if !is_stored && !id.is_empty() => report_unstored_item(path, &item.id, rules)?,
            None => {}
        }
    }
    Ok(())
}

fn validate_call_pairs(parsed: &ResponsesRequest, rules: &ValidationRules) -> ValidationResult {
    let has_unknown_history = parsed.is_partial || !parsed.references.is_empty();
    pair_calls(
        &parsed.request.messages,
        |_, _| false,
        |unpaired| match unpaired {
            UnpairedPart::Call { .. } if parsed.has_async_call => Ok(()),
            UnpairedPart::Call { message_index, id } => rules.report_violation(
                rule::UNANSWERED_CALL,
                InputPath::new(parsed, message_index),
                format_args!("No tool output found for function call {id:.200}"),
            ),
            UnpairedPart::Result { .. } if has_unknown_history => Ok(()),
            UnpairedPart::Result { message_index, id, .. } => rules.report_violation(
                rule::ORPHAN_RESULT,
                InputPath::new(parsed, message_index),
                format_args!("No tool call found for function call output with call_id {id:.200}"),
            ),
        },
    )
}
