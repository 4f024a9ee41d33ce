//! Code shared by Chat Completions and Responses: errors, tool definitions, content parts and auxiliary endpoints.

mod content;
mod embeddings;
mod error;
mod tools;

use http::Method;

use super::head::{RequestHead, parse_model_path};
use super::interface::{Endpoint, LISTED_MODEL, route_auxiliary};
use crate::json::{Quoted, json_bytes};

pub use content::{read_content, read_format, read_role, take_texts};
pub use error::{ErrorFields, encode_error};
pub use tools::{ToolDefinition, validate_strict_format};

/// Returns the model or embeddings endpoint for `endpoint_path`.
pub fn find_endpoint(head: &RequestHead, endpoint_path: &str) -> Option<Endpoint> {
    match (head.method, endpoint_path) {
        (&Method::POST, "/embeddings") => route_auxiliary("embeddings", embeddings::handle_embeddings),
        (&Method::GET, "/models") => route_auxiliary("models", |_, _| {
            Ok(json_bytes!(r#"{"object":"list","data":["#, encode_model(LISTED_MODEL), "]}"))
        }),
        (&Method::GET, _) if parse_model_path(endpoint_path).is_some() => {
            route_auxiliary("models", |head, _| Ok(encode_model(head.get_path_model().unwrap_or(LISTED_MODEL))))
        }
        _ => None,
    }
}

fn encode_model(id: &str) -> Vec<u8> {
    json_bytes!(r#"{"id":"#, Quoted(id), r#","object":"model","created":0,"owned_by":"keyless"}"#)
}
