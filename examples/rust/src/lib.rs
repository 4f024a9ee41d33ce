//! The code under test: a minimal Chat Completions client.

use serde_json::{Value, json};

/// Sends `question` and returns the reply text. Retries once after a 5xx response.
pub async fn fetch_answer(client: &reqwest::Client, base_url: &str, question: &str) -> reqwest::Result<Option<String>> {
    let body = json!({"model": "any", "messages": [{"role": "user", "content": question}]});
    let send_request = || client.post(format!("{base_url}/v1/chat/completions")).json(&body).send();
    let mut response = send_request().await?;
    if response.status().is_server_error() {
        response = send_request().await?;
    }
    let reply: Value = response.error_for_status()?.json().await?;
    Ok(reply["choices"][0]["message"]["content"].as_str().map(str::to_owned))
}
