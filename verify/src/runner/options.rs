//! The command-line options of every command that runs scenarios.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use super::tapes::RecordUpstream;

/// The settings that apply to all scenarios of a run.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct RunOptions {
    /// Number of scenarios to run in parallel [default: the number of cores]
    #[arg(long, short, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
    /// Replace the check files' harness: a name, NAME@VERSION, or a driver file
    #[arg(long, value_name = "NAME[@VERSION]")]
    pub harness: Option<String>,
    /// Run this executable as the harness, in every scenario
    #[arg(long, value_name = "PATH")]
    pub harness_bin: Option<PathBuf>,
    /// Network access of harnesses [default: loopback, if the system supports it]
    #[arg(long, value_enum, env = "KEYLESS_NETWORK")]
    pub network: Option<NetworkMode>,
    /// Also keep the evidence of scenarios that pass
    #[arg(long)]
    pub keep: bool,
    /// If set, steps with a `tape` record it from this upstream instead of replaying it.
    #[arg(skip)]
    pub record: Option<RecordUpstream>,
}

/// The value of `--network`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum NetworkMode {
    /// A loopback-only network namespace; fail if it cannot be created
    Loopback,
    /// The host's network
    Host,
}
