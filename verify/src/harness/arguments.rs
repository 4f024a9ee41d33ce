//! Expands the placeholders in a mode's `args`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::driver::{Driver, Mode};
use crate::files;
use crate::template::{Scope, Template, render_all};

/// The rendered values of one step for `$prompt`, `$resume`, `$args` and `$patches`.
pub struct StepArguments<'a> {
    pub step_id: &'a str,
    /// The scenario's `src` directory, which contains the patch files.
    pub source_directory: &'a Path,
    pub prompt: Option<String>,
    pub resume: Option<String>,
    pub args: Vec<String>,
    pub patches: Vec<RenderedPatch>,
}

/// A configuration file that is passed to the harness through the driver's `patch_args`.
pub enum RenderedPatch {
    /// The path of an existing file, relative to the source directory.
    File(String),
    /// The content of a file to create.
    Inline(String),
}

impl StepArguments<'_> {
    /// Returns the command-line arguments of `mode`, and writes the patch files that they refer to.
    pub fn expand_arguments(&self, driver: &Driver, mode: &Mode, driver_scope: &Scope) -> Result<Vec<String>> {
        let render_each = |templates: &[Template], name: &str, values: &[String]| -> Result<Vec<String>> {
            let mut arguments = Vec::new();
            for value in values {
                let mut scope = driver_scope.clone();
                scope.insert(name.to_owned(), value.as_str().into());
                arguments.extend(render_all(templates, &scope)?);
            }
            Ok(arguments)
        };
        let mut arguments = Vec::new();
        for template in &mode.args {
            match template.get_source() {
                "$prompt" => arguments.extend(render_each(&driver.prompt_args, "prompt", self.prompt.as_slice())?),
                "$resume" => arguments.extend(render_each(&driver.resume_args, "resume", self.resume.as_slice())?),
                "$args" => arguments.extend_from_slice(&self.args),
                "$patches" => {
                    let paths = self.write_patches(mode, driver_scope)?;
                    arguments.extend(render_each(&driver.patch_args, "patch", &paths)?);
                }
                _ => arguments.extend(Some(template.render(driver_scope)?).filter(|argument| !argument.is_empty())),
            }
        }
        Ok(arguments)
    }

    /// Returns the paths of the mode's patches followed by the step's.
    fn write_patches(&self, mode: &Mode, driver_scope: &Scope) -> Result<Vec<String>> {
        let mode_texts = render_all(&mode.patches, driver_scope)?.into_iter().filter(|text| !text.trim().is_empty());
        let mode_patches: Vec<_> = mode_texts.map(RenderedPatch::Inline).collect();
        let patches = mode_patches.iter().chain(&self.patches).enumerate();
        patches.map(|(index, patch)| Ok(self.write_patch(index, patch)?.display().to_string())).collect()
    }

    fn write_patch(&self, index: usize, patch: &RenderedPatch) -> Result<PathBuf> {
        match patch {
            RenderedPatch::Inline(text) => {
                let path = self.source_directory.join(format!("{}.{index}.patch.yml", self.step_id));
                files::write_atomically(&path, text).map(|()| path)
            }
            RenderedPatch::File(name) => Some(self.source_directory.join(name))
                .filter(|path| path.is_file())
                .with_context(|| format!("the patch {name} is not in `src`; list it under `sources`")),
        }
    }
}
