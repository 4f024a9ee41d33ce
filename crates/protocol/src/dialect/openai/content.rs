//! Parses roles, content parts and response formats.

use crate::json::{Error, Reader, Result, ValueKind};
use crate::model::{Format, LazyString, Part, Role};

/// Reads a message role.
pub fn read_role(reader: &mut Reader) -> Result<Role> {
    match &*reader.read_str()? {
        "user" => Ok(Role::User),
        "assistant" => Ok(Role::Assistant),
        "system" | "developer" => Ok(Role::System),
        "tool" | "function" => Ok(Role::Tool),
        role => Err(Error::from_schema_violation(format_args!("'{role:.200}' is not a role"))),
    }
}

/// Reads a `content` field, which is a string or an array of parts, and appends it to `parts`.
pub fn read_content<'a>(reader: &mut Reader<'a>, parts: &mut Vec<Part<'a>>) -> Result {
    match reader.peek_kind() {
        ValueKind::String => reader.read_lazy_string().map(|text| parts.push(Part::Text(text))),
        ValueKind::Array => reader.read_array(|reader| read_part(reader).map(|part| parts.push(part))),
        _ => Err(reader.build_type_error("a string or an array of parts")),
    }
}

fn read_part<'a>(reader: &mut Reader<'a>) -> Result<Part<'a>> {
    let mut text = None;
    let ((), source) = reader.read_with_raw(|reader| {
        reader.read_object(|reader, key| {
            if let "text" | "refusal" = key {
                text = Some(reader.read_lazy_string()?);
            }
            Ok(())
        })
    })?;
    Ok(text.map_or_else(|| Part::Media(source.into()), Part::Text))
}

/// Removes the text parts from `parts`, and returns their texts.
pub fn take_texts<'a>(parts: &mut Vec<Part<'a>>) -> Vec<LazyString<'a>> {
    let mut texts = Vec::new();
    parts.retain_mut(|part| match part {
        Part::Text(text) => {
            texts.push(std::mem::take(text));
            false
        }
        _ => true,
    });
    texts
}

/// Reads a response format and its `strict` flag. Chat nests the schema's fields in `json_schema`.
pub fn read_format<'a>(reader: &mut Reader<'a>) -> Result<(Format<'a>, bool)> {
    let (mut format, mut is_strict) = (Format::Text, false);
    reader.read_object(|reader, key| {
        match key {
            "type" if reader.read_str()? == "json_object" => format = Format::Json,
            "json_schema" => (format, is_strict) = read_format(reader)?,
            "schema" => format = Format::Schema(reader.read_raw()?),
            "strict" => is_strict = reader.read_bool()?,
            _ => {}
        }
        Ok(())
    })?;
    Ok((format, is_strict))
}
