//! Splits a byte stream into frames and events.

use super::interface::{Event, Framing};
use super::sse::Sse;

/// Decodes events from chunks with arbitrary boundaries. The default framing is [`Sse`].
#[derive(Debug)]
pub struct EventSplitter {
    framing: &'static dyn Framing,
    /// The bytes after the last complete frame.
    buffer: Vec<u8>,
}

impl EventSplitter {
    /// Creates a splitter for a stream in `framing`.
    pub fn new(framing: &'static dyn Framing) -> Self {
        Self { framing, buffer: Vec::new() }
    }

    /// Appends `chunk` to the stream, and returns the events that it completes.
    pub fn push(&mut self, chunk: &[u8]) -> Vec<Event> {
        let (mut events, mut start, mut search_offset) = (Vec::new(), 0, self.buffer.len());
        self.buffer.extend_from_slice(chunk);
        while let Some(length) = self.framing.find_frame_end(&self.buffer[start..], search_offset) {
            events.extend(self.framing.decode_frame(&self.buffer[start..start + length]));
            (start, search_offset) = (start + length, 0);
        }
        self.buffer.drain(..start);
        events
    }

    /// Ends the stream, and returns its last event if that had no terminator.
    pub fn finish(&mut self) -> Option<Event> {
        self.framing.decode_frame(&std::mem::take(&mut self.buffer))
    }
}

impl Default for EventSplitter {
    fn default() -> Self {
        Self::new(&Sse)
    }
}

/// Iterates over the end offsets of the complete frames in `body`.
pub fn iter_frame_ends(framing: &dyn Framing, body: &[u8]) -> impl Iterator<Item = usize> {
    let find_next_end = move |&start: &usize| Some(start + framing.find_frame_end(&body[start..], 0)?);
    std::iter::successors(Some(0), find_next_end).skip(1)
}
