//! Unquoted YAML scalars that look like numbers.

use keyless_mock::yaml::{self, JsonValue};
use serde_json::json;

use crate::fixtures::*;

const YAML: &str = "{é: &zip 01234, alias: *zip, text: [0x1F, 0o17, +1, 1_000, -007, '12', 1.2.3, 2027-01-07], \
    numbers: [1.10, 1e3, -2, 0, .5, 123456789012345678901234567890], 007: [true, null, {}]}";
const EXPECTED_JSON: &str = concat!(
    r#"{"é":"01234","alias":"01234","text":["0x1F","0o17","+1","1_000","-007","12","1.2.3","2027-01-07"],"#,
    r#""numbers":[1.10,1e3,-2,0,0.5,123456789012345678901234567890],"007":[true,null,{}]}"#
);

#[tokio::test]
async fn tool_arguments_preserve_number_literals_in_every_dialect() {
    let script_server =
        start_server(&format!("rules: [turns: [call: {{name: t, unoffered: true, args: {YAML}}}]]")).await;
    let settings_server =
        start_server_with_settings(parse_script("tool_call_success"), &format!("tool_arguments: {YAML}")).await;
    for server in [script_server, settings_server] {
        assert_eq!(server.send_prompt("hi").await.decode_calls()[0].arguments, EXPECTED_JSON);
        for dialect in DIALECTS {
            let body = send_request(server.build_minimal_request(dialect, false)).await.body;
            assert!(body.contains("[1.10,1e3,-2,0,0.5,123456789012345678901234567890]"), "{body}");
        }
    }
}

#[test]
fn json_value_preserves_text_and_rejects_integer_overflow() {
    let value: JsonValue =
        yaml::parse("test", "- 01234\n- 0x1F # hex\n- +1\n- 1.5\n- 18446744073709551615\n-\n").unwrap();
    assert_eq!(value.0, json!(["01234", "0x1F", "+1", 1.5, u64::MAX, null]));
    let error = yaml::parse::<JsonValue>("test", "[18446744073709551616]").unwrap_err().to_string();
    assert!(error.contains("18446744073709551616 does not fit in 64 bits"), "{error}");
}

#[tokio::test]
async fn condition_and_shell_command_preserve_number_literals() {
    for text in ["007", "1.10", "0x1F", "+1"] {
        let server =
            start_server(&format!("rules: [{{when: {{model: {text}, offers: bash}}, turns: [shell: {text}]}}]")).await;
        let body = add_tools(json!({"model": text, "messages": [build_user_message("hi")]}), &["bash"]);
        assert_eq!(send_request(server.build_post(CHAT_PATH, &body)).await.status, 200);
        assert_eq!(server.get_last_entry().reply.unwrap().calls[0].input["command"], text);
        let server = start_server(&format!("rules: [{{when: {{prompt: {text}}}, turns: [say: x]}}]")).await;
        assert_eq!(server.send_prompt("7 1.1 31 1").await.status, 400);
    }
}
