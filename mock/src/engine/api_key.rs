//! Validates a request's API key.

use keyless_protocol::dialect::RequestHead;
use keyless_protocol::model::HttpError;
use keyless_protocol::provider::list_api_keys;

/// Returns a 401 error unless a key header or parameter of `head` has `expected_key`. `None` accepts every request.
pub(super) fn validate_api_key(head: &RequestHead, expected_key: Option<&str>) -> Result<(), HttpError> {
    match expected_key.is_none_or(|expected_key| list_api_keys(head).any(|key| key.matches_key(expected_key))) {
        true => Ok(()),
        false => Err(HttpError::new(401, "mock: the API key is missing or is not the one given to --api-key")),
    }
}
