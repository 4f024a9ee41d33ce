//! Parses expressions.

use cel::IdedExpr;
use schemars::JsonSchema;
use serde::Deserialize;

use super::syntax::{get_children_mut, list_free_variables};

const MAX_SOURCE_BYTES: usize = 4096;
const MAX_TREE_DEPTH: usize = 64;

/// A CEL expression over the evidence.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(inline, with = "String")]
pub struct Expression {
    source: String,
    pub(super) tree: IdedExpr,
}

impl TryFrom<String> for Expression {
    type Error = String;

    fn try_from(source: String) -> Result<Self, String> {
        if source.len() > MAX_SOURCE_BYTES {
            return Err(format!("the expression exceeds {MAX_SOURCE_BYTES} bytes; move subexpressions to `let`"));
        }
        let mut tree = cel::parser::PrattParser::new().parse(&source).map_err(|failure| {
            let cause = failure.errors.first().map(|error| format!(" at column {}: {}", error.pos.1, error.msg));
            format!("invalid expression{}", cause.unwrap_or_default())
        })?;
        if is_deeper_than(&mut tree, MAX_TREE_DEPTH) {
            return Err(format!(
                "the expression exceeds the nesting depth of {MAX_TREE_DEPTH}; move subexpressions to `let`"
            ));
        }
        Ok(Self { source: source.trim().to_owned(), tree })
    }
}

impl Expression {
    /// Returns the source text, trimmed.
    pub fn get_source(&self) -> &str {
        &self.source
    }

    /// Returns the variables that the expression reads.
    pub fn list_variables(&self) -> Vec<&str> {
        list_free_variables(&self.tree)
    }
}

fn is_deeper_than(tree: &mut IdedExpr, depth: usize) -> bool {
    depth == 0 || get_children_mut(tree).into_iter().any(|child| is_deeper_than(child, depth - 1))
}
