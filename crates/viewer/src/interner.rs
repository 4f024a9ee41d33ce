//! Deduplicates the JSON values that a report embeds.

use indexmap::IndexSet;
use serde_json::{Map, Value};

/// Stores each distinct JSON value once, as a node with an index.
///
/// An object node maps each key to the index of its value. An array node is `[]` or `[prefix_index, last_item_index]`,
/// so a message history shares its prefix with earlier histories.
#[derive(Debug, Default)]
pub struct JsonInterner {
    nodes: IndexSet<String>,
}

impl JsonInterner {
    /// Interns `value` and returns the index of its node.
    pub fn intern(&mut self, value: &Value) -> usize {
        match value {
            Value::Array(items) => {
                let empty_index = self.insert_node("[]".to_owned());
                items.iter().fold(empty_index, |prefix_index, item| {
                    let item_index = self.intern(item);
                    self.insert_node(format!("[{prefix_index},{item_index}]"))
                })
            }
            Value::Object(fields) => {
                let fields: Map<_, _> =
                    fields.iter().map(|(name, value)| (name.clone(), self.intern(value).into())).collect();
                self.insert_node(Value::Object(fields).to_string())
            }
            scalar => self.insert_node(scalar.to_string()),
        }
    }

    fn insert_node(&mut self, json: String) -> usize {
        self.nodes.insert_full(json).0
    }

    /// Serializes the nodes as a JSON array, in index order.
    pub(crate) fn to_json(&self) -> String {
        format!("[{}]", self.nodes.iter().map(String::as_str).collect::<Vec<_>>().join(","))
    }
}
