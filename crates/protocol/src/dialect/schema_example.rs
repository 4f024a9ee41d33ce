//! Generates an instance of a JSON Schema.

use regex_syntax::hir::{Class, Hir, HirKind};
use serde_json::{Map, Value, json};

use crate::model::RawJson;

/// Bounds the generator's run time and output size for any schema.
const MAX_COST: usize = 100_000;
const MAX_DEPTH: usize = 64;
const MAX_SCHEMA_BYTES: usize = 1 << 20;

/// Returns JSON text that is valid under `schema`, or `{}` if no instance was found.
pub fn generate_example(schema: RawJson) -> String {
    let schema = Some(schema).filter(|schema| schema.as_raw().len() <= MAX_SCHEMA_BYTES);
    let root = schema.and_then(|schema| schema.parse().ok()).unwrap_or(Value::Null);
    let mut generator =
        ExampleGenerator { root: &root, reference_stack: Vec::new(), depth: 0, remaining_cost: MAX_COST };
    generator.generate_value(&root).unwrap_or(json!({})).to_string()
}

/// Its methods return `None` for a schema that has no non-recursive instance, so that the caller can try another branch
/// or omit an optional value.
struct ExampleGenerator<'a> {
    root: &'a Value,
    reference_stack: Vec<&'a str>,
    depth: usize,
    remaining_cost: usize,
}

impl<'a> ExampleGenerator<'a> {
    fn charge_cost(&mut self, cost: usize) -> Option<()> {
        self.remaining_cost = self.remaining_cost.checked_sub(cost)?;
        Some(())
    }

    fn generate_value(&mut self, schema: &'a Value) -> Option<Value> {
        self.charge_cost(1)?;
        if self.depth == MAX_DEPTH || *schema == Value::Bool(false) {
            return None;
        }
        self.depth += 1;
        let value = self.generate_from_keywords(schema);
        self.depth -= 1;
        value
    }

    fn generate_from_keywords(&mut self, schema: &'a Value) -> Option<Value> {
        if let Some(constant) = schema.get("const").or(schema["enum"].get(0)) {
            self.charge_cost(constant.to_string().len())?;
            return Some(constant.clone());
        }
        let mut instances = Vec::new();
        if let Some(reference) = schema["$ref"].as_str() {
            instances.push(self.generate_from_reference(reference)?);
        }
        if let Some(branches) = schema["anyOf"].as_array().or(schema["oneOf"].as_array()) {
            instances.push(branches.iter().find_map(|branch| self.generate_value(branch))?);
        }
        for part in schema["allOf"].as_array().into_iter().flatten() {
            instances.push(self.generate_value(part)?);
        }
        if instances.is_empty() || schema.get("properties").is_some() {
            instances.push(self.generate_from_type(schema)?);
        }
        instances.into_iter().reduce(|mut merged, instance| {
            if let (Value::Object(merged), Value::Object(instance)) = (&mut merged, instance) {
                merged.extend(instance);
            }
            merged
        })
    }

    fn generate_from_reference(&mut self, reference: &'a str) -> Option<Value> {
        if self.reference_stack.contains(&reference) {
            return None;
        }
        let target = self.root.pointer(reference.strip_prefix('#')?)?;
        self.reference_stack.push(reference);
        let value = self.generate_value(target);
        self.reference_stack.pop();
        value
    }

    fn generate_from_type(&mut self, schema: &'a Value) -> Option<Value> {
        let value = match &schema["type"] {
            Value::String(type_name) => self.generate_for_type_name(type_name, schema),
            Value::Array(type_names) => {
                let mut type_names = type_names.iter().filter_map(Value::as_str);
                type_names.find_map(|type_name| self.generate_for_type_name(type_name, schema))
            }
            _ if schema.get("items").is_some() => self.generate_array(schema),
            _ => self.generate_object(schema),
        };
        value.or((schema["nullable"] == true).then_some(Value::Null))
    }

    fn generate_for_type_name(&mut self, type_name: &str, schema: &'a Value) -> Option<Value> {
        self.charge_cost(1)?;
        // Gemini's type names are uppercase.
        match type_name.to_ascii_lowercase().as_str() {
            "object" => self.generate_object(schema),
            "array" => self.generate_array(schema),
            "string" => self.generate_string(schema).map(Value::from),
            "integer" => Some(generate_number(schema, true)),
            "number" => Some(generate_number(schema, false)),
            "boolean" => Some(Value::Bool(true)),
            _ => Some(Value::Null),
        }
    }

    fn generate_object(&mut self, schema: &'a Value) -> Option<Value> {
        let mut object = Map::new();
        for (name, property) in schema["properties"].as_object().into_iter().flatten() {
            self.charge_cost(name.len() + 1)?;
            object.extend(self.generate_value(property).map(|value| (name.clone(), value)));
        }
        for name in schema["required"].as_array().into_iter().flatten() {
            let name = name.as_str()?;
            self.charge_cost(name.len() + 1)?;
            if !object.contains_key(name) {
                if schema["properties"].get(name).is_some() {
                    return None;
                }
                object.insert(name.to_owned(), self.generate_value(&schema["additionalProperties"])?);
            }
        }
        Some(object.into())
    }

