//! The trait that each framing implements.

use std::fmt::Debug;

/// The payload of a corrupt frame or body.
pub const INVALID_JSON: &[u8] = b"{not-json";

/// One event of a stream, without its framing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Event {
    /// The event type, if the stream names its events.
    pub name: Option<String>,
    /// The payload, usually JSON.
    pub data: String,
}

/// The encoding of a sequence of events as a response body. A frame is the bytes of one event.
pub trait Framing: Debug + Sync {
    /// Returns the `Content-Type` of a streaming response.
    fn get_content_type(&self) -> &'static str;

    /// Appends the frame of `event` to `output`.
    fn encode_event(&self, event: &Event, output: &mut Vec<u8>);

    /// Appends a frame whose payload is [`INVALID_JSON`] to `output`. `valid_stream` is the body without the fault.
    fn append_corrupt_frame(&self, valid_stream: &[u8], output: &mut Vec<u8>);

    /// Returns the end offset of the first frame of `bytes`, or `None` if it is incomplete. The caller guarantees
    /// that `bytes[..search_offset]` contains no complete frame.
    fn find_frame_end(&self, bytes: &[u8], search_offset: usize) -> Option<usize>;

    /// Decodes one frame, whose terminator may be missing. Returns `None` if it has no payload, such as a keep-alive.
    fn decode_frame(&self, frame: &[u8]) -> Option<Event>;
}
