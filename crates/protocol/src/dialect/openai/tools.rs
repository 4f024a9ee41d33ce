//! Parses and validates tool definitions and strict schemas.

use std::borrow::Cow;
use std::collections::HashSet;
use std::fmt::Display;

use crate::dialect::validation::{ValidationResult, ValidationRules, rule};
use crate::json::{Error, Reader, Result, ValueKind};
use crate::model::{Format, LazyString, RawJson, Tool};

/// A tool definition as it appears in the request.
#[derive(Default)]
pub struct ToolDefinition<'a> {
    type_name: Cow<'a, str>,
    /// The name; empty for a hosted tool.
    pub name: LazyString<'a>,
    description: LazyString<'a>,
    parameters: Option<RawJson<'a>>,
    is_strict: bool,
    /// The tools of a namespace.
    pub members: Vec<ToolDefinition<'a>>,
}

impl<'a> ToolDefinition<'a> {
    /// Reads a tool definition in the format of Chat or Responses.
    pub fn read_definition(reader: &mut Reader<'a>) -> Result<Self> {
        let mut definition = Self::default();
        definition.read_fields(reader)?;
        Ok(definition)
    }

    /// Chat nests most fields in `function` or `custom`; Responses does not.
    fn read_fields(&mut self, reader: &mut Reader<'a>) -> Result {
        reader.read_object(|reader, key| {
            match key {
                "type" => self.type_name = reader.read_str()?,
                "function" | "custom" => self.read_fields(reader)?,
                "name" => self.name = reader.read_lazy_string()?,
                "description" => self.description = reader.read_lazy_string()?,
                "parameters" => self.parameters = Some(reader.read_raw()?),
                "strict" => self.is_strict = reader.read_bool()?,
                "tools" => self.members = reader.read_list(Self::read_definition)?,
                _ => {}
            }
            Ok(())
        })
    }

    /// Validates the name and a strict schema. `path` is the JSON path of the object that contains `name` and
    /// `parameters`.
    pub fn validate(&self, rules: &ValidationRules, path: impl Display, max_name_length: usize) -> ValidationResult {
        if !matches!(&*self.type_name, "function" | "custom") {
            return Ok(());
        }
        let name_path = format_args!("{path}.name");
        rules.require_identifier(rule::TOOL_NAME, name_path, &self.name, 1..=max_name_length)?;
        match self.parameters {
            Some(schema) if self.is_strict => validate_strict_schema(rules, format_args!("{path}.parameters"), schema),
            _ => Ok(()),
        }
    }

    /// Returns the `type` field.
    pub fn get_type(&self) -> &str {
        &self.type_name
    }

    /// Converts to a [`Tool`]. A hosted tool has no name, so its type is used.
    pub fn into_tool(self, namespace: Option<LazyString<'a>>) -> Tool<'a> {
        Tool {
            custom: self.type_name == "custom",
            name: match self.name.is_empty() {
                true => self.type_name.into_owned().into(),
                false => self.name,
            },
            description: self.description,
            parameters: self.parameters,
            namespace,
        }
    }
}

/// Validates a response format that has `strict` set.
pub fn validate_strict_format(rules: &ValidationRules, path: &str, format: Format) -> ValidationResult {
    match format {
        Format::Schema(schema) => validate_strict_schema(rules, path, schema),
        Format::Text | Format::Json => Ok(()),
    }
}

fn validate_strict_schema(rules: &ValidationRules, path: impl Display, schema: RawJson) -> ValidationResult {
    if !rules.is_enabled(rule::STRICT_SCHEMA) {
        return Ok(());
    }
    let Err(error) = Reader::parse_document(schema.as_raw(), read_strict_schema) else {
        return Ok(());
    };
    let reason = format_args!("Invalid schema for strict mode, in {}", error.format_message("the root"));
    rules.report_violation(rule::STRICT_SCHEMA, path, reason)
}

fn read_strict_schema(reader: &mut Reader) -> Result {
    match reader.peek_kind() {
        ValueKind::Object => {}
        ValueKind::Array => return reader.read_array(read_strict_schema),
        _ => return reader.read_raw().map(drop),
    }
    let (mut is_object, mut is_closed) = (false, false);
    let (mut properties, mut required) = (Vec::new(), HashSet::new());
    reader.read_object(|reader, key| {
        match key {
            "type" => is_object = reader.read_raw()?.as_raw().contains(r#""object""#),
            "additionalProperties" => is_closed = reader.read_raw()?.as_raw() == "false",
            "required" => required.extend(reader.read_list(Reader::read_str)?),
            "properties" => reader.read_object(|reader, name| {
                properties.push(name.to_owned());
                read_strict_schema(reader)
            })?,
            "$defs" | "definitions" => reader.read_object(|reader, _| read_strict_schema(reader))?,
            "items" | "anyOf" => read_strict_schema(reader)?,
            _ => {}
        }
        Ok(())
    })?;
    if is_object && !is_closed {
        return Err(Error::from_schema_violation("'additionalProperties' must be supplied and be false"));
    }
    match properties.iter().find(|name| !required.contains(name.as_str())) {
        Some(name) => Err(Error::from_schema_violation(format_args!(
            "'required' must list every key in properties. Missing '{name:.200}'"
        ))),
        None => Ok(()),
    }
}
