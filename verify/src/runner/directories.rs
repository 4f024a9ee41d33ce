//! The temporary directories of one scenario.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde_json::json;
use tempfile::TempDir;

use crate::check::{FileEdit, SCENARIO_VARIABLES, SelectedScenario};
use crate::files;
use crate::harness::Harness;
use crate::template::Scope;

/// A temporary directory tree. It is removed on drop, unless it has been persisted.
pub struct ScenarioDirectories {
    guard: TempDir,
    pub root: PathBuf,
    pub home: PathBuf,
    pub workspace: PathBuf,
    pub src: PathBuf,
    pub temporary: PathBuf,
    /// Contains the pid files and facts files of steps.
    pub steps: PathBuf,
}

impl ScenarioDirectories {
    /// Creates directories that contain the scenario's sources and `files`, and returns them with its variables.
    pub fn create_with_files(selected: &SelectedScenario, harness: &Harness) -> Result<(Self, Scope)> {
        let (directories, mut scope) = Self::create(harness)?;
        for (_, source_path, relative_path) in selected.suite.iter_copied_files() {
            files::copy_tree(&source_path, &directories.src.join(relative_path))?;
        }
        for (name, template) in &selected.get_scenario().vars {
            scope.insert(name.clone(), template.render(&scope)?.into());
        }
        for (path, template) in &selected.get_scenario().files {
            files::write_atomically(&directories.workspace.join(path), template.render(&scope)?)?;
        }
        Ok((directories, scope))
    }

    /// Creates directories that contain only the driver's fixtures, and returns them with the [`SCENARIO_VARIABLES`].
    pub fn create(harness: &Harness) -> Result<(Self, Scope)> {
        let directories = Self::create_directories(harness).context("cannot create the scenario's directories")?;
        let nonce: String =
            std::iter::once('n').chain(std::iter::repeat_with(|| fastrand::digit(36)).take(15)).collect();
        let values = [
            json!(nonce),
            json!(directories.workspace),
            json!(directories.home),
            json!(directories.src),
            json!(directories.root),
            json!({"name": harness.driver.name, "version": harness.version, "program": harness.program}),
        ];
        let scope = SCENARIO_VARIABLES.map(str::to_owned).into_iter().zip(values).collect();
        Ok((directories, scope))
    }

    fn create_directories(harness: &Harness) -> Result<Self> {
        let guard =
            tempfile::Builder::new().prefix("keyless-").permissions(fs::Permissions::from_mode(0o700)).tempdir()?;
        let root = guard.path().canonicalize()?;
        let home = root.join("home");
        let (src, workspace) = (home.join(&harness.driver.src), root.join("workspace"));
        let directories =
            Self { guard, src, workspace, temporary: root.join("tmp"), steps: root.join("steps"), home, root };
        for directory in [&directories.src, &directories.workspace, &directories.temporary, &directories.steps] {
            fs::create_dir_all(directory)?;
        }
        if let Some(shared_home) = &harness.shared_home {
            for shared_directory in &harness.driver.shared_directories {
                let link = directories.home.join(shared_directory);
                fs::create_dir_all(files::get_parent_directory(&link))?;
                std::os::unix::fs::symlink(shared_home.join(shared_directory), link)?;
            }
        }
        harness.driver.copy_fixtures(&directories.src)?;
        Ok(directories)
    }

    /// Resolves `path` relative to the workspace. Returns an error if the result is outside `root`.
    pub fn resolve_path(&self, path: &str) -> Result<PathBuf> {
        files::resolve_within_root(&self.root, &self.workspace.join(path))
    }

    /// Applies `edit` to the file under `src` or, if there is none, under the workspace.
    pub fn apply_edit(&self, edit: &FileEdit) -> Result<()> {
        let path = [&self.src, &self.workspace]
            .into_iter()
            .map(|directory| directory.join(&edit.file))
            .find(|path| path.is_file());
        let path = path.with_context(|| format!("{} is not among the sources, fixtures or files", edit.file))?;
        files::replace_in_file(&files::resolve_within_root(&self.root, &path)?, &edit.find, &edit.replace)
            .with_context(|| format!("in {}", edit.file))
    }

    /// Writes `evidence` to a file under `root`, disables the removal on drop, and returns the path of that file.
    pub fn persist_with_evidence(self, evidence: &Scope) -> Result<PathBuf> {
        let path = self.root.join("evidence.json");
        fs::write(&path, serde_json::to_vec_pretty(evidence)?)?;
        let _ = self.guard.keep();
        Ok(path)
    }
}
