//! Validation rules for Messages requests.

use std::fmt::{self, Display};

use foldhash::HashSet;

use super::decode_request::MessagesRequest;
use crate::dialect::history::{UnpairedPart, pair_calls};
use crate::dialect::validation::{ValidationResult, ValidationRules, rule};
use crate::dialect::{RequestHead, signature};
use crate::model::{Message, Part, Request, Role};

/// The header that Anthropic's clients send with every request.
pub const VERSION_HEADER: &str = "anthropic-version";

const MAX_NAME_LENGTH: usize = 128;
const MAX_CACHE_MARKER_COUNT: usize = 4;
const MIN_THINKING_BUDGET_TOKENS: u64 = 1024;
const STRICT_API_VERSION: &str = "2026-10-21";
const MIN_VERSION_WITHOUT_PREFILL: [u8; 2] = [4, 6];
const EMPTY_TEXT_REASON: &str = "text content blocks must be non-empty";

/// Returns an error for the first violation of an enabled rule.
pub fn validate_request(head: &RequestHead, parsed: &MessagesRequest, rules: &ValidationRules) -> ValidationResult {
    if rules.lenient {
        return Ok(());
    }
    let messages = &parsed.request.messages;
    validate_parameters(head, parsed, rules)?;
    if head.headers.get(VERSION_HEADER).is_some_and(|version| version == STRICT_API_VERSION) {
        validate_strict_api_version(parsed, rules)?;
    }
    for (index, tool) in parsed.request.tools.iter().enumerate() {
        let path = format_args!("tools.{index}.name");
        rules.require_identifier(rule::TOOL_NAME, path, &tool.name, 1..=MAX_NAME_LENGTH)?;
    }
    validate_blocks(parsed, rules)?;
    validate_call_pairs(messages, rules)?;
    validate_result_order(messages, rules)?;
    validate_prefill(&parsed.request, rules)?;
    if parsed.request.dialect_options.requires_thinking {
        validate_tool_loop_thinking(messages, rules)?;
    }
    Ok(())
}

/// The JSON path of a block, given by its message index and block index.
#[derive(Clone, Copy)]
struct BlockPath(usize, usize);

impl Display for BlockPath {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "messages.{}.content.{}", self.0, self.1)
    }
}

fn validate_parameters(head: &RequestHead, parsed: &MessagesRequest, rules: &ValidationRules) -> ValidationResult {
    let request = &parsed.request;
    rules.require_model(&request.model)?;
    if request.max_tokens.is_none() {
        rules.report_violation(rule::MISSING_MAX_TOKENS, "max_tokens", "this field is required")?;
    }
    rules.require_messages("messages", request.messages.len())?;
    if let Some(budget) = parsed.thinking_budget {
        // With interleaved thinking, the budget covers an entire tool loop and may exceed `max_tokens`.
        let mut betas = head.headers.get_all("anthropic-beta").iter();
        let is_interleaved = betas.any(|beta| beta.to_str().is_ok_and(|beta| beta.contains("interleaved-thinking")));
        let is_too_large = !is_interleaved && request.max_tokens.is_some_and(|limit| budget >= limit);
        if budget < MIN_THINKING_BUDGET_TOKENS || is_too_large {
            let reason =
                format_args!("must be at least {MIN_THINKING_BUDGET_TOKENS} and less than `max_tokens`, not {budget}");
            rules.report_violation(rule::THINKING_BUDGET, "thinking.budget_tokens", reason)?;
        }
    }
    if parsed.cache_marker_count > MAX_CACHE_MARKER_COUNT {
        let marker_count = parsed.cache_marker_count;
        let reason = format_args!(
            "a maximum of {MAX_CACHE_MARKER_COUNT} blocks with cache_control may be provided. Found {marker_count}"
        );
        rules.report_violation(rule::CACHE_MARKERS, "cache_control", reason)?;
    }
    if let Some(index) = parsed.empty_system_block_index {
        rules.report_violation(rule::EMPTY_TEXT, format_args!("system.{index}"), EMPTY_TEXT_REASON)?;
    }
    Ok(())
}

fn validate_strict_api_version(parsed: &MessagesRequest, rules: &ValidationRules) -> ValidationResult {
    if let Some(parameter) = &parsed.sampling_parameter {
        let reason = format_args!("not supported in API version {STRICT_API_VERSION}");
        rules.report_violation(rule::SAMPLING, parameter, reason)?;
    }
    for (message_indexes, role, description) in [
        (&parsed.document_message_indexes, Role::Assistant, "a document in an assistant message"),
        (&parsed.citation_message_indexes, Role::User, "citations on user text"),
    ] {
        if let Some(index) = message_indexes.iter().find(|&&index| parsed.request.messages[index].role == role) {
            let reason = format_args!("API version {STRICT_API_VERSION} does not allow {description}");
            rules.report_violation(rule::MISPLACED_CONTENT, format_args!("messages.{index}"), reason)?;
        }
    }
    Ok(())
}

