//! Compiled Jinja templates for strings and JSON values.

use std::borrow::Cow;
use std::sync::{Arc, LazyLock};

use minijinja::syntax::SyntaxConfig;
use minijinja::{Environment, UndefinedBehavior, Value};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::{Error as _, Visitor};
use serde::{Deserialize, Deserializer};

use crate::yaml::ExactJson;

/// MiniJinja's instruction budget for one render. It also bounds memory, at about 64 bytes per unit.
const MAX_FUEL: u64 = 1_000_000;
const TEMPLATE_NAME: &str = "template";

static BASE_ENVIRONMENT: LazyLock<Environment<'static>> = LazyLock::new(|| {
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.set_fuel(Some(MAX_FUEL));
    environment.set_recursion_limit(50);
    // Names the undefined variable in release builds too.
    environment.set_debug(true);
    // `${#name}` is common in shell commands, so `{#` must not open a comment.
    let syntax = SyntaxConfig::builder().comment_delimiters("{##", "##}").keep_trailing_newline(true).build();
    environment.set_syntax(syntax.expect("the delimiters are distinct"));
    environment
});

/// A string in which `{{ name }}` is replaced by a variable. An undefined name is an error.
#[derive(Clone, Debug)]
pub enum Template {
    Plain(String),
    Compiled(Arc<Environment<'static>>, String),
}

impl Template {
    /// Compiles `source`. Returns the message of a syntax error.
    pub fn new(source: &str) -> Result<Self, String> {
        if !source.contains("{{") && !source.contains("{%") {
            return Ok(Self::Plain(source.to_owned()));
        }
        let mut environment = BASE_ENVIRONMENT.clone();
        environment.add_template_owned(TEMPLATE_NAME, source.to_owned()).map_err(|error| {
            format!("invalid template: {}; for literal braces write {{% raw %}}…{{% endraw %}}", describe_error(&error))
        })?;
        Ok(Self::Compiled(Arc::new(environment), source.to_owned()))
    }

    /// Returns the unrendered text.
    pub fn get_source(&self) -> &str {
        match self {
            Self::Plain(text) => text,
            Self::Compiled(_, source) => source,
        }
    }

    /// Renders with the variables that `context` returns. `context` is not called for a plain string.
    pub fn render(&self, context: &dyn Fn() -> Value) -> Result<String, String> {
        match self {
            Self::Plain(text) => Ok(text.clone()),
            Self::Compiled(environment, source) => {
                let template = environment.get_template(TEMPLATE_NAME).expect("`new` added the template");
                template.render(context()).map_err(|error| {
                    format!("cannot render {}: {}", crate::text::format_excerpt(source), describe_error(&error))
                })
            }
        }
    }
}

fn describe_error(error: &minijinja::Error) -> String {
    match (error.kind(), error.detail()) {
        (minijinja::ErrorKind::OutOfFuel, _) => "rendering exceeded the instruction limit".to_owned(),
        (kind, Some(detail)) => format!("{kind}: {detail}"),
        (kind, None) => kind.to_string(),
    }
}

impl<'de> Deserialize<'de> for Template {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct TemplateVisitor;

        impl Visitor<'_> for TemplateVisitor {
            type Value = Template;

            fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
                formatter.write_str("a string")
            }

            fn visit_str<E: serde::de::Error>(self, source: &str) -> Result<Template, E> {
                Template::new(source).map_err(E::custom)
            }
        }

        deserializer.deserialize_string(TemplateVisitor)
    }
}

impl JsonSchema for Template {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "Template".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        schemars::json_schema!({"type": ["string", "number", "boolean"]})
    }
}

/// A JSON value whose strings are rendered separately, so that no variable can change its structure.
#[derive(Clone, Debug)]
pub enum JsonTemplate {
    Scalar(ExactJson),
    Text(Template),
    List(Vec<JsonTemplate>),
    Map(Vec<(Template, JsonTemplate)>),
}

impl JsonTemplate {
    /// Compiles the strings in `value`, including its keys. A deserialized `JsonTemplate` has literal keys instead.
    pub fn with_key_templates(value: &serde_json::Value) -> Result<Self, String> {
        Self::compile(value.into(), |key| Template::new(&key))
    }

    fn compile(value: ExactJson, compile_key: fn(String) -> Result<Template, String>) -> Result<Self, String> {
        let compile_child = |child| Self::compile(child, compile_key);
        Ok(match value {
            ExactJson::Text(source) => Self::Text(Template::new(&source)?),
            ExactJson::List(items) => Self::List(items.into_iter().map(compile_child).collect::<Result<_, _>>()?),
            ExactJson::Map(fields) => {
                let fields = fields.into_iter().map(|(key, value)| Ok((compile_key(key)?, compile_child(value)?)));
                Self::Map(fields.collect::<Result<_, String>>()?)
            }
            scalar => Self::Scalar(scalar),
        })
    }

    /// Renders to a JSON value.
    pub fn render_to_value(&self, context: &dyn Fn() -> Value) -> Result<serde_json::Value, String> {
        self.render_exact(context)?.into_value()
    }

    /// Renders to JSON source.
    pub fn render(&self, context: &dyn Fn() -> Value) -> Result<String, String> {
        serde_json::to_string(&self.render_exact(context)?).map_err(|error| error.to_string())
    }

    fn render_exact(&self, context: &dyn Fn() -> Value) -> Result<ExactJson, String> {
        Ok(match self {
            Self::Scalar(value) => value.clone(),
            Self::Text(template) => ExactJson::Text(template.render(context)?),
            Self::List(items) => {
                ExactJson::List(items.iter().map(|item| item.render_exact(context)).collect::<Result<_, _>>()?)
            }
            Self::Map(fields) => {
                let fields = fields.iter().map(|(key, value)| Ok((key.render(context)?, value.render_exact(context)?)));
                ExactJson::Map(fields.collect::<Result<_, String>>()?)
            }
        })
    }
}

impl<'de> Deserialize<'de> for JsonTemplate {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::compile(Deserialize::deserialize(deserializer)?, |key| Ok(Template::Plain(key))).map_err(D::Error::custom)
    }
}
