//! Resolves command-line targets, such as `l7/marker-search`, to a selection of claims.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;

use crate::check::{Selection, Suite, load_suite};
use crate::error::usage_error;
use crate::lessons::{Kit, LESSONS, extract_embedded_files};

const RESILIENCE_SUITE: &str = "resilience";

#[derive(clap::Args)]
pub struct TargetArguments {
    /// A lesson (l7), a claim (l7/marker-search), a check file, or `resilience` [default: all nine lessons]
    #[arg(value_name = "TARGET")]
    targets: Vec<String>,
    /// Take the files under test from this directory [default for a lesson: the enclosing course, else the solutions]
    #[arg(long = "from", value_name = "DIR")]
    source_directory: Option<PathBuf>,
}

impl TargetArguments {
    /// Calls [`select_targets`] with these arguments.
    pub fn load_selection(&self) -> Result<Selection> {
        select_targets(&self.targets, self.source_directory.as_deref())
    }
}

/// Loads the suites of `targets`, or every lesson if `targets` is empty. `source_directory` is the value of `--from`.
pub fn select_targets(targets: &[String], source_directory: Option<&Path>) -> Result<Selection> {
    if let Some(path) = source_directory.filter(|path| !path.is_dir()) {
        return Err(usage_error!("--from {} is not a directory; create one with `verify init`", path.display()));
    }
    let mut selection = Selection::default();
    let lessons = LESSONS.map(str::to_owned);
    for target in if targets.is_empty() { &lessons } else { targets } {
        let (path, filter) = parse_target(target)?;
        let suite = match find_loaded_suite(&selection, &path) {
            Some(suite) => suite,
            None => selection.add_suite(load_target_suite(&path, source_directory)?)?,
        };
        selection.select_claims(&suite, filter)?;
    }
    if selection.scenarios.is_empty() {
        return Err(usage_error!("the targets select no claim"));
    }
    Ok(selection)
}

/// Whether `name` is a target that refers to an embedded suite.
pub fn is_built_in_suite(name: &str) -> bool {
    name == RESILIENCE_SUITE || LESSONS.contains(&name)
}

fn find_loaded_suite(selection: &Selection, path: &Path) -> Option<Arc<Suite>> {
    selection.suites.iter().find(|suite| suite.path.canonicalize().ok() == path.canonicalize().ok()).cloned()
}

/// Loads the check file at `path`. A lesson's sources default to the enclosing course, or else to its solutions.
fn load_target_suite(path: &Path, source_directory: Option<&Path>) -> Result<Suite> {
    let source_directory = source_directory.map(std::path::absolute).transpose()?;
    let Some((kit, lesson)) = Kit::from_check_file(path) else { return load_suite(path, source_directory, false) };
    let solution_directory = kit.get_solution_directory(lesson);
    let directory = match source_directory {
        Some(parent) => Some(parent.join(lesson)).filter(|subdirectory| subdirectory.is_dir()).unwrap_or(parent),
        None => kit.find_course().map_or_else(|| solution_directory.clone(), |course| course.join(lesson)),
    };
    let mut suite = load_suite(path, Some(directory), true)?;
    suite.runs_solutions = suite.source_directory == solution_directory;
    Ok(suite)
}

/// Returns the check file of `target`, and the claim or scenario name after its last slash.
fn parse_target(target: &str) -> Result<(PathBuf, Option<&str>)> {
    if let Some(path) = find_check_file(target)? {
        return Ok((path, None));
    }
    if let Some((suite, filter)) = target.rsplit_once('/')
        && let Some(path) = find_check_file(suite)?
        && !filter.ends_with(".yaml")
    {
        return Ok((path, Some(filter).filter(|filter| !filter.is_empty())));
    }
    Err(usage_error!("`{target}` selects nothing: it is not a lesson (l1 to l9), `resilience`, or a check file"))
}

fn find_check_file(name: &str) -> Result<Option<PathBuf>> {
    if LESSONS.contains(&name) {
        return Ok(Some(Kit::locate()?.get_check_file(name)));
    }
    if name == RESILIENCE_SUITE {
        return Ok(Some(extract_embedded_files()?.join("resilience.yaml")));
    }
    let path = Path::new(name);
    Ok([path.to_owned(), path.join("checks.yaml")].into_iter().find(|path| path.is_file()))
}
