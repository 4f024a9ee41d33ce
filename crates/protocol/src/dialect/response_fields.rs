//! Locates the model's text, and the fields that echo the request, in a provider's response JSON.

use crate::json::tree::{Children, Node};

/// Fields whose text a stream sends as deltas.
const DELTA_FIELDS: &[&str] = &[
    "content",
    "text",
    "reasoning",
    "reasoning_content",
    "thinking",
    "refusal",
    "arguments",
    "partial_json",
    "input",
    "delta",
];
/// Fields that identify an event's block within the response.
const POSITION_FIELDS: &[&str] = &["type", "index", "output_index", "content_index", "summary_index", "thought"];
/// Fields that the model did not write.
const OPAQUE_FIELDS: &[&str] = &[
    "id",
    "call_id",
    "item_id",
    "responseId",
    "model",
    "modelVersion",
    "object",
    "type",
    "role",
    "status",
    "signature",
    "thoughtSignature",
    "encrypted_content",
];

/// A string in a response that can contain text from the model.
pub struct TextField<'n, 'a> {
    /// The JSON string.
    pub node: &'n Node<'a>,
    /// Equal for all deltas of one text. `None` if the text is not streamed.
    pub stream_key: Option<String>,
    /// Whether the text is itself JSON, as the arguments of a call are.
    pub is_json: bool,
}

/// Returns the text fields of an event or of a non-streaming response.
pub fn list_text_fields<'n, 'a>(document: &'n Node<'a>) -> Vec<TextField<'n, 'a>> {
    let mut fields = Vec::new();
    collect_text_fields(document, "", Some(String::new()), &mut fields);
    fields
}

fn collect_text_fields<'n, 'a>(
    node: &'n Node<'a>,
    key: &str,
    path: Option<String>,
    output: &mut Vec<TextField<'n, 'a>>,
) {
    match &node.children {
        Children::None if node.source.starts_with('"') => {
            let stream_key = path.filter(|_| DELTA_FIELDS.contains(&key));
            let is_json = stream_key.as_ref().is_some_and(|path| {
                matches!(key, "arguments" | "partial_json") || path.contains("function_call_arguments")
            });
            output.push(TextField { node, stream_key, is_json });
        }
        Children::None => {}
        Children::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                // Gemini's chunks and parts continue each other regardless of their index.
                let is_continuation = matches!(key, "" | "parts") || item.get("index").is_some();
                let path =
                    path.as_ref().map(|path| if is_continuation { path.clone() } else { format!("{path}{index}") });
                collect_text_fields(item, "[]", path, output);
            }
        }
        Children::Object(fields) => {
            // Field names inside a call's arguments have no protocol meaning.
            let mut path = path.filter(|_| !matches!(key, "args" | "input"));
            if let Some(path) = &mut path {
                // Chat sends a call's type only in its first delta.
                let names = POSITION_FIELDS.iter().filter(|&&name| name != "type" || key.is_empty());
                path.extend(names.filter_map(|&name| Some(format!("[{name}={}]", fields.get(name)?.source))));
            }
            for (name, value) in fields {
                if path.is_none() || !OPAQUE_FIELDS.contains(&name.as_str()) {
                    collect_text_fields(value, name, path.as_ref().map(|path| format!("{path}.{name}")), output);
                }
            }
        }
    }
}

/// Returns the timestamps and the echoed request fields of a generation response, each with its blank JSON value.
pub fn list_blanked_fields<'n, 'a>(document: &'n Node<'a>) -> Vec<(&'n Node<'a>, &'static str)> {
    let Children::Object(fields) = &document.children else { return Vec::new() };
    let get_replacements = |(name, node): (&String, &'n Node<'a>)| match name.as_str() {
        _ if node.source == "null" => Vec::new(),
        "response" => list_blanked_fields(node),
        "created" | "created_at" | "completed_at" if node.source.parse::<f64>().is_ok() => vec![(node, "0")],
        "tools" => vec![(node, "[]")],
        "metadata" => vec![(node, "{}")],
        "instructions" | "user" | "safety_identifier" | "prompt_cache_key" => vec![(node, "null")],
        _ => Vec::new(),
    };
    fields.iter().flat_map(get_replacements).collect()
}
