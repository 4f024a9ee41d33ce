//! Reads users' YAML files and templates, and writes files and diagnostics, for both `mock` and `verify`.

pub mod diagnostic;
pub mod file;
pub mod suggestion;
pub mod template;
pub mod text;
pub mod yaml;
