//! A mock server with an HTTP client.

use axum::http::Method;
use keyless_mock::{Mock, Script, Settings, http_client, yaml};
use serde_json::Value;

/// A running mock and a client for it.
pub struct TestServer {
    /// The mock under test.
    pub mock: Mock,
    client: reqwest::Client,
}

impl TestServer {
    /// Starts a mock with `script` and `settings`.
    pub async fn start(script: Script, settings: Settings) -> Self {
        let mock = Mock::builder().script(script).settings(settings).start().await.unwrap();
        let client = http_client().no_proxy().build().unwrap();
        Self { mock, client }
    }

    /// Starts a mock with the default script.
    pub async fn with_settings(settings: Settings) -> Self {
        Self::start(Script::default(), settings).await
    }

    /// Starts a mock with the default script and settings.
    pub async fn new() -> Self {
        Self::with_settings(Settings::default()).await
    }

    /// Starts a mock whose only rule has `turns`, a YAML list.
    pub async fn with_turns(turns: &str) -> Self {
        let script = yaml::parse("script", &format!("rules: [{{turns: {turns}}}]")).unwrap();
        Self::start(script, Settings::default()).await
    }

    /// Creates a request for `path` on the mock.
    pub fn create_request(&self, method: Method, path: &str) -> reqwest::RequestBuilder {
        self.client.request(method, format!("{}{path}", self.mock.url()))
    }

    /// Posts `body` to `path`, and returns the status and the JSON response.
    pub async fn post_json(&self, path: &str, body: &Value) -> (u16, Value) {
        send_request(self.create_request(Method::POST, path).json(body)).await
    }

    /// Posts `body` to `path`, asserts status 200, and returns the JSON response.
    pub async fn post_expecting_success(&self, path: &str, body: &Value) -> Value {
        let (status, reply) = self.post_json(path, body).await;
        assert_eq!(status, 200, "{path}: {reply}");
        reply
    }

    /// Returns the last journal entry as JSON.
    pub fn get_last_entry(&self) -> Value {
        serde_json::to_value(self.mock.journal().requests.last().unwrap()).unwrap()
    }
}

/// Sends `request`, and returns the status and the JSON response.
pub async fn send_request(request: reqwest::RequestBuilder) -> (u16, Value) {
    let response = request.send().await.unwrap();
    (response.status().as_u16(), response.json().await.unwrap())
}
