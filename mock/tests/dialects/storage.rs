//! Stored responses: `previous_response_id` and `item_reference`.

use serde_json::{Value, json};

use crate::fixtures::{RESPONSES, build_request};
use crate::support::TestServer;

const TURNS: &str = "[{think: Hmm., call: {name: f, unoffered: true}}, {say: Second.}, {say: Third.}]";

async fn create_first_response(server: &TestServer, store: bool) -> Value {
    server
        .post_expecting_success(RESPONSES, &build_request(RESPONSES, json!({"input": "a \"quote\"", "store": store})))
        .await
}

fn build_call_output(response: &Value) -> Value {
    json!({"type": "function_call_output", "call_id": response["output"][1]["call_id"], "output": "done"})
}

fn build_continuation(response: &Value, input: Value) -> Value {
    build_request(RESPONSES, json!({"previous_response_id": response["id"], "input": input}))
}

#[tokio::test]
async fn previous_response_id_chain_forms_one_history() {
    let server = TestServer::with_turns(TURNS).await;
    let first_response = create_first_response(&server, true).await;
    let second_response = server
        .post_expecting_success(
            RESPONSES,
            &build_continuation(&first_response, json!([build_call_output(&first_response)])),
        )
        .await;
    let third_response =
        server.post_expecting_success(RESPONSES, &build_continuation(&second_response, json!("And?"))).await;
    assert_eq!(third_response["output"][0]["content"][0]["text"], "Third.");
    let messages = server.get_last_entry()["messages"].take();
    let roles: Vec<_> = messages.as_array().unwrap().iter().map(|message| &message["role"]).collect();
    assert_eq!(roles, ["user", "assistant", "tool", "assistant", "user"]);
    assert_eq!(messages[0]["text"], "a \"quote\"");
}

#[tokio::test]
async fn calls_and_outputs_are_paired_across_responses() {
    let server = TestServer::with_turns(TURNS).await;
    let first_response = create_first_response(&server, true).await;
    let orphan_output = json!({"type": "function_call_output", "call_id": "other", "output": ""});
    for (input, expected_path) in [
        (json!("And?"), "previous_response_id"),
        (json!([build_call_output(&first_response), orphan_output]), "input[1]"),
    ] {
        let (status, body) = server.post_json(RESPONSES, &build_continuation(&first_response, input)).await;
        assert_eq!((status, &body["error"]["param"]), (400, &json!(expected_path)));
    }
}

#[tokio::test]
async fn references_resolve_only_if_store_is_enabled() {
    for (store, continuation_status, reference_status) in [(true, 200, 200), (false, 400, 404)] {
        let server = TestServer::with_turns(TURNS).await;
        let first_response = create_first_response(&server, store).await;
        let (status, body) = server
            .post_json(RESPONSES, &build_continuation(&first_response, json!([build_call_output(&first_response)])))
            .await;
        assert_eq!(status, continuation_status);
        assert_eq!(body["error"]["code"] == "previous_response_not_found", !store);

        let build_reference =
            |index: usize| json!({"type": "item_reference", "id": first_response["output"][index]["id"]});
        let input = json!([{"role": "user", "content": "hi"}, build_reference(0), build_reference(1), build_call_output(&first_response)]);
        let (status, _) = server.post_json(RESPONSES, &build_request(RESPONSES, json!({"input": input}))).await;
        assert_eq!(status, reference_status);
        if store {
            assert_eq!(server.get_last_entry()["messages"][1]["calls"][0]["name"], "f");
        }
    }
}
