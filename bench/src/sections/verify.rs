//! The overhead of `verify` per harness start and per suite, and the speed of `verify show`.

use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Result, ensure};

use crate::context::BenchContext;
use crate::format::{format_decimal, format_megabytes, format_millis, format_ratio};
use crate::process::{self, CommandMeasurement, compute_median};
use crate::table;
use crate::{session_log, system};

/// A check file that starts dsh once.
pub const SINGLE_START_CHECK: &str = r#"
harness: dsh
scenarios:
  start:
    steps:
      - run: {id: turn, prompt: Hello.}
    claims:
      answers: {says: The turn ends with the reply., expect: ['turn.text == "mock response recovered"']}
"#;
const RUN_COUNT: usize = 5;
const MAX_START_OVERHEAD: Duration = Duration::from_millis(30);
const MAX_SUITE_RATIO: f64 = 1.15;
const LOG_BYTES: usize = 100_000_000;
const LOG_FILE_NAME: &str = "session.v4.jsonl.zstd";
const MAX_SHOW_RATIO: f64 = 3.0;

/// Runs this section and prints its table.
pub fn run_benchmarks(context: &BenchContext) -> Result<()> {
    process::capture_stdout(&mut context.build_command("verify", &["install"]))?;
    table::begin_section("`verify`", "Harness time is the lifetime of the harness process.", table::GOAL_COLUMNS);
    // Runs all three measurements, even if one fails.
    let results = [measure_start_overhead(context), measure_show(context), measure_suite(context)];
    table::end_table();
    results.into_iter().collect()
}

/// Runs `command` `RUN_COUNT` times, sampling it every 0.5 ms.
fn measure_repeatedly(mut command: Command) -> Result<Vec<CommandMeasurement>> {
    (0..RUN_COUNT)
        .map(|_| process::measure_command(command.stdout(Stdio::null()), Duration::from_micros(500)))
        .collect()
}

fn measure_start_overhead(context: &BenchContext) -> Result<()> {
    context.write_file("start.yaml", SINGLE_START_CHECK)?;
    let runs = measure_repeatedly(context.build_command("verify", &["start.yaml"]))?;
    let overhead = compute_median(runs.iter().map(|run| run.wall_time.saturating_sub(run.subprocess_time)).collect());
    let harness_time = compute_median(runs.iter().map(|run| run.subprocess_time).collect());
    let result = format!("{}, with a harness time of {}", format_millis(overhead), format_millis(harness_time));
    table::print_goal_row(
        "Overhead per harness start",
        &format_millis(MAX_START_OVERHEAD),
        &result,
        overhead < MAX_START_OVERHEAD,
    );
    Ok(())
}

fn measure_suite(context: &BenchContext) -> Result<()> {
    let job_count = system::count_cores();
    let mut verify = context.build_command("verify", &["--strict", "--jobs", &job_count.to_string()]);
    let run = process::measure_command(verify.stdout(Stdio::null()), Duration::from_millis(10))?;
    let (wall_time, harness_time) = (run.wall_time.as_secs_f64(), run.subprocess_time.as_secs_f64());
    let ratio = wall_time / (harness_time / job_count as f64);
    table::print_goal_row(
        "All nine lessons",
        &format!("{MAX_SUITE_RATIO}× the harness time divided by the job count"),
        &format!(
            "{}: {} s, against {} s over {job_count}",
            format_ratio(ratio),
            format_decimal(wall_time),
            format_decimal(harness_time)
        ),
        ratio <= MAX_SUITE_RATIO,
    );
    Ok(())
}

fn measure_show(context: &BenchContext) -> Result<()> {
    session_log::write_log(context, LOG_FILE_NAME, LOG_BYTES)?;
    let build_show_command = || context.build_command("verify", &["show", LOG_FILE_NAME]);
    ensure!(
        process::capture_stdout(&mut build_show_command())?.contains(session_log::FINAL_MESSAGE),
        "`verify show` did not print the last message of the log"
    );
    let mut zstd = Command::new("zstd");
    zstd.arg("-dc").arg(context.resolve_path(LOG_FILE_NAME));
    let (show_runs, zstd_runs) = (measure_repeatedly(build_show_command())?, measure_repeatedly(zstd)?);
    let peak_memory = format_megabytes(show_runs.iter().map(|run| run.peak_mb).fold(0.0, f64::max));
    let [show_time, zstd_time] =
        [show_runs, zstd_runs].map(|runs| compute_median(runs.iter().map(|run| run.wall_time).collect()));
    let ratio = show_time.div_duration_f64(zstd_time);
    table::print_goal_row(
        "`verify show` on a 100 MB dsh log",
        &format!("{MAX_SHOW_RATIO}× `zstd -dc`"),
        &format!(
            "{}: {} against {}, in {peak_memory}",
            format_ratio(ratio),
            format_millis(show_time),
            format_millis(zstd_time)
        ),
        ratio <= MAX_SHOW_RATIO,
    );
    Ok(())
}
