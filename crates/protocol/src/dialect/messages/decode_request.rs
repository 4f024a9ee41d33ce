//! Parses a Messages request.

use std::borrow::Cow;

use crate::dialect::history::classify_user_message;
use crate::dialect::tool_choice;
use crate::json::{Error, Reader, Result, ValueKind};
use crate::model::{Caching, Format, LazyString, Message, Part, RawJson, Request, Role, Tool};

/// A request before normalization, with the additional fields that validation needs.
#[derive(Default)]
pub struct MessagesRequest<'a> {
    pub request: Request<'a>,
    pub thinking_budget: Option<u64>,
    pub cache_marker_count: usize,
    /// The name of a sampling parameter that the request sets.
    pub sampling_parameter: Option<String>,
    pub empty_system_block_index: Option<usize>,
    /// The signature of each `Reasoning` part, in order.
    pub signatures: Vec<LazyString<'a>>,
    /// The indexes of the messages that contain a document.
    pub document_message_indexes: Vec<usize>,
    /// The indexes of the messages that contain text with citations.
    pub citation_message_indexes: Vec<usize>,
}

/// Parses `body` without validating it.
pub fn parse_request(body: &str) -> Result<MessagesRequest<'_>> {
    let mut parsed = MessagesRequest::default();
    let (mut has_messages, mut has_top_level_marker) = (false, false);
    let mut marked_message_count = 0;
    Reader::parse_document(body, |reader| {
        reader.read_object(|reader, key| {
            match key {
                "model" => parsed.request.model = reader.read_lazy_string()?,
                "messages" => {
                    has_messages = true;
                    reader.read_array(|reader| {
                        let initial_marker_count = parsed.cache_marker_count;
                        let message = parsed.read_message(reader)?;
                        parsed.request.messages.push(message);
                        if parsed.cache_marker_count > initial_marker_count {
                            marked_message_count = parsed.request.messages.len();
                        }
                        Ok(())
                    })?;
                }
                "system" => parsed.read_system(reader)?,
                "tools" => parsed.request.tools = reader.read_list(|reader| parsed.read_tool(reader))?,
                "tool_choice" => parsed.request.tool_choice = tool_choice::read_tool_choice(reader)?,
                "stream" => parsed.request.stream = reader.read_bool()?,
                "max_tokens" => parsed.request.max_tokens = Some(reader.read_u64()?),
                "thinking" => parsed.thinking_budget = reader.read_field("budget_tokens", Reader::read_u64)?,
                "output_config" => {
                    parsed.request.format = reader.read_field("format", read_format)?.unwrap_or(parsed.request.format);
                }
                "output_format" => parsed.request.format = read_format(reader)?,
                "cache_control" => has_top_level_marker = true,
                "temperature" | "top_p" | "top_k" => parsed.sampling_parameter = Some(key.to_owned()),
                _ => {}
            }
            Ok(())
        })
    })?;
    if !has_messages {
        return Err(Error::from_missing_field("messages"));
    }
    let request = &mut parsed.request;
    request.dialect_options.requires_thinking = parsed.thinking_budget.is_some();
    request.caching = match (has_top_level_marker, parsed.cache_marker_count) {
        (true, _) => Caching::Marked { messages: request.messages.len() },
        (false, 0) => Caching::Unmarked,
        (false, _) => Caching::Marked { messages: marked_message_count },
    };
    Ok(parsed)
}

fn read_format<'a>(reader: &mut Reader<'a>) -> Result<Format<'a>> {
    Ok(reader.read_field("schema", Reader::read_raw)?.map_or(Format::Json, Format::Schema))
}

/// The union of the fields of all block types, because `type` may be the last field.
#[derive(Default)]
struct BlockFields<'a> {
    type_name: Option<Cow<'a, str>>,
    text: LazyString<'a>,
    id: LazyString<'a>,
    name: LazyString<'a>,
    signature: LazyString<'a>,
    payload: Option<RawJson<'a>>,
    content: Vec<Part<'a>>,
    is_error: bool,
    has_citations: bool,
}

impl<'a> MessagesRequest<'a> {
    fn read_system(&mut self, reader: &mut Reader<'a>) -> Result {
        let is_array = reader.peek_kind() == ValueKind::Array;
        let mut system_parser = MessagesRequest::default();
        self.request.system = collect_texts(system_parser.read_content(reader)?);
        self.cache_marker_count += system_parser.cache_marker_count;
        if is_array {
            self.empty_system_block_index = self.request.system.iter().position(LazyString::is_empty);
        }
        Ok(())
    }

