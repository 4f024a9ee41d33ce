//! Fuzzes every dialect's request decoder. A body that decodes must be valid JSON, and a mock must serve and journal
//! it.
#![no_main]

use std::sync::LazyLock;

use axum::http::{HeaderMap, Method};
use keyless_mock::dialect::{Endpoint, RequestHead, ValidationRules};
use keyless_mock::{Mock, Settings, UsageMode, provider};
use tokio::runtime::{Builder, Runtime};

const PATHS: [&str; 9] = [
    "/v1/chat/completions",
    "/v1/messages",
    "/v1/responses",
    "/v1beta/models/gemini-3:streamGenerateContent",
    "/v1/embeddings",
    "/v1/messages/count_tokens",
    "/v1beta/models/m:countTokens",
    "/v1beta/models/m:embedContent",
    "/v1beta/models/m:batchEmbedContents",
];

static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Builder::new_current_thread().enable_all().build().unwrap());
static CLIENT: LazyLock<reqwest::Client> = LazyLock::new(|| keyless_mock::http_client().no_proxy().build().unwrap());
static MOCK: LazyLock<Mock> = LazyLock::new(|| {
    let settings = Settings { usage: UsageMode::Sized, ..Settings::default() };
    RUNTIME.block_on(Mock::builder().settings(settings).start()).unwrap()
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(body) = str::from_utf8(bytes) else { return };
    for path in PATHS {
        let head = RequestHead { method: &Method::POST, path, query: "", headers: &HeaderMap::new() };
        match provider::route_request(&head).unwrap() {
            (_, Endpoint::Auxiliary(_, handler)) => drop(handler(&head, body)),
            (dialect, Endpoint::Generate) => {
                if dialect.decode_request(&head, body, &ValidationRules::NONE).is_ok() {
                    serde_json::from_str::<&serde_json::value::RawValue>(body)
                        .expect("a decoded body must be valid JSON");
                    assert_mock_serves(path, body);
                }
            }
        }
    }
});

fn assert_mock_serves(path: &str, body: &str) {
    let url = MOCK.url();
    RUNTIME.block_on(async {
        let response = CLIENT.post(format!("{url}{path}")).body(body.to_owned()).send().await.unwrap();
        assert!(!response.status().is_server_error());
        response.bytes().await.unwrap();
        serde_json::to_value(MOCK.journal()).expect("the journal must be serializable");
        CLIENT.post(format!("{url}/_mock/reset")).send().await.unwrap().error_for_status().unwrap();
    });
}
