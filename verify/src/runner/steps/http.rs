//! The `http` step.

use anyhow::{Context, Result, ensure};
use hmac::{Hmac, KeyInit, Mac};
use reqwest::Method;
use serde_json::{Value, json};
use sha2::Sha256;

use crate::check::{GithubDelivery, HttpStep};
use crate::evidence::HttpEvidence;
use crate::template::Scope;

const MAX_RESPONSE_BYTES: usize = 32 << 20;

/// Sends the step's request, and returns the response as evidence.
pub async fn send_request(step: &HttpStep, scope: &Scope) -> Result<Value> {
    let url = step.url.render(scope)?;
    let body = step.body.as_ref().map(|body| body.render(scope)).transpose()?;
    let method = step.method.as_deref().unwrap_or(if body.is_some() { "POST" } else { "GET" });
    let method = Method::from_bytes(method.to_uppercase().as_bytes())?;

    // Claims must see redirect responses, and the user's proxy settings must not affect the result.
    let client = keyless_mock::http_client().no_proxy().redirect(reqwest::redirect::Policy::none());
    let client = if url.starts_with("http:") { client.tls_certs_only([]) } else { client };
    let mut request = client.build()?.request(method, &url);
    for (name, value) in &step.headers {
        request = request.header(name, value.render(scope)?);
    }
    if let Some(github) = &step.github {
        for (name, value) in build_github_headers(github, body.as_deref().unwrap_or_default(), scope)? {
            if !step.headers.keys().any(|step_header| step_header.eq_ignore_ascii_case(name)) {
                request = request.header(name, value);
            }
        }
    }
    let mut response =
        request.body(body.unwrap_or_default()).send().await.with_context(|| format!("no response from {url}"))?;

    let join_values = |name| {
        let values = response.headers().get_all(name).iter().map(|value| String::from_utf8_lossy(value.as_bytes()));
        values.collect::<Vec<_>>().join(", ")
    };
    let headers = response.headers().keys().map(|name| (name.to_string(), join_values(name))).collect();
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        body.extend(chunk);
        ensure!(body.len() <= MAX_RESPONSE_BYTES, "the response body exceeds {} MiB", MAX_RESPONSE_BYTES >> 20);
    }
    Ok(json!(HttpEvidence {
        status: response.status().as_u16(),
        headers,
        body: String::from_utf8_lossy(&body).into_owned()
    }))
}

fn build_github_headers(github: &GithubDelivery, body: &str, scope: &Scope) -> Result<Vec<(&'static str, String)>> {
    let mut headers = vec![
        ("content-type", "application/json".to_owned()),
        ("x-github-event", github.event.render(scope)?),
        ("x-github-delivery", github.delivery.render(scope)?),
    ];
    if let Some(secret) = &github.secret {
        headers.push(("x-hub-signature-256", compute_signature(&secret.render(scope)?, body)?));
    }
    Ok(headers)
}

fn compute_signature(secret: &str, body: &str) -> Result<String> {
    let mac = Hmac::<Sha256>::new_from_slice(secret.as_bytes())?.chain_update(body);
    Ok(format!("sha256={}", hex::encode(mac.finalize().into_bytes())))
}

#[cfg(test)]
mod tests {
    /// The example in GitHub's "Validating webhook deliveries".
    #[test]
    fn signature_matches_github_test_vector() {
        assert_eq!(
            super::compute_signature("It's a Secret to Everybody", "Hello, World!").unwrap(),
            "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"
        );
    }
}
