//! Finds the API keys in a request.

use std::borrow::Cow;

use http::header::AUTHORIZATION;

use super::table::{KEY_HEADERS, KEY_PARAMETERS};
use crate::dialect::RequestHead;

/// A credential in a request, by location.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ApiKey<'a> {
    /// The value of the `Authorization` header, including its scheme.
    Authorization(&'a str),
    /// The value of another key header.
    Header(&'a str),
    /// The percent-decoded value of a query parameter.
    Parameter(Cow<'a, str>),
}

impl ApiKey<'_> {
    /// Returns the key without its authentication scheme, whichever scheme that is.
    pub fn get_token(&self) -> &str {
        match self {
            Self::Authorization(value) | Self::Header(value) => {
                value.rsplit_once(' ').map_or(value, |(_, token)| token)
            }
            Self::Parameter(value) => value,
        }
    }

    /// Whether a provider accepts this as the key `expected`. `Authorization` requires the `Bearer` scheme.
    pub fn matches_key(&self, expected: &str) -> bool {
        match self {
            Self::Authorization(value) => parse_bearer_token(value) == Some(expected),
            Self::Header(value) => *value == expected,
            Self::Parameter(value) => value == expected,
        }
    }
}

/// Returns the API keys in the headers and the query of `head`.
pub fn list_api_keys<'a>(head: &RequestHead<'a>) -> impl Iterator<Item = ApiKey<'a>> + use<'a> {
    let headers = head.headers;
    let header_keys = KEY_HEADERS.iter().filter_map(|&name| {
        let value = headers.get(name)?.to_str().ok()?;
        Some(if name == AUTHORIZATION { ApiKey::Authorization(value) } else { ApiKey::Header(value) })
    });
    let parameters = form_urlencoded::parse(head.query.as_bytes()).filter(|(name, _)| is_key_parameter(name));
    header_keys.chain(parameters.map(|(_, value)| ApiKey::Parameter(value)))
}

/// Whether the header with the lowercase `name` contains an API key.
pub fn is_key_header(name: &str) -> bool {
    KEY_HEADERS.contains(&name)
}

/// Whether the query parameter `name` contains an API key.
pub fn is_key_parameter(name: &str) -> bool {
    KEY_PARAMETERS.contains(&name)
}

/// Returns the value that sends `key` in the key header `name`.
pub fn format_key_header(name: &str, key: &str) -> String {
    if name == AUTHORIZATION { format!("Bearer {key}") } else { key.to_owned() }
}

/// Returns the token of the `Authorization` header value `authorization`, if its scheme is `Bearer`.
pub fn parse_bearer_token(authorization: &str) -> Option<&str> {
    let (scheme, token) = authorization.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then_some(token.trim())
}
