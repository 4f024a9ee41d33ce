//! The dialect-independent request and reply types, which every dialect converts to and from.

mod error;
mod frames;
pub mod history;
mod json;
mod lossy_json;
mod reply;
mod request;
mod tokens;

pub use error::{ErrorKind, HttpError};
pub use frames::{FrameKind, Frames};
pub use json::{LazyString, RawJson};
pub use lossy_json::{parse_json_lossy, replace_unpaired_surrogates};
pub use reply::{Block, Call, Reply, ReplyContext, StopReason, Usage};
pub use request::{Caching, DialectOptions, Format, Message, Part, Request, Role, Tool, ToolChoice, ToolChoiceMode};
pub use tokens::{count_tokens, truncate_to_tokens};
