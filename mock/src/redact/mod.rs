//! Finds the credentials of a request and removes them from text.

mod credentials;
mod extract;
mod request;

pub(crate) use credentials::Credentials;
pub(crate) use extract::{DUMMY_KEY, REDACTED, is_credential_name, iter_header_credentials, iter_query_credentials};
pub use request::redact_entry;
pub(crate) use request::{Redaction, format_header_lines, redact_query};
