//! An encoded stream in one buffer, with the frame boundaries that truncation and pacing need.

/// The role of a frame in a stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FrameKind {
    /// Starts the message or a block, and contains no model output.
    Open,
    /// A fragment of text, reasoning or a refusal.
    Delta,
    /// A fragment of a tool call's arguments, or the entire call if the dialect does not split it.
    Arguments,
    /// Ends a block or the message, or reports usage or an error. The stop reason must be in a frame of this kind, so
    /// that a stream truncated after its last delta is incomplete.
    Close,
}

/// The body of a streaming response, and the end offset and kind of each frame.
#[derive(Clone, Debug)]
pub struct Frames {
    bytes: Vec<u8>,
    ends: Vec<(usize, FrameKind)>,
}

impl Default for Frames {
    /// Preallocates capacity for a short reply.
    fn default() -> Self {
        Self { bytes: Vec::with_capacity(8 << 10), ends: Vec::with_capacity(64) }
    }
}

impl Frames {
    /// Appends a frame. `write` appends its bytes, including the terminator.
    pub fn push(&mut self, kind: FrameKind, write: impl FnOnce(&mut Vec<u8>)) {
        write(&mut self.bytes);
        self.ends.push((self.bytes.len(), kind));
    }

    /// Returns the end offset and kind of each frame.
    pub fn get_ends(&self) -> &[(usize, FrameKind)] {
        &self.ends
    }

    /// Retains the first `frame_count` frames.
    pub fn truncate(&mut self, frame_count: usize) {
        self.ends.truncate(frame_count);
        self.bytes.truncate(self.ends.last().map_or(0, |&(end, _)| end));
    }

    /// Returns the response body.
    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }
}
