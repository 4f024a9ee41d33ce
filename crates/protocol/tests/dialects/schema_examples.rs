//! Generation of an example instance from a JSON Schema.

use keyless_protocol::dialect::generate_example;
use keyless_protocol::model::Format;
use serde_json::{Value, json};

use crate::fixtures::{MESSAGES, build_request};
use crate::support::decode_request;

fn generate_from_schema(schema: Value) -> Value {
    let body = build_request(MESSAGES, json!({"output_config": {"format": {"schema": schema}}})).to_string();
    let Format::Schema(schema) = decode_request(MESSAGES, &body).1.unwrap().format else { panic!("no schema") };
    serde_json::from_str(&generate_example(schema)).unwrap()
}

#[test]
fn example_satisfies_schema_keywords() {
    let build_object_schema = |name: &str| json!({"type": "object", "properties": {name: {"type": "boolean"}}});
    for (schema, expected) in [
        (json!({"enum": ["a", "b"]}), json!("a")),
        (json!({"const": null}), json!(null)),
        (json!({"type": ["integer", "null"], "minimum": 5}), json!(5)),
        (json!({"type": "integer", "exclusiveMaximum": 0}), json!(-1)),
        (json!({"type": "integer", "minimum": 11, "multipleOf": 5}), json!(15)),
        (json!({"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 1}), json!(0.5)),
        (json!({"type": "string", "minLength": 6}), json!("mockmo")),
        (json!({"type": "string", "maxLength": 2}), json!("mo")),
        (json!({"type": "string", "format": "date"}), json!("2000-01-01")),
        (json!({"type": "string", "pattern": r"^[A-Z]{2}-\d+(x|yz)?$"}), json!("AA-0")),
        (json!({"type": "ARRAY", "items": {"type": "STRING"}, "minItems": "2"}), json!(["mock", "mock"])),
        (json!({"type": "array", "maxItems": 0}), json!([])),
        (json!({"type": "array", "prefixItems": [{"const": 1}, {"const": 2}]}), json!([1, 2])),
        (json!({"allOf": [build_object_schema("a"), build_object_schema("b")]}), json!({"a": true, "b": true})),
    ] {
        assert_eq!(generate_from_schema(schema.clone()), expected, "{schema}");
    }
}

#[test]
fn recursive_schema_uses_first_non_recursive_branch() {
    let node = json!({"$ref": "#/$defs/node"});
    let properties = json!({"children": {"type": "array", "items": node}, "next": {"anyOf": [node, {"type": "null"}]}, "optional": node});
    let schema = json!({"$ref": node["$ref"], "$defs": {"node": {"type": "object", "properties": properties, "required": ["children", "next"]}}});
    assert_eq!(generate_from_schema(schema), json!({"children": [], "next": null}));
}

#[test]
fn schema_over_cost_limit_yields_empty_object() {
    let build_large_array = |items: Value| json!({"type": "array", "minItems": 1000, "items": items});
    for schema in [
        build_large_array(build_large_array(build_large_array(json!({"type": "null"})))),
        json!({"type": "string", "minLength": u64::MAX}),
        json!({"type": "string", "pattern": "((a{1000}){1000}){1000}"}),
        json!({"$ref": "#"}),
    ] {
        assert_eq!(generate_from_schema(schema), json!({}));
    }
}
