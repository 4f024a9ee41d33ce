//! The tape data model and its file format.

pub(super) mod emit;
mod item;
mod matching;
mod model;
mod response;
pub(super) mod storage;
mod text;

pub(super) use item::RequestItem;
pub use matching::{Matching, NamedValue, Values, get_machine_values};
pub(super) use matching::{PlaceholderKind, UserPattern};
pub use model::Tape;
pub(super) use model::{Entry, Header, LocalTime};
pub(super) use response::STORED_HEADERS;
pub(crate) use response::{Body, Response};
pub use storage::{contains_tape, list_tape_directories};
