//! Parses, type-checks and evaluates CEL expressions. No other module depends on the `cel` crate.

mod compare;
mod constant;
mod context;
mod evaluator;
mod explain;
mod expression;
mod functions;
mod strict;
mod syntax;
mod type_check;
mod types;
mod unparse;
mod values;

pub use evaluator::{Evaluator, is_undeclared_error};
pub use expression::Expression;
pub use type_check::TypeEnvironment;
pub use types::ValueType;

#[cfg(test)]
mod tests;
