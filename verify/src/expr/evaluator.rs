//! Evaluates expressions against one scenario's evidence.

use cel::{ExecutionError, Value};

use super::context::EvaluationContext;
use super::expression::Expression;
use super::{explain, values};
use crate::result::Operand;
use crate::template::Scope;

/// Evaluates expressions with a set of variables. Its errors are messages for the user.
pub struct Evaluator<'parent>(EvaluationContext<'parent>);

impl Evaluator<'static> {
    /// Binds only the variables of `scope` that `expressions` read, because converting evidence is expensive.
    pub fn new<'a>(scope: &Scope, expressions: impl IntoIterator<Item = &'a Expression>) -> Self {
        let variables: Vec<&str> = expressions.into_iter().flat_map(Expression::list_variables).collect();
        let mut context = EvaluationContext::new();
        for (name, value) in scope.iter().filter(|(name, _)| variables.contains(&name.as_str())) {
            context.bind_variable(name, values::from_json(value));
        }
        Self(context)
    }
}

impl Evaluator<'_> {
    /// Creates an evaluator with a nested scope.
    pub fn create_child(&self) -> Evaluator<'_> {
        Evaluator(self.0.create_child())
    }

    /// Defines the variable `name` as the value of `expression`.
    pub fn bind_expression(&mut self, name: &str, expression: &Expression) -> Result<(), String> {
        self.evaluate(expression).map(|value| self.0.bind_variable(name, value))
    }

    /// Returns the value of `expression` as JSON.
    pub fn evaluate_to_json(&self, expression: &Expression) -> Result<serde_json::Value, String> {
        self.evaluate(expression).map(|value| values::to_json(&value))
    }

    /// Evaluates a condition. A value that is not a boolean is an error.
    pub fn evaluate_condition(&self, expression: &Expression) -> Result<bool, String> {
        match self.evaluate(expression)? {
            Value::Bool(value) => Ok(value),
            other => Err(format!("the expression must be true or false, but is {}", values::format_value(&other))),
        }
    }

    /// Returns the subexpressions that made `expression` false, with their values.
    pub fn explain_false(&self, expression: &Expression) -> Vec<Operand> {
        explain::explain_false(&self.0, &expression.tree)
    }

    fn evaluate(&self, expression: &Expression) -> Result<Value, String> {
        self.0.resolve(&expression.tree).map_err(|error| explain::explain_error(&self.0, &expression.tree, &error))
    }
}

/// Whether `message` is the error of an [`Evaluator`] for reading the undefined variable `name`.
pub fn is_undeclared_error(message: &str, name: &str) -> bool {
    ExecutionError::undeclared_reference(name).to_string() == message
}
