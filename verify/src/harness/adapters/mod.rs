//! The implementations of `HarnessAdapter`. To add a harness, add a module here and register it in `registry.rs`.

mod claude_code;
mod codex;
mod common;
mod dsh;
mod gemini;
mod opencode;
mod pi;
mod registry;
mod text;

pub use dsh::install_python_sdk;
pub use registry::{AdapterName, iter_log_formats};
