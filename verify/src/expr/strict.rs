//! Rewrites syntax trees so that a vacuous or erroneous expression is an error instead of true.

use cel::IdedExpr;
use cel::common::ast::{CallExpr, Expr, ListExpr, LiteralValue, MapExpr, operators};

use super::functions::{CHECK_SIZE, CONFIRM_ABSENCE, REQUIRE_NON_EMPTY, STRICT_EQUALS, STRICT_IN, STRICT_NOT_EQUALS};
use super::syntax::{Macro, get_children_mut, is_accumulator};

/// Returns a copy of `tree` in which these are errors: `all` on an empty collection, an error in an evaluated operand of
/// `||` or `&&`, a misspelt field in `has`, and a comparison of incompatible types. It also limits the size of the
/// values that `+`, list literals and map literals build.
pub fn to_strict(tree: &IdedExpr) -> IdedExpr {
    let mut tree = tree.clone();
    make_strict(&mut tree);
    tree
}

fn make_strict(tree: &mut IdedExpr) {
    get_children_mut(tree).into_iter().for_each(make_strict);
    match &mut tree.expr {
        Expr::Comprehension(comprehension) if Macro::from_comprehension(comprehension) == Macro::All => {
            comprehension.iter_range =
                build_call(REQUIRE_NON_EMPTY, vec![std::mem::take(&mut comprehension.iter_range)]);
        }
        Expr::Select(select) if select.test => {
            let field = IdedExpr { id: 0, expr: Expr::Literal(LiteralValue::String(select.field.clone().into())) };
            let if_absent = build_call(CONFIRM_ABSENCE, vec![(*select.operand).clone(), field]);
            *tree = build_call(operators::CONDITIONAL, vec![std::mem::take(tree), build_boolean(true), if_absent]);
        }
        // A macro's accumulator keeps CEL's semantics, so that `exists` can skip events that lack a field.
        Expr::Call(operation) if operation.args.first().is_some_and(is_accumulator) => {}
        Expr::Call(operation) if operation.func_name == operators::ADD => {
            *tree = build_call(CHECK_SIZE, vec![std::mem::take(tree)])
        }
        Expr::List(ListExpr { elements, .. }) if elements.len() > 1 => {
            *tree = build_call(CHECK_SIZE, vec![std::mem::take(tree)])
        }
        Expr::Map(MapExpr { entries }) if entries.len() > 1 => {
            *tree = build_call(CHECK_SIZE, vec![std::mem::take(tree)])
        }
        Expr::Call(operation) if [operators::LOGICAL_OR, operators::LOGICAL_AND].contains(&&*operation.func_name) => {
            let is_or = operation.func_name == operators::LOGICAL_OR;
            *tree = std::mem::take(&mut operation.args).into_iter().rfold(build_boolean(!is_or), |rest, operand| {
                let (then, otherwise) = if is_or { (build_boolean(true), rest) } else { (rest, build_boolean(false)) };
                build_call(operators::CONDITIONAL, vec![operand, then, otherwise])
            });
        }
        // A type cannot be passed as a function argument.
        Expr::Call(operation) if !operation.args.iter().any(is_type_call) => {
            let strict_function = match &*operation.func_name {
                operators::EQUALS => STRICT_EQUALS,
                operators::NOT_EQUALS => STRICT_NOT_EQUALS,
                operators::IN => STRICT_IN,
                _ => return,
            };
            strict_function.clone_into(&mut operation.func_name);
        }
        _ => {}
    }
}

fn is_type_call(tree: &IdedExpr) -> bool {
    matches!(&tree.expr, Expr::Call(call) if call.func_name == "type")
}

fn build_call(name: &str, args: Vec<IdedExpr>) -> IdedExpr {
    IdedExpr { id: 0, expr: Expr::Call(CallExpr { func_name: name.to_owned(), target: None, args }) }
}

fn build_boolean(value: bool) -> IdedExpr {
    IdedExpr { id: 0, expr: Expr::Literal(LiteralValue::Boolean(value.into())) }
}
