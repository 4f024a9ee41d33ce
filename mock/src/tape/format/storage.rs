//! Reads and atomically replaces the tape file in a directory.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, ErrorKind, Read};
use std::path::{Path, PathBuf};

use keyless_config::file;
use keyless_config::yaml::{self, FileError};

use super::model::Tape;

const FILE_NAME: &str = "tape.yaml";
const VERSION_KEY: &str = "keyless_tape:";
/// The number of leading bytes that are searched for [`VERSION_KEY`].
const HEADER_SEARCH_BYTES: u64 = 4096;
/// The size limit of a tape file.
pub const MAX_TAPE_BYTES: usize = 256 << 20;

/// Whether `directory` contains a tape file.
pub fn contains_tape(directory: &Path) -> bool {
    directory.join(FILE_NAME).symlink_metadata().is_ok()
}

/// Returns the sorted directories that contain a tape, at or under `root`. Symbolic links are not followed.
pub fn list_tape_directories(root: &Path) -> io::Result<Vec<PathBuf>> {
    let mut directories = Vec::from_iter(contains_tape(root).then(|| root.to_owned()));
    for entry in fs::read_dir(root)? {
        let entry = entry?;
        if entry.file_type()?.is_dir() {
            directories.extend(list_tape_directories(&entry.path())?);
        }
    }
    directories.sort();
    Ok(directories)
}

impl Tape {
    /// Loads the tape in `directory`.
    pub fn load(directory: &Path) -> Result<Self, FileError> {
        let path = directory.join(FILE_NAME);
        let name = path.display().to_string();
        match path.symlink_metadata() {
            Ok(file) if file.is_file() => Self::parse(&name, &yaml::read_text_with_limit(&path, MAX_TAPE_BYTES)?),
            Ok(_) => {
                Err(FileError::without_location(&name, "a tape must be a regular file, not a link or a directory"))
            }
            Err(error) => {
                let message = format!("there is no tape here ({FILE_NAME}: {error}); `mock record` creates one");
                Err(FileError::without_location(&directory.display().to_string(), message))
            }
        }
    }
}

/// Returns an error if `directory` is not writable, or contains other files and no tape.
pub fn check_recordable(directory: &Path) -> io::Result<()> {
    if !contains_only_tapes(directory)? {
        return Err(io::Error::other("the directory is not empty and is not a tape; choose a new directory"));
    }
    let absolute = std::path::absolute(directory)?;
    tempfile::tempfile_in(absolute.ancestors().find(|ancestor| ancestor.exists()).unwrap_or(&absolute)).map(drop)
}

/// Whether `directory` is absent, has a tape, or has only subdirectories for which this is true.
fn contains_only_tapes(directory: &Path) -> io::Result<bool> {
    if has_tape_header(directory) {
        return Ok(true);
    }
    let entries = match fs::read_dir(directory) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(true),
        entries => entries?,
    };
    for entry in entries {
        let entry = entry?;
        let is_allowed = is_temp_file(&entry)
            || (entry.file_type()?.is_dir() && contains_only_tapes(&entry.path())?)
            // Another recorder can save between the first check and the listing.
            || has_tape_header(directory);
        if !is_allowed {
            return Ok(false);
        }
    }
    Ok(true)
}

/// True for a damaged tape too, such as one with a merge conflict.
fn has_tape_header(directory: &Path) -> bool {
    let path = directory.join(FILE_NAME);
    let has_version_key = |file: File| {
        let mut lines = BufReader::new(file.take(HEADER_SEARCH_BYTES)).lines().map_while(Result::ok);
        lines.any(|line| line.trim_start_matches('\u{feff}').starts_with(VERSION_KEY))
    };
    path.symlink_metadata().is_ok_and(|file| file.is_file()) && File::open(path).is_ok_and(has_version_key)
}

fn is_temp_file(entry: &fs::DirEntry) -> bool {
    entry.file_name().to_string_lossy().starts_with(file::TEMP_FILE_PREFIX)
}

/// An exclusive lock on a tape directory, which serializes concurrent recorders.
pub struct DirectoryLock<'a> {
    directory: &'a Path,
    _handle: File,
}

impl<'a> DirectoryLock<'a> {
    /// Creates and locks `directory`, and removes the temporary files of killed recorders.
    pub fn acquire(directory: &'a Path) -> io::Result<Self> {
        check_recordable(directory)?;
        fs::create_dir_all(directory)?;
        let handle = File::open(directory)?;
        handle.lock()?;
        for temp_file in fs::read_dir(directory)?.flatten().filter(is_temp_file) {
            // A temporary file that remains is ignored by all readers.
            let _ = fs::remove_file(temp_file.path());
        }
        Ok(Self { directory, _handle: handle })
    }

    /// Atomically replaces the tape file with `text`.
    pub fn replace_tape(&self, text: &str) -> io::Result<()> {
        file::write_atomically(&self.directory.join(FILE_NAME), text.as_bytes(), None, true)
    }
}
