//! Atomic file replacement.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

/// The prefix of the temporary file, which remains if the process is killed during a write.
pub const TEMP_FILE_PREFIX: &str = ".keyless-";

/// Returns the directory that contains `path`, which is `.` for a bare file name.
pub fn get_parent_directory(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Replaces the file at `path` with `bytes` by one rename, and creates its directory if necessary. Without
/// `permissions`, a new file gets the default ones. With `is_durable`, the data reaches the disk before the rename.
pub fn write_atomically(
    path: &Path,
    bytes: &[u8],
    permissions: Option<Permissions>,
    is_durable: bool,
) -> io::Result<()> {
    let directory = get_parent_directory(path);
    fs::create_dir_all(directory)?;
    let permissions = permissions.unwrap_or(Permissions::from_mode(0o666));
    let mut file = tempfile::Builder::new().prefix(TEMP_FILE_PREFIX).permissions(permissions).tempfile_in(directory)?;
    file.write_all(bytes)?;
    if is_durable {
        file.as_file().sync_all()?;
    }
    file.persist(path)?;
    Ok(())
}
