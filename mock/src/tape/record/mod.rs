//! Routes requests to providers and saves the exchanges as a tape.

mod capture;
mod dependencies;
mod entries;
mod equivalence;
mod merge;
mod recorder;
mod save;
mod upstream;

pub(crate) use capture::ResponseCapture;
pub(crate) use recorder::{ExchangeResult, PendingExchange, ProxyRequest};
pub use recorder::{RecordError, RecordOptions, Recorder};
pub use save::{SaveMode, SaveSummary};
pub use upstream::Upstream;
pub(crate) use upstream::{UpstreamRequest, remove_hop_headers};
