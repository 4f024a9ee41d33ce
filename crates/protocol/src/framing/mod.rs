//! Stream framing: how the events of a streaming response are delimited in its body.

mod interface;
mod splitter;
pub(crate) mod sse;

pub use interface::{Event, Framing, INVALID_JSON};
pub use splitter::{EventSplitter, iter_frame_ends};
pub use sse::Sse;
