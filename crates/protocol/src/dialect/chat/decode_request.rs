//! Parses a Chat Completions request.

use crate::dialect::openai::{self, ToolDefinition};
use crate::dialect::tool_choice;
use crate::json::{Error, Reader, Result};
use crate::model::{LazyString, Message, Part, Request, Role};

/// A request before normalization, with the additional fields that validation needs.
#[derive(Default)]
pub struct ChatRequest<'a> {
    pub request: Request<'a>,
    pub tools: Vec<ToolDefinition<'a>>,
    pub has_strict_format: bool,
    pub has_stream_options: bool,
}

/// Parses `body` without validating it.
pub fn parse_request(body: &str) -> Result<ChatRequest<'_>> {
    let mut parsed = ChatRequest::default();
    let request = &mut parsed.request;
    let mut messages = None;
    Reader::parse_document(body, |reader| {
        reader.read_object(|reader, key| {
            match key {
                "model" => request.model = reader.read_lazy_string()?,
                "messages" => messages = Some(reader.read_list(read_message)?),
                "tools" => parsed.tools = reader.read_list(ToolDefinition::read_definition)?,
                "tool_choice" => request.tool_choice = tool_choice::read_tool_choice(reader)?,
                "stream" => request.stream = reader.read_bool()?,
                "stream_options" => {
                    parsed.has_stream_options = true;
                    let include_usage = reader.read_field("include_usage", Reader::read_bool)?;
                    request.stream_usage = include_usage == Some(true);
                }
                "max_tokens" | "max_completion_tokens" => request.max_tokens = Some(reader.read_u64()?),
                "response_format" => (request.format, parsed.has_strict_format) = openai::read_format(reader)?,
                _ => {}
            }
            Ok(())
        })
    })?;
    request.messages = messages.ok_or_else(|| Error::from_missing_field("messages"))?;
    Ok(parsed)
}

fn read_message<'a>(reader: &mut Reader<'a>) -> Result<Message<'a>> {
    let (mut role, mut reasoning, mut call_id) = (None, None, None);
    let (mut parts, mut calls) = (Vec::new(), Vec::new());
    let mut is_legacy_result = false;
    reader.read_object(|reader, key| {
        match key {
            "role" => {
                let (parsed_role, source) = reader.read_with_raw(openai::read_role)?;
                (role, is_legacy_result) = (Some(parsed_role), source.as_raw() == r#""function""#);
            }
            "content" => openai::read_content(reader, &mut parts)?,
            "refusal" => parts.push(Part::Text(reader.read_lazy_string()?)),
            "reasoning_content" => reasoning = Some(reader.read_lazy_string()?),
            "tool_calls" => calls = reader.read_list(read_call)?,
            "tool_call_id" => call_id = Some(reader.read_lazy_string()?),
            _ => {}
        }
        Ok(())
    })?;
    let role = role.ok_or_else(|| Error::from_missing_field("role"))?;
    if role == Role::Tool && !is_legacy_result {
        let result = Part::Result {
            id: call_id.ok_or_else(|| Error::from_missing_field("tool_call_id"))?,
            content: openai::take_texts(&mut parts),
            is_error: false,
        };
        parts.insert(0, result);
    }
    if let Some(reasoning) = reasoning.filter(|text| !text.is_empty()) {
        parts.insert(0, Part::Reasoning(reasoning));
    }
    parts.append(&mut calls);
    Ok(Message { role, parts })
}

fn read_call<'a>(reader: &mut Reader<'a>) -> Result<Part<'a>> {
    let (mut id, mut name, mut input) = (None, LazyString::default(), LazyString::default());
    reader.read_object(|reader, key| {
        match key {
            "id" => id = Some(reader.read_lazy_string()?),
            "function" | "custom" => reader.read_object(|reader, key| {
                match key {
                    "name" => name = reader.read_lazy_string()?,
                    "arguments" | "input" => input = reader.read_lazy_string()?,
                    _ => {}
                }
                Ok(())
            })?,
            _ => {}
        }
        Ok(())
    })?;
    let id = id.ok_or_else(|| Error::from_missing_field("id"))?;
    Ok(Part::Call { id, name, input })
}
