//! Output and exit codes that several subcommands share.

use std::io::Write;

/// The exit code for invalid arguments or an invalid file.
pub(super) const USAGE_ERROR: u8 = 2;

/// Writes `bytes` to stdout. A closed pipe, as with `head`, is not an error.
pub(super) fn write_stdout(bytes: &[u8]) -> anyhow::Result<()> {
    match std::io::stdout().write_all(bytes) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}
