//! Runs scenarios: executes their steps to collect evidence, then evaluates their claims against it.

mod abort;
mod claims;
mod config_files;
mod context;
mod crash;
mod directories;
mod finish;
mod job;
mod launch;
mod options;
mod pool;
mod problems;
mod redact;
mod running;
mod sandbox;
mod scenario;
mod setup;
mod state;
mod step_mock;
mod steps;
mod tapes;

pub use job::Job;
pub use options::RunOptions;
pub use pool::Runner;
pub use setup::compute_run_digest;
pub use tapes::RecordUpstream;
