//! Checks the published JSON Schemas, and validates check files and drivers against them.

use std::path::Path;

use anyhow::{Result, anyhow};
use keyless_config::yaml;
use keyless_verify::internal::{Driver, SchemaKind, load_suite};
use serde_json::Value;

use crate::repository::RepositoryFiles;

const SCHEMA_URI: &str = "urn:keyless";

/// Returns a violation for each outdated schema, and for each check file or driver that does not load or validate.
pub fn check_schemas(files: &RepositoryFiles) -> Vec<String> {
    let mut violations = Vec::new();
    for kind in SchemaKind::ALL {
        let name = kind.as_str();
        let schema_path = format!("schemas/{name}.schema.json");
        if files.get_content(Path::new(&schema_path)) != Some(&kind.format_schema()) {
            violations.push(format!("{schema_path} is out of date; run `verify schema {name} > {schema_path}`"));
        }
        let identifying_key = if kind == SchemaKind::Check { "scenarios:" } else { "modes:" };
        let is_of_kind = |text: &str| text.lines().any(|line| line == identifying_key);
        for (path, text) in files.filter_by_extension("yaml").filter(|(_, text)| is_of_kind(text)) {
            let load_result = match kind {
                SchemaKind::Check => load_suite(&files.root.join(path), None, false).map(drop),
                SchemaKind::Driver => Driver::from_file(&files.root.join(path)).map(drop),
            };
            let result =
                load_result.and_then(|()| validate_document(kind, &yaml::parse(&path.to_string_lossy(), text)?));
            violations.extend(result.err().map(|error| format!("{}: {error:#}", path.display())));
        }
    }
    violations
}

fn validate_document(kind: SchemaKind, document: &Value) -> Result<()> {
    let (mut compiler, mut schemas) = (boon::Compiler::new(), boon::Schemas::new());
    compiler.add_resource(SCHEMA_URI, kind.generate_schema()).map_err(|error| anyhow!("{error:#}"))?;
    let index = compiler.compile(SCHEMA_URI, &mut schemas).map_err(|error| anyhow!("{error:#}"))?;
    schemas.validate(document, index).map_err(|error| anyhow!("{error:#}"))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn check_schema_rejects_unknown_key() {
        let build_file =
            |key: &str| json!({"scenarios": {"s": {"steps": [{"run": {"id": "t", key: "Hi"}}], "claims": {}}}});
        validate_document(SchemaKind::Check, &build_file("prompt")).unwrap();
        assert!(validate_document(SchemaKind::Check, &build_file("promt")).is_err());
    }
}
