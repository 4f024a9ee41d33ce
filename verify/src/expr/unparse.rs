//! Formats syntax trees as CEL source, for messages.

use cel::IdedExpr;
use cel::common::ast::{CallExpr, Expr, LiteralValue, operators};

use super::syntax::{Macro, get_macro_body};
use super::values::to_json;

/// Returns source text for `tree`. Map literals are elided.
pub fn format_expression(tree: &IdedExpr) -> String {
    match &tree.expr {
        Expr::Ident(name) => name.clone(),
        Expr::Select(select) if select.test => format!("has({}.{})", format_operand(&select.operand), select.field),
        Expr::Select(select) => format!("{}.{}", format_operand(&select.operand), select.field),
        Expr::List(list) => format!("[{}]", format_list(&list.elements)),
        Expr::Call(call) => format_call(call),
        Expr::Comprehension(comprehension) => {
            let body = get_macro_body(comprehension).map_or("…".to_owned(), format_expression);
            format!(
                "{}.{}({}, {body})",
                format_operand(&comprehension.iter_range),
                Macro::from_comprehension(comprehension).as_str(),
                comprehension.iter_var
            )
        }
        Expr::Literal(LiteralValue::Null) => "null".to_owned(),
        Expr::Literal(literal) => cel::Value::try_from(literal.to_val().as_ref())
            .map_or("…".to_owned(), |value| to_json(&value).to_string()),
        Expr::Map(_) | Expr::Struct(_) | Expr::Unspecified => "{…}".to_owned(),
    }
}

fn format_call(call: &CallExpr) -> String {
    let name = call.func_name.as_str();
    match (&call.target, call.args.as_slice()) {
        (Some(target), args) => format!("{}.{name}({})", format_operand(target), format_list(args)),
        (None, [list, index]) if name == operators::INDEX => {
            format!("{}[{}]", format_operand(list), format_expression(index))
        }
        (None, [test, then, otherwise]) if name == operators::CONDITIONAL => {
            format!("{} ? {} : {}", format_operand(test), format_operand(then), format_operand(otherwise))
        }
        (None, [left, right]) if is_infix(name) => {
            format!("{} {} {}", format_operand(left), name.trim_matches(['_', '@']), format_operand(right))
        }
        (None, [operand]) if name.ends_with('_') => {
            format!("{}{}", name.trim_end_matches('_'), format_operand(operand))
        }
        (None, args) => format!("{name}({})", format_list(args)),
    }
}

fn is_infix(name: &str) -> bool {
    name.starts_with(['_', '@']) && name != operators::INDEX
}

/// Formats `tree`, in parentheses if it is an infix operation.
fn format_operand(tree: &IdedExpr) -> String {
    match &tree.expr {
        Expr::Call(call) if is_infix(&call.func_name) => format!("({})", format_expression(tree)),
        _ => format_expression(tree),
    }
}

fn format_list(trees: &[IdedExpr]) -> String {
    trees.iter().map(format_expression).collect::<Vec<_>>().join(", ")
}
