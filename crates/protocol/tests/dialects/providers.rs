//! API key extraction and default providers.

use http::{HeaderMap, HeaderValue, Method};
use keyless_protocol::dialect::{self, RequestHead};
use keyless_protocol::provider;

#[test]
fn api_keys_are_listed_from_headers_and_query() {
    for (header_name, header_value, query, is_accepted) in [
        ("authorization", "bearer dummy", "", true),
        ("authorization", "Basic dummy", "", false),
        ("x-api-key", "dummy", "", true),
        ("x-goog-api-key", "dummy", "", true),
        ("api-key", "dummy", "", true),
        ("accept", "*/*", "alt=sse&key=%64ummy", true),
    ] {
        let mut headers = HeaderMap::new();
        headers.insert(header_name, HeaderValue::from_static(header_value));
        let head = RequestHead { method: &Method::POST, path: "/", query, headers: &headers };
        let keys: Vec<_> = provider::list_api_keys(&head).collect();
        let [key] = &keys[..] else { panic!("expected one key, found {keys:?}") };
        assert_eq!((key.get_token(), key.matches_key("dummy")), ("dummy", is_accepted), "{key:?}");
        assert!(!key.matches_key("other"));
    }
}

#[test]
fn every_dialect_has_a_default_provider() {
    let dialects = dialect::list_names().map(|name| dialect::find_by_name(name).unwrap());
    let provider_names: Vec<_> = dialects.map(|dialect| provider::get_default_provider(dialect).name).collect();
    assert_eq!(provider_names, ["anthropic", "gemini", "openai", "openai"]);
}
