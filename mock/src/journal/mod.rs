//! The log of requests and their outcomes.

mod clock;
mod entry;
mod link;
mod record;
mod store;
mod view;

pub use crate::redact::redact_entry;
pub(crate) use clock::get_unix_time_ms;
pub use entry::{Entry, Summary};
pub(crate) use link::{ConversationLink, Divergence};
pub use record::Outcome;
pub(crate) use record::{Record, RequestMetadata};
pub use store::Journal;
pub(crate) use store::{JournalStore, Observer};
pub use view::{CallView, MessageView, ReplyView, ResultView};
