//! Reloads the script file when it is saved.

use std::convert::Infallible;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use keyless_config::print_diagnostic;
use keyless_config::yaml::FileError;

use super::console::{Event, Printer};
use crate::script::{Script, ScriptError};
use crate::server::Mock;

/// Unlike file notifications, polling works across bind mounts and with editors that save by renaming.
const POLL_INTERVAL: Duration = Duration::from_millis(100);

/// A file's inode, size and ctime. `None` if it is missing or is not a regular file.
type FileVersion = Option<(u64, u64, i64, i64)>;

/// A script's path, and the version that was loaded.
pub(super) struct ScriptFile {
    path: PathBuf,
    loaded_version: FileVersion,
}

impl ScriptFile {
    /// Loads the script at `path`.
    pub fn load(path: PathBuf) -> Result<(Script, Self), FileError> {
        let loaded_version = read_file_version(&path);
        Ok((Script::from_file(&path)?, Self { path, loaded_version }))
    }

    /// Sets the script of `mock` whenever the file changes. An invalid script is reported and ignored.
    pub async fn reload_on_save(mut self, mock: &Mock, printer: Option<Printer>) -> Infallible {
        let mut previous_version = self.loaded_version;
        loop {
            tokio::time::sleep(POLL_INTERVAL).await;
            let version = read_file_version(&self.path);
            // A file that changed since the previous poll can be partially written.
            if std::mem::replace(&mut previous_version, version) != version || version == self.loaded_version {
                continue;
            }
            self.loaded_version = version;
            match Script::from_file(&self.path).map_err(ScriptError::from).and_then(|script| mock.set_script(script)) {
                Ok(()) => {
                    let file = &self.path.display().to_string();
                    printer.iter().for_each(|printer| printer.print_event(&Event::Reloaded { file }));
                }
                Err(error) => {
                    print_diagnostic!("error: {error}\nThe previous script remains active.")
                }
            }
        }
    }
}

fn read_file_version(path: &Path) -> FileVersion {
    let metadata = path.metadata().ok().filter(|metadata| metadata.is_file())?;
    Some((metadata.ino(), metadata.len(), metadata.ctime(), metadata.ctime_nsec()))
}
