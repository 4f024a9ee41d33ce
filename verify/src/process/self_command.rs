//! Re-executes the current executable.

use std::os::unix::process::CommandExt;
use std::process::Command;

/// Returns a command that runs the current executable with `name` as its `argv[0]`.
pub fn build_self_command(name: &str) -> std::io::Result<Command> {
    // `/proc/self/exe` remains valid after a rebuild has replaced the file.
    let program = if cfg!(target_os = "linux") { "/proc/self/exe".into() } else { std::env::current_exe()? };
    let mut command = Command::new(program);
    command.arg0(name);
    Ok(command)
}
