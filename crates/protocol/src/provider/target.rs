//! The provider and origin of a request.

use std::sync::Arc;

use super::definition::Provider;

/// Precedes a provider's name in the base URLs that the mock gives to a command.
pub const PATH_PREFIX: &str = "/providers/";

/// The destination that a client addressed a request to.
#[derive(Clone, Debug, Default)]
pub struct Target {
    /// From the intercepted host name or the `/providers/NAME` prefix. `None` for a direct request or a gateway.
    pub provider: Option<&'static Provider>,
    /// `https://HOST[:PORT]` of an intercepted request.
    pub origin: Option<Arc<str>>,
}

impl Target {
    /// Returns the error message for a request to an endpoint that the mock does not implement.
    pub fn describe_missing_endpoint(&self, method: &str, path: &str) -> String {
        let origin = self.origin.as_deref().unwrap_or_default();
        let provider = self.provider.map(|provider| format!(" of provider `{}`", provider.name)).unwrap_or_default();
        format!(
            "mock: no endpoint for {method} {origin}{path}{provider}; the mock implements OpenAI Chat Completions \
             and Responses, Anthropic Messages, and the Gemini API"
        )
    }
}
