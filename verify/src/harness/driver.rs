//! Driver files: how to start one harness against a mock.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use include_dir::{Dir, include_dir};
use indexmap::IndexMap;
use keyless_config::suggestion::suggest_alternatives;
use keyless_config::yaml;
use regex::Regex;
use schemars::JsonSchema;
use serde::Deserialize;

use super::adapters::AdapterName;
use super::install::Unavailable;
use super::pins::PINS;
use crate::error::usage_error;
use crate::files;
use crate::template::Template;

static BUILT_IN_DRIVERS: Dir = include_dir!("$CARGO_MANIFEST_DIR/drivers");

/// How to start one harness against a mock.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Driver {
    pub name: String,
    /// The adapter that decodes its stream and session logs.
    #[serde(rename = "decoder")]
    pub adapter_name: AdapterName,
    /// A name on `PATH`, or a path relative to the driver file's directory. Built-in drivers have a pin instead.
    program: Option<String>,
    /// Programs that it starts, such as `node`. Their directories are copied from your `PATH` to the harness's.
    #[serde(default, rename = "needs")]
    pub required_programs: Vec<String>,
    /// The directory, relative to the home, into which a check file's sources are copied.
    #[serde(default = "get_default_src")]
    pub src: String,
    /// Files in the driver file's directory that are copied to `src`.
    #[serde(default)]
    fixtures: Vec<String>,
    /// Cache directories under the home that all scenarios of a pinned harness share.
    #[serde(default, rename = "shared")]
    pub shared_directories: Vec<String>,
    /// The arguments of a command that populates the `shared` caches. It runs once, at installation.
    #[serde(default)]
    pub warm_up: Vec<String>,
    /// Environment variables. One that renders as an empty string is omitted.
    #[serde(default)]
    pub env: IndexMap<String, Template>,
    /// Configuration files under the home. Each is merged with what steps wrote to the same path.
    #[serde(default)]
    pub files: IndexMap<String, Template>,
    /// Matches stderr when code under test did not load, which fails the scenario.
    #[serde(rename = "crash")]
    pub load_failure_pattern: Option<Pattern>,
    pub sandbox: Option<Sandbox>,
    /// The expansion of `$patches`, repeated for each `patch`.
    #[serde(default)]
    pub patch_args: Vec<Template>,
    /// The expansion of `$resume`.
    #[serde(default)]
    pub resume_args: Vec<Template>,
    /// The expansion of `$prompt`.
    #[serde(default)]
    pub prompt_args: Vec<Template>,
    modes: IndexMap<String, Mode>,
    /// Overrides of `modes`, by harness version.
    #[serde(default)]
    version_modes: IndexMap<String, IndexMap<String, Mode>>,
    #[serde(skip)]
    directory: Option<PathBuf>,
}

fn get_default_src() -> String {
    "src".to_owned()
}

/// One of a harness's command lines.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Mode {
    /// `$patches`, `$resume`, `$args` and `$prompt` are placeholders for the step's values.
    pub args: Vec<Template>,
    /// Whether stdout is the JSON stream that the decoder reads.
    #[serde(default)]
    pub stream: bool,
    /// Whether stdin stays open, for `rpc` steps.
    #[serde(default)]
    pub stdin: bool,
    /// Matches stdout once a started harness is ready. Group 1, if any, is its `url`.
    pub ready: Option<Pattern>,
    /// Whether the harness appends `{"ready": true}` to the file `$KEYLESS_FACTS.diagnostics` once it has started.
    #[serde(default)]
    pub reports_ready: bool,
    /// The text of patches that precede the step's.
    #[serde(default)]
    pub patches: Vec<Template>,
}

/// The sandbox in which the harness runs the model's commands. It may be unavailable on some machines.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Sandbox {
    /// A program that it starts. If that is on your `PATH`, its directory is appended to the harness's.
    pub program: Option<String>,
    /// Matches a tool result when the sandbox could not start, which skips the scenario.
    pub failure: Pattern,
    /// The sandbox's prerequisites, which are quoted in the skip reason.
    #[serde(rename = "needs")]
    pub prerequisites: String,
}

