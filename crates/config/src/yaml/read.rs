//! Reads text files with a size limit.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::error::FileError;

/// The default limit on the size of a file.
pub const MAX_FILE_BYTES: usize = 16 << 20;
pub(super) const BOM: char = '\u{feff}';

/// Reads a UTF-8 file of at most [`MAX_FILE_BYTES`], without its byte-order mark.
pub fn read_text(path: &Path) -> Result<String, FileError> {
    read_text_with_limit(path, MAX_FILE_BYTES)
}

/// Reads a UTF-8 file of at most `max_bytes`, without its byte-order mark.
pub fn read_text_with_limit(path: &Path, max_bytes: usize) -> Result<String, FileError> {
    let name = path.display().to_string();
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(max_bytes as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| FileError::without_location(&name, format!("cannot read the file: {error}")))?;
    check_size(&name, bytes.len(), max_bytes)?;
    let text = String::from_utf8(bytes).map_err(|error| {
        FileError::without_location(&name, format!("the file is not UTF-8 ({error}); save it as UTF-8"))
    })?;
    Ok(text.trim_start_matches(BOM).to_owned())
}

/// Returns an error if `size_bytes` exceeds `max_bytes`.
pub(super) fn check_size(name: &str, size_bytes: usize, max_bytes: usize) -> Result<(), FileError> {
    if size_bytes > max_bytes {
        let message = format!("the file is over the limit of {} MB", max_bytes >> 20);
        return Err(FileError::without_location(name, message));
    }
    Ok(())
}
