//! Concurrent paced streams, memory growth over millions of requests, and throughput with an unread stdout.

use std::cell::Cell;
use std::process::Stdio;

use anyhow::{Result, ensure};
use futures_util::stream::{FuturesUnordered, TryStreamExt};

use crate::client::{self, Connection};
use crate::context::BenchContext;
use crate::dialect::Dialect;
use crate::format::{format_count, format_megabytes, format_ratio};
use crate::process::TIMEOUT;
use crate::server::{self, Server};
use crate::table;
use crate::workload::{REPLY, Request, SMALL_WORKLOAD, STREAMING_WORKLOAD, Workload};
use crate::wrk::{EXPECT_DEFAULT_REPLY, Load};

const STREAM_COUNT: usize = 10_000;
/// The delay between deltas, which lets the last stream open before the first one ends.
const DELTA_DELAY_MS: &str = "400";
const MAX_STREAMS_MEMORY_MB: f64 = 300.0;
const MILLION: u64 = 1_000_000;
const MAX_LOAD_SECONDS: u32 = 120;
const MAX_MEMORY_GROWTH_RATIO: f64 = 1.1;
const MIN_UNREAD_RATE_RATIO: f64 = 0.8;

/// Runs this section and prints its table.
pub async fn run_benchmarks(context: &BenchContext) -> Result<()> {
    table::begin_section("Endurance", "Each row uses a new server.", table::GOAL_COLUMNS);
    let load = Load::new(context, SMALL_WORKLOAD, Dialect::Chat)?;
    measure_paced_streams(context).await?;
    measure_memory_growth(context, &load).await?;
    measure_unread_stdout(context, &load).await?;
    table::end_table();
    Ok(())
}

async fn measure_paced_streams(context: &BenchContext) -> Result<()> {
    let server = Server::start("`mock`", server::build_mock_command(context, &["--chunk-delay-ms", DELTA_DELAY_MS]))?;
    let requests = Workload { conversation_count: STREAM_COUNT, ..STREAMING_WORKLOAD }
        .generate_requests(&context.corpus, Dialect::Chat);
    let (open_count, max_open_count) = (Cell::new(0), Cell::new(0));
    let read_stream = async |request: &Request| {
        let mut connection = Connection::connect(server.port).await?;
        let response = connection.send_request(request).await?;
        open_count.set(open_count.get() + 1);
        max_open_count.set(max_open_count.get().max(open_count.get()));
        client::validate_response(request, response, REPLY).await.map(|()| open_count.set(open_count.get() - 1))
    };
    let streams: FuturesUnordered<_> = requests.iter().map(read_stream).collect();
    tokio::time::timeout(TIMEOUT * 2, streams.try_collect::<()>()).await??;
    let peak_mb = server.read_peak_mb()?;
    table::print_goal_row(
        "Paced streams, each read and validated",
        &format!("{} at once, under {}", format_count(STREAM_COUNT as f64), format_megabytes(MAX_STREAMS_MEMORY_MB)),
        &format!("{} at once, {}", format_count(max_open_count.get() as f64), format_megabytes(peak_mb)),
        max_open_count.get() == STREAM_COUNT && peak_mb < MAX_STREAMS_MEMORY_MB,
    );
    Ok(())
}

async fn measure_memory_growth(context: &BenchContext, load: &Load) -> Result<()> {
    let server = Server::start("`mock`", server::build_mock_command(context, &[]))?;
    let (mut sent_count, mut seconds, mut samples) = (0, 0, Vec::new());
    for sample_threshold in [MILLION / 2, MILLION, 2 * MILLION] {
        while sent_count < sample_threshold {
            seconds += 1;
            ensure!(seconds <= MAX_LOAD_SECONDS, "only {sent_count} requests in {MAX_LOAD_SECONDS} seconds");
            sent_count += load.run_numbered_load(&server, 1, u64::from(seconds) * 1000 * MILLION).await?.request_count;
        }
        samples.push((sent_count, server.read_resident_mb()?));
    }
    let result: Vec<_> = samples
        .iter()
        .map(|&(sent_count, resident_mb)| {
            format!("{} at {}", format_megabytes(resident_mb), format_count(sent_count as f64))
        })
        .collect();
    table::print_goal_row(
        "Memory by request count, each a new conversation",
        "Flat, within 10%",
        &result.join("; "),
        samples.iter().all(|&(_, resident_mb)| resident_mb <= samples[0].1 * MAX_MEMORY_GROWTH_RATIO),
    );
    Ok(())
}

async fn measure_unread_stdout(context: &BenchContext, load: &Load) -> Result<()> {
    let measure_rate = async |stdout| {
        let server = Server::start_with_stdout("`mock`", server::build_mock_command(context, &[]), stdout)?;
        load.run_load(&server, 2, EXPECT_DEFAULT_REPLY).await.map(|load_result| load_result.compute_request_rate())
    };
    let (unread_rate, discarded_rate) = (measure_rate(Stdio::piped()).await?, measure_rate(Stdio::null()).await?);
    table::print_goal_row(
        "Stdout is an unread pipe",
        &format!("No stall: {MIN_UNREAD_RATE_RATIO}× the usual rate"),
        &format!("{} a second, {}", format_count(unread_rate), format_ratio(unread_rate / discarded_rate)),
        unread_rate / discarded_rate >= MIN_UNREAD_RATE_RATIO,
    );
    Ok(())
}
