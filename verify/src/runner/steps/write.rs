//! The `write` step.

use anyhow::{Result, bail};

use crate::check::WriteStep;
use crate::files;
use crate::runner::state::ScenarioState;

/// Writes, edits, copies or links the file at the step's `path`.
pub fn write_file(state: &mut ScenarioState, step: &WriteStep) -> Result<()> {
    let (directories, scope) = (state.context.directories, &state.scope);
    let path = directories.resolve_path(&step.path.render(scope)?)?;
    match step {
        WriteStep { text: Some(text), .. } => files::write_atomically(&path, text.render(scope)?)?,
        WriteStep { find: Some(find), replace: Some(replace), .. } => {
            files::replace_in_file(&path, &find.render(scope)?, &replace.render(scope)?)?;
        }
        WriteStep { copy: Some(source), .. } => {
            files::copy_tree(&directories.resolve_path(&source.render(scope)?)?, &path)?
        }
        WriteStep { link: Some(source), .. } => {
            std::fs::create_dir_all(files::get_parent_directory(&path))?;
            std::os::unix::fs::symlink(directories.resolve_path(&source.render(scope)?)?, &path)?;
        }
        _ => bail!("`write` requires one of `text`, `find`, `copy` or `link`"),
    }
    state.config_files.step_paths.push(path);
    Ok(())
}
