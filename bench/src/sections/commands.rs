//! The run time of commands that start no harness.

use std::time::Instant;

use anyhow::Result;

use super::{features, verify};
use crate::context::BenchContext;
use crate::format::format_millis;
use crate::process::{self, compute_median};
use crate::session_log;
use crate::table;

const RUN_COUNT: usize = 9;
/// `DIR` is replaced by a new directory name in each run.
const COMMANDS: &[&str] = &[
    "mock --help",
    "mock check 1000-rules.json",
    "mock schema",
    "mock completions bash",
    "mock run --quiet -- true",
    "verify --help",
    "verify init DIR",
    "verify init --plugin DIR",
    "verify install",
    "verify doctor",
    "verify show 1-mb.jsonl.zstd",
    "verify diff results.json results.json",
    "verify merge shard.json",
    "verify schema check",
    "verify completions bash",
];

/// Runs this section and prints its table.
pub fn run_benchmarks(context: &BenchContext) -> Result<()> {
    context.write_file("1000-rules.json", features::build_large_script())?;
    session_log::write_log(context, "1-mb.jsonl.zstd", 1_000_000)?;
    context.write_file("start.yaml", verify::SINGLE_START_CHECK)?;
    let run_verify = |extra_args: &[&str]| {
        process::capture_stdout(context.build_command("verify", &["start.yaml", "--json"]).args(extra_args))
    };
    context.write_file("results.json", run_verify(&[])?)?;
    context.write_file("shard.json", run_verify(&["--shard", "1/1"])?)?;

    table::begin_section("Other commands", "From start to exit, with the harnesses installed.", &["Command", "Time"]);
    for (index, line) in COMMANDS.iter().enumerate() {
        let measure_run = |run_index| {
            let line = line.replace("DIR", &format!("directory-{index}-{run_index}"));
            let args: Vec<_> = line.split(' ').collect();
            let start_time = Instant::now();
            process::capture_stdout(&mut context.build_command(args[0], &args[1..])).map(|_| start_time.elapsed())
        };
        table::print_row(&[
            format!("`{line}`"),
            format_millis(compute_median((0..RUN_COUNT).map(measure_run).collect::<Result<_>>()?)),
        ]);
    }
    table::end_table();
    Ok(())
}
