//! Tests the client against an in-process mock.

use keyless_mock::{Mock, Script, http_client};
use keyless_rust_example::fetch_answer;

#[tokio::test]
async fn server_error_is_retried() {
    let mock = Mock::builder().script(Script::from_names("server_error,success").unwrap()).start().await.unwrap();
    let client = http_client().no_proxy().build().unwrap();

    let answer = fetch_answer(&client, mock.url(), "Hello").await.unwrap();

    assert_eq!(answer.as_deref(), Some("mock response recovered"));
    assert_eq!(mock.journal().requests.len(), 2);
    assert_eq!(mock.problems(), []);
}
