//! Report files at paths that the user names. Only a previous report of the same kind is ever replaced.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::error::usage_error;
use crate::files;

/// Each signature is within this many bytes of the start of its file.
const SIGNATURE_BYTES: usize = 2048;
const MAX_SYMLINK_COUNT: usize = 40;

/// The first line of every ledger.
pub const LEDGER_HEADING: &str = "# What has been verified";

/// The format of a report file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OutputKind {
    Junit,
    Html,
    Ledger,
}

impl OutputKind {
    pub const ALL: [Self; 3] = [Self::Junit, Self::Html, Self::Ledger];

    /// Whether a file that starts with `bytes` is a generated report of this kind.
    pub fn has_signature(self, bytes: &[u8]) -> bool {
        let prefix = String::from_utf8_lossy(&bytes[..bytes.len().min(SIGNATURE_BYTES)]);
        let prefix = prefix.trim_start_matches('\u{feff}');
        match self {
            Self::Junit => prefix.starts_with('<') && prefix.contains("<testsuite"),
            Self::Html => prefix.contains("<title>Keyless</title>") && prefix.contains("Content-Security-Policy"),
            Self::Ledger => prefix.starts_with(LEDGER_HEADING) && prefix.contains("`verify ledger` writes this file"),
        }
    }

    fn get_description(self) -> &'static str {
        match self {
            Self::Junit => "a JUnit report",
            Self::Html => "an HTML report of verify",
            Self::Ledger => "a generated ledger",
        }
    }
}

/// A validated destination for a report.
#[derive(Debug)]
pub struct OutputFile {
    /// With symbolic links resolved, so that the links themselves are kept.
    path: PathBuf,
    /// A FIFO, a device or an inherited descriptor, which is appended to rather than replaced.
    is_stream: bool,
    /// The permissions of the previous report, if there is one.
    permissions: Option<fs::Permissions>,
}

impl OutputFile {
    /// Returns a usage error if `path` is a directory, or a non-empty file that is not a report of this `kind`.
    pub fn open(path: &Path, kind: OutputKind) -> Result<Self> {
        let (target, is_descriptor) = resolve_symlinks(path)?;
        let metadata = fs::metadata(&target).ok();
        let is_stream = is_descriptor || metadata.as_ref().is_some_and(|file| !file.is_file() && !file.is_dir());
        if metadata.is_some() && !is_stream {
            let mut prefix = Vec::new();
            let read_result =
                File::open(&target).and_then(|file| file.take(SIGNATURE_BYTES as u64).read_to_end(&mut prefix));
            if !read_result.is_ok_and(|_| prefix.trim_ascii().is_empty() || kind.has_signature(&prefix)) {
                let (path, kind) = (files::format_relative_path(path), kind.get_description());
                return Err(usage_error!(
                    "{path} exists and is not {kind}; specify another output file, or delete this one"
                ));
            }
        }
        Ok(Self { path: target, is_stream, permissions: metadata.map(|file| file.permissions()) })
    }

    /// Opens `path` and deletes the previous report, so that it cannot be mistaken for the result of this run.
    pub fn reset(path: Option<&Path>, kind: OutputKind) -> Result<Option<Self>> {
        let Some(output) = path.map(|path| Self::open(path, kind)).transpose()? else { return Ok(None) };
        if output.permissions.is_some() && !output.is_stream {
            fs::remove_file(&output.path).with_context(|| format!("cannot replace {}", output.path.display()))?;
        }
        Ok(Some(output))
    }

    /// Whether both would replace the same file.
    pub fn conflicts_with(&self, other: &Self) -> bool {
        self.path == other.path && !self.is_stream
    }

    /// Atomically replaces the file with `text`, or appends `text` to a stream.
    pub fn write(&self, text: &str) -> Result<()> {
        if self.is_stream {
            let result =
                File::options().append(true).open(&self.path).and_then(|mut file| file.write_all(text.as_bytes()));
            return result.with_context(|| format!("cannot write {}", self.path.display()));
        }
        files::write_with_permissions(&self.path, text.as_bytes(), self.permissions.clone())
    }
}

/// Follows `path` through symbolic links, whose last target need not exist. Also returns whether it ends at a file
/// descriptor, as `/dev/stdout` does.
fn resolve_symlinks(path: &Path) -> Result<(PathBuf, bool)> {
    let mut current =
        std::path::absolute(path).map_err(|error| usage_error!("{path:?} is not a valid path: {error}"))?;
    for _ in 0..MAX_SYMLINK_COUNT {
        let parent = files::get_parent_directory(&current);
        let directory = parent.canonicalize().unwrap_or_else(|_| parent.to_owned());
        current = directory.join(current.file_name().unwrap_or_default());
        let is_descriptor = directory.starts_with("/proc") || directory == Path::new("/dev/fd");
        match fs::read_link(&current) {
            Ok(target) if !is_descriptor => current = directory.join(target),
            _ => return Ok((current, is_descriptor)),
        }
    }
    Err(usage_error!("{} has too many levels of symbolic links", path.display()))
}
