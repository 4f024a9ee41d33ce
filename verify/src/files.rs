//! File system and path utilities.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};
pub use keyless_config::file::get_parent_directory;
use walkdir::WalkDir;

/// Atomically replaces the file at `path`, preserving its permissions.
pub fn write_atomically(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    write_with_permissions(path, bytes.as_ref(), fs::metadata(path).ok().map(|metadata| metadata.permissions()))
}

/// Atomically writes a file with these `permissions`, or with the default ones.
pub fn write_with_permissions(path: &Path, bytes: &[u8], permissions: Option<fs::Permissions>) -> Result<()> {
    keyless_config::file::write_atomically(path, bytes, permissions, false)
        .with_context(|| format!("cannot write {}", path.display()))
}

/// Recursively copies `source` to `destination`. Symbolic links are dereferenced, so the copy contains none.
pub fn copy_tree(source: &Path, destination: &Path) -> Result<()> {
    let copy_entries = || -> Result<()> {
        fs::create_dir_all(get_parent_directory(destination))?;
        // The entries are collected first, because `destination` may be inside `source`.
        let entries = WalkDir::new(source).follow_links(true).into_iter().collect::<Result<Vec<_>, _>>()?;
        for entry in entries {
            let target: PathBuf =
                destination.components().chain(entry.path().strip_prefix(source)?.components()).collect();
            if entry.file_type().is_dir() {
                fs::create_dir_all(target)?;
            } else if entry.file_type().is_file() {
                fs::copy(entry.path(), target)?;
            }
        }
        Ok(())
    };
    copy_entries().with_context(|| format!("cannot copy {}", source.display()))
}

/// Returns whether `path` is relative, has a file name and contains no `..` component.
pub fn is_contained_path(path: impl AsRef<Path>) -> bool {
    let path = path.as_ref();
    path.file_name().is_some()
        && path.components().all(|component| matches!(component, Component::Normal(_) | Component::CurDir))
}

/// Resolves the symbolic links in `path`. Returns an error unless the result is under the canonical path `root`.
pub fn resolve_within_root(root: &Path, path: &Path) -> Result<PathBuf> {
    let existing = path.ancestors().find(|ancestor| ancestor.symlink_metadata().is_ok()).unwrap_or(path);
    let suffix = path.strip_prefix(existing)?;
    let base = existing.canonicalize().with_context(|| format!("cannot resolve {}", existing.display()))?;
    let resolved: PathBuf = base.components().chain(suffix.components()).collect();
    let is_contained = resolved.starts_with(root) && (suffix.as_os_str().is_empty() || is_contained_path(suffix));
    ensure!(is_contained, "{} is outside {}", path.display(), root.display());
    Ok(resolved)
}

/// Replaces `find` with `replace` in `text`. Returns an error unless `find` occurs exactly once.
pub fn replace_once(text: &str, find: &str, replace: &str) -> Result<String> {
    // A multi-line `find` must also match a file with CRLF line endings.
    let text = text.replace("\r\n", "\n");
    let match_count = text.matches(find).count();
    ensure!(match_count == 1, "{find:?} matches {match_count} times, and must match exactly once");
    Ok(text.replacen(find, replace, 1))
}

/// Applies [`replace_once`] to the file at `path`.
pub fn replace_in_file(path: &Path, find: &str, replace: &str) -> Result<()> {
    let text = fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
    write_atomically(path, replace_once(&text, find, replace)?)
}

/// Formats `path` relative to the working directory if it is under it, and unchanged otherwise.
pub fn format_relative_path(path: &Path) -> String {
    let working_directory = std::env::current_dir().unwrap_or_default();
    path.strip_prefix(working_directory).unwrap_or(path).display().to_string()
}

/// Returns the first executable `name` in `search_path`, which has the format of `PATH`.
pub fn find_program(name: &str, search_path: &OsStr) -> Option<PathBuf> {
    which::which_in_global(name, Some(search_path)).ok()?.next()
}

/// Returns the first executable `name` on this process's `PATH`.
pub fn find_on_user_path(name: &str) -> Option<PathBuf> {
    which::which_global(name).ok()
}

/// Returns whether `path` is a regular file with an execute permission bit.
pub fn is_executable(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|metadata| metadata.is_file() && metadata.permissions().mode() & 0o111 != 0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn resolve_within_root_rejects_parent_components_and_escaping_symlinks() {
        let parent_directory = tempfile::tempdir().unwrap();
        let root = parent_directory.path().canonicalize().unwrap().join("root");
        fs::create_dir(&root).unwrap();
        std::os::unix::fs::symlink(parent_directory.path(), root.join("out")).unwrap();
        std::os::unix::fs::symlink(parent_directory.path().join("absent"), root.join("dangling")).unwrap();
        assert_eq!(resolve_within_root(&root, &root.join("a/b.txt")).unwrap(), root.join("a/b.txt"));
        for path in ["../x", "new/../../x", "out/x", "dangling"] {
            assert!(resolve_within_root(&root, &root.join(path)).is_err(), "{path}");
        }
    }

    #[test]
    fn replace_once_requires_exactly_one_match() {
        assert_eq!(replace_once("a\r\nb c", "a\nb", "x").unwrap(), "x c");
        assert!(replace_once("a a", "a", "x").is_err());
        assert!(replace_once("b", "a", "x").is_err());
    }
}