fn validate_blocks(parsed: &MessagesRequest, rules: &ValidationRules) -> ValidationResult {
    let messages = &parsed.request.messages;
    // DeepSeek's endpoint accepts unsigned thinking blocks, and its harness sends them.
    let allows_unsigned_thinking = !parsed.request.model.as_raw().contains("claude");
    let mut signatures = parsed.signatures.iter();
    let mut ids = HashSet::default();
    for (index, message) in messages.iter().enumerate() {
        let is_prefill = index + 1 == messages.len() && message.role == Role::Assistant;
        for (block_index, part) in message.parts.iter().enumerate() {
            let path = BlockPath(index, block_index);
            match part {
                Part::Text(text) if text.is_empty() && !is_prefill => {
                    rules.report_violation(rule::EMPTY_TEXT, path, EMPTY_TEXT_REASON)?;
                }
                Part::Call { id, .. } => {
                    let id_path = format_args!("{path}.tool_use.id");
                    rules.require_identifier(rule::CALL_ID, id_path, id, 1..=usize::MAX)?;
                    if let Some(id) = ids.replace(id.unescape()) {
                        let reason = format_args!("`tool_use` ids must be unique, and '{id:.200}' is repeated");
                        rules.report_violation(rule::DUPLICATE_CALL_ID, path, reason)?;
                    }
                }
                Part::Reasoning(text) => {
                    let value = signatures.next().map(|value| value.unescape()).unwrap_or_default();
                    if !(value.is_empty() && allows_unsigned_thinking) {
                        let reason = "Invalid `signature` in `thinking` block";
                        signature::validate_signature(
                            rules,
                            &value,
                            &signature::sign_reasoning(&text.unescape()),
                            path,
                            reason,
                        )?;
                    }
                }
                _ => {}
            }
        }
    }
    Ok(())
}

fn validate_call_pairs(messages: &[Message], rules: &ValidationRules) -> ValidationResult {
    // Consecutive messages of one role count as one turn.
    let is_deadline = |previous, role| role == Role::Assistant && previous != Role::Assistant;
    pair_calls(messages, is_deadline, |unpaired| match unpaired {
        UnpairedPart::Call { message_index, id } => rules.report_violation(
            rule::UNANSWERED_CALL,
            format_args!("messages.{message_index}"),
            format_args!("`tool_use` ids were found without `tool_result` blocks immediately after: {id:.200}"),
        ),
        UnpairedPart::Result { message_index, part_index, id } => rules.report_violation(
            rule::ORPHAN_RESULT,
            BlockPath(message_index, part_index),
            format_args!("unexpected `tool_use_id` found in `tool_result` blocks: {id:.200}"),
        ),
    })
}

fn validate_result_order(messages: &[Message], rules: &ValidationRules) -> ValidationResult {
    let mut first_text_path = None;
    for (index, message) in messages.iter().enumerate() {
        match message.role {
            Role::Assistant => first_text_path = None,
            Role::System => {}
            Role::User | Role::Tool => {
                for (block_index, part) in message.parts.iter().enumerate() {
                    match (part, first_text_path) {
                        (Part::Text(_), None) => first_text_path = Some(BlockPath(index, block_index)),
                        (Part::Result { .. }, Some(path)) => {
                            let reason = "`tool_result` blocks must come before any text";
                            rules.report_violation(rule::RESULTS_FIRST, path, reason)?;
                        }
                        _ => {}
                    }
                }
            }
        }
    }
    Ok(())
}

fn validate_prefill(request: &Request, rules: &ValidationRules) -> ValidationResult {
    let Some(last) = request.messages.last().filter(|last| last.role == Role::Assistant) else { return Ok(()) };
    // A client resends a paused turn to continue it. Such a turn contains a hosted tool's blocks.
    let is_paused_turn = last.parts.iter().any(|part| matches!(part, Part::Media(_)));
    if is_paused_turn
        || parse_claude_version(request.model.as_raw()).as_slice() < MIN_VERSION_WITHOUT_PREFILL.as_slice()
    {
        return Ok(());
    }
    rules.report_violation(
        rule::PREFILL,
        format_args!("messages.{}", request.messages.len() - 1),
        "This model does not support assistant message prefill. The conversation must end with a user message.",
    )
}

/// Returns `[4, 5]` for `claude-opus-4-5-20251101`, and an empty vector for another vendor's model.
fn parse_claude_version(model: &str) -> Vec<u8> {
    let (_, name) = model.split_once("claude-").unwrap_or_default();
    let numbers = name.split(|character: char| !character.is_ascii_alphanumeric()).map(str::parse);
    numbers.skip_while(Result::is_err).map_while(Result::ok).collect()
}

/// Checks that the first assistant message of the current tool loop starts with a thinking block.
fn validate_tool_loop_thinking(messages: &[Message], rules: &ValidationRules) -> ValidationResult {
    let mut loop_start_index = None;
    let mut has_results = false;
    for (index, message) in messages.iter().enumerate().rev() {
        match message.role {
            Role::User | Role::Tool => has_results |= message.parts.iter().any(Part::is_result),
            Role::Assistant if has_results => {
                loop_start_index = Some(index);
                // A directly preceding assistant message belongs to the same reply.
                has_results = index > 0 && messages[index - 1].role == Role::Assistant;
            }
            Role::Assistant => break,
            Role::System => {}
        }
    }
    match loop_start_index {
        Some(index) if !matches!(messages[index].parts.first(), Some(Part::Reasoning(_))) => rules.report_violation(
            rule::DROPPED_REASONING,
            BlockPath(index, 0),
            "Expected `thinking` or `redacted_thinking`: with thinking enabled, a tool turn must be sent back with the thinking that began it",
        ),
        _ => Ok(()),
    }
}
