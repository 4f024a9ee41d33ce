//! The `verify` command line: argument parsing, one file for each command, and exit codes.

mod check;
mod diff;
mod dispatch;
mod doctor;
mod exit;
mod init;
mod install;
mod invocation;
mod ledger;
mod matrix;
mod merge;
mod qualify;
mod reporter;
mod show;
mod target;
mod watch;

pub use dispatch::main;
pub use exit::{Exit, report_exit};
pub use target::select_targets;
