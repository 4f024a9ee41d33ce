//! Writes a driver's configuration files without discarding what steps wrote to the same paths.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use keyless_config::yaml;
use serde_json::Value;

use crate::files;

/// The state of one scenario's configuration files.
#[derive(Default)]
pub struct ConfigFiles {
    /// The driver's most recent text for each file. It contains the URL of an earlier step's mock.
    driver_texts: HashMap<PathBuf, String>,
    /// The targets of the `write` steps so far.
    pub step_paths: Vec<PathBuf>,
}

#[derive(Clone, Copy)]
enum Format {
    Json,
    Toml,
    Yaml,
}

impl ConfigFiles {
    /// Writes `driver_text` to `path`, merged with every value in the file that did not come from the driver.
    pub fn write(&mut self, path: &Path, driver_text: String) -> Result<()> {
        let previous_text = self.driver_texts.insert(path.to_owned(), driver_text.clone());
        let current_text = path.exists().then(|| yaml::read_text(path)).transpose()?;
        let changed_text = current_text.filter(|text| !text.trim().is_empty() && Some(text) != previous_text.as_ref());
        let text = match (changed_text, Format::from_path(path)) {
            (Some(current_text), Some(format)) => {
                let merge_texts = || {
                    let mut overrides = format.parse(&current_text)?;
                    if let Some(previous_text) = &previous_text {
                        remove_driver_values(&mut overrides, &format.parse(previous_text)?);
                    }
                    let mut merged = format.parse(&driver_text)?;
                    merge_values(&mut merged, overrides);
                    format.serialize(&merged)
                };
                merge_texts().with_context(|| format!("cannot merge {} with the driver's file", path.display()))?
            }
            (Some(_), None) if self.step_paths.iter().any(|step_path| path.starts_with(step_path)) => {
                bail!("a step and the driver both write {}, and only JSON, TOML and YAML can be merged", path.display())
            }
            _ => driver_text,
        };
        files::write_atomically(path, text)
    }
}

impl Format {
    fn from_path(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()? {
            "json" => Some(Self::Json),
            "toml" => Some(Self::Toml),
            "yaml" | "yml" => Some(Self::Yaml),
            _ => None,
        }
    }

    fn parse(self, text: &str) -> Result<Value> {
        Ok(match self {
            Self::Json => serde_json::from_str(text).context("the file is not valid JSON")?,
            Self::Toml => toml::from_str(text)?,
            Self::Yaml => yaml::parse::<yaml::JsonValue>("the file", text)?.0,
        })
    }

    fn serialize(self, value: &Value) -> Result<String> {
        Ok(match self {
            Self::Json | Self::Yaml => format!("{value:#}\n"),
            Self::Toml => toml::to_string(value)?,
        })
    }
}

/// Removes from `value` the fields and list items that are equal in `driver_value`.
fn remove_driver_values(value: &mut Value, driver_value: &Value) {
    match (value, driver_value) {
        (Value::Object(fields), Value::Object(driver_fields)) => {
            fields.retain(|name, field| driver_fields.get(name) != Some(field));
            fields.iter_mut().for_each(|(name, field)| remove_driver_values(field, &driver_value[name]));
        }
        (Value::Array(items), Value::Array(driver_items)) => items.retain(|item| !driver_items.contains(item)),
        _ => {}
    }
}

/// Merges maps by key and appends list items. For any other value, `overrides` replaces `base`.
fn merge_values(base: &mut Value, overrides: Value) {
    match (base, overrides) {
        (Value::Object(fields), Value::Object(overrides)) => {
            for (name, value) in overrides {
                merge_values(fields.entry(name).or_insert(Value::Null), value);
            }
        }
        (Value::Array(items), Value::Array(mut additions)) => {
            additions.retain(|item| !items.contains(item));
            items.extend(additions);
        }
        (base, overrides) => *base = overrides,
    }
}
