//! Extracts credentials from headers and query strings. Each caller decides which values are long enough to redact.

use std::borrow::Cow;

/// The text that replaces a credential.
pub(crate) const REDACTED: &str = "[redacted]";
/// The API key that a command receives instead of the user's, unless `--api-key` is set.
pub(crate) const DUMMY_KEY: &str = "mock-key";
const CREDENTIAL_NAME_SUFFIXES: &[&str] = &["authorization", "auth", "key", "token", "secret", "password", "cookie"];

/// Whether the header or query parameter `name`, in lower case, contains a credential.
pub(crate) fn is_credential_name(name: &str) -> bool {
    // An idempotency key identifies retries and grants no access.
    !name.ends_with("idempotency-key") && CREDENTIAL_NAME_SUFFIXES.iter().any(|suffix| name.ends_with(suffix))
}

/// Returns the key, token or cookie values in the `value` of the credential header `name`.
pub(crate) fn iter_header_credentials<'v>(name: &str, value: &'v str) -> impl Iterator<Item = &'v str> + use<'v> {
    let cookie_count = match name {
        // The pairs after the first are attributes.
        "set-cookie" => 1,
        _ if name.ends_with("cookie") => usize::MAX,
        _ => 0,
    };
    let cookies = value.split(';').take(cookie_count).filter_map(|pair| Some(pair.split_once('=')?.1.trim()));
    // The last word follows a scheme such as `Bearer`.
    cookies.chain(value.rsplit(' ').next().filter(|_| cookie_count == 0))
}

/// Returns the value of each credential parameter in `query`, both as sent and percent-decoded.
pub(crate) fn iter_query_credentials(query: &str) -> impl Iterator<Item = (&str, Cow<'_, str>)> {
    query.split('&').filter_map(|pair| {
        let (name, decoded) = form_urlencoded::parse(pair.as_bytes()).next()?;
        is_credential_name(&name.to_ascii_lowercase()).then(|| (pair.split_once('=').unwrap_or_default().1, decoded))
    })
}
