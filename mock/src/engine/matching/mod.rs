//! Selects the rule and turn for a request.

mod compiled_script;
mod input;
mod miss;
mod side;

pub(super) use compiled_script::{CompiledScript, RuleMatch};
pub(super) use input::MatchInput;
pub(super) use miss::{explain_miss, format_tool_names};
pub(super) use side::detect_side_request;