    fn read_tool(&mut self, reader: &mut Reader<'a>) -> Result<Tool<'a>> {
        let (mut name, mut type_name) = (None, LazyString::default());
        let mut tool = Tool::default();
        reader.read_object(|reader, key| {
            match key {
                "name" => name = Some(reader.read_lazy_string()?),
                "type" => type_name = reader.read_lazy_string()?,
                "description" => tool.description = reader.read_lazy_string()?,
                "input_schema" => tool.parameters = Some(reader.read_raw()?),
                "cache_control" => self.cache_marker_count += 1,
                _ => {}
            }
            Ok(())
        })?;
        // A toolset has no name, so its type is used.
        tool.name = name.unwrap_or(type_name);
        Ok(tool)
    }

    fn read_message(&mut self, reader: &mut Reader<'a>) -> Result<Message<'a>> {
        let (mut role, mut parts) = (None, None);
        reader.read_object(|reader, key| {
            match key {
                "role" => role = Some(reader.read_str()?),
                "content" => parts = Some(self.read_content(reader)?),
                _ => {}
            }
            Ok(())
        })?;
        let parts = parts.ok_or_else(|| Error::from_missing_field("content"))?;
        let role = match role.as_deref() {
            Some("user") => classify_user_message(&parts),
            Some("assistant") => Role::Assistant,
            Some("system") => Role::System,
            _ => {
                return Err(
                    Error::from_schema_violation("expected 'user', 'assistant' or 'system'").prepend_field("role")
                );
            }
        };
        Ok(Message { role, parts })
    }

    fn read_content(&mut self, reader: &mut Reader<'a>) -> Result<Vec<Part<'a>>> {
        match reader.peek_kind() {
            ValueKind::String => Ok(vec![Part::Text(reader.read_lazy_string()?)]),
            ValueKind::Array => reader.read_list(|reader| self.read_block(reader)),
            _ => Err(reader.build_type_error("a string or an array of blocks")),
        }
    }

    fn read_block(&mut self, reader: &mut Reader<'a>) -> Result<Part<'a>> {
        let (signature_count, document_count, citation_count) =
            (self.signatures.len(), self.document_message_indexes.len(), self.citation_message_indexes.len());
        let (block, source) = reader.read_with_raw(|reader| self.read_fields(reader))?;
        // Nested blocks are not parts of the message.
        self.signatures.truncate(signature_count);
        self.document_message_indexes.truncate(document_count);
        self.citation_message_indexes.truncate(citation_count);
        match block.type_name.as_deref() {
            Some("document") => self.document_message_indexes.push(self.request.messages.len()),
            Some("text") if block.has_citations => self.citation_message_indexes.push(self.request.messages.len()),
            _ => {}
        }
        let BlockFields { id, name, text, is_error, payload, .. } = block;
        Ok(match &*block.type_name.ok_or_else(|| Error::from_missing_field("type"))? {
            "text" => Part::Text(text),
            "thinking" | "redacted_thinking" => {
                self.signatures.push(block.signature);
                Part::Reasoning(text)
            }
            "tool_use" => {
                let input = payload.filter(|input| input.as_raw().starts_with('{'));
                let input =
                    input.ok_or_else(|| Error::from_schema_violation("expected an object").prepend_field("input"))?;
                Part::Call { id, name, input: input.into() }
            }
            "tool_result" => Part::Result { id, content: collect_texts(block.content), is_error },
            "image" | "document" => Part::Media(payload.unwrap_or(source).into()),
            _ => Part::Media(source.into()),
        })
    }

    fn read_fields(&mut self, reader: &mut Reader<'a>) -> Result<BlockFields<'a>> {
        let mut block = BlockFields::default();
        reader.read_object(|reader, key| {
            match key {
                "type" => block.type_name = Some(reader.read_str()?),
                "text" | "thinking" => block.text = reader.read_lazy_string()?,
                "id" | "tool_use_id" => block.id = reader.read_lazy_string()?,
                "name" => block.name = reader.read_lazy_string()?,
                "signature" | "data" => block.signature = reader.read_string_or_raw()?,
                "input" | "source" => block.payload = Some(reader.read_raw()?),
                // In the result of a hosted tool, `content` is an object.
                "content" if reader.peek_kind() != ValueKind::Object => block.content = self.read_content(reader)?,
                "citations" if reader.peek_kind() == ValueKind::Array => {
                    block.has_citations = !reader.read_list(Reader::read_raw)?.is_empty();
                }
                "is_error" => block.is_error = reader.read_bool()?,
                "cache_control" => self.cache_marker_count += 1,
                _ => {}
            }
            Ok(())
        })?;
        Ok(block)
    }
}

fn collect_texts(parts: Vec<Part>) -> Vec<LazyString> {
    let into_text = |part| match part {
        Part::Text(text) => Some(text),
        _ => None,
    };
    parts.into_iter().filter_map(into_text).collect()
}
