//! Starts processes under a supervisor that can kill their whole process tree.

mod child;
mod helper;
pub mod network;
mod procfs;
mod self_command;
mod signal;
mod supervisor;

pub use child::{Process, ProcessSpec};
pub use helper::run_as_helper;
pub use procfs::list_processes;
pub use self_command::build_self_command;
pub use signal::StopSignal;
pub use supervisor::SUPERVISOR_NAME;
