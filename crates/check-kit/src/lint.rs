//! Static checks of the repository's text files. Each returns its violations.

use std::path::Path;

use anyhow::Result;
use keyless_verify::internal::get_parent_directory;
use keyless_verify::internal::pins::{PINS, to_python_version};
use regex::Regex;

use crate::repository::RepositoryFiles;

/// Checks that every dsh version in any file is pinned, and that each wheel has its pin's version.
pub fn check_pins(files: &RepositoryFiles) -> Result<Vec<String>> {
    let mut violations = Vec::new();
    let pins = &PINS["dsh"];
    for (version, wheel) in pins.iter().filter_map(|(version, pin)| Some((version, pin.as_wheel()?))) {
        let requirements = [&wheel.requirement, &wheel.sdk.requirement].into_iter();
        let mismatches =
            requirements.filter(|requirement| !requirement.ends_with(&format!("=={}", to_python_version(version))));
        violations.extend(mismatches.map(|requirement| format!("verify/pins.yaml: {requirement} is not {version}")));
    }
    let release_candidate = Regex::new(r"\b0\.[1-9]\d*\.\d+(-rc\.|rc)\d+\b")?;
    for (path, text) in files.iter().filter(|(path, _)| !path.ends_with(file!())) {
        for matched in release_candidate.find_iter(text).filter(|_| !path.ends_with("package-lock.json")) {
            if !pins.keys().any(|version| to_python_version(version) == to_python_version(matched.as_str())) {
                violations.push(format!(
                    "{}: {} is not a pinned version",
                    format_location(path, text, matched.start()),
                    matched.as_str()
                ));
            }
        }
    }
    Ok(violations)
}

/// Checks that the file and the anchor of each relative Markdown link exist.
pub fn check_links(files: &RepositoryFiles) -> Result<Vec<String>> {
    // Code is matched first, so that nothing inside it is parsed as a link.
    let link = Regex::new(r"(?ms)^\s*```.*?^\s*```|`[^`\n]*`|[^\\]\]\(([^)\s#]*)(?:#([^)\s]*))?\)")?;
    let mut violations = Vec::new();
    for (path, text) in files.filter_by_extension("md") {
        for captures in link.captures_iter(text) {
            let Some(file) = captures.get(1).filter(|file| !file.as_str().contains("://")) else { continue };
            let target = if file.is_empty() { path.clone() } else { get_parent_directory(path).join(file.as_str()) };
            let target = files.root.join(target);
            let has_heading = |anchor: &str| {
                std::fs::read_to_string(&target)
                    .is_ok_and(|markdown| iter_anchors(&markdown).any(|actual| actual == anchor))
            };
            if !target.exists() || captures.get(2).is_some_and(|anchor| !has_heading(anchor.as_str())) {
                let anchor = captures.get(2).map_or(String::new(), |anchor| format!("#{}", anchor.as_str()));
                violations.push(format!(
                    "{}: {}{anchor} does not exist",
                    format_location(path, text, file.start()),
                    file.as_str()
                ));
            }
        }
    }
    Ok(violations)
}

fn iter_anchors(markdown: &str) -> impl Iterator<Item = String> {
    markdown.lines().filter(|line| line.starts_with('#')).map(|heading| {
        let slug = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        slug.chars().filter(|c| c.is_alphanumeric() || "-_".contains(*c)).collect()
    })
}

/// Checks that no file other than a starter contains a marker for unfinished work.
pub fn check_placeholders(files: &RepositoryFiles) -> Result<Vec<String>> {
    let placeholder = Regex::new(r"\b(T[O]DO|T[B]D|F[I]XME|X[X]X)\b|\b(todo|unimplemented)!\(|(?i:lorem\sipsum)")?;
    let is_starter = |path: &Path| {
        path.strip_prefix("lessons").is_ok_and(|name| files.get_content(&Path::new("solutions").join(name)).is_some())
    };
    let mut violations = Vec::new();
    for (path, text) in files.iter().filter(|(path, _)| !is_starter(path)) {
        if let Some(matched) = placeholder.find(text) {
            violations.push(format!("{}: {}", format_location(path, text, matched.start()), matched.as_str()));
        }
    }
    Ok(violations)
}

