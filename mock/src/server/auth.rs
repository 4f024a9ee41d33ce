//! Authorizes requests to the control API, which exposes the prompts in the journal.

use std::net::IpAddr;

use axum::http::uri::Authority;
use axum::http::{HeaderMap, StatusCode, header};
use keyless_protocol::provider::parse_bearer_token;

use super::error::ControlError;

/// The authorization method of the control API.
#[derive(Clone, Debug)]
pub(super) enum ControlAuth {
    /// Only local clients can connect. `Host` and `Origin` are validated to exclude web pages.
    Loopback,
    /// Requests must have this token.
    Token(String),
}

impl ControlAuth {
    /// Uses `token`. If it is `None` and `host` is not a loopback address, generates one.
    pub fn new(host: IpAddr, token: Option<String>) -> Self {
        match token {
            Some(token) => Self::Token(token),
            None if host.is_loopback() => Self::Loopback,
            None => Self::Token(generate_token()),
        }
    }

    /// Returns the token, if one is required.
    pub fn get_token(&self) -> Option<&str> {
        match self {
            Self::Loopback => None,
            Self::Token(token) => Some(token),
        }
    }

    /// Returns an error if a request with `headers` and `query` may not use the control API.
    pub fn authorize_request(&self, headers: &HeaderMap, query: &str) -> Result<(), ControlError> {
        match self {
            Self::Loopback => validate_host_and_origin(headers),
            Self::Token(token) => validate_token(token, headers, query),
        }
    }
}

fn validate_host_and_origin(headers: &HeaderMap) -> Result<(), ControlError> {
    let build_error =
        |header_name| ControlError(StatusCode::FORBIDDEN, format!("the control API refuses a foreign {header_name}"));
    let host = headers.get(header::HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
    if !host.parse().is_ok_and(|host: Authority| is_loopback(host.host())) {
        return Err(build_error("Host"));
    }
    match headers.get(header::ORIGIN) {
        Some(origin) if *origin != format!("http://{host}") => Err(build_error("Origin")),
        _ => Ok(()),
    }
}

fn is_loopback(host: &str) -> bool {
    host.eq_ignore_ascii_case("localhost")
        || host.trim_matches(['[', ']']).parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
}

fn validate_token(token: &str, headers: &HeaderMap, query: &str) -> Result<(), ControlError> {
    let is_token = |candidate: &str| bool::from(subtle::ConstantTimeEq::ct_eq(candidate.as_bytes(), token.as_bytes()));
    let bearer_token = headers.get(header::AUTHORIZATION).and_then(|value| parse_bearer_token(value.to_str().ok()?));
    let mut parameters = form_urlencoded::parse(query.as_bytes());
    if bearer_token.is_some_and(is_token) || parameters.any(|(name, candidate)| name == "token" && is_token(&candidate))
    {
        return Ok(());
    }
    let message = "the control API requires its token, as `Authorization: Bearer TOKEN` or `?token=TOKEN`";
    Err(ControlError(StatusCode::UNAUTHORIZED, message.to_owned()))
}

fn generate_token() -> String {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).expect("the system has a source of randomness");
    format!("{:032x}", u128::from_le_bytes(bytes))
}
