//! Fixtures shared by the integration tests of `keyless-mock` and `keyless-verify`. All functions panic on failure.

mod command;
mod namespace;
mod packages;
mod project;
mod wait;

pub use command::{CommandOutput, assert_snapshot, run_command, run_required_tool, send_signal};
pub use namespace::{build_isolated_command, run_isolated, run_isolated_with_environment};
pub use packages::{install_node_packages, install_python_packages};
pub use project::Project;
pub use wait::wait_until;
