//! Measures `mock` and `verify`, and prints the tables of docs/performance.md. Linux only.

mod baseline;
mod client;
mod context;
mod conversation;
mod corpus;
mod dialect;
mod format;
mod peers;
mod process;
mod sections;
mod server;
mod session_log;
mod system;
mod table;
mod workload;
mod wrk;

use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, ValueEnum};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use context::BenchContext;
use sections::Section;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Measures the `mock` and `verify` binaries in this program's directory, and prints Markdown tables
#[derive(Parser)]
struct Args {
    /// The sections to run [default: all]
    sections: Vec<Section>,
    /// Run the baseline server on this port
    #[arg(long, hide = true)]
    baseline: Option<u16>,
}

fn main() -> Result<ExitCode> {
    let args = Args::parse();
    if let Some(port) = args.baseline {
        return baseline::run_server(port).map(|()| ExitCode::SUCCESS);
    }
    let Rlimit { maximum, .. } = getrlimit(Resource::Nofile);
    setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum })?;
    let context = BenchContext::new()?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let mut exit_code = ExitCode::SUCCESS;
    println!("{}\n", system::describe_hardware()?);
    for section in if args.sections.is_empty() { Section::value_variants() } else { &args.sections } {
        if let Err(error) = runtime.block_on(section.run_benchmarks(&context)) {
            eprintln!("error: {section:?}: {error:#}");
            exit_code = ExitCode::FAILURE;
        }
    }
    Ok(exit_code)
}
