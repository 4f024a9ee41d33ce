//! Variable bindings, and the evaluation of syntax trees with strict semantics.

use cel::{Context, IdedExpr, ResolveResult, Value};

use super::functions::create_root_context;
use super::strict::to_strict;

/// A scope of variables, which may borrow a parent scope.
pub struct EvaluationContext<'parent>(Context<'parent, 'static>);

impl EvaluationContext<'static> {
    /// Creates a context with the built-in functions and no variables.
    pub fn new() -> Self {
        Self(create_root_context())
    }
}

impl EvaluationContext<'_> {
    /// Creates a nested scope.
    pub fn create_child(&self) -> EvaluationContext<'_> {
        EvaluationContext(self.0.new_inner_scope())
    }

    /// Defines the variable `name` in this scope.
    pub fn bind_variable(&mut self, name: &str, value: Value) {
        self.0.add_variable_from_value(name, value);
    }

    /// Evaluates the strict form of `tree`.
    pub fn resolve(&self, tree: &IdedExpr) -> ResolveResult {
        self.0.resolve(&to_strict(tree))
    }
}

/// Evaluates a `tree` that reads no variable. Returns `None` unless its value is a boolean.
pub fn evaluate_constant(tree: &IdedExpr) -> Option<bool> {
    if let Ok(Value::Bool(value)) = EvaluationContext::new().resolve(tree) { Some(value) } else { None }
}
