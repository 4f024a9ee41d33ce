//! Helpers that call the decoders without a server.

use std::sync::LazyLock;

use http::{HeaderMap, Method};
use keyless_protocol::dialect::{Dialect, RequestHead, ValidationRules};
use keyless_protocol::model::{HttpError, Request};
use keyless_protocol::provider;
use proptest::test_runner::{Config, RngSeed};

/// Routes `path` and decodes `body` with all validation rules enabled.
pub fn decode_request<'a>(path: &'a str, body: &'a str) -> (&'static dyn Dialect, Result<Request<'a>, HttpError>) {
    static NO_HEADERS: LazyLock<HeaderMap> = LazyLock::new(HeaderMap::new);
    let head = RequestHead { method: &Method::POST, path, query: "", headers: &NO_HEADERS };
    let (dialect, _) = provider::route_request(&head).unwrap();
    (dialect, dialect.decode_request(&head, body, &ValidationRules::default()))
}

/// Returns a proptest configuration that runs `case_count` cases from a fixed seed.
pub fn build_seeded_config(case_count: u32) -> Config {
    Config { cases: case_count, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
