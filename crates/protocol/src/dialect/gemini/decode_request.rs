//! Parses a Gemini request. Each field has a camelCase and a snake_case name, and a repeated field with one item may
//! omit the array brackets.

use std::collections::VecDeque;

use crate::dialect::history::classify_user_message;
use crate::dialect::tool_choice;
use crate::json::{Error, Reader, Result, ValueKind};
use crate::model::{Format, LazyString, Message, Part, Request, Role, Tool};

/// A request before normalization, with the additional fields that validation needs.
#[derive(Default)]
pub struct GeminiRequest<'a> {
    pub request: Request<'a>,
    /// The message index, part index and value of each thought signature, in order.
    pub signatures: Vec<((usize, usize), LazyString<'a>)>,
    /// For each function: its index in `request.tools`, in the body's `tools`, and in `functionDeclarations`.
    pub functions: Vec<(usize, usize, usize)>,
    /// The ids of the last reply's calls that have no function response yet.
    pending_call_ids: VecDeque<LazyString<'a>>,
}

/// Parses `body` without validating it.
pub fn parse_request(body: &str) -> Result<GeminiRequest<'_>> {
    let mut parsed = GeminiRequest::default();
    if !Reader::parse_document(body, |reader| parsed.read_fields(reader))? {
        return Err(Error::from_missing_field("contents"));
    }
    Ok(parsed)
}

/// Reads the text parts of a content, or a string.
pub fn read_texts<'a>(reader: &mut Reader<'a>) -> Result<Vec<LazyString<'a>>> {
    if reader.peek_kind() == ValueKind::String {
        return Ok(vec![reader.read_lazy_string()?]);
    }
    let mut texts = Vec::new();
    reader.read_field("parts", |reader| {
        read_repeated(reader, |reader| {
            reader.read_field("text", Reader::read_lazy_string).map(|text| texts.extend(text))
        })
    })?;
    Ok(texts)
}

/// Reads a repeated field, which is an array or a single object.
fn read_repeated<'a>(reader: &mut Reader<'a>, mut read_item: impl FnMut(&mut Reader<'a>) -> Result) -> Result {
    match reader.peek_kind() {
        ValueKind::Object => read_item(reader),
        _ => reader.read_array(read_item),
    }
}

impl<'a> GeminiRequest<'a> {
    /// Reads the top-level fields, and returns whether `contents` is present.
    fn read_fields(&mut self, reader: &mut Reader<'a>) -> Result<bool> {
        let mut has_contents = false;
        reader.read_object(|reader, key| {
            match key {
                "contents" => {
                    has_contents = true;
                    read_repeated(reader, |reader| self.read_content(reader))?;
                }
                "systemInstruction" | "system_instruction" => self.request.system = read_texts(reader)?,
                "tools" => {
                    let mut group_indexes = 0..;
                    read_repeated(reader, |reader| self.read_tools(reader, group_indexes.next().unwrap_or_default()))?;
                }
                "toolConfig" | "tool_config" => self.request.tool_choice = tool_choice::read_tool_choice(reader)?,
                "generationConfig" | "generation_config" => self.read_generation_config(reader)?,
                // A `countTokens` request may nest the generation request.
                "generateContentRequest" | "generate_content_request" => has_contents |= self.read_fields(reader)?,
                _ => {}
            }
            Ok(())
        })?;
        Ok(has_contents)
    }

    fn read_generation_config(&mut self, reader: &mut Reader<'a>) -> Result {
        let (mut is_json_requested, mut schema) = (false, None);
        reader.read_object(|reader, key| {
            match key {
                "maxOutputTokens" | "max_output_tokens" => self.request.max_tokens = Some(reader.read_u64()?),
                "responseMimeType" | "response_mime_type" => {
                    is_json_requested = reader.read_str()? == "application/json"
                }
                "responseSchema" | "response_schema" | "responseJsonSchema" | "response_json_schema" => {
                    schema = Some(reader.read_raw()?);
                }
                _ => {}
            }
            Ok(())
        })?;
        if is_json_requested {
            self.request.format = schema.map_or(Format::Json, Format::Schema);
        }
        Ok(())
    }

    fn read_tools(&mut self, reader: &mut Reader<'a>, group_index: usize) -> Result {
        let tools = &mut self.request.tools;
        reader.read_object(|reader, key| {
            if let "functionDeclarations" | "function_declarations" = key {
                let first_tool_index = tools.len();
                return read_repeated(reader, |reader| {
                    self.functions.push((tools.len(), group_index, tools.len() - first_tool_index));
                    read_function_declaration(reader).map(|tool| tools.push(tool))
                });
            }
            // The name of a hosted tool, such as `googleSearch`, is its field name.
            tools.push(Tool { name: key.to_owned().into(), parameters: Some(reader.read_raw()?), ..Tool::default() });
            Ok(())
        })
    }

