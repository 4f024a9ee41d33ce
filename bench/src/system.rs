//! Describes the host.

use std::fs;

use anyhow::Result;

/// Returns the number of available CPU cores.
pub fn count_cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// Returns a sentence with the core count, CPU model and load average.
pub fn describe_hardware() -> Result<String> {
    let cpu_info = fs::read_to_string("/proc/cpuinfo")?;
    let model = cpu_info.lines().find_map(|line| line.strip_prefix("model name")?.split_once(": "));
    let load_averages = fs::read_to_string("/proc/loadavg")?;
    Ok(format!(
        "Measured on {} cores ({}, {}) under Linux, with a load average of {} at the start.",
        count_cores(),
        model.map_or("unnamed", |(_, model)| model),
        std::env::consts::ARCH,
        load_averages.split(' ').next().unwrap_or_default(),
    ))
}
