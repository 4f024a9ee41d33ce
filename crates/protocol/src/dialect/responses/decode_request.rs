//! Parses a Responses request.

use std::borrow::Cow;

use super::storage::HISTORY_FIELD;
use crate::dialect::openai::{self, ToolDefinition};
use crate::dialect::tool_choice;
use crate::json::{Error, Reader, Result, ValueKind};
use crate::model::{LazyString, Message, Part, Request, Role};

/// A request before normalization, with one message per input item and the additional fields that validation needs.
#[derive(Default)]
pub struct ResponsesRequest<'a> {
    pub request: Request<'a>,
    /// The number of messages that come from `previous_response_id`.
    pub inherited_message_count: usize,
    pub tools: Vec<ToolDefinition<'a>>,
    /// The index and the tool definitions of each input item that declares tools.
    pub added_tools: Vec<(usize, Vec<ToolDefinition<'a>>)>,
    pub reasoning: Vec<ReasoningItem<'a>>,
    /// The index and id of each `item_reference` whose item is not stored.
    pub references: Vec<(usize, LazyString<'a>)>,
    pub has_strict_format: bool,
    /// Whether the request refers to a stored `prompt` or `conversation`, whose content is unknown to the mock.
    pub is_partial: bool,
    pub has_async_call: bool,
}

/// A reasoning item in the input.
pub struct ReasoningItem<'a> {
    pub index: usize,
    pub id: LazyString<'a>,
    pub encrypted_content: Option<LazyString<'a>>,
}

/// Parses `body` without validating it.
pub fn parse_request(body: &str) -> Result<ResponsesRequest<'_>> {
    let mut parsed = ResponsesRequest::default();
    let (mut inputs, mut should_store) = (Vec::new(), true);
    Reader::parse_document(body, |reader| {
        reader.read_object(|reader, key| {
            let request = &mut parsed.request;
            match key {
                "model" => request.model = reader.read_lazy_string()?,
                "instructions" => request.system = vec![reader.read_lazy_string()?],
                HISTORY_FIELD | "input" => {
                    inputs.push(reader.read_with_raw(|reader| parsed.read_input(reader))?.1);
                    if key == HISTORY_FIELD {
                        parsed.inherited_message_count = parsed.request.messages.len();
                    }
                }
                "tools" => parsed.tools = reader.read_list(ToolDefinition::read_definition)?,
                "tool_choice" => request.tool_choice = tool_choice::read_tool_choice(reader)?,
                "stream" => request.stream = reader.read_bool()?,
                "store" => should_store = reader.read_bool()?,
                "max_output_tokens" => request.max_tokens = Some(reader.read_u64()?),
                "text" => {
                    let format = reader.read_field("format", openai::read_format)?;
                    (request.format, parsed.has_strict_format) = format.unwrap_or_default();
                }
                "conversation" | "prompt" => parsed.is_partial = true,
                _ => {}
            }
            Ok(())
        })
    })?;
    if inputs.is_empty() && !parsed.is_partial {
        return Err(Error::from_missing_field("input"));
    }
    parsed.request.dialect_options.inputs_to_store = should_store.then_some(inputs);
    Ok(parsed)
}

/// The union of the fields of all item types, because `type` may be the last field.
#[derive(Default)]
struct ItemFields<'a> {
    type_name: Option<Cow<'a, str>>,
    role: Option<Role>,
    id: Option<LazyString<'a>>,
    call_id: Option<LazyString<'a>>,
    name: LazyString<'a>,
    input: LazyString<'a>,
    parts: Vec<Part<'a>>,
    encrypted_content: Option<LazyString<'a>>,
    tools: Option<Vec<ToolDefinition<'a>>>,
}

