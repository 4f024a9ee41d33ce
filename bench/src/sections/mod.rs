//! The benchmark sections, each of which prints one or more tables.

mod commands;
mod endurance;
mod features;
mod peers;
mod size;
mod verify;

use anyhow::Result;

use crate::context::BenchContext;

/// A group of benchmarks that can be selected on the command line.
#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum Section {
    /// Throughput of third-party mocks, the baseline server and `mock`
    Peers,
    /// Dialects, a large script, templates, sized usage and a tape, relative to default Chat
    Features,
    /// Latency by request size
    Size,
    /// Paced streams, a million conversations, and an unread stdout pipe
    Endurance,
    /// The overhead of `verify` per harness start and per suite, and its log read time
    Verify,
    /// The run time of commands that start no harness
    Commands,
}

impl Section {
    /// Runs this section and prints its tables.
    pub async fn run_benchmarks(self, context: &BenchContext) -> Result<()> {
        match self {
            Self::Peers => peers::run_benchmarks(context).await,
            Self::Features => features::run_benchmarks(context).await,
            Self::Size => size::run_benchmarks(context).await,
            Self::Endurance => endurance::run_benchmarks(context).await,
            Self::Verify => verify::run_benchmarks(context),
            Self::Commands => commands::run_benchmarks(context),
        }
    }
}
