//! The `rpc` step.

use anyhow::{Context, Result};
use serde_json::{Value, json};

use crate::check::RpcStep;
use crate::evidence::RpcEvidence;
use crate::runner::state::ScenarioState;
use crate::template::render_json;

/// Sends one newline-delimited JSON-RPC request with `request_id`, and returns the response as evidence.
pub async fn call_method(state: &mut ScenarioState<'_>, step: &RpcStep, request_id: usize) -> Result<Value> {
    let mut request = json!({"jsonrpc": "2.0", "id": request_id, "method": step.method});
    if let Some(params) = &step.params {
        request["params"] = render_json(&params.0, &state.scope)?;
    }
    let process = &mut state.get_running_step(&step.step)?.process;
    let mut offset = process.borrow_output().stdout.len();
    process.send_line(&request.to_string()).await?;
    let response = process.wait_until(|output| {
        let complete_lines =
            output.stdout[offset..].split_inclusive(|&byte| byte == b'\n').filter(|line| line.ends_with(b"\n"));
        let mut messages = complete_lines.filter_map(|line| {
            offset += line.len();
            keyless_mock::model::parse_json_lossy::<Value>(line).ok()
        });
        // Notifications and requests from the harness have a `method`; responses do not.
        messages.find(|message| message["id"] == request_id && message["method"].is_null())
    });
    let response =
        response.await.with_context(|| format!("`{}` exited without responding to `{}`", step.step, step.method))?;
    Ok(json!(RpcEvidence { result: response["result"].clone(), error: response["error"].clone() }))
}
