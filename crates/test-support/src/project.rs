//! Temporary project directories.

use std::ffi::OsStr;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

/// A user's project directory outside the repository, deleted on drop. Each `name` is relative to `root`.
pub struct Project {
    /// A canonical path. It contains a space, to expose quoting errors.
    pub root: PathBuf,
    _temp_directory: TempDir,
}

impl Project {
    /// Creates an empty directory.
    #[expect(clippy::new_without_default, reason = "it creates a directory")]
    pub fn new() -> Self {
        let temp_directory = TempDir::new().unwrap();
        let root = temp_directory.path().canonicalize().unwrap().join("my project");
        fs::create_dir(&root).unwrap();
        Self { root, _temp_directory: temp_directory }
    }

    /// Returns the absolute path of `name`.
    pub fn resolve_path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    /// Returns the contents of the file `name`.
    #[track_caller]
    pub fn read_file(&self, name: &str) -> String {
        match fs::read_to_string(self.resolve_path(name)) {
            Ok(text) => text,
            Err(error) => panic!("cannot read {name}: {error}"),
        }
    }

    /// Writes `text` to the file `name`, and creates its parent directories.
    pub fn write_file(&self, name: &str, text: &str) {
        let path = self.resolve_path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    /// Writes an executable file `name` that runs `script` with `/bin/sh`.
    pub fn write_executable(&self, name: &str, script: &str) {
        // A child process writes the file. If this process did, a fork in another thread could inherit the open
        // descriptor, and executing the file would fail with ETXTBSY.
        let mut writer = assert_cmd::Command::new("sh");
        writer.args(["-c", r#"mkdir -p "$(dirname "$0")" && cat >"$0" && chmod +x "$0""#]).arg(self.resolve_path(name));
        writer.write_stdin(format!("#!/bin/sh\n{script}\n")).assert().success();
    }

    /// Replaces each occurrence of `find` in the file `name`, which must contain at least one.
    #[track_caller]
    pub fn replace_in_file(&self, name: &str, find: &str, replacement: &str) {
        let text = self.read_file(name);
        assert!(text.contains(find), "{name} does not contain {find:?}");
        self.write_file(name, &text.replace(find, replacement));
    }

    /// Returns a command that runs `program` with `arguments` in `root`.
    pub fn build_command(&self, program: impl AsRef<OsStr>, arguments: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(arguments).current_dir(&self.root);
        command
    }
}
