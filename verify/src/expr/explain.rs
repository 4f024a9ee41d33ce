//! Explains why an expression is false or is an error.

use cel::common::ast::{ComprehensionExpr, Expr, operators};
use cel::{ExecutionError, IdedExpr, Value};
use keyless_config::suggestion::suggest_alternatives;

use super::context::EvaluationContext;
use super::syntax::{Macro, get_children, get_macro_body, get_macro_parts, get_string_literal, iter_operands};
use super::unparse::format_expression;
use super::values::{MAX_MESSAGE_CHARS, format_value, get_unavailability, to_json};
use crate::result::Operand;
use crate::text::truncate_middle;

const MAX_EXPLAINED_ITEM_COUNT: usize = 3;

/// Returns the subexpressions that made `tree` false, with their values.
pub fn explain_false(context: &EvaluationContext, tree: &IdedExpr) -> Vec<Operand> {
    let mut operands = Vec::new();
    collect_operands(context, tree, false, &mut operands);
    operands.dedup();
    operands
}

/// Appends to `operands` the subexpressions that made `tree` evaluate to `result`.
fn collect_operands(context: &EvaluationContext, tree: &IdedExpr, result: bool, operands: &mut Vec<Operand>) {
    match &tree.expr {
        Expr::Call(call) if [operators::LOGICAL_AND, operators::LOGICAL_OR].contains(&&*call.func_name) => {
            let is_short_circuit = result == (call.func_name == operators::LOGICAL_OR);
            let deciding_operands =
                call.args.iter().filter(|operand| context.resolve(operand) == Ok(Value::Bool(result)));
            for operand in deciding_operands.take(if is_short_circuit { 1 } else { usize::MAX }) {
                collect_operands(context, operand, result, operands);
            }
        }
        Expr::Call(call) if call.func_name == operators::LOGICAL_NOT => {
            collect_operands(context, &call.args[0], !result, operands)
        }
        Expr::Call(call) if call.func_name != operators::INDEX => {
            iter_operands(call).for_each(|operand| push_operand(context, operand, operands));
        }
        Expr::Comprehension(comprehension) => collect_items(context, comprehension, result, operands),
        Expr::Select(select) if select.test && !result => {
            if let Ok(fields) = context.resolve(&select.operand).map(|value| list_field_names(&value)) {
                operands.push(Operand {
                    expression: format!("fields of {}", format_expression(&select.operand)),
                    value: fields.join(", "),
                });
            }
        }
        _ => push_operand(context, tree, operands),
    }
}

/// Appends the items that short-circuited an `all` or an `exists`, or else the whole list.
fn collect_items(
    context: &EvaluationContext,
    comprehension: &ComprehensionExpr,
    result: bool,
    operands: &mut Vec<Operand>,
) {
    let kind = Macro::from_comprehension(comprehension);
    let is_short_circuit = kind == if result { Macro::Exists } else { Macro::All };
    let (true, Some(body), Ok(Value::List(items))) =
        (is_short_circuit, get_macro_body(comprehension), context.resolve(&comprehension.iter_range))
    else {
        return push_operand(context, &comprehension.iter_range, operands);
    };
    let mut explained_count = 0;
    for (index, item) in items.iter().enumerate() {
        let mut item_context = context.create_child();
        item_context.bind_variable(&comprehension.iter_var, item.clone());
        if explained_count < MAX_EXPLAINED_ITEM_COUNT && item_context.resolve(body) == Ok(Value::Bool(result)) {
            explained_count += 1;
            operands.push(Operand {
                expression: comprehension.iter_var.clone(),
                value: format!("{}[{index}]", format_expression(&comprehension.iter_range)),
            });
            collect_operands(&item_context, body, result, operands);
        }
    }
}

fn push_operand(context: &EvaluationContext, tree: &IdedExpr, operands: &mut Vec<Operand>) {
    let Ok(value) = context.resolve(tree) else { return };
    let operand = Operand { expression: format_expression(tree), value: format_value(&value) };
    let is_constant =
        matches!(tree.expr, Expr::Literal(_) | Expr::Map(_)) || operand.expression.replace(", ", ",") == operand.value;
    if !is_constant {
        operands.push(operand);
    }
    // A size alone rarely explains a failure, so the collection is included.
    if let Expr::Call(call) = &tree.expr
        && call.func_name == "size"
        && value != Value::Int(0)
    {
        iter_operands(call).for_each(|collection| push_operand(context, collection, operands));
    }
}

