//! Templates in check and driver files.

use std::cell::LazyCell;

use anyhow::{Error, Result};
use indexmap::IndexMap;
use keyless_config::template::JsonTemplate;
use minijinja::value::Serde;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

/// The variables that templates and claims can read.
pub type Scope = Map<String, Value>;

/// A string in which `{{ name }}` is replaced by a variable.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(transparent)]
#[schemars(inline)]
pub struct Template(keyless_config::template::Template);

impl Template {
    /// Compiles `source`.
    pub fn new(source: &str) -> Result<Self> {
        keyless_config::template::Template::new(source).map(Self).map_err(Error::msg)
    }

    /// Returns the unrendered text.
    pub fn get_source(&self) -> &str {
        self.0.get_source()
    }

    /// Renders with the variables in `scope`. An undefined variable is an error.
    pub fn render(&self, scope: &Scope) -> Result<String> {
        self.0.render(&|| build_context(self.get_source(), scope)).map_err(Error::msg)
    }
}

/// Renders each key and string of `value` as a separate template.
pub fn render_json(value: &Value, scope: &Scope) -> Result<Value> {
    let template = JsonTemplate::with_key_templates(value).map_err(Error::msg)?;
    let context = LazyCell::new(|| build_context(&value.to_string(), scope));
    template.render_to_value(&|| context.clone()).map_err(Error::msg)
}

/// Renders each of `templates`.
pub fn render_all(templates: &[Template], scope: &Scope) -> Result<Vec<String>> {
    templates.iter().map(|template| template.render(scope)).collect()
}

/// Converts only the variables whose names occur in `source`, because evidence is large.
fn build_context(source: &str, scope: &Scope) -> minijinja::Value {
    Serde(scope.iter().filter(|(name, _)| source.contains(name.as_str())).collect::<IndexMap<_, _>>()).into()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn render_json_renders_keys_and_strings_and_preserves_numbers() {
        let scope = json!({"name": "a\"b"});
        let template = json!({"{{ name }}": ["{{ name }}!", 1.0, -2, 1e21, u64::MAX, null, true]});
        let expected = json!({"a\"b": ["a\"b!", 1.0, -2, 1e21, u64::MAX, null, true]});
        assert_eq!(super::render_json(&template, scope.as_object().unwrap()).unwrap(), expected);
    }
}
