//! Evaluates the expressions of one claim.

use indexmap::IndexMap;
use serde_json::{Map, Value};

use super::format::Claim;
use super::located::Located;
use crate::expr::{Evaluator, Expression, is_undeclared_error};
use crate::result::Operand;

/// Whether a claim is true. The other variants have the first expression that is false or is an error.
pub enum ClaimVerdict<'a> {
    True,
    False { expression: &'a Located<Expression>, operands: Vec<Operand> },
    Error { expression: &'a Located<Expression>, reason: String },
}

/// The verdict of a claim, and the values of its `observe` expressions by label.
pub struct ClaimEvaluation<'a> {
    pub verdict: ClaimVerdict<'a>,
    pub observed: Map<String, Value>,
}

/// For each `let` binding that could not be evaluated, the expression that failed and the reason.
type BindingErrors<'a> = IndexMap<&'a str, (&'a Located<Expression>, String)>;

/// Evaluates the `let` bindings of `claim`. A failed binding is an error only for an expression that reads it,
/// because an earlier `expect` line may guard it.
fn bind_variables<'a, 'p>(claim: &'a Claim, evidence: &'p Evaluator) -> (Evaluator<'p>, BindingErrors<'a>) {
    let (mut evaluator, mut errors) = (evidence.create_child(), BindingErrors::new());
    for (name, expression) in &claim.bindings {
        if let Err(reason) = evaluator.bind_expression(name, expression) {
            let root_cause = find_root_cause(&errors, expression, reason);
            errors.insert(name, root_cause);
        }
    }
    (evaluator, errors)
}

/// Returns the error of the binding whose absence made `expression` fail, or else `expression` and `reason`.
fn find_root_cause<'a>(
    errors: &BindingErrors<'a>,
    expression: &'a Located<Expression>,
    reason: String,
) -> (&'a Located<Expression>, String) {
    errors
        .iter()
        .find(|(name, _)| is_undeclared_error(&reason, name))
        .map(|(_, error)| error.clone())
        .unwrap_or((expression, reason))
}

/// Evaluates the `let`, `expect` and `observe` expressions of `claim`.
pub fn evaluate_claim<'a>(claim: &'a Claim, evidence: &Evaluator) -> ClaimEvaluation<'a> {
    let (evaluator, binding_errors) = bind_variables(claim, evidence);
    let build_error = |expression, reason| {
        let (expression, reason) = find_root_cause(&binding_errors, expression, reason);
        ClaimVerdict::Error { expression, reason }
    };
    let mut verdict = claim.expect.iter().find_map(|expression| match evaluator.evaluate_condition(expression) {
        Ok(true) => None,
        Ok(false) => Some(ClaimVerdict::False { expression, operands: evaluator.explain_false(expression) }),
        Err(reason) => Some(build_error(expression, reason)),
    });
    let mut observed = Map::new();
    for (label, expression) in &claim.observe {
        match evaluator.evaluate_to_json(expression) {
            Ok(value) => drop(observed.insert(label.clone(), value)),
            Err(reason) => drop(verdict.get_or_insert_with(|| build_error(expression, reason))),
        }
    }
    ClaimEvaluation { verdict: verdict.unwrap_or(ClaimVerdict::True), observed }
}

/// Evaluates each `expect` line of `claim` independently. An item is `None` if its line is an error.
pub fn evaluate_expectations(claim: &Claim, evidence: &Evaluator) -> Vec<Option<bool>> {
    let (evaluator, _) = bind_variables(claim, evidence);
    claim.expect.iter().map(|expression| evaluator.evaluate_condition(expression).ok()).collect()
}
