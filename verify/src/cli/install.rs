//! `verify install`: installs harnesses into the cache.

use std::path::Path;

use anyhow::Result;

use super::exit::Exit;
use crate::harness::pins::PINS;
use crate::harness::{self, HarnessSpec};
use crate::text::print_line;

#[derive(clap::Args)]
pub struct Arguments {
    /// NAME or NAME@VERSION [default: the harnesses that the lessons use]
    #[arg(value_name = "HARNESS")]
    harnesses: Vec<String>,
}

/// Installs each harness, and prints the path of its executable.
pub fn run_command(arguments: &Arguments) -> Result<Exit> {
    let default_names: Vec<_> = PINS["dsh"].keys().map(|version| format!("dsh@{version}")).collect();
    let names = if arguments.harnesses.is_empty() { &default_names } else { &arguments.harnesses };
    let specs =
        names.iter().map(|name| HarnessSpec::resolve(name, Path::new("."), None)).collect::<Result<Vec<_>>>()?;
    for spec in &specs {
        print_line!("{}  {}", spec.format_label(), spec.install()?.program.display());
    }
    if arguments.harnesses.is_empty()
        && let Some(wheel) = specs[0].pin.and_then(|pin| pin.as_wheel())
    {
        print_line!("{}  {}", wheel.sdk.requirement, harness::install_python_sdk(wheel)?.packages_directory.display());
    }
    Ok(Exit::Passed)
}
