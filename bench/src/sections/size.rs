//! Latency by request size.

use anyhow::Result;

use crate::context::BenchContext;
use crate::dialect::Dialect;
use crate::format::{format_count, format_decimal};
use crate::server::{self, Server};
use crate::table;
use crate::workload::{AGENT_WORKLOAD, Workload};
use crate::wrk::{EXPECT_DEFAULT_REPLY, Load};

const LOAD_SECONDS: u32 = 2;
const REQUEST_SIZES_KB: [usize; 5] = [55, 250, 1000, 3000, 10_000];
/// The total size of the requests of each load. It is constant, so that CPU cache effects are equal at every size.
const TOTAL_SIZE_KB: usize = 40_000;

/// Runs this section and prints its table.
pub async fn run_benchmarks(context: &BenchContext) -> Result<()> {
    table::begin_section(
        "Time against size",
        "One connection. The goal is that no request takes longer for each KB than the smallest does.",
        &["Request", "µs each", "µs a KB", "Server's CPU µs a KB", "Met"],
    );
    let server = Server::start("`mock`", server::build_mock_command(context, &[]))?;
    let mut reference_micros_per_kb = None;
    for size_kb in REQUEST_SIZES_KB {
        let (body_bytes, conversation_count) = (Some(size_kb * 1000), TOTAL_SIZE_KB / size_kb);
        let workload =
            Workload { name: "sized", body_bytes, conversation_count, connection_count: 1, ..AGENT_WORKLOAD };
        let load_result =
            Load::new(context, workload, Dialect::Chat)?.run_load(&server, LOAD_SECONDS, EXPECT_DEFAULT_REPLY).await?;
        let (micros, size_kb) = (1e6 / load_result.compute_request_rate(), size_kb as f64);
        let micros_per_kb = micros / size_kb;
        table::print_row(&[
            &format!("{} KB", format_count(size_kb)),
            &format_decimal(micros),
            &format!("{micros_per_kb:.2}"),
            &format!("{:.2}", load_result.compute_cpu_micros_per_request() / size_kb),
            table::format_goal_status(micros_per_kb <= *reference_micros_per_kb.get_or_insert(micros_per_kb)),
        ]);
    }
    table::end_table();
    Ok(())
}
