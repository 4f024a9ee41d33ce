//! Installs pinned Python and npm packages on first use, and again when the lock file changes.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use crate::command::run_required_tool;

/// Creates a virtual environment in `directory` with the packages of `requirements_file`.
pub fn install_python_packages(directory: &Path, requirements_file: &Path) {
    install_if_outdated(directory, requirements_file, || {
        let requirement = "Python 3.10 or later, with venv and pip";
        run_required_tool(Command::new("python3").args(["-m", "venv"]).arg(directory), requirement);
        let mut pip = Command::new(directory.join("bin/python"));
        pip.args(["-m", "pip", "install", "--quiet", "--no-compile", "--requirement"]);
        run_required_tool(pip.arg(requirements_file), requirement);
    });
}

/// Runs `npm ci` with `npm_flags` in `directory`, on a copy of the manifest and lock file in `package_directory`.
pub fn install_node_packages(directory: &Path, package_directory: &Path, npm_flags: &[&str]) {
    install_if_outdated(directory, &package_directory.join("package-lock.json"), || {
        for name in ["package.json", "package-lock.json"] {
            fs::copy(package_directory.join(name), directory.join(name)).unwrap();
        }
        let mut npm = Command::new("npm");
        npm.args(["ci", "--no-audit", "--no-fund"]).args(npm_flags).current_dir(directory);
        run_required_tool(&mut npm, "Node.js 26 with npm");
    });
}

/// Empties `directory` and calls `install`, unless the last installation used the same contents of `pins_file`.
fn install_if_outdated(directory: &Path, pins_file: &Path, install: impl FnOnce()) {
    let lock = File::create(directory.with_extension("lock")).unwrap();
    lock.lock().unwrap();
    let pins = fs::read(pins_file).unwrap();
    let installed_pins_file = directory.join("installed-pins");
    if fs::read(&installed_pins_file).is_ok_and(|installed_pins| installed_pins == pins) {
        return;
    }
    if directory.exists() {
        fs::remove_dir_all(directory).unwrap();
    }
    fs::create_dir(directory).unwrap();
    install();
    fs::write(installed_pins_file, pins).unwrap();
}
