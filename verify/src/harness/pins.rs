//! The pinned harness versions, from `pins.yaml`.

use std::sync::LazyLock;

use anyhow::Result;
use indexmap::IndexMap;
use serde::Deserialize;

use crate::error::usage_error;

/// The pins by harness name, then by version. A harness's first version is its default.
pub static PINS: LazyLock<IndexMap<String, IndexMap<String, Pin>>> = LazyLock::new(|| {
    keyless_config::yaml::parse("pins.yaml", include_str!("../../pins.yaml")).expect("pins.yaml is valid")
});

/// The package of one harness version.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Pin {
    Wheel(Wheel),
    Npm(Npm),
}

/// A package on the npm registry.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Npm {
    /// `NAME@VERSION`.
    pub package: String,
    /// Paths under `node_modules`, of which the first that exists is run; `{platform}` is replaced with npm's platform name.
    pub programs: Vec<String>,
    /// The version of Node that runs it, unless it is a native program.
    pub node: Option<String>,
    /// The version of `@vscode/ripgrep` to put on `PATH`, if its tools run `rg`.
    pub ripgrep: Option<String>,
}

/// A wheel on the Python package index.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Wheel {
    pub requirement: String,
    /// The executable's path in the wheel; `{platform}` is replaced with the platform name.
    pub program: String,
    /// The wheel's hash, by platform name.
    pub sha256: IndexMap<String, String>,
    pub sdk: Sdk,
}

/// The wheel of a harness's SDK, and the requirements that are installed with it.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Sdk {
    pub requirement: String,
    pub sha256: String,
    pub dependencies: Vec<String>,
}

impl Pin {
    /// Returns the package's name and version in its registry's syntax.
    pub fn get_package(&self) -> &str {
        match self {
            Self::Wheel(wheel) => &wheel.requirement,
            Self::Npm(npm) => &npm.package,
        }
    }

    /// Returns the wheel, or `None` for an npm package.
    pub fn as_wheel(&self) -> Option<&Wheel> {
        match self {
            Self::Wheel(wheel) => Some(wheel),
            Self::Npm(_) => None,
        }
    }
}

/// Returns the version and pin of the harness `name`: the default, or `requested` (`0.1.5-rc.1` or `0.1.5rc1`).
pub fn find_pin(name: &str, requested: Option<&str>) -> Result<(&'static str, &'static Pin)> {
    let versions = PINS.get(name).ok_or_else(|| usage_error!("`{name}` has no pin"))?;
    let is_requested = |version: &str| {
        requested.is_none_or(|requested| requested == version || requested == to_python_version(version))
    };
    let (version, pin) = versions.iter().find(|(version, _)| is_requested(version)).ok_or_else(|| {
        let pinned_versions = versions.keys().map(String::as_str).collect::<Vec<_>>().join(", ");
        usage_error!(
            "{name} is pinned at {pinned_versions}, not {}; to use another version, pass --harness-bin",
            requested.unwrap_or_default()
        )
    })?;
    Ok((version, pin))
}

/// Converts a SemVer pre-release to PEP 440 syntax.
pub fn to_python_version(version: &str) -> String {
    version.replace("-rc.", "rc")
}

/// Returns the platform name, such as `linux-x64`.
pub fn get_platform() -> String {
    let architecture = match std::env::consts::ARCH {
        "x86_64" => "x64",
        "aarch64" => "arm64",
        other => other,
    };
    format!("{}-{architecture}", std::env::consts::OS)
}
