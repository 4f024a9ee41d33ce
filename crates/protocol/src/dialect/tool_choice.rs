//! Parses `tool_choice` and Gemini's `toolConfig`, whose formats are similar enough to share one parser.

use crate::json::{Reader, Result, ValueKind};
use crate::model::{ToolChoice, ToolChoiceMode};

/// Reads a tool choice in any dialect's format.
pub fn read_tool_choice<'a>(reader: &mut Reader<'a>) -> Result<ToolChoice<'a>> {
    let mut choice = ToolChoice::default();
    merge_tool_choice(reader, &mut choice)?;
    Ok(choice)
}

fn merge_tool_choice<'a>(reader: &mut Reader<'a>, choice: &mut ToolChoice<'a>) -> Result {
    if reader.peek_kind() != ValueKind::Object {
        // Gemini's modes may be protobuf enum numbers.
        choice.mode = match &*reader.read_string_or_raw()?.unescape().to_ascii_lowercase() {
            "none" | "3" => ToolChoiceMode::Never,
            "required" | "any" | "tool" | "function" | "custom" | "2" => ToolChoiceMode::Required,
            _ => choice.mode,
        };
        return Ok(());
    }
    reader.read_object(|reader, key| match key {
        "type"
        | "mode"
        | "function"
        | "custom"
        | "allowed_tools"
        | "functionCallingConfig"
        | "function_calling_config" => merge_tool_choice(reader, choice),
        "name" => reader.read_lazy_string().map(|name| choice.allowed_names.push(name)),
        "tools" => reader
            .read_array(|reader| read_tool_choice(reader).map(|tool| choice.allowed_names.extend(tool.allowed_names))),
        "allowedFunctionNames" | "allowed_function_names" => {
            reader.read_list(Reader::read_lazy_string).map(|names| choice.allowed_names = names)
        }
        _ => Ok(()),
    })
}
