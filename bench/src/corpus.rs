//! The repository's files, used as the text of requests and session logs.

use std::fs;
use std::path::Path;

use anyhow::Result;
use fastrand::Rng;

/// The concatenated source files and Markdown files.
pub struct Corpus {
    pub code: Text,
    pub prose: Text,
}

/// Text from which random excerpts are taken.
pub struct Text(String);

impl Corpus {
    /// Reads the source, lessons and docs under `repository_root`.
    pub fn from_repository(repository_root: &Path) -> Result<Self> {
        let (mut code, mut prose) = (String::new(), String::new());
        for directory in ["crates", "mock/src", "verify/src", "lessons", "docs"] {
            append_files(&repository_root.join(directory), &mut code, &mut prose)?;
        }
        Ok(Self { code: Text(code), prose: Text(prose) })
    }
}

fn append_files(directory: &Path, code: &mut String, prose: &mut String) -> Result<()> {
    let mut paths = fs::read_dir(directory)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.sort();
    for path in paths {
        match path.extension().and_then(|extension| extension.to_str()) {
            _ if path.is_dir() => append_files(&path, code, prose)?,
            Some("rs" | "js" | "mjs" | "py" | "yaml") => code.push_str(&fs::read_to_string(path)?),
            Some("md") => prose.push_str(&fs::read_to_string(path)?),
            _ => {}
        }
    }
    Ok(())
}

impl Text {
    /// Returns approximately `length_bytes` bytes from a random offset.
    pub fn sample_excerpt(&self, rng: &mut Rng, length_bytes: usize) -> &str {
        let floor_boundary = |offset| self.0.floor_char_boundary(offset);
        let start = rng.usize(..self.0.len() - length_bytes);
        &self.0[floor_boundary(start)..floor_boundary(start + length_bytes)]
    }
}
