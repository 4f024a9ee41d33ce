//! Reduces requests to comparable keys: placeholders for volatile values, and redaction of secrets.

pub(super) mod dates;
pub(super) mod digest;
pub(super) mod hash;
mod index;
mod normalizer;
mod patterns;
mod request;
pub(super) mod rewrite;
pub(super) mod secrets;

pub(super) use index::TapeIndex;
pub(super) use normalizer::{Normalizer, PlaceholderMatch, map_recorded_to_live};
pub(super) use patterns::TextSource;
pub(super) use request::RequestItemRef;
pub(crate) use request::{ENDPOINT_KIND, LiveRequest, is_optional_side};
