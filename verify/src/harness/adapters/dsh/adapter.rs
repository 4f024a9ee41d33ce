//! The `HarnessAdapter` for dsh, which decodes its `--json` stream.

use anyhow::Result;
use serde::Deserialize;
use serde_json::Value;

use super::log::{LOG_FORMAT, TokenCounts};
use super::{loading, sdk};
use crate::evidence::{DecodedOutput, ToolCall, TurnOutcome, as_str_or_empty, to_owned_string};
use crate::harness::adapter::{HarnessAdapter, InstalledDependency};
use crate::harness::load_failure::{LoadFailure, StepOutput};
use crate::harness::pins::Pin;
use crate::session::LogFormat;

/// The adapter for dsh.
pub struct DshAdapter;

impl HarnessAdapter for DshAdapter {
    fn get_log_format(&self) -> Option<&'static LogFormat> {
        Some(&LOG_FORMAT)
    }

    fn decode_event(&self, event: &Value, output: &mut DecodedOutput) {
        match (as_str_or_empty(&event["type"]), as_str_or_empty(&event["phase"])) {
            ("session", _) => output.session = to_owned_string(&event["sessionId"]),
            ("final", _) => output.text = as_str_or_empty(&event["text"]).to_owned(),
            ("error", _) => output.set_failed(to_owned_string(&event["message"])),
            ("tool_call", _) => output.tool_calls.push(ToolCall::new(
                as_str_or_empty(&event["callId"]),
                as_str_or_empty(&event["tool"]),
                event["input"].clone(),
            )),
            ("tool_result", _) => {
                output.set_call_status(as_str_or_empty(&event["callId"]), Some(event["status"] == "error"))
            }
            ("status", "turn_start") => output.outcome = TurnOutcome::Unfinished,
            ("status", "step_end") => {
                output.add_usage(TokenCounts::deserialize(&event["usage"]).ok().and_then(TokenCounts::into_usage))
            }
            ("status", "turn_end") => match &event["reason"] {
                reason if reason["kind"] == "completed" => output.outcome = TurnOutcome::Completed,
                reason => output.set_failed(
                    to_owned_string(&reason["error"]["message"]).or_else(|| to_owned_string(&reason["kind"])),
                ),
            },
            _ => {}
        }
    }

    fn find_load_failures(&self, output: &StepOutput) -> Vec<LoadFailure> {
        loading::find_load_failures(output)
    }

    fn install_dependency(&self, name: &str, pin: &Pin) -> Result<Option<InstalledDependency>> {
        let wheel = pin.as_wheel().filter(|_| name == sdk::DEPENDENCY_NAME);
        wheel.map(|wheel| sdk::install_python_sdk(wheel).map(Into::into)).transpose()
    }
}
