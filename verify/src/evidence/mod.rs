//! The data that steps produce and claims read. It has the same structure for every harness.

mod events;
mod json;
mod output;
mod requests;
mod session;
mod step;
mod tool_calls;
mod unavailable;
mod usage;
mod workspace;

pub use events::parse_events;
pub use json::{as_array_or_empty, as_str_or_empty, to_owned_string};
pub use output::{DecodedOutput, ToolCall, TurnOutcome};
pub use requests::serialize_request;
pub use session::{LogState, SessionEvidence};
pub use step::{HttpEvidence, ProcessEvidence, RpcEvidence};
pub use tool_calls::collect_tool_calls;
pub use unavailable::{MaybeAvailable, get_unavailable_reason};
pub use usage::Usage;
pub use workspace::read_workspace;