/// A regular expression.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String")]
pub struct Pattern(pub Regex);

impl TryFrom<String> for Pattern {
    type Error = regex::Error;

    fn try_from(source: String) -> Result<Self, regex::Error> {
        Regex::new(&source).map(Self)
    }
}

impl Mode {
    /// Returns whether `args` contains `placeholder`, such as `$prompt`.
    pub fn has_placeholder(&self, placeholder: &str) -> bool {
        self.args.iter().any(|argument| argument.get_source() == placeholder)
    }
}

impl Driver {
    /// Parses the built-in driver of the harness `name`.
    pub fn load_built_in(name: &str) -> Result<Self> {
        let file_name = format!("{name}.yaml");
        let text = BUILT_IN_DRIVERS.get_file(&file_name).and_then(|file| file.contents_utf8());
        let text = text.ok_or_else(|| {
            usage_error!("unknown harness `{name}`; {}", suggest_alternatives(name, PINS.keys().map(String::as_str)))
        })?;
        Ok(yaml::parse(&file_name, text)?)
    }

    /// Parses and validates the driver file at `path`.
    pub fn from_file(path: &Path) -> Result<Self> {
        let driver: Self = yaml::parse(&files::format_relative_path(path), &yaml::read_text(path)?)?;
        let paths = driver.files.keys().chain(&driver.fixtures).chain(&driver.shared_directories);
        if let Some(escaping_path) = paths.chain([&driver.src]).find(|path| !files::is_contained_path(path)) {
            return Err(usage_error!(
                "{}: `{escaping_path}` would be outside the scenario's home",
                files::format_relative_path(path)
            ));
        }
        let mut modes = driver.modes.iter().chain(driver.version_modes.values().flatten());
        if let Some((name, _)) = modes.find(|(_, mode)| mode.stream && driver.adapter_name == AdapterName::Text) {
            let advice = "the `text` decoder reads no stream; remove that line, or name another decoder";
            return Err(usage_error!(
                "{}: the mode `{name}` has `stream: true`, but {advice}",
                files::format_relative_path(path)
            ));
        }
        Ok(Self { directory: Some(std::path::absolute(files::get_parent_directory(path))?), ..driver })
    }

    /// Returns the mode `name`, preferring the override for `version`.
    pub fn find_mode(&self, name: &str, version: &str) -> Result<&Mode, String> {
        let version_mode = self.version_modes.get(version).and_then(|modes| modes.get(name));
        version_mode.or_else(|| self.modes.get(name)).ok_or_else(|| {
            format!(
                "{} has no mode `{name}`; {}",
                self.name,
                suggest_alternatives(name, self.modes.keys().map(String::as_str))
            )
        })
    }

    /// Copies `fixtures` into `source_directory`.
    pub fn copy_fixtures(&self, source_directory: &Path) -> Result<()> {
        self.fixtures.iter().try_for_each(|name| match &self.directory {
            Some(directory) => files::copy_tree(&directory.join(name), &source_directory.join(name)),
            None => {
                let file = BUILT_IN_DRIVERS.get_file(name).with_context(|| format!("no built-in fixture {name}"))?;
                Ok(std::fs::write(source_directory.join(name), file.contents())?)
            }
        })
    }

    /// Returns the directory of `sandbox.program`, if it is on the user's `PATH`.
    pub fn find_sandbox_directory(&self) -> Option<PathBuf> {
        let program = files::find_on_user_path(self.sandbox.as_ref()?.program.as_ref()?)?;
        Some(files::get_parent_directory(&program).to_owned())
    }

    /// Resolves `program`. Returns [`Unavailable`] if it is not an executable file.
    pub(super) fn locate_program(&self) -> Result<PathBuf> {
        let name =
            self.program.as_deref().ok_or_else(|| usage_error!("the driver for {} needs a `program`", self.name))?;
        let path = match &self.directory {
            Some(directory) if name.contains('/') => {
                Some(directory.join(name)).filter(|path| files::is_executable(path))
            }
            _ => files::find_on_user_path(name),
        };
        path.ok_or_else(|| Unavailable(format!("{name} is not installed, or is not executable")).into())
    }
}