    fn read_content(&mut self, reader: &mut Reader<'a>) -> Result {
        let (mut is_model, mut parts) = (false, Vec::new());
        reader.read_object(|reader, key| {
            match key {
                "role" => {
                    is_model = match &*reader.read_str()?.to_ascii_lowercase() {
                        "model" => true,
                        "user" | "function" | "tool" | "" => false,
                        _ => return Err(Error::from_schema_violation("expected 'user' or 'model'")),
                    }
                }
                "parts" => {
                    read_repeated(reader, |reader| self.read_part(reader, parts.len()).map(|part| parts.push(part)))?
                }
                _ => {}
            }
            Ok(())
        })?;
        let role = if is_model { Role::Assistant } else { classify_user_message(&parts) };
        self.link_results(role, &mut parts);
        self.request.messages.push(Message { role, parts });
        Ok(())
    }

    /// Assigns each function response without an id the id of the call at the same position.
    fn link_results(&mut self, role: Role, parts: &mut [Part<'a>]) {
        if role == Role::Assistant && self.request.messages.last().is_some_and(|last| last.role != role) {
            self.pending_call_ids.clear();
        }
        for part in parts {
            match part {
                Part::Call { id, .. } => self.pending_call_ids.push_back(id.clone()),
                Part::Result { id, .. } => {
                    if let Some(call_id) = self.pending_call_ids.pop_front().filter(|_| id.is_empty()) {
                        *id = call_id;
                    }
                }
                _ => {}
            }
        }
    }

    fn read_part(&mut self, reader: &mut Reader<'a>, index: usize) -> Result<Part<'a>> {
        let (mut part, mut is_thought) = (None, false);
        let ((), source) = reader.read_with_raw(|reader| {
            reader.read_object(|reader, key| {
                match key {
                    "text" => part = Some(Part::Text(reader.read_lazy_string()?)),
                    "thought" => is_thought = reader.read_bool()?,
                    "functionCall" | "function_call" => part = Some(read_function_call(reader)?),
                    "functionResponse" | "function_response" => part = Some(read_function_response(reader)?),
                    "thoughtSignature" | "thought_signature" => {
                        self.signatures.push(((self.request.messages.len(), index), reader.read_lazy_string()?));
                    }
                    _ => {}
                }
                Ok(())
            })
        })?;
        Ok(match part {
            Some(Part::Text(text)) if is_thought => Part::Reasoning(text),
            Some(part) => part,
            None => Part::Media(source.into()),
        })
    }
}

fn read_function_declaration<'a>(reader: &mut Reader<'a>) -> Result<Tool<'a>> {
    let mut tool = Tool::default();
    reader.read_object(|reader, key| {
        match key {
            "name" => tool.name = reader.read_lazy_string()?,
            "description" => tool.description = reader.read_lazy_string()?,
            "parameters" | "parametersJsonSchema" | "parameters_json_schema" => {
                tool.parameters = Some(reader.read_raw()?)
            }
            _ => {}
        }
        Ok(())
    })?;
    Ok(tool)
}

fn read_function_call<'a>(reader: &mut Reader<'a>) -> Result<Part<'a>> {
    let (mut id, mut name, mut input) = (None, LazyString::default(), LazyString::from("{}"));
    reader.read_object(|reader, key| {
        match key {
            "id" => id = Some(reader.read_lazy_string()?),
            "name" => name = reader.read_lazy_string()?,
            "args" => input = reader.read_raw()?.into(),
            _ => {}
        }
        Ok(())
    })?;
    let id = id.unwrap_or_else(|| name.clone());
    Ok(Part::Call { id, name, input })
}

fn read_function_response<'a>(reader: &mut Reader<'a>) -> Result<Part<'a>> {
    let (mut id, mut content, mut is_error) = (LazyString::default(), Vec::new(), false);
    reader.read_object(|reader, key| {
        match key {
            "id" => id = reader.read_lazy_string()?,
            "response" => {
                (content, is_error) = read_response_object(reader).map(|(text, has_error)| (vec![text], has_error))?
            }
            _ => {}
        }
        Ok(())
    })?;
    Ok(Part::Result { id, content, is_error })
}

/// Reads a function's response object, and returns its text and whether it reports an error. The text is the value of
/// the only field if that is a known wrapper, and otherwise the object's JSON.
fn read_response_object<'a>(reader: &mut Reader<'a>) -> Result<(LazyString<'a>, bool)> {
    let (mut wrapped_value, mut field_count, mut is_error) = (None, 0, false);
    let ((), source) = reader.read_with_raw(|reader| {
        reader.read_object(|reader, key| {
            field_count += usize::from(key != "name");
            is_error |= key == "error";
            if let "output" | "result" | "content" | "error" = key {
                wrapped_value = Some(reader.read_string_or_raw()?);
            }
            Ok(())
        })
    })?;
    Ok((wrapped_value.filter(|_| field_count == 1).unwrap_or(source.into()), is_error))
}
