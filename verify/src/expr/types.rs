//! Static types of evidence values, derived from JSON Schemas.

use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use keyless_config::suggestion::suggest_alternatives;
use regex::Regex;
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::Value;

/// What is known about a value before a scenario runs.
#[derive(Clone, Debug)]
pub enum ValueType {
    /// Raw data, or a mix of types.
    Any,
    /// The item type of the empty list.
    Nothing,
    Null,
    /// Contains the value if it is constant.
    Bool(Option<bool>),
    Number {
        is_unsigned: bool,
    },
    Text(TextType),
    List(Arc<Self>),
    /// A map with a fixed set of keys.
    Struct(Arc<IndexMap<String, Field>>),
    /// A map with arbitrary keys.
    Map {
        key: TextType,
        value: Arc<Self>,
    },
    Nullable(Arc<Self>),
}

/// A field of a [`ValueType::Struct`].
#[derive(Clone, Debug)]
pub struct Field {
    pub value_type: ValueType,
    pub is_required: bool,
}

/// The set of strings that a text value can be.
#[derive(Clone, Debug)]
pub enum TextType {
    Any,
    /// One of the values that the evidence defines.
    Enum(IndexSet<String>),
    /// One of these literals from the check file.
    Literal(IndexSet<String>),
    /// Any string that `forbidden` does not match. `rule` states the constraint for error messages.
    Constrained {
        forbidden: Regex,
        rule: String,
    },
}

impl TextType {
    /// Returns the possible values, if they are finite.
    fn get_values(&self) -> Option<&IndexSet<String>> {
        match self {
            Self::Enum(values) | Self::Literal(values) => Some(values),
            _ => None,
        }
    }

    /// Returns an error if no value of this type equals `literal`.
    pub fn check_literal(&self, literal: &str) -> Result<(), String> {
        match self {
            Self::Enum(values) if !values.contains(literal) => Err(format!(
                "the value is never {literal:?}; {}",
                suggest_alternatives(literal, values.iter().map(String::as_str))
            )),
            Self::Constrained { forbidden, rule } if forbidden.is_match(literal) => {
                Err(format!("the value is never {literal:?}, because {rule}"))
            }
            _ => Ok(()),
        }
    }

    fn check_comparable(&self, other: &Self) -> Result<(), String> {
        match (self, other) {
            (Self::Literal(left), Self::Literal(right)) | (Self::Enum(left), Self::Enum(right))
                if left.is_disjoint(right) && (left.len() > 1 || right.len() > 1) =>
            {
                Err("the operands have no value in common".to_owned())
            }
            (Self::Literal(literals), other) | (other, Self::Literal(literals)) => {
                literals.iter().try_for_each(|literal| other.check_literal(literal))
            }
            _ => Ok(()),
        }
    }

    fn from_schema(schema: &Value) -> Self {
        let (pattern, rule) = (schema["not"]["pattern"].as_str(), schema["not"]["description"].as_str());
        pattern.zip(rule).map_or(Self::Any, |(pattern, rule)| Self::Constrained {
            forbidden: Regex::new(pattern).expect("patterns in evidence schemas are valid"),
            rule: rule.to_owned(),
        })
    }
}

impl ValueType {
    /// Any string.
    pub const TEXT: Self = Self::Text(TextType::Any);

    /// Returns the type of the JSON that `T` serializes to.
    pub fn derive<T: JsonSchema>() -> Self {
        let settings = SchemaSettings::default().for_serialize().with(|settings| settings.inline_subschemas = true);
        Self::from_schema(settings.into_generator().into_root_schema_for::<T>().as_value())
    }

    /// Returns the type of one string literal.
    pub fn from_literal(text: &str) -> Self {
        Self::Text(TextType::Literal(IndexSet::from([text.to_owned()])))
    }

    /// Returns a struct type in which every field is required.
    pub fn from_fields<K: Into<String>>(fields: impl IntoIterator<Item = (K, Self)>) -> Self {
        let fields =
            fields.into_iter().map(|(name, value_type)| (name.into(), Field { value_type, is_required: true }));
        Self::Struct(Arc::new(fields.collect()))
    }

    fn from_schema(schema: &Value) -> Self {
        let from_constant = |constant: &Value| match constant.as_str() {
            Some(name) => Self::Text(TextType::Enum(IndexSet::from([name.to_owned()]))),
            None => Self::Null,
        };
        let alternatives: Vec<_> = if let Some(constant) = schema.get("const") {
            vec![from_constant(constant)]
        } else if let Some(constants) = schema["enum"].as_array() {
            constants.iter().map(from_constant).collect()
        } else if let Some(schemas) = schema["oneOf"].as_array().or(schema["anyOf"].as_array()) {
            schemas.iter().map(Self::from_schema).collect()
        } else {
            let names = schema["type"].as_array().map_or(std::slice::from_ref(&schema["type"]), Vec::as_slice);
            names.iter().map(|name| Self::from_type_name(name.as_str().unwrap_or_default(), schema)).collect()
        };
        alternatives.iter().fold(Self::Nothing, |union, alternative| union.join(alternative))
    }

