//! `verify [TARGET…]`: runs scenarios and reports their claims.

use anyhow::Result;
use keyless_mock::tape::Upstream;

use super::exit::Exit;
use super::reporter::OutputArguments;
use super::target::TargetArguments;
use super::watch::watch_targets;
use crate::report::html::HtmlReport;
use crate::result::{self, Shard, Summary};
use crate::runner::{self, RecordUpstream, RunOptions, Runner};

#[derive(clap::Args)]
#[group(skip)]
pub struct Arguments {
    #[command(flatten)]
    targets: TargetArguments,
    #[command(flatten)]
    output: OutputArguments,
    /// Run only shard I of N
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Run again whenever a file under test is saved
    #[arg(long)]
    watch: bool,
    /// Record the scenarios that have a tape from this provider, with the key in KEYLESS_RECORD_KEY
    #[arg(long, value_name = "URL", conflicts_with = "watch")]
    record: Option<Upstream>,
    #[command(flatten)]
    options: RunOptions,
}

/// Runs the selected scenarios, and returns the exit code of their claims.
pub fn run_command(arguments: &Arguments) -> Result<Exit> {
    let reporter = arguments.output.open_reporter()?;
    let mut selection = arguments.targets.load_selection()?;
    if arguments.watch {
        return watch_targets(&arguments.targets, &selection);
    }
    let record = arguments
        .record
        .clone()
        .map(|upstream| RecordUpstream::prepare_recording(upstream, &mut selection))
        .transpose()?;
    let options = RunOptions { record, ..arguments.options.clone() };
    let digest = runner::compute_run_digest(&selection.scenarios, &options)?;
    if let Some(shard) = arguments.shard {
        selection.retain_shard(shard);
    }
    let runner = Runner::prepare(&selection.scenarios, &options)?;
    let scenarios =
        runner.run_scenarios(&selection.scenarios, |scenario| reporter.console.print_claims(&scenario.claims))?;
    let claims: Vec<_> = result::iter_claims(&scenarios).collect();
    let summary = Summary::new(&claims, digest, arguments.shard);
    reporter.finish_run(&claims, &summary, || HtmlReport::from_scenarios(&scenarios))
}
