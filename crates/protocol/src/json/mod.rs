//! Single-pass JSON: a reader that borrows from its input, and a writer that appends to a buffer.

mod error;
mod read;
mod string;
pub mod tree;
mod write;

pub(crate) use error::{Error, Result};
pub(crate) use read::{Reader, ValueKind};
pub(crate) use write::{Object, Quoted, WriteJson, json_bytes, quote_or_null, write_comma_separated, write_json};