    fn generate_array(&mut self, schema: &'a Value) -> Option<Value> {
        let prefix = schema["prefixItems"].as_array().or(schema["items"].as_array());
        let prefix = prefix.into_iter().flatten().map(|item| self.generate_value(item));
        let mut items = prefix.collect::<Option<Vec<_>>>()?;
        let min_item_count = parse_size(&schema["minItems"]).unwrap_or(0);
        let item_count = parse_size(&schema["maxItems"]).unwrap_or(1).min(1).max(min_item_count);
        while items.len() < item_count {
            match self.generate_value(&schema["items"]) {
                Some(item) => items.push(item),
                None => break,
            }
        }
        (items.len() >= min_item_count).then(|| items.into())
    }

    fn generate_string(&mut self, schema: &Value) -> Option<String> {
        if let Some(example) = schema["format"].as_str().and_then(get_format_example) {
            return Some(example.to_owned());
        }
        if let Some(pattern) = schema["pattern"].as_str() {
            self.charge_cost(pattern.len())?;
            if let Ok(pattern) = regex_syntax::parse(pattern) {
                return self.generate_regex_match(&pattern);
            }
        }
        let min_length = parse_size(&schema["minLength"]).unwrap_or(0);
        let length = parse_size(&schema["maxLength"]).unwrap_or(4).min(4).max(min_length);
        self.charge_cost(length)?;
        Some("mock".chars().cycle().take(length).collect())
    }

    /// Returns a short string that matches `pattern`, using the minimum repetitions and the first alternatives.
    fn generate_regex_match(&mut self, pattern: &Hir) -> Option<String> {
        let text = match pattern.kind() {
            HirKind::Empty | HirKind::Look(_) => String::new(),
            HirKind::Literal(literal) => String::from_utf8_lossy(&literal.0).into_owned(),
            HirKind::Class(Class::Unicode(class)) => {
                let iter_members = || class.iter().flat_map(|range| range.start()..=range.end());
                let alphanumeric = iter_members().take(128).find(char::is_ascii_alphanumeric);
                alphanumeric.or(iter_members().next())?.to_string()
            }
            HirKind::Class(Class::Bytes(class)) => char::from(class.iter().next()?.start()).into(),
            HirKind::Capture(group) => self.generate_regex_match(&group.sub)?,
            HirKind::Alternation(branches) => self.generate_regex_match(&branches[0])?,
            HirKind::Concat(parts) => {
                let parts = parts.iter().map(|part| self.generate_regex_match(part));
                parts.collect::<Option<_>>()?
            }
            HirKind::Repetition(repetition) => {
                let copies = (0..repetition.min).map(|_| self.generate_regex_match(&repetition.sub));
                copies.collect::<Option<_>>()?
            }
        };
        self.charge_cost(text.len() + 1)?;
        Some(text)
    }
}

/// Parses a size keyword, which Gemini encodes as a string.
fn parse_size(value: &Value) -> Option<usize> {
    let size = value.as_u64().or_else(|| value.as_str()?.parse().ok())?;
    size.try_into().ok()
}

fn get_format_example(format: &str) -> Option<&'static str> {
    Some(match format {
        "date-time" => "2000-01-01T00:00:00Z",
        "date" => "2000-01-01",
        "time" => "00:00:00Z",
        "duration" => "P1D",
        "email" => "mock@example.com",
        "hostname" => "example.com",
        "uri" | "url" => "https://example.com/",
        "ipv4" => "192.0.2.1",
        "ipv6" => "2001:db8::1",
        "uuid" => "00000000-0000-4000-8000-000000000000",
        _ => return None,
    })
}

/// Returns 1 if `schema` allows it, and otherwise a number near its bounds.
fn generate_number(schema: &Value, is_integer: bool) -> Value {
    let get_keyword = |name: &str| schema[name].as_f64();
    let is_valid = |number: &f64| {
        get_keyword("minimum").is_none_or(|bound| *number >= bound)
            && get_keyword("maximum").is_none_or(|bound| *number <= bound)
            && get_keyword("exclusiveMinimum").is_none_or(|bound| *number > bound)
            && get_keyword("exclusiveMaximum").is_none_or(|bound| *number < bound)
            && (!is_integer || number.fract() == 0.0)
    };
    let lower_bound = get_keyword("exclusiveMinimum").or(get_keyword("minimum"));
    let upper_bound = get_keyword("exclusiveMaximum").or(get_keyword("maximum"));
    let step = get_keyword("multipleOf").unwrap_or(1.0);
    let midpoint = lower_bound.zip(upper_bound).map(|(lower_bound, upper_bound)| lower_bound.midpoint(upper_bound));
    let multiples = [Some(step), lower_bound, upper_bound].into_iter().flatten();
    let multiples =
        multiples.flat_map(|number| [0.0, 1.0, -1.0].map(|step_count| ((number / step).round() + step_count) * step));
    let result = multiples.chain(midpoint).find(is_valid).unwrap_or(step);
    match result as i64 {
        integer if integer as f64 == result => integer.into(),
        _ => result.into(),
    }
}
