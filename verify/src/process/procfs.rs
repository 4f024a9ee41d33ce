//! Lists processes through `/proc`.

use std::path::PathBuf;

use rustix::process::Pid;

/// Returns the id and `/proc` directory of every process. It is empty on systems without `/proc`.
pub fn list_processes() -> impl Iterator<Item = (Pid, PathBuf)> {
    std::fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(|entry| {
        let pid = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
        Some((pid, entry.path()))
    })
}
