//! `verify merge`: combines the results of the shards of one run.

use std::path::PathBuf;

use anyhow::Result;

use super::exit::Exit;
use super::reporter::OutputArguments;
use crate::error::usage_error;
use crate::report::html::HtmlReport;
use crate::result::{ClaimResult, ResultsFile, Summary, group_by_scenario};

#[derive(clap::Args)]
#[group(skip)]
pub struct Arguments {
    /// The output of each `verify --shard I/N --json`
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    output: OutputArguments,
}

/// Reports the shards as one run.
pub fn run_command(arguments: &Arguments) -> Result<Exit> {
    let reporter = arguments.output.open_reporter()?;
    let shards = read_shards(&arguments.files)?;
    let mut scenarios: Vec<(usize, &[ClaimResult])> =
        shards.iter().flat_map(|shard| group_by_scenario(&shard.claims).enumerate()).collect();
    // Scenarios are assigned to shards round-robin, so this stable sort restores the order of an unsharded run.
    scenarios.sort_by_key(|(index_in_shard, _)| *index_in_shard);
    scenarios.iter().for_each(|(_, claims)| reporter.console.print_claims(claims));
    let claims: Vec<_> = scenarios.iter().flat_map(|(_, claims)| *claims).collect();
    let summary = Summary::new(&claims, shards[0].summary.selection_digest.clone(), None);
    reporter.finish_run(&claims, &summary, || HtmlReport::from_claims(scenarios.iter().map(|(_, claims)| *claims)))
}

/// Reads `paths` in shard order. Returns a usage error unless they contain each shard of one run exactly once.
fn read_shards(paths: &[PathBuf]) -> Result<Vec<ResultsFile>> {
    let mut shards = Vec::new();
    for path in paths {
        let file = ResultsFile::read(path)?;
        let shard = file.summary.shard.ok_or_else(|| usage_error!("{} was not run with --shard", path.display()))?;
        shards.push((shard, path.display(), file));
    }
    shards.sort_by_key(|(shard, ..)| shard.index);
    for ((left, left_path, left_file), (right, right_path, right_file)) in shards.iter().zip(&shards[1..]) {
        if left.count != right.count || left_file.summary.selection_digest != right_file.summary.selection_digest {
            return Err(usage_error!(
                "{left_path} and {right_path} are not shards of the same run: their checks, harness or shard count differ"
            ));
        }
        if left == right {
            return Err(usage_error!("shard {left} is duplicated: {left_path} and {right_path}"));
        }
    }
    let count = shards[0].0.count;
    if let Some(missing) = (1..=count).find(|index| !shards.iter().any(|(shard, ..)| shard.index == *index)) {
        return Err(usage_error!("shard {missing}/{count} is missing"));
    }
    Ok(shards.into_iter().map(|(.., file)| file).collect())
}
