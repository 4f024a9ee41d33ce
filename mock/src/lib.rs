//! A mock LLM provider that speaks OpenAI Chat and Responses, Anthropic Messages, and Gemini.
//!
//! ```
//! use keyless_mock::{Mock, Script, http_client};
//!
//! # #[tokio::main]
//! # async fn main() -> anyhow::Result<()> {
//! let script = Script::from_names("rate_limit,success")?;
//! let mock = Mock::builder().script(script).start().await?;
//!
//! let client = http_client().no_proxy().build()?;
//! let body = serde_json::json!({"model": "m", "messages": [{"role": "user", "content": "hi"}]});
//! let send_request = || client.post(format!("{}/v1/chat/completions", mock.url())).json(&body).send();
//! assert_eq!(send_request().await?.status(), 429);
//! assert_eq!(send_request().await?.status(), 200);
//!
//! assert_eq!(mock.journal().requests[1].attempt, Some(2));
//! assert_eq!(mock.problems(), []);
//! # Ok(())
//! # }
//! ```

#![deny(clippy::print_stdout, clippy::print_stderr, reason = "they panic on a closed stream")]

pub mod cli;
mod client;
mod engine;
pub mod journal;
mod policy;
mod problem;
mod redact;
mod response;
mod script;
mod server;
mod settings;
mod signals;
pub mod tape;

pub use client::http_client;
pub use journal::{Entry, Journal, Outcome};
pub use keyless_config::template::Template;
pub use keyless_config::yaml;
pub use keyless_protocol::{dialect, framing, model, provider};
pub use policy::{AllowList, Coverage, Severity};
pub use problem::{Problem, ProblemKind};
pub use script::{Behaviour, Script, ScriptError};
pub use server::{Builder, Mock, StartError};
pub use settings::{Settings, UsageMode, Weights};