/// Checks that each code block in a lesson occurs in the file that its `<!-- from: PATH -->` comment names.
pub fn check_code_blocks(files: &RepositoryFiles) -> Result<Vec<String>> {
    let block = Regex::new(r"(?ms)(?:<!-- from: (\S+) -->\s*)?^ *```(\w*)\n(.*?)^ *```")?;
    let strip_indentation =
        |code: &str| code.lines().map(|line| format!("\n{}", line.trim())).collect::<String>() + "\n";
    let mut violations = Vec::new();
    for (path, text) in files.filter_by_extension("md").filter(|(path, _)| path.starts_with("lessons")) {
        for captures in block.captures_iter(text).filter(|captures| !["sh", "text"].contains(&&captures[2])) {
            let source = captures.get(1).and_then(|source| files.get_content(Path::new(source.as_str())));
            if !source.is_some_and(|source| strip_indentation(source).contains(&strip_indentation(&captures[3]))) {
                let location = format_location(path, text, captures.get_match().start());
                violations.push(format!(
                    "{location}: this code is not in the file that a `<!-- from: PATH -->` before it names"
                ));
            }
        }
    }
    Ok(violations)
}

fn format_location(path: &Path, text: &str, offset: usize) -> String {
    format!("{}:{}", path.display(), text[..offset].matches('\n').count() + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn create_repository(contents: &[(&str, &str)]) -> (tempfile::TempDir, RepositoryFiles) {
        let directory = tempfile::tempdir().unwrap();
        for (path, text) in contents {
            keyless_verify::internal::write_atomically(&directory.path().join(path), text).unwrap();
        }
        let files = RepositoryFiles::read(directory.path()).unwrap();
        (directory, files)
    }

    #[test]
    fn check_links_reports_only_broken_links() {
        let markdown = "# One `two`\n[a](b.md#here) [`b`](#one-two) `[c](code.md)`\n[d](b.md#gone)\n[e](gone.md)";
        let (_directory, files) = create_repository(&[("a.md", markdown), ("b.md", "## Here")]);
        assert_eq!(
            check_links(&files).unwrap(),
            ["a.md:3: b.md#gone does not exist", "a.md:4: gone.md does not exist"]
        );
    }

    #[test]
    fn check_placeholders_ignores_starters() {
        let marker = concat!("TO", "DO");
        let (_directory, files) = create_repository(&[("lessons/l1/a.mjs", marker), ("solutions/l1/a.mjs", marker)]);
        assert_eq!(check_placeholders(&files).unwrap(), [format!("solutions/l1/a.mjs:1: {marker}")]);
    }

    #[test]
    fn check_pins_reports_unpinned_version() {
        let (_directory, files) = create_repository(&[("a.md", "0.2.1-rc.2 and 0.1.5rc1\n0.2.0-rc.2")]);
        assert_eq!(check_pins(&files).unwrap(), ["a.md:2: 0.2.0-rc.2 is not a pinned version"]);
    }

    #[test]
    fn check_code_blocks_requires_code_in_source_file() {
        let markdown = "<!-- from: a.mjs -->\n```js\ntwo()\n```\n<!-- from: a.mjs -->\n```js\nthree()\n```\n\n```js\ntwo()\n```\n```sh\nls\n```\n";
        let (_directory, files) =
            create_repository(&[("lessons/l1/README.md", markdown), ("a.mjs", "one()\n  two()\n")]);
        let violations = check_code_blocks(&files).unwrap();
        let locations: Vec<_> = violations.iter().map(|violation| violation.split(": ").next().unwrap()).collect();
        assert_eq!(locations, ["lessons/l1/README.md:5", "lessons/l1/README.md:10"]);
    }
}