impl<'a> ResponsesRequest<'a> {
    /// Flattens the tool namespaces, and removes empty system messages.
    pub fn into_request(self) -> Request<'a> {
        let mut request = self.request;
        let added_tools = self.added_tools.into_iter().flat_map(|(_, tools)| tools);
        for mut tool in self.tools.into_iter().chain(added_tools) {
            if tool.get_type() == "namespace" {
                let members = tool.members.drain(..);
                let members = members.map(|member| member.into_tool(Some(tool.name.clone())));
                request.tools.extend(members);
            } else {
                request.tools.push(tool.into_tool(None));
            }
        }
        let is_empty_system_message = |message: &Message| message.role == Role::System && message.parts.is_empty();
        request.messages.retain(|message| !is_empty_system_message(message));
        request
    }

    fn read_input(&mut self, reader: &mut Reader<'a>) -> Result {
        if reader.peek_kind() == ValueKind::String {
            let (role, parts) = (Role::User, vec![Part::Text(reader.read_lazy_string()?)]);
            self.request.messages.push(Message { role, parts });
            return Ok(());
        }
        reader.read_array(|reader| self.read_item(reader).map(|item| self.request.messages.push(item)))
    }

    fn read_item(&mut self, reader: &mut Reader<'a>) -> Result<Message<'a>> {
        let index = self.request.messages.len();
        let (item, source) = reader.read_with_raw(|reader| self.read_fields(reader))?;
        let ItemFields { id, name, input, mut parts, encrypted_content, .. } = item;
        self.added_tools.extend(item.tools.map(|tools| (index, tools)));
        let default_type = if item.role.is_none() && id.is_some() { "item_reference" } else { "message" };
        let (role, parts) = match (item.type_name.as_deref().unwrap_or(default_type), item.call_id) {
            ("message", _) => (item.role.ok_or_else(|| Error::from_missing_field("role"))?, parts),
            ("function_call" | "custom_tool_call", call_id) => {
                let id = call_id.ok_or_else(|| Error::from_missing_field("call_id"))?;
                (Role::Assistant, vec![Part::Call { id, name, input }])
            }
            ("function_call_output" | "custom_tool_call_output", Some(id)) => {
                let content = openai::take_texts(&mut parts);
                parts.insert(0, Part::Result { id, content, is_error: false });
                (Role::Tool, parts)
            }
            ("reasoning", _) => {
                let id = id.unwrap_or_default();
                self.reasoning.push(ReasoningItem { index, id, encrypted_content });
                let summaries = openai::take_texts(&mut parts).into_iter();
                (Role::Assistant, summaries.map(Part::Reasoning).collect())
            }
            ("item_reference", _) => {
                self.references.push((index, id.unwrap_or_default()));
                (Role::Assistant, Vec::new())
            }
            ("additional_tools", _) => (Role::System, Vec::new()),
            (type_name, _) => {
                let role = match type_name.rsplit('_').next() {
                    Some("call") => Role::Assistant,
                    Some("output") => Role::Tool,
                    _ => Role::System,
                };
                (role, vec![Part::Media(source.into())])
            }
        };
        Ok(Message { role, parts })
    }

    fn read_fields(&mut self, reader: &mut Reader<'a>) -> Result<ItemFields<'a>> {
        let mut item = ItemFields::default();
        reader.read_object(|reader, key| {
            match key {
                "type" => item.type_name = Some(reader.read_str()?),
                "role" => item.role = Some(openai::read_role(reader)?),
                "id" => item.id = Some(reader.read_lazy_string()?),
                "call_id" => item.call_id = Some(reader.read_lazy_string()?),
                "name" => item.name = reader.read_lazy_string()?,
                "arguments" | "input" => item.input = reader.read_string_or_raw()?,
                // The output of some hosted tools is an object.
                "output" if reader.peek_kind() == ValueKind::Object => {}
                "content" | "summary" | "output" => openai::read_content(reader, &mut item.parts)?,
                "encrypted_content" => item.encrypted_content = Some(reader.read_lazy_string()?),
                "tools" => item.tools = Some(reader.read_list(ToolDefinition::read_definition)?),
                "async" => self.has_async_call |= reader.read_bool()?,
                _ => {}
            }
            Ok(())
        })?;
        Ok(item)
    }
}
