//! The throughput of each dialect, script feature and tape replay, relative to default Chat.

use anyhow::Result;
use serde_json::json;

use crate::client::Connection;
use crate::context::BenchContext;
use crate::dialect::Dialect;
use crate::format::{format_count, format_decimal, format_megabytes, format_millis, format_ratio};
use crate::process::TIMEOUT;
use crate::server::{self, Server};
use crate::table;
use crate::workload::{
    AGENT_WORKLOAD, REPLY, SMALL_WORKLOAD, STREAMING_WORKLOAD, TASK_COUNT, Workload, format_task_name,
};
use crate::wrk::{EXPECT_DEFAULT_REPLY, ExpectedText, Load};

const LOAD_SECONDS: u32 = 2;
const WORKLOADS: [Workload; 3] = [SMALL_WORKLOAD, STREAMING_WORKLOAD, AGENT_WORKLOAD];
const MAX_SLOWDOWN_RATIO: f64 = 2.0;
/// Expects `REPLY` with its suffix replaced by the request's task name.
const EXPECT_TASK_REPLY: ExpectedText = |request| format_task_reply(&format_task_name(request.task_index));

/// Runs this section and prints its table.
pub async fn run_benchmarks(context: &BenchContext) -> Result<()> {
    table::begin_section(
        "Dialects, scripts and tapes",
        "Requests a second. In brackets, the time for each against plain Chat, and the server's CPU time in µs.",
        &[&["With"], &WORKLOADS.map(|workload| workload.name)[..], &["Within 2×"]].concat(),
    );
    let build_loads =
        |dialect| WORKLOADS.iter().map(|&workload| Load::new(context, workload, dialect)).collect::<Result<Vec<_>>>();
    let start_mock = |name, args: &[&str]| Server::start(name, server::build_mock_command(context, args));
    let chat_loads = build_loads(Dialect::Chat)?;
    let mut reference_rates = Vec::new();
    measure_row(&start_mock("Plain Chat", &[])?, &chat_loads, EXPECT_DEFAULT_REPLY, &mut reference_rates).await?;
    for (name, dialect) in
        [("Messages", Dialect::Messages), ("Responses", Dialect::Responses), ("Gemini", Dialect::Gemini)]
    {
        measure_row(&start_mock(name, &[])?, &build_loads(dialect)?, EXPECT_DEFAULT_REPLY, &mut reference_rates)
            .await?;
    }
    context.write_file("rules.json", build_large_script())?;
    measure_row(
        &start_mock("1,000 rules, 100 of them regexes", &["--script", "rules.json"])?,
        &chat_loads,
        EXPECT_TASK_REPLY,
        &mut reference_rates,
    )
    .await?;
    context.write_file("template.json", build_template_script())?;
    measure_row(
        &start_mock("A template and a capture", &["--script", "template.json"])?,
        &chat_loads,
        EXPECT_TASK_REPLY,
        &mut reference_rates,
    )
    .await?;
    measure_row(
        &start_mock("Sized usage", &["--usage", "sized"])?,
        &chat_loads,
        EXPECT_DEFAULT_REPLY,
        &mut reference_rates,
    )
    .await?;

    let entry_count = tokio::time::timeout(TIMEOUT * 4, record_tape(context, &chat_loads)).await??;
    let replay_command = context.build_command("mock", &["replay", "--tape", "tape", "--repeat", "--port"]);
    let player = Server::start(&format!("A tape of {} entries", format_count(entry_count as f64)), replay_command)?;
    let load_duration = player.start_time.elapsed();
    measure_row(&player, &chat_loads, EXPECT_DEFAULT_REPLY, &mut reference_rates).await?;
    table::end_table();
    println!(
        "The tape loads in {}, and its replay peaks at {}.\n",
        format_millis(load_duration),
        format_megabytes(player.read_peak_mb()?)
    );
    Ok(())
}

/// Measures `loads` on `server` and prints a row. The first call stores its rates in `reference_rates`.
async fn measure_row(
    server: &Server,
    loads: &[Load],
    expected: ExpectedText,
    reference_rates: &mut Vec<f64>,
) -> Result<()> {
    let (mut cells, mut is_met) = (vec![server.name.clone()], true);
    for (index, load) in loads.iter().enumerate() {
        let load_result = load.run_load(server, LOAD_SECONDS, expected).await?;
        let rate = load_result.compute_request_rate();
        if index == reference_rates.len() {
            reference_rates.push(rate);
        }
        let slowdown = reference_rates[index] / rate;
        is_met &= slowdown <= MAX_SLOWDOWN_RATIO;
        cells.push(format!(
            "{} ({}, {})",
            format_count(rate),
            format_ratio(slowdown),
            format_decimal(load_result.compute_cpu_micros_per_request())
        ));
    }
    cells.push(table::format_goal_status(is_met).to_owned());
    table::print_row(&cells);
    Ok(())
}

/// Returns `REPLY` with its suffix replaced by `task`.
fn format_task_reply(task: &str) -> String {
    format!("{}{task}", &REPLY[..REPLY.len() - format_task_name(0).len()])
}

/// Returns a script with one rule per task. Every tenth rule has a regex condition.
pub fn build_large_script() -> String {
    let build_rule = |task| {
        let name = format_task_name(task);
        let prompt = if task % 10 == 0 { json!({"regex": format!(r"{name}:\s+\w+")}) } else { json!(name) };
        json!({"when": {"prompt": prompt}, "turns": [{"say": format_task_reply(&name)}], "repeat_last": true})
    };
    json!({"rules": (0..TASK_COUNT).map(build_rule).collect::<Vec<_>>()}).to_string()
}

/// Returns a script with a template, and a capture that scans the entire history to reach the oldest message.
fn build_template_script() -> String {
    let reply_template = format!("{{% if request.model %}}{}{{% endif %}}", format_task_reply("{{ task }}"));
    json!({"rules": [{"turns": [{"capture": {"task": r"(TASK-\d{4}):"}, "say": reply_template}], "repeat_last": true}]})
        .to_string()
}

/// Records each request of `loads` once from a second mock, and returns the request count.
async fn record_tape(context: &BenchContext, loads: &[Load]) -> Result<usize> {
    let upstream = Server::start("the upstream", server::build_mock_command(context, &[]))?;
    let command =
        context.build_command("mock", &["record", "--upstream", &upstream.format_url(), "--tape", "tape", "--port"]);
    let recorder = Server::start("the recorder", command)?;
    let mut connection = Connection::connect(recorder.port).await?;
    let requests = loads.iter().flat_map(|load| &load.requests);
    for request in requests.clone() {
        connection.send_and_validate(request, REPLY).await?;
    }
    recorder.stop_and_wait().map(|()| requests.count())
}
