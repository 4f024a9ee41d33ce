//! Selects the tape that serves a scope: the server's, or one in a subdirectory.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;

use super::format::Tape;
use super::record::Recorder;
use super::replay::{Player, ReplayOptions};

/// The source of responses, in place of a script.
#[derive(Clone)]
pub(crate) enum TapeMode {
    Replay(Arc<Player>),
    Record(Arc<Recorder>),
    /// The tape of a directory, and tapes under it that scopes can select.
    Directory(Arc<TapeDirectory>),
}

/// How the tapes of a [`TapeDirectory`] are opened.
pub(crate) enum TapeOptions {
    /// With the player of the directory's own tape, if it has one.
    Replay(ReplayOptions, Option<Arc<Player>>),
    /// With the recorder of the directory's own tape.
    Record(Arc<Recorder>),
}

/// The directory given to `--tape`.
pub(crate) struct TapeDirectory {
    path: PathBuf,
    options: TapeOptions,
    /// The recorders that scopes have opened, in order.
    scope_recorders: Mutex<Vec<Arc<Recorder>>>,
}

impl TapeDirectory {
    /// Creates the directory at `path`, whose tapes are opened with `options`.
    pub fn new(path: PathBuf, options: TapeOptions) -> Arc<Self> {
        Arc::new(Self { path, options, scope_recorders: Mutex::default() })
    }

    /// Returns the tape of scopes that have selected none.
    pub fn get_default_tape(&self) -> Option<TapeMode> {
        match &self.options {
            TapeOptions::Replay(_, player) => player.clone().map(TapeMode::Replay),
            TapeOptions::Record(recorder) => Some(TapeMode::Record(recorder.clone())),
        }
    }

    /// Opens the tape in the subdirectory `name`.
    pub fn open_tape(&self, name: &str) -> Result<TapeMode, String> {
        let directory = self.resolve_name(name)?;
        Ok(match &self.options {
            TapeOptions::Replay(options, _) => {
                let tape = Tape::load(&directory).map_err(|error| error.to_string())?;
                TapeMode::Replay(Arc::new(Player::new(tape, options.clone())))
            }
            TapeOptions::Record(default_recorder) => {
                let recorder = default_recorder.create_sibling(directory).map_err(|error| error.to_string())?;
                self.scope_recorders.lock().push(recorder.clone());
                TapeMode::Record(recorder)
            }
        })
    }

    /// Returns an error unless `name` is a relative path that stays under the directory.
    fn resolve_name(&self, name: &str) -> Result<PathBuf, String> {
        let mut path = self.path.clone();
        let is_valid = Path::new(name).components().all(|component| {
            path.push(component);
            matches!(component, Component::Normal(_)) && !path.is_symlink()
        });
        match is_valid && !name.is_empty() && !name.contains(char::is_control) {
            true => Ok(path),
            false => {
                Err(format!("a tape's name must be a relative path with no `..` or symbolic link, found {name:?}"))
            }
        }
    }

    /// Returns the recorders that must be saved at exit. The default one is included if no scope opened a tape.
    pub fn list_unsaved_recorders(&self) -> Vec<Arc<Recorder>> {
        let TapeOptions::Record(default_recorder) = &self.options else { return Vec::new() };
        let scope_recorders = self.scope_recorders.lock();
        let recorders = scope_recorders.iter().chain([default_recorder]);
        recorders.filter(|recorder| scope_recorders.is_empty() || recorder.has_requests()).cloned().collect()
    }
}

impl TapeMode {
    /// Discards an unsaved recording.
    pub fn discard_recording(&self) {
        if let Self::Record(recorder) = self {
            recorder.discard();
        }
    }
}
