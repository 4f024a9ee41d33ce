//! Traverses CEL syntax trees.

use cel::IdedExpr;
use cel::common::ast::{CallExpr, ComprehensionExpr, EntryExpr, Expr, LiteralValue, operators};

/// The macro that the parser expanded into a comprehension.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Macro {
    All,
    Exists,
    ExistsOne,
    Filter,
    Map,
}

impl Macro {
    /// Identifies the macro from the structure of its expansion.
    pub fn from_comprehension(comprehension: &ComprehensionExpr) -> Self {
        let step = match &comprehension.loop_step.expr {
            Expr::Call(call) => call.func_name.as_str(),
            _ => "",
        };
        match (step, &comprehension.accu_init.expr) {
            (operators::LOGICAL_AND, _) => Self::All,
            (operators::LOGICAL_OR, _) => Self::Exists,
            (_, Expr::Literal(_)) => Self::ExistsOne,
            (operators::CONDITIONAL, _) => Self::Filter,
            _ => Self::Map,
        }
    }

    /// Returns the name of the macro in source text.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::All => operators::ALL,
            Self::Exists => operators::EXISTS,
            Self::ExistsOne => operators::EXISTS_ONE,
            Self::Filter => operators::FILTER,
            Self::Map => operators::MAP,
        }
    }
}

/// Returns the second argument of a macro.
pub fn get_macro_body(comprehension: &ComprehensionExpr) -> Option<&IdedExpr> {
    let Expr::Call(step) = &comprehension.loop_step.expr else { return None };
    match Macro::from_comprehension(comprehension) {
        Macro::All | Macro::Exists => step.args.get(1),
        Macro::ExistsOne | Macro::Filter => step.args.first(),
        Macro::Map => match &step.args.get(1)?.expr {
            Expr::List(appended) => appended.elements.first(),
            _ => None,
        },
    }
}

/// Returns the predicate of a macro, and the element that `filter` or `map` appends to its result.
pub fn get_macro_parts(comprehension: &ComprehensionExpr) -> (Option<&IdedExpr>, Option<&IdedExpr>) {
    let step = &comprehension.loop_step;
    let get_operand = |tree, index| get_children(tree).get(index).copied();
    let get_element = |addition| get_operand(get_operand(addition, 1)?, 0);
    match Macro::from_comprehension(comprehension) {
        Macro::All | Macro::Exists => (get_operand(step, 1), None),
        Macro::ExistsOne => (get_operand(step, 0), None),
        Macro::Filter => (get_operand(step, 0), get_operand(step, 1).and_then(get_element)),
        Macro::Map => (None, get_element(step)),
    }
}

/// Returns the text of a string literal.
pub fn get_string_literal(tree: &IdedExpr) -> Option<&str> {
    if let Expr::Literal(LiteralValue::String(text)) = &tree.expr { Some(text.inner()) } else { None }
}

/// Returns a copy of `tree` with every node id set to 0, so that equal source text gives equal trees.
pub fn strip_ids(tree: &IdedExpr) -> IdedExpr {
    fn clear_ids(tree: &mut IdedExpr) {
        tree.id = 0;
        match &mut tree.expr {
            Expr::Comprehension(comprehension) => {
                let ComprehensionExpr { accu_init, loop_cond, result, .. } = &mut **comprehension;
                [accu_init, loop_cond, result].into_iter().for_each(clear_ids);
            }
            Expr::Map(map) => map.entries.iter_mut().for_each(|entry| entry.id = 0),
            _ => {}
        }
        get_children_mut(tree).into_iter().for_each(clear_ids);
    }
    let mut copy = tree.clone();
    clear_ids(&mut copy);
    copy
}

/// Returns the variables that `tree` reads, other than the loop variables that it declares.
pub fn list_free_variables(tree: &IdedExpr) -> Vec<&str> {
    match &tree.expr {
        Expr::Ident(name) if !is_accumulator(tree) => vec![name],
        Expr::Comprehension(comprehension) => {
            let in_body = list_free_variables(&comprehension.loop_step).into_iter();
            let in_body = in_body.filter(|name| *name != comprehension.iter_var);
            list_free_variables(&comprehension.iter_range).into_iter().chain(in_body).collect()
        }
        _ => get_children(tree).into_iter().flat_map(list_free_variables).collect(),
    }
}

/// Returns the direct subexpressions of `tree`, in evaluation order.
pub fn get_children(tree: &IdedExpr) -> Vec<&IdedExpr> {
    match &tree.expr {
        Expr::Call(call) => iter_operands(call).collect(),
        Expr::Comprehension(comprehension) => vec![&comprehension.iter_range, &comprehension.loop_step],
        Expr::List(list) => list.elements.iter().collect(),
        Expr::Select(select) => vec![&select.operand],
        Expr::Map(map) => (map.entries.iter())
            .flat_map(|entry| match &entry.expr {
                EntryExpr::MapEntry(entry) => vec![&entry.key, &entry.value],
                EntryExpr::StructField(field) => vec![&field.value],
            })
            .collect(),
        Expr::Unspecified | Expr::Ident(_) | Expr::Literal(_) | Expr::Struct(_) => Vec::new(),
    }
}

/// Whether `tree` is the hidden variable in which a macro accumulates its result.
pub fn is_accumulator(tree: &IdedExpr) -> bool {
    matches!(&tree.expr, Expr::Ident(name) if name.starts_with('@'))
}

/// The mutable form of [`get_children`].
pub fn get_children_mut(tree: &mut IdedExpr) -> Vec<&mut IdedExpr> {
    match &mut tree.expr {
        Expr::Call(call) => call.target.as_deref_mut().into_iter().chain(&mut call.args).collect(),
        Expr::Comprehension(comprehension) => vec![&mut comprehension.iter_range, &mut comprehension.loop_step],
        Expr::List(list) => list.elements.iter_mut().collect(),
        Expr::Select(select) => vec![&mut select.operand],
        Expr::Map(map) => (map.entries.iter_mut())
            .flat_map(|entry| match &mut entry.expr {
                EntryExpr::MapEntry(entry) => vec![&mut entry.key, &mut entry.value],
                EntryExpr::StructField(field) => vec![&mut field.value],
            })
            .collect(),
        Expr::Unspecified | Expr::Ident(_) | Expr::Literal(_) | Expr::Struct(_) => Vec::new(),
    }
}

/// Returns the receiver of `call`, if it has one, then its arguments.
pub fn iter_operands(call: &CallExpr) -> impl Iterator<Item = &IdedExpr> {
    call.target.as_deref().into_iter().chain(&call.args)
}