    fn from_type_name(name: &str, schema: &Value) -> Self {
        match (name, schema["properties"].as_object()) {
            ("null", _) => Self::Null,
            ("boolean", _) => Self::Bool(None),
            ("integer" | "number", _) => Self::Number { is_unsigned: schema["minimum"] == 0 },
            ("string", _) => Self::Text(TextType::from_schema(schema)),
            ("array", _) => Self::List(Arc::new(Self::from_schema(&schema["items"]))),
            ("object", None) => Self::Map {
                key: TextType::from_schema(&schema["propertyNames"]),
                value: Arc::new(Self::from_schema(&schema["additionalProperties"])),
            },
            ("object", Some(properties)) => {
                let fields = properties.iter().map(|(name, property)| {
                    let is_required = schema["required"]
                        .as_array()
                        .is_some_and(|names| names.iter().any(|required| required == name));
                    (name.clone(), Field { value_type: Self::from_schema(property), is_required })
                });
                Self::Struct(Arc::new(fields.collect()))
            }
            _ => Self::Any,
        }
    }

    /// Returns this type without null.
    pub fn strip_nullable(&self) -> &Self {
        if let Self::Nullable(inner) = self { inner } else { self }
    }

    /// Returns the type of a loop variable over this value: the items of a list, or the keys of a map.
    pub fn get_item_type(&self) -> Self {
        match self.strip_nullable() {
            Self::List(item) => Self::clone(item),
            Self::Map { key, .. } => Self::Text(key.clone()),
            Self::Struct(fields) => Self::Text(TextType::Enum(fields.keys().cloned().collect())),
            _ => Self::Any,
        }
    }

    /// Returns the narrowest type that includes both.
    pub fn join(&self, other: &Self) -> Self {
        let make_nullable = |inner: Self| if let Self::Any = inner { inner } else { Self::Nullable(Arc::new(inner)) };
        match (self, other) {
            (Self::Nothing, only) | (only, Self::Nothing) => only.clone(),
            (Self::Null, Self::Null) => Self::Null,
            (Self::Null, inner) | (inner, Self::Null) => make_nullable(inner.strip_nullable().clone()),
            (Self::Nullable(_), _) | (_, Self::Nullable(_)) => {
                make_nullable(self.strip_nullable().join(other.strip_nullable()))
            }
            (Self::Bool(left), Self::Bool(right)) => Self::Bool(left.filter(|_| left == right)),
            (Self::Number { is_unsigned: left }, Self::Number { is_unsigned: right }) => {
                Self::Number { is_unsigned: *left && *right }
            }
            (Self::Text(left), Self::Text(right)) => Self::Text(match (left, right) {
                (TextType::Literal(left), TextType::Literal(right)) => TextType::Literal(left | right),
                _ => left.get_values().zip(right.get_values()).map_or(TextType::Any, |(a, b)| TextType::Enum(a | b)),
            }),
            (Self::List(left), Self::List(right)) => Self::List(Arc::new(left.join(right))),
            (Self::Map { value: left, .. }, Self::Map { value: right, .. }) if Arc::ptr_eq(left, right) => self.clone(),
            (Self::Struct(left), Self::Struct(right)) if Arc::ptr_eq(left, right) => self.clone(),
            (Self::Struct(left), Self::Struct(right)) if left.keys().eq(right.keys()) => {
                let fields = left.iter().zip(right.values()).map(|((name, left), right)| {
                    let value_type = left.value_type.join(&right.value_type);
                    (name.clone(), Field { value_type, is_required: left.is_required && right.is_required })
                });
                Self::Struct(Arc::new(fields.collect()))
            }
            _ => Self::Any,
        }
    }

    /// Returns an error that gives the reason if non-null values of the two types are never equal.
    pub fn check_comparable(&self, other: &Self) -> Result<(), String> {
        match (self.strip_nullable(), other.strip_nullable()) {
            (Self::Text(left), Self::Text(right)) => left.check_comparable(right),
            (Self::List(left), Self::List(right)) => left.check_comparable(right),
            (Self::Struct(left), Self::Struct(right)) => check_fields(left, right).and(check_fields(right, left)),
            (Self::Map { key, value }, Self::Struct(fields)) | (Self::Struct(fields), Self::Map { key, value }) => {
                fields.iter().try_for_each(|(name, field)| {
                    key.check_literal(name).and_then(|()| value.check_comparable(&field.value_type))
                })
            }
            (left, right) => match left.describe_kind().zip(right.describe_kind()) {
                Some((left, right)) if left != right => Err(format!("{left} never equals {right}")),
                _ => Ok(()),
            },
        }
    }

    /// Returns the kind for an error message, or `None` if it is null or unknown.
    pub fn describe_kind(&self) -> Option<&'static str> {
        Some(match self.strip_nullable() {
            Self::Bool(_) => "a boolean",
            Self::Number { .. } => "a number",
            Self::Text(_) => "a string",
            Self::List(_) => "a list",
            Self::Struct(_) | Self::Map { .. } => "a map",
            _ => return None,
        })
    }
}

/// Checks that every required field of `left` can be equal to a field of `right`.
fn check_fields(left: &IndexMap<String, Field>, right: &IndexMap<String, Field>) -> Result<(), String> {
    left.iter().filter(|(_, field)| field.is_required).try_for_each(|(name, field)| match right.get(name) {
        Some(other) => field.value_type.check_comparable(&other.value_type),
        None => Err(format!("only one operand has the field `{name}`")),
    })
}
