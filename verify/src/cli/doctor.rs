//! `verify doctor`: reports on prerequisites, without installing or starting a harness.

use std::path::Path;

use anyhow::Result;
use console::Color;

use super::exit::Exit;
use crate::harness::pins::{PINS, get_platform};
use crate::harness::{self, HarnessSpec};
use crate::process::network;
use crate::report::terminal::format_label;
use crate::text::print_line;
use crate::{cache, files};

/// Prints the status of each prerequisite. Returns an infrastructure error if a required one is missing.
pub fn run_command() -> Exit {
    print_line!("verify {} on {}", env!("CARGO_PKG_VERSION"), get_platform());
    let mut is_usable = report_required("cache", cache::get_root_directory().and_then(|root| check_writable(&root)));
    is_usable &= report_required("scratch", check_writable(&std::env::temp_dir()));

    let mut has_default_harness = false;
    for (name, versions) in PINS.iter() {
        for (index, version) in versions.keys().enumerate() {
            let spec = format!("{name}@{version}");
            let cached_path = HarnessSpec::resolve(&spec, Path::new("."), None)
                .ok()
                .and_then(|harness_spec| harness_spec.find_cache_directory());
            has_default_harness |= name == "dsh" && index == 0 && cached_path.is_some();
            report_optional(
                &spec,
                cached_path.map(|path| path.display().to_string()).ok_or("will be installed on first use".to_owned()),
            );
        }
    }
    let installer =
        harness::find_python_installer().ok_or("installing dsh requires pip (for python3) or uv".to_owned());
    if has_default_harness {
        report_optional("installer", installer);
    } else {
        is_usable &= report_required("installer", installer.map_err(anyhow::Error::msg));
    }

    let report_program = |name: &str, purpose: &str| {
        report_optional(
            name,
            files::find_on_user_path(name)
                .map(|path| path.display().to_string())
                .ok_or(format!("not found; {purpose}")),
        );
    };
    report_program("python3", "one claim of l9 requires it");
    report_program("npm", "every harness but dsh is installed with it");
    report_program("bwrap", "scenarios in which dsh runs a command are skipped without it");
    let namespace = network::check_available().map(|()| "runs get a namespace with only loopback".to_owned());
    report_optional("network", namespace.map_err(|error| format!("runs will use this machine's network: {error:#}")));
    if is_usable { Exit::Passed } else { Exit::InfrastructureError }
}

fn check_writable(directory: &Path) -> Result<String> {
    let result = std::fs::create_dir_all(directory).and_then(|()| tempfile::tempfile_in(directory));
    result.map_err(|error| anyhow::anyhow!("cannot write to {}: {error}", directory.display()))?;
    Ok(directory.display().to_string())
}

fn report_required(name: &str, status: Result<String>) -> bool {
    match &status {
        Ok(detail) => print_status(&format_label("ok", Color::Green), name, detail),
        Err(error) => print_status(&format_label("ERROR", Color::Red), name, &format!("{error:#}")),
    }
    status.is_ok()
}

fn report_optional(name: &str, status: Result<String, String>) {
    match status {
        Ok(detail) => print_status(&format_label("ok", Color::Green), name, &detail),
        Err(detail) => print_status(&format_label("note", Color::Yellow), name, &detail),
    }
}

fn print_status(label: &str, name: &str, detail: &str) {
    print_line!("{label} {name:<22} {detail}");
}
