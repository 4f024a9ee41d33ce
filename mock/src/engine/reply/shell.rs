//! Converts a portable `shell` command to a call of the harness's shell tool.

use keyless_protocol::model::{Call, Request, Tool};
use serde_json::{Map, Value, json};

use crate::engine::matching::format_tool_names;

/// The name of each shell tool and of its command argument, in order of preference.
const SHELL_TOOLS: &[(&str, &str)] = &[
    ("bash", "command"),
    ("Bash", "command"),
    ("exec_command", "cmd"),
    ("run_shell_command", "command"),
    ("shell_command", "command"),
    ("shell", "command"),
];
/// Codex's custom tool, which runs JavaScript that can call its shell tool.
const CODE_TOOL_NAME: &str = "exec";

/// Returns a call that runs `command` with one of the tools in `request`.
pub(crate) fn build_shell_call(command: &str, request: &Request) -> Result<Call, String> {
    let find_tool =
        |name, custom| request.tools.iter().find(|tool| tool.custom == custom && tool.name.as_raw() == name);
    if let Some((tool, argument_name)) =
        SHELL_TOOLS.iter().find_map(|&(name, argument_name)| Some((find_tool(name, false)?, argument_name)))
    {
        let arguments = build_arguments(tool, argument_name, command)?.to_string();
        return Ok(Call { name: tool.name.to_string(), arguments, ..Call::default() });
    }
    if find_tool(CODE_TOOL_NAME, true).is_some() {
        let arguments = format!("text(await tools.exec_command({}))", json!({"cmd": command}));
        return Ok(Call { name: CODE_TOOL_NAME.to_owned(), arguments, custom: true, ..Call::default() });
    }
    let tool_names: Vec<_> = SHELL_TOOLS.iter().map(|&(name, _)| name).collect();
    Err(format!(
        "`shell` requires one of the tools {}, and the request offers {}",
        tool_names.join(", "),
        format_tool_names(request)
    ))
}

fn build_arguments(tool: &Tool, argument_name: &str, command: &str) -> Result<Value, String> {
    let schema = tool.parameters.and_then(|schema| serde_json::from_str(schema.as_raw()).ok());
    let schema: Value = schema.unwrap_or_default();
    let properties = &schema["properties"];
    let value =
        if allows_type(&properties[argument_name], "array") { json!(["bash", "-c", command]) } else { json!(command) };
    let mut arguments = Map::from_iter([(argument_name.to_owned(), value)]);
    let required = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
    for name in required.filter(|&name| name != argument_name) {
        let value = match name {
            "description" => json!("Run a scripted command"),
            // A strict schema lists optional arguments as required and nullable.
            _ if allows_type(&properties[name], "null") || properties[name]["nullable"] == true => Value::Null,
            _ => return Err(format!("`shell` has no value for `{name}`, which `{}` requires; use `call`", tool.name)),
        };
        arguments.insert(name.to_owned(), value);
    }
    Ok(arguments.into())
}

/// Whether `type_name` is among the types of `schema`.
fn allows_type(schema: &Value, type_name: &str) -> bool {
    let iter_array = |keyword| schema[keyword].as_array().into_iter().flatten();
    iter_array("type")
        .chain([&schema["type"]])
        .filter_map(Value::as_str)
        .any(|name| name.eq_ignore_ascii_case(type_name))
        || iter_array("anyOf").any(|branch| allows_type(branch, type_name))
}
