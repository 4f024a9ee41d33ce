//! Writes a recording to its directory, under a lock.

use std::fmt;
use std::path::Path;

use super::merge::{MergeResult, merge_tapes};
use crate::tape::format::Tape;
use crate::tape::format::storage::{self, DirectoryLock, MAX_TAPE_BYTES};
use crate::tape::normalize::secrets::Secrets;
use crate::tape::normalize::{Normalizer, TapeIndex};

/// What happens to the stored conversations that were not recorded again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SaveMode {
    /// They are kept.
    Merge,
    /// They are removed, unless another recorder saved them after this one started.
    Prune,
    /// As `Prune`. The stored settings are dropped too, and errors replace successful responses.
    Replace,
}

/// The result of saving a recording.
#[derive(Debug)]
pub struct SaveSummary {
    entry_count: String,
    kept_count: usize,
    /// False if the stored tape was equivalent and was not rewritten.
    is_changed: bool,
    pub warnings: Vec<String>,
    /// Conversations that were not saved.
    pub errors: Vec<String>,
}

impl fmt::Display for SaveSummary {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}, {}", if self.is_changed { "saved" } else { "unchanged" }, self.entry_count)?;
        match self.kept_count {
            0 => Ok(()),
            1 => write!(formatter, "; kept 1 conversation that was not recorded again"),
            count => write!(formatter, "; kept {count} conversations that were not recorded again"),
        }
    }
}

/// Loads the tape in `directory`. It is empty if there is none, or if it is damaged and `mode` permits replacing it.
pub(super) fn load_stored_tape(directory: &Path, mode: SaveMode) -> anyhow::Result<Tape> {
    match Tape::load(directory) {
        Err(error) if mode == SaveMode::Merge && storage::contains_tape(directory) => {
            anyhow::bail!("the stored tape is invalid; fix it, or pass --prune to replace it: {error}")
        }
        result => Ok(result.unwrap_or_default()),
    }
}

/// Merges `recorded` into the tape in `directory`. `prunable` has the conversations that are removed if not recorded.
pub(super) fn save_tape(
    directory: &Path,
    mut recorded: Tape,
    prunable: &Tape,
    mode: SaveMode,
    secrets: &Secrets,
) -> anyhow::Result<SaveSummary> {
    let lock = DirectoryLock::acquire(directory)?;
    let stored = load_stored_tape(directory, mode)?;
    if mode != SaveMode::Replace {
        recorded.header.matching.extend_from(&stored.header.matching);
    }
    let MergeResult { tape, kept_count, is_changed, errors } =
        merge_tapes(&stored, &recorded, prunable, mode != SaveMode::Replace);
    let text = tape.to_text();
    anyhow::ensure!(text.len() <= MAX_TAPE_BYTES, "the tape is over the limit of {} MB", MAX_TAPE_BYTES >> 20);
    // A tape that cannot be loaded must not replace one that can.
    let tape = Tape::parse("the new tape", &text)?;
    let normalizer = Normalizer::new(&tape.header.list_values(), &[&tape.header.matching]);
    let mut warnings = TapeIndex::new(&tape, normalizer).list_warnings(&tape);
    warnings.extend(secrets.list_exposed_variables(&text).iter().map(|name| {
        format!("the tape contains the value of {name}, which was not redacted because it can be an ordinary word")
    }));
    if is_changed {
        lock.replace_tape(&text)?;
    }
    Ok(SaveSummary { entry_count: tape.format_entry_count(), kept_count, is_changed, warnings, errors })
}
