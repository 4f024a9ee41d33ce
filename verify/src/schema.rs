//! JSON Schemas of the files that users write, derived from the types that deserialize them.

use serde_json::Value;

use crate::check::CheckFile;
use crate::harness::Driver;

/// A file format that has a published schema.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum SchemaKind {
    Check,
    Driver,
}

impl SchemaKind {
    pub const ALL: [Self; 2] = [Self::Check, Self::Driver];

    /// Returns the argument of `verify schema`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Check => "check",
            Self::Driver => "driver",
        }
    }

    /// Returns the schema as JSON.
    pub fn generate_schema(self) -> Value {
        let schema = match self {
            Self::Check => schemars::schema_for!(CheckFile),
            Self::Driver => schemars::schema_for!(Driver),
        };
        schema.to_value()
    }

    /// Returns the content of the published schema file.
    pub fn format_schema(self) -> String {
        format!("{:#}\n", self.generate_schema())
    }
}