/// Describes why evaluating `tree` gave `error`.
pub fn explain_error(context: &EvaluationContext, tree: &IdedExpr, error: &ExecutionError) -> String {
    let description = match error {
        ExecutionError::FunctionError { function, message } => Some(format!("`{function}`: {message}")),
        ExecutionError::IterationBudgetExceeded { .. } => None,
        _ => describe_failing_node(context, tree),
    };
    truncate_middle(&description.unwrap_or_else(|| error.to_string()), MAX_MESSAGE_CHARS)
}

/// Descends to the innermost subexpression of `tree` that fails, and describes the failure if its cause is known.
fn describe_failing_node(context: &EvaluationContext, tree: &IdedExpr) -> Option<String> {
    let mut children = get_children(tree);
    match &tree.expr {
        Expr::Comprehension(_) => children.truncate(1),
        Expr::Call(call) if call.func_name == operators::CONDITIONAL => {
            children.remove(if context.resolve(children[0]) == Ok(Value::Bool(true)) { 2 } else { 1 });
        }
        _ => {}
    }
    let mut values = Vec::new();
    for child in &children {
        let Ok(value) = context.resolve(child) else { return describe_failing_node(context, child) };
        if let Some(reason) = get_unavailability(&value) {
            return Some(format!("`{}` is unavailable: {reason}", format_expression(child)));
        }
        values.push(value);
    }
    match (&tree.expr, values.as_slice()) {
        (Expr::Comprehension(comprehension), [range]) => describe_failing_item(context, comprehension, range),
        (Expr::Select(select), [owner @ Value::Map(_)]) => {
            Some(describe_missing_field(children[0], owner, &select.field))
        }
        (Expr::Call(call), [Value::List(items), _]) if call.func_name == operators::INDEX => {
            Some(format!("there is no `{}`: the list's size is {}", format_expression(tree), items.len()))
        }
        (Expr::Call(call), [owner @ Value::Map(_), _]) if call.func_name == operators::INDEX => {
            Some(describe_missing_field(children[0], owner, get_string_literal(children[1])?))
        }
        (_, [Value::Null, ..]) => Some(format!("`{}` is null", format_expression(children[0]))),
        _ => None,
    }
}

fn describe_failing_item(
    context: &EvaluationContext,
    comprehension: &ComprehensionExpr,
    range: &Value,
) -> Option<String> {
    let items = match range {
        Value::List(items) => items.to_vec(),
        _ => list_field_names(range).into_iter().map(Value::from).collect(),
    };
    let (predicate, element) = get_macro_parts(comprehension);
    items.into_iter().find_map(|item| {
        let mut item_context = context.create_child();
        item_context.bind_variable(&comprehension.iter_var, item);
        let failing_part = match predicate.map(|predicate| item_context.resolve(predicate)) {
            Some(Err(_)) => predicate,
            Some(Ok(Value::Bool(false))) => None,
            _ => element.filter(|element| item_context.resolve(element).is_err()),
        };
        describe_failing_node(&item_context, failing_part?)
    })
}

fn describe_missing_field(owner_tree: &IdedExpr, owner: &Value, name: &str) -> String {
    let hint = match (name, to_json(owner)["logs"].as_str()) {
        ("sessions", Some(state)) => format!("its session logs are {state}"),
        ("usage", _) => "none was reported".to_owned(),
        ("is_error", _) => "neither the harness nor its API reported whether the call failed".to_owned(),
        _ => suggest_alternatives(name, list_field_names(owner).iter().map(String::as_str)),
    };
    format!("`{}` has no field `{name}`; {hint}", format_expression(owner_tree))
}

fn list_field_names(value: &Value) -> Vec<String> {
    let Value::Map(fields) = value else { return Vec::new() };
    let mut names: Vec<String> = fields.map.keys().map(ToString::to_string).collect();
    names.sort();
    names
}
