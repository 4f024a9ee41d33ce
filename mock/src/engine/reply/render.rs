//! Renders a turn's templates with its captures, and validates its tool calls.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use keyless_config::suggestion::suggest_closest_match;
use keyless_protocol::model::history::join_texts;
use keyless_protocol::model::{Block, Call, Message, Part, Request};
use minijinja::value::merge_maps;
use minijinja::{Value, context};

use super::shell::build_shell_call;
use crate::engine::matching::format_tool_names;
use crate::script::{Arguments, BlockSpec, CallSpec, Capture, Rule};

/// Renders the turn at `turn_index` of `rule`. An error describes a defect in the script.
pub(crate) fn render_blocks(
    rule: &Rule,
    turn_index: usize,
    request: &Request,
    variables: &Value,
) -> Result<Vec<Block>, String> {
    let captures = collect_captures(rule, turn_index, request)?;
    let context = LazyCell::new(|| {
        let built_ins = context! { request => build_request_variable(rule, request) };
        // Later maps take precedence.
        merge_maps([variables.clone(), Value::from_pairs(captures), built_ins])
    });
    let get_context = || context.clone();
    let render_block = |spec: &BlockSpec| match spec {
        BlockSpec::Think(text) => text.render(&get_context).map(Block::Reasoning),
        BlockSpec::Say(text) => text.render(&get_context).map(Block::Text),
        BlockSpec::Refuse(text) => text.render(&get_context).map(Block::Refusal),
        BlockSpec::Call(spec) => render_call(spec, request, &get_context).map(Block::Call),
        BlockSpec::Shell(command) => build_shell_call(&command.render(&get_context)?, request).map(Block::Call),
    };
    rule.turns[turn_index].blocks.iter().map(render_block).collect()
}

/// Returns the captures of the turn at `turn_index`, which must match, and those of earlier turns that still match.
fn collect_captures<'r>(
    rule: &'r Rule,
    turn_index: usize,
    request: &Request,
) -> Result<BTreeMap<&'r str, String>, String> {
    let mut captures = BTreeMap::new();
    for (index, turn) in rule.turns[..=turn_index].iter().enumerate() {
        for (name, capture) in &turn.capture {
            if let Some(value) = find_latest_match(capture, request) {
                captures.insert(name.as_str(), value);
            } else if index == turn_index {
                return Err(format!("capture `{name}` found no {} in the messages or tool results", capture.0));
            }
        }
    }
    Ok(captures)
}

fn find_latest_match(capture: &Capture, request: &Request) -> Option<String> {
    let parts = request.messages.iter().flat_map(|message| &message.parts);
    parts.rev().find_map(|part| {
        let text = match part {
            Part::Text(text) => text.unescape(),
            Part::Result { content, .. } => join_texts(content),
            _ => return None,
        };
        capture.find_last_match(&text).map(str::to_owned)
    })
}

fn build_request_variable(rule: &Rule, request: &Request) -> Value {
    let matched_prompt = rule.when.prompt.as_ref().and_then(|prompt| {
        request.iter_user_texts().map(|(_, text)| text.unescape()).find(|text| prompt.matches_substring(text))
    });
    let last_result = request.messages.iter().flat_map(Message::iter_results).next_back();
    context! {
        prompt => &*matched_prompt.unwrap_or_else(|| request.get_last_prompt()),
        last_result => last_result.map_or(Value::UNDEFINED, |result| Value::from(&*join_texts(result))),
        model => &*request.model.unescape(),
        system => &*join_texts(&request.system),
        tools => request.tools.iter().map(|tool| Value::from(&*tool.name.unescape())).collect::<Value>(),
    }
}

fn render_call(spec: &CallSpec, request: &Request, get_context: &dyn Fn() -> Value) -> Result<Call, String> {
    let name = spec.name.render(get_context)?;
    let tool = request.tools.iter().find(|tool| tool.name.unescape() == name);
    if tool.is_none() && !spec.unoffered {
        return Err(format_unoffered_error(&name, request));
    }
    let (arguments, fragments) = match &spec.arguments {
        Arguments::Json(map) => (map.render(get_context)?, None),
        Arguments::Raw(text) => (text.render(get_context)?, None),
        Arguments::Fragments(fragments) => {
            let fragments = fragments.iter().map(|fragment| fragment.render(get_context));
            let fragments = fragments.collect::<Result<Vec<_>, _>>()?;
            (fragments.concat(), Some(fragments))
        }
    };
    Ok(Call { name, arguments, fragments, custom: tool.is_some_and(|tool| tool.custom), ..Call::default() })
}

fn format_unoffered_error(name: &str, request: &Request) -> String {
    let hint = suggest_closest_match(name, request.tools.iter().map(|tool| tool.name.as_raw()))
        .unwrap_or_else(|| format!("the request offers {}.", format_tool_names(request)));
    format!(
        "the turn calls `{name}`, which the request does not offer; {hint} If that is deliberate, set `unoffered: true`"
    )
}
