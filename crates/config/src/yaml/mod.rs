//! The YAML reader for script, check, driver and tape files.

mod error;
mod json;
mod node;
mod parse;
mod read;
pub mod serde_helpers;
mod source;

pub use error::FileError;
pub use json::{ExactJson, JsonValue};
pub use node::Node;
pub use parse::parse;
pub use read::{MAX_FILE_BYTES, read_text, read_text_with_limit};
