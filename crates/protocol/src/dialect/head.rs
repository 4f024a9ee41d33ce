//! The request line and headers.

use http::{HeaderMap, Method};

/// An HTTP request without its body.
#[derive(Clone, Copy, Debug)]
pub struct RequestHead<'a> {
    /// The HTTP method.
    pub method: &'a Method,
    /// The path, including the base path, without `/scopes/NAME` and `/providers/NAME`.
    pub path: &'a str,
    /// The query string without the `?`; empty if there is none.
    pub query: &'a str,
    /// The request headers.
    pub headers: &'a HeaderMap,
}

impl<'a> RequestHead<'a> {
    /// Returns the part of `path` after `/models/`.
    pub(super) fn get_path_model(&self) -> Option<&'a str> {
        self.path.split_once("/models/").map(|(_, model)| model)
    }
}

/// Returns `MODEL` if `endpoint_path` is `/models/MODEL`.
pub(super) fn parse_model_path(endpoint_path: &str) -> Option<&str> {
    endpoint_path.strip_prefix("/models/").filter(|model| !model.is_empty())
}
