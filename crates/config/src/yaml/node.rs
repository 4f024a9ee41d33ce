//! A YAML tree whose scalars keep their source text.

use std::collections::HashMap;
use std::fmt;

use indexmap::IndexMap;
use serde_json::Value;
use serde_saphyr::granit_parser::{Event, Parser, ScalarStyle};

use super::error::FileError;
use super::parse::parse;

/// A YAML value with aliases and merge keys expanded.
///
/// The type of an unquoted scalar depends on the field that reads it: `1.10` is a number in one field and the text
/// "1.10" in another. A `Node` defers that decision, so that it can be edited, printed and parsed again without loss.
#[derive(Clone, Debug, PartialEq)]
pub enum Node {
    /// An unquoted scalar.
    Plain(String),
    /// A quoted or block scalar.
    Text(String),
    List(Vec<Node>),
    Map(IndexMap<String, Node>),
}

impl Node {
    /// Parses one document. `name` identifies the file in errors.
    pub fn parse(name: &str, text: &str) -> Result<Self, FileError> {
        // Reports syntax errors, and enforces the limits on depth and alias expansion.
        parse::<serde::de::IgnoredAny>(name, text)?;
        let mut events = Parser::new_from_str(text).map_while(|event| Some(event.ok()?.0));
        Ok(read_node(&mut events, &mut HashMap::new()).unwrap_or(Self::Plain(String::new())))
    }

    /// Returns the map value with this key, or the list item with this index.
    pub fn get(&self, key: &str) -> Option<&Self> {
        match self {
            Self::Map(fields) => fields.get(key),
            Self::List(items) => items.get(key.parse::<usize>().ok()?),
            _ => None,
        }
    }

    /// The mutable form of [`Self::get`].
    pub fn get_mut(&mut self, key: &str) -> Option<&mut Self> {
        match self {
            Self::Map(fields) => fields.get_mut(key),
            Self::List(items) => items.get_mut(key.parse::<usize>().ok()?),
            _ => None,
        }
    }

    /// Converts to JSON. An unquoted scalar becomes a number only if the number prints as the same text.
    pub fn to_json(&self) -> Value {
        match self {
            Self::Plain(text) if text.is_empty() || text == "~" => Value::Null,
            Self::Plain(text) => {
                let value = serde_json::from_str::<Value>(text).ok();
                value.filter(|value| value.to_string().as_str() == text).unwrap_or_else(|| text.as_str().into())
            }
            Self::Text(text) => text.as_str().into(),
            Self::List(items) => items.iter().map(Self::to_json).collect(),
            Self::Map(fields) => fields.iter().map(|(key, value)| (key.clone(), value.to_json())).collect(),
        }
    }
}

/// Returns the next node, or `None` at the end of the enclosing list or map.
fn read_node<'a>(events: &mut impl Iterator<Item = Event<'a>>, anchors: &mut HashMap<usize, Node>) -> Option<Node> {
    let (node, anchor_id) = loop {
        match events.next()? {
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => return None,
            Event::Alias { anchor_id, .. } => return anchors.get(&anchor_id).cloned(),
            Event::Scalar { value, style: ScalarStyle::Plain { .. }, anchor_id, .. } => {
                break (Node::Plain(value.into_owned()), anchor_id);
            }
            Event::Scalar { value, anchor_id, .. } => break (Node::Text(value.into_owned()), anchor_id),
            Event::SequenceStart { anchor_id, .. } => {
                break (Node::List(std::iter::from_fn(|| read_node(events, anchors)).collect()), anchor_id);
            }
            Event::MappingStart { anchor_id, .. } => break (read_map(events, anchors), anchor_id),
            _ => {}
        }
    };
    if anchor_id > 0 {
        anchors.insert(anchor_id, node.clone());
    }
    Some(node)
}

/// Reads the entries of a map. Keys merged with `<<` come last, and never replace an explicit key.
fn read_map<'a>(events: &mut impl Iterator<Item = Event<'a>>, anchors: &mut HashMap<usize, Node>) -> Node {
    let (mut fields, mut merged_maps) = (IndexMap::new(), Vec::new());
    while let Some(key) = read_node(events, anchors)
        && let Some(value) = read_node(events, anchors)
    {
        match (key, value) {
            (Node::Plain(key), Node::List(maps)) if key == "<<" => merged_maps.extend(maps),
            (Node::Plain(key), map) if key == "<<" => merged_maps.push(map),
            (Node::Plain(key) | Node::Text(key), value) => drop(fields.insert(key, value)),
            (key, value) => drop(fields.insert(key.to_string(), value)),
        }
    }
    for map in merged_maps {
        if let Node::Map(merged_fields) = map {
            for (key, value) in merged_fields {
                fields.entry(key).or_insert(value);
            }
        }
    }
    Node::Map(fields)
}

/// Prints flow-style YAML that parses to the same values.
impl fmt::Display for Node {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let may_be_non_text = |text: &str| text.chars().all(|c| c.is_ascii_alphanumeric() || "._+-~".contains(c));
        match self {
            Self::Plain(text) if text.is_empty() => formatter.write_str("null"),
            Self::Plain(text) if text != "-" && may_be_non_text(text) => formatter.write_str(text),
            Self::Plain(text) | Self::Text(text) => write_quoted(formatter, text),
            Self::List(items) => {
                formatter.write_str("[")?;
                items.iter().try_for_each(|item| write!(formatter, "{item}, "))?;
                formatter.write_str("]")
            }
            Self::Map(fields) => {
                formatter.write_str("{")?;
                for (key, value) in fields {
                    write_quoted(formatter, key)?;
                    write!(formatter, ": {value}, ")?;
                }
                formatter.write_str("}")
            }
        }
    }
}

fn write_quoted(formatter: &mut fmt::Formatter, text: &str) -> fmt::Result {
    formatter.write_str("\"")?;
    text.chars().try_for_each(|c| match c {
        '"' | '\\' => write!(formatter, "\\{c}"),
        ' '..='~' => write!(formatter, "{c}"),
        _ => write!(formatter, "\\U{:08x}", u32::from(c)),
    })?;
    formatter.write_str("\"")
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::Node;
    use crate::yaml::parse;

    const DOCUMENT: &str = "base: &base {a: 1, b: [x y, '2', ~]}\nmerged:\n  <<: *base\n  a: a, b]\n  c: |\n    é\n";

    #[test]
    fn printed_node_parses_to_the_same_values() {
        let node = Node::parse("test", DOCUMENT).unwrap();
        let expected: Value = parse("test", DOCUMENT).unwrap();
        assert_eq!(parse::<Value>("test", &node.to_string()).unwrap(), expected);
        assert_eq!(node.to_json().to_string(), expected.to_string());
    }

    #[test]
    fn numeric_text_keeps_its_source_text() {
        let node = Node::parse("test", "[1.10, 007, 0x1F, 1e3]").unwrap();
        assert_eq!(parse::<Vec<String>>("test", &node.to_string()).unwrap(), ["1.10", "007", "0x1F", "1e3"]);
        assert_eq!(node.to_json(), json!(["1.10", "007", "0x1F", "1e3"]));
    }
}
