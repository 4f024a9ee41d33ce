//! Harnesses. A driver defines how to start one, a pin which version to install, and an adapter how to read its output.

mod adapter;
mod adapters;
mod arguments;
mod driver;
mod install;
mod installed;
mod load_failure;
pub mod pins;
mod spec;

pub use adapter::{HarnessAdapter, InstalledDependency};
pub use adapters::{install_python_sdk, iter_log_formats};
pub use arguments::{RenderedPatch, StepArguments};
pub use driver::{Driver, Mode, Pattern, Sandbox};
pub use install::Unavailable;
pub use install::wheel::find_python_installer;
pub use installed::Harness;
pub use load_failure::{LoadFailure, StepOutput};
pub use spec::HarnessSpec;
