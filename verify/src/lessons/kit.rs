//! Locates the lessons and their solutions, in a checkout or in the embedded copy.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::embedded::extract_embedded_files;

/// The lesson names, in order.
pub const LESSONS: [&str; 9] = ["l1", "l2", "l3", "l4", "l5", "l6", "l7", "l8", "l9"];

/// A directory that contains `lessons` and `solutions`.
pub struct Kit {
    pub root: PathBuf,
}

impl Kit {
    /// Returns the checkout that contains the working directory, or else the embedded copy.
    pub fn locate() -> Result<Self> {
        Self::find_checkout().map_or_else(|| Ok(Self { root: extract_embedded_files()? }), Ok)
    }

    /// Returns the Keyless checkout that contains the working directory.
    pub fn find_checkout() -> Option<Self> {
        let working_directory = std::env::current_dir().ok()?;
        let is_checkout =
            |directory: &&Path| directory.join("verify/pins.yaml").is_file() && directory.join("lessons").is_dir();
        working_directory.ancestors().find(is_checkout).map(|root| Self { root: root.to_owned() })
    }

    /// Returns the kit and the lesson name, if `path` is a lesson's check file.
    pub fn from_check_file(path: &Path) -> Option<(Self, &'static str)> {
        let path = path.canonicalize().ok()?;
        let kit = Self { root: path.ancestors().nth(3)?.to_owned() };
        let lesson = LESSONS
            .into_iter()
            .find(|lesson| kit.get_check_file(lesson) == path && kit.get_solution_directory(lesson).is_dir())?;
        Some((kit, lesson))
    }

    /// Returns the course that contains the working directory: a directory that `verify init` wrote the starters to.
    pub fn find_course(&self) -> Option<PathBuf> {
        let list_exercises = |lesson| {
            let entries = std::fs::read_dir(self.get_solution_directory(lesson)).into_iter().flatten().flatten();
            entries.map(move |entry| Path::new(lesson).join(entry.file_name()))
        };
        let exercises: Vec<_> = LESSONS.into_iter().flat_map(list_exercises).collect();
        let working_directory = std::env::current_dir().ok()?;
        let is_course = |directory: &&Path| exercises.iter().any(|exercise| directory.join(exercise).exists());
        working_directory.ancestors().find(is_course).map(Path::to_owned)
    }

    /// Returns the path of the check file of `lesson`.
    pub fn get_check_file(&self, lesson: &str) -> PathBuf {
        self.root.join("lessons").join(lesson).join("checks.yaml")
    }

    /// Returns the directory that contains the solutions of `lesson`.
    pub fn get_solution_directory(&self, lesson: &str) -> PathBuf {
        self.root.join("solutions").join(lesson)
    }
}
