//! Builds a reply: applies the behaviour and the request's token limit, and assigns call ids.

use keyless_protocol::dialect;
use keyless_protocol::model::{
    Block, Call, Format, Part, Reply, Request, StopReason, ToolChoiceMode, count_tokens, truncate_to_tokens,
};

use super::usage::get_output_text;
use crate::script::{Behaviour, Fault};
use crate::settings::Settings;

const SUCCESS_TEXT: &str = "mock response recovered";
const PARTIAL_TEXT: &str = "discarded partial response";
const REASONING_TEXT: &str = "mock reasoning";
const TOOL_NAME: &str = "mock_tool";
const TOOL_ARGUMENTS: &str = r#"{"value":"mock"}"#;
const CALL_ID_PREFIX: &str = "mock-call-";

/// Returns the reply to send under `fault`. `render_blocks` is called only if the behaviour uses the turn's content.
pub(crate) fn build_reply(
    render_blocks: impl FnOnce() -> Result<Vec<Block>, String>,
    stop: Option<StopReason>,
    fault: &Fault,
    request: &Request,
    settings: &Settings,
) -> Result<Reply, String> {
    use Behaviour::*;
    let build_blocks = || match render_blocks()? {
        blocks if blocks.is_empty() => Ok::<_, String>(vec![build_default_block(request, settings)]),
        blocks => Ok(blocks),
    };
    let (blocks, stop) = match fault.behaviour {
        Empty | EmptyBody | StreamEof | StreamDisconnect | Stall | MalformedJson | MalformedEvent => (Vec::new(), None),
        PartialDisconnect | PartialEof | StreamError => {
            let text = fault.text.as_ref().or(settings.partial_text.as_ref());
            (vec![Block::Text(text.map_or(PARTIAL_TEXT, String::as_str).to_owned())], None)
        }
        ToolCallSuccess => (vec![Block::Call(build_default_call(settings))], stop),
        ReasoningSuccess => {
            let reasoning = settings.reasoning_text.as_deref().unwrap_or(REASONING_TEXT);
            ([vec![Block::Reasoning(reasoning.to_owned())], build_blocks()?].concat(), stop)
        }
        MaxTokens => (build_blocks()?, Some(StopReason::Length)),
        CutArguments | CutArgumentsLength => (truncate_last_call(build_blocks()?, settings), Some(StopReason::Length)),
        _ => (build_blocks()?, stop),
    };
    let mut reply = Reply { stop: stop.unwrap_or_else(|| infer_stop_reason(&blocks)), blocks };
    if let Some(max_tokens) = request.max_tokens {
        truncate_to_limit(&mut reply, max_tokens);
    }
    assign_call_ids(&mut reply, request);
    Ok(reply)
}

fn build_default_block(request: &Request, settings: &Settings) -> Block {
    build_forced_call(request, settings).map_or_else(|| Block::Text(build_success_text(request, settings)), Block::Call)
}

/// Returns a call if `request` requires exactly one tool, which is how many clients request JSON. If several tools are
/// allowed, returns `None`, because the client would execute the call.
fn build_forced_call(request: &Request, settings: &Settings) -> Option<Call> {
    let choice = Some(&request.tool_choice).filter(|choice| choice.mode == ToolChoiceMode::Required)?;
    let tool = match (&choice.allowed_names[..], &request.tools[..]) {
        ([name], tools) => tools.iter().find(|tool| tool.name.unescape() == name.unescape())?,
        ([], [tool]) => tool,
        _ => return None,
    };
    let schema = tool.parameters?;
    let arguments = settings.tool_arguments.clone().unwrap_or_else(|| dialect::generate_example(schema));
    Some(Call { name: tool.name.to_string(), arguments, ..Call::default() })
}

/// Returns the success text, or JSON if `request` requires that format.
fn build_success_text(request: &Request, settings: &Settings) -> String {
    let text = settings.success_text.as_deref().unwrap_or(SUCCESS_TEXT);
    let is_json = || serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok();
    match request.format {
        Format::Schema(schema) if !is_json() => dialect::generate_example(schema),
        Format::Json if !is_json() => serde_json::json!({"text": text}).to_string(),
        _ => text.to_owned(),
    }
}

fn build_default_call(settings: &Settings) -> Call {
    Call {
        name: settings.tool_name.as_deref().unwrap_or(TOOL_NAME).to_owned(),
        arguments: settings.tool_arguments.as_deref().unwrap_or(TOOL_ARGUMENTS).to_owned(),
        ..Call::default()
    }
}

/// Removes the last two characters of the last call and all later blocks. A lenient parser is likely to repair the
/// result, such as `{"path":"a`.
fn truncate_last_call(mut blocks: Vec<Block>, settings: &Settings) -> Vec<Block> {
    let mut call = loop {
        match blocks.pop() {
            Some(Block::Call(call)) => break call,
            Some(_) => {}
            None => break build_default_call(settings),
        }
    };
    call.arguments.pop();
    if call.arguments.len() > 1 {
        call.arguments.pop();
    }
    blocks.push(Block::Call(Call { fragments: None, ..call }));
    blocks
}

fn infer_stop_reason(blocks: &[Block]) -> StopReason {
    if blocks.iter().any(|block| matches!(block, Block::Call(_))) {
        StopReason::ToolCalls
    } else if blocks.iter().any(|block| matches!(block, Block::Refusal(_))) {
        StopReason::Refusal
    } else {
        StopReason::End
    }
}

fn truncate_to_limit(reply: &mut Reply, max_tokens: u64) {
    let mut remaining_tokens = max_tokens;
    let overflow_index = reply.blocks.iter().position(|block| {
        match remaining_tokens.checked_sub(count_tokens(get_output_text(block))) {
            Some(difference) => {
                remaining_tokens = difference;
                false
            }
            None => true,
        }
    });
    let Some(overflow_index) = overflow_index else { return };
    let retained_bytes = truncate_to_tokens(get_output_text(&reply.blocks[overflow_index]), remaining_tokens).len();
    match &mut reply.blocks[overflow_index] {
        Block::Text(text) | Block::Reasoning(text) | Block::Refusal(text) => text.truncate(retained_bytes),
        Block::Call(call) => {
            call.arguments.truncate(retained_bytes);
            call.fragments = None;
        }
    }
    reply.blocks.truncate(overflow_index + usize::from(retained_bytes > 0));
    reply.stop = StopReason::Length;
}

/// Assigns consecutive ids that follow the highest one in the history of `request`.
fn assign_call_ids(reply: &mut Reply, request: &Request) {
    let mut last_number = None;
    for block in &mut reply.blocks {
        if let Block::Call(call) = block {
            let number = last_number.unwrap_or_else(|| find_max_call_number(request)) + 1;
            call.id = format!("{CALL_ID_PREFIX}{number}");
            last_number = Some(number);
        }
    }
}

fn find_max_call_number(request: &Request) -> u128 {
    let ids = request.messages.iter().flat_map(|message| &message.parts).filter_map(|part| match part {
        Part::Call { id, .. } | Part::Result { id, .. } => Some(id.as_raw()),
        _ => None,
    });
    // A client can append a suffix to an id.
    let parse_number = |id: &str| {
        id.strip_prefix(CALL_ID_PREFIX)?
            .split(|character: char| !character.is_ascii_digit())
            .next()?
            .parse::<u64>()
            .ok()
    };
    ids.filter_map(parse_number).max().unwrap_or(0).into()
}
