//! Tapes: a provider's responses, recorded once and replayed on any machine.
//!
//! A tape stores requests as they were sent. Placeholders are substituted when it is loaded, so a new pattern never
//! requires a new recording.

mod export;
mod format;
mod mode;
mod normalize;
mod record;
mod replay;

pub(crate) use format::{Body, Response};
pub use format::{Matching, NamedValue, Tape, Values, contains_tape, get_machine_values, list_tape_directories};
pub(crate) use mode::{TapeDirectory, TapeMode, TapeOptions};
pub(crate) use normalize::{ENDPOINT_KIND, LiveRequest, is_optional_side};
pub(crate) use record::{
    ExchangeResult, PendingExchange, ProxyRequest, ResponseCapture, UpstreamRequest, remove_hop_headers,
};
pub use record::{RecordError, RecordOptions, Recorder, SaveMode, SaveSummary, Upstream};
pub(crate) use replay::{MISS_SIGNAL, ReplayBarrier, ReplayProgress, UnusedEntry};
pub use replay::{Miss, Player, ReplayOptions};
