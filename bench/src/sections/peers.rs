//! Throughput, memory and startup time of third-party mocks, the baseline server and `mock`.

use std::process::Command;
use std::time::Duration;

use anyhow::Result;

use crate::client::Connection;
use crate::context::BenchContext;
use crate::dialect::Dialect;
use crate::format::{format_count, format_decimal, format_megabytes, format_millis, format_ratio};
use crate::peers::Peer;
use crate::process::{TIMEOUT, compute_median};
use crate::server::{self, Server};
use crate::table;
use crate::workload::{AGENT_WORKLOAD, LARGE_WORKLOAD, REPLY, SMALL_WORKLOAD, STREAMING_WORKLOAD, Workload};
use crate::wrk::{EXPECT_DEFAULT_REPLY, Load};

const LOAD_SECONDS: u32 = 3;
const STARTUP_COUNT: usize = 7;
/// Each workload, and the minimum ratio of the mock's throughput to the fastest peer's.
const GOALS: [(Workload, Option<f64>); 6] = [
    (SMALL_WORKLOAD, Some(1.0)),
    (STREAMING_WORKLOAD, Some(4.0)),
    (AGENT_WORKLOAD, Some(4.0)),
    (LARGE_WORKLOAD, Some(6.0)),
    (Workload { name: "55 KB, not streamed", stream: false, ..AGENT_WORKLOAD }, None),
    (Workload { name: "1 MB, not streamed", stream: false, ..LARGE_WORKLOAD }, None),
];
const MAX_PEAK_MB: f64 = 128.0;
const MAX_STARTUP_TIME: Duration = Duration::from_millis(10);

struct ServerMetrics {
    rates: Vec<f64>,
    peak_mb: f64,
    startup_time: Duration,
}

/// Runs this section and prints its tables.
pub async fn run_benchmarks(context: &BenchContext) -> Result<()> {
    Peer::ALL.into_iter().try_for_each(Peer::install_package)?;
    let loads = GOALS.iter().map(|&(workload, _)| Load::new(context, workload, Dialect::Chat));
    let loads = loads.collect::<Result<Vec<_>>>()?;
    let names = GOALS.map(|(workload, _)| workload.name);
    table::begin_section(
        "Against other mocks",
        "Chat requests a second. In brackets, the server's CPU time for each, in µs.",
        &[&["Server"], &names[..], &["Peak memory", "Start to first response"]].concat(),
    );
    let mut peers = Vec::new();
    for peer in Peer::ALL {
        peers.push(measure_server(&peer.format_name(), || peer.build_command(context), &loads).await?);
    }
    let baseline = measure_server("Baseline", || Ok(context.build_command("bench", &["--baseline"])), &loads).await?;
    let mock = measure_server("`mock`", || Ok(server::build_mock_command(context, &[])), &loads).await?;
    table::end_table();

    table::print_header(table::GOAL_COLUMNS);
    for (index, (workload, goal)) in GOALS.into_iter().enumerate() {
        let fastest_rate = peers.iter().map(|peer| peer.rates[index]).fold(0.0, f64::max);
        let ratio = mock.rates[index] / fastest_rate;
        let result =
            format!("{} (baseline {})", format_ratio(ratio), format_ratio(baseline.rates[index] / fastest_rate));
        match goal {
            Some(goal) => {
                table::print_goal_row(workload.name, &format!("{goal}× the fastest peer"), &result, ratio >= goal)
            }
            None => table::print_row(&[workload.name, "None", &result, ""].map(str::to_owned)),
        }
    }
    table::print_goal_row(
        "Peak memory",
        &format_megabytes(MAX_PEAK_MB),
        &format_megabytes(mock.peak_mb),
        mock.peak_mb <= MAX_PEAK_MB,
    );
    table::print_goal_row(
        "Start to first response",
        &format_millis(MAX_STARTUP_TIME),
        &format_millis(mock.startup_time),
        mock.startup_time <= MAX_STARTUP_TIME,
    );
    table::end_table();
    Ok(())
}

/// Measures the server that `build_command` starts, and prints its row.
async fn measure_server(
    name: &str,
    build_command: impl Fn() -> Result<Command>,
    loads: &[Load],
) -> Result<ServerMetrics> {
    let mut startup_times = Vec::new();
    for request in &loads[0].requests[..STARTUP_COUNT] {
        let server = Server::start(name, build_command()?)?;
        tokio::time::timeout(TIMEOUT, Connection::connect(server.port).await?.send_and_validate(request, REPLY))
            .await??;
        startup_times.push(server.start_time.elapsed());
    }
    let server = Server::start(name, build_command()?)?;
    let (mut rates, mut cells) = (Vec::new(), vec![name.to_owned()]);
    for load in loads {
        let load_result = load.run_load(&server, LOAD_SECONDS, EXPECT_DEFAULT_REPLY).await?;
        rates.push(load_result.compute_request_rate());
        cells.push(format!(
            "{} ({})",
            format_count(load_result.compute_request_rate()),
            format_decimal(load_result.compute_cpu_micros_per_request())
        ));
    }
    let metrics = ServerMetrics { rates, peak_mb: server.read_peak_mb()?, startup_time: compute_median(startup_times) };
    cells.extend([format_megabytes(metrics.peak_mb), format_millis(metrics.startup_time)]);
    table::print_row(&cells);
    Ok(metrics)
}
