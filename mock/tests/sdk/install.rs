//! The installation directories of the pinned SDKs.

use std::fs;
use std::path::{Path, PathBuf};

use keyless_test_support::{install_node_packages, install_python_packages};

/// Returns the absolute path of `tests/sdk/{name}`.
pub fn get_source_path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/sdk").join(name)
}

/// Returns the virtual environment `name`, with the packages of `requirements_file` installed.
pub fn prepare_python_environment(name: &str, requirements_file: &Path) -> PathBuf {
    let directory = get_install_directory(name);
    install_python_packages(&directory, requirements_file);
    directory
}

/// Returns the directory `name`, with the npm packages of `package_directory` and a copy of its `file_names`.
///
/// The files are copied because Node.js resolves packages relative to the importing file.
pub fn prepare_node_directory(name: &str, package_directory: &Path, file_names: &[&str]) -> PathBuf {
    let directory = get_install_directory(name);
    install_node_packages(&directory, package_directory, &[]);
    for file_name in file_names {
        fs::copy(package_directory.join(file_name), directory.join(file_name)).unwrap();
    }
    directory
}

fn get_install_directory(name: &str) -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("sdk-{name}"))
}
