//! DeepSeek Harness (dsh).

mod adapter;
mod loading;
mod log;
mod sdk;

pub use adapter::DshAdapter;
pub use sdk::install_python_sdk;
