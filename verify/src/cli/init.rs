//! `verify init`: writes the starters or an example plugin.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::exit::Exit;
use crate::lessons::{self, CopyCounts};
use crate::text::print_line;

#[derive(clap::Args)]
pub struct Arguments {
    /// The output directory
    #[arg(value_name = "DIR")]
    directory: PathBuf,
    /// Write a small dsh plugin with its checks, ledger and CI workflow instead
    #[arg(long)]
    plugin: bool,
}

/// Copies the files, and prints the next command to run.
pub fn run_command(arguments: &Arguments) -> Result<Exit> {
    let directory = &arguments.directory;
    if arguments.plugin {
        print_counts(lessons::write_example_plugin(directory)?, directory);
        print_line!("Read {0}/README.md, then run: verify {0}/checks.yaml", directory.display());
    } else {
        print_counts(lessons::write_starters(directory)?, directory);
        print_line!("Read {0}/l1/README.md, then run in {0}: verify l1 --watch", directory.display());
    }
    Ok(Exit::Passed)
}

fn print_counts(CopyCounts { written, skipped }: CopyCounts, directory: &Path) {
    let suffix = if skipped > 0 { format!(", and kept {skipped} existing files") } else { String::new() };
    print_line!("Wrote {written} files to {}{suffix}.", directory.display());
}
