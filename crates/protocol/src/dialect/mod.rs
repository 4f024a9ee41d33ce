//! The providers' JSON formats. Each dialect is one directory, and independent of the hosts and URLs that serve it.

pub(crate) mod chat;
mod decoded_reply;
mod embedding;
pub(crate) mod gemini;
mod head;
mod history;
mod interface;
pub(crate) mod messages;
mod openai;
pub(crate) mod openrouter;
mod registry;
pub mod request_fields;
pub mod response_fields;
pub(crate) mod responses;
mod schema_example;
mod signature;
mod store;
mod tool_choice;
mod validation;

pub use decoded_reply::{DecodedReply, ReplyError};
pub use head::RequestHead;
pub use interface::{AuxiliaryHandler, Dialect, Endpoint};
pub use registry::{find_by_name, list_names};
pub use schema_example::generate_example;
pub use store::ResponseStore;
pub use validation::{ValidationRules, list_rule_names, rule};

pub use crate::framing::{Event, EventSplitter};
