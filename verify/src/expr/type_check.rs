//! Checks an expression before a scenario runs: its names, its fields, and whether it can be both true and false.

use std::sync::Arc;

use cel::IdedExpr;
use cel::common::ast::{CallExpr, ComprehensionExpr, Expr, LiteralValue, SelectExpr, operators};
use indexmap::IndexMap;
use keyless_config::suggestion::suggest_alternatives;

use super::constant::Formula;
use super::context::evaluate_constant;
use super::expression::Expression;
use super::syntax::{Macro, get_children, get_macro_parts, get_string_literal, iter_operands, strip_ids};
use super::types::{TextType, ValueType};
use super::unparse::format_expression;

const TYPE_NAMES: [&str; 10] = ["bool", "bytes", "double", "int", "list", "map", "null_type", "string", "type", "uint"];
const TEXT_PREDICATES: [&str; 4] = ["contains", "startsWith", "endsWith", "matches"];
const BOOL: ValueType = ValueType::Bool(None);

/// The variables in scope, with their types.
#[derive(Clone, Debug, Default)]
pub struct TypeEnvironment {
    variables: IndexMap<String, ValueType>,
    /// The `let` bindings whose values do not depend on the scenario.
    constant_names: Vec<String>,
}

/// The type of a subexpression and, if it is a comparison or a logical operation, its formula.
struct Typed {
    value_type: ValueType,
    formula: Option<Formula>,
}

impl From<ValueType> for Typed {
    fn from(value_type: ValueType) -> Self {
        Self { value_type, formula: None }
    }
}

impl From<Formula> for Typed {
    fn from(formula: Formula) -> Self {
        Self { value_type: ValueType::Bool(formula.find_constant_value()), formula: Some(formula) }
    }
}

impl TypeEnvironment {
    /// Adds a variable. Returns an error if `name` is not an identifier or is already declared.
    pub fn declare_variable(&mut self, name: &str, value_type: ValueType) -> Result<(), String> {
        let parsed = Expression::try_from(name.to_owned());
        if !parsed.is_ok_and(|expression| expression.tree.expr == Expr::Ident(name.to_owned())) {
            return Err(format!("`{name}` is not an identifier; use letters, digits and `_`, and no CEL keyword"));
        }
        match self.variables.insert(name.to_owned(), value_type) {
            Some(_) => Err(format!("the name `{name}` is already declared; choose another")),
            None => Ok(()),
        }
    }

    /// Checks `expression`, and declares `name` with its type.
    pub fn declare_binding(&mut self, name: &str, expression: &Expression) -> Result<(), String> {
        let value_type = self.check_value(expression)?;
        if !self.reads_evidence(expression) {
            self.constant_names.push(name.to_owned());
        }
        self.declare_variable(name, value_type)
    }

    /// Checks an expression of any type, and returns its type.
    pub fn check_value(&self, expression: &Expression) -> Result<ValueType, String> {
        self.infer_type(&expression.tree).map(|typed| typed.value_type)
    }

    /// Checks a condition, which must be a boolean that depends on the evidence.
    pub fn check_condition(&self, expression: &Expression) -> Result<(), String> {
        let value_type = self.check_value(expression)?;
        match (&value_type, value_type.describe_kind()) {
            (ValueType::Bool(Some(value)), _) => Err(format!("this expression is never {}", !value)),
            (_, Some(kind)) if kind != "a boolean" => Err(format!("a condition must be a boolean, but this is {kind}")),
            _ if !self.reads_evidence(expression) => Err("this expression reads no evidence".to_owned()),
            _ => Ok(()),
        }
    }

    fn reads_evidence(&self, expression: &Expression) -> bool {
        let is_evidence = |name: &str| {
            self.variables.contains_key(name) && !self.constant_names.iter().any(|constant| constant == name)
        };
        expression.list_variables().into_iter().any(is_evidence)
    }

    fn infer_type(&self, tree: &IdedExpr) -> Result<Typed, String> {
        if let Expr::Comprehension(comprehension) = &tree.expr {
            return self.infer_macro(comprehension).map(Typed::from);
        }
        let children =
            get_children(tree).into_iter().map(|child| self.infer_type(child)).collect::<Result<Vec<_>, _>>()?;
        let mut child_types = children.iter().map(|child| child.value_type.clone());
        let value_type = match &tree.expr {
            Expr::Call(call) => return infer_call(tree, call, &children),
            Expr::Ident(name) => self.get_variable_type(name)?,
            Expr::Select(SelectExpr { operand, field, test: false }) => {
                get_field_type(operand, &children[0].value_type, field)?
            }
            Expr::Select(select) => infer_presence(&select.operand, &children[0].value_type, &select.field)?,
            Expr::List(_) => {
                ValueType::List(Arc::new(child_types.fold(ValueType::Nothing, |all, item| all.join(&item))))
            }
            Expr::Map(_) => {
                let keys = get_children(tree).into_iter().step_by(2).map(get_string_literal);
                let fields = keys.zip(child_types.by_ref().skip(1).step_by(2)).map(|(key, value)| Some((key?, value)));
                fields.collect::<Option<Vec<_>>>().map_or(ValueType::Any, ValueType::from_fields)
            }
            Expr::Literal(LiteralValue::Null) => ValueType::Null,
            Expr::Literal(LiteralValue::Boolean(value)) => ValueType::Bool(Some(**value)),
            Expr::Literal(LiteralValue::Bytes(_)) | Expr::Struct(_) | Expr::Unspecified => ValueType::Any,
            Expr::Literal(LiteralValue::String(text)) => ValueType::from_literal(text.inner()),
            Expr::Literal(_) | Expr::Comprehension(_) => ValueType::Number { is_unsigned: false },
        };
        Ok(value_type.into())
    }

    fn get_variable_type(&self, name: &str) -> Result<ValueType, String> {
        match self.variables.get(name) {
            Some(value_type) => Ok(value_type.clone()),
            None if TYPE_NAMES.contains(&name) => Ok(ValueType::Any),
            None => Err(format!(
                "unknown name `{name}`; {}",
                suggest_alternatives(name, self.variables.keys().map(String::as_str))
            )),
        }
    }

    fn infer_macro(&self, comprehension: &ComprehensionExpr) -> Result<ValueType, String> {
        let item_type = self.infer_type(&comprehension.iter_range)?.value_type.get_item_type();
        let mut inner = self.clone();
        inner.variables.insert(comprehension.iter_var.clone(), item_type);
        let (predicate, element) = get_macro_parts(comprehension);
        // With this predicate, the result does not depend on the items.
        let vacuous_value = Macro::from_comprehension(comprehension) == Macro::All;
        if let Some(predicate) = predicate
            && matches!(inner.infer_type(predicate)?.value_type, ValueType::Bool(Some(value)) if value == vacuous_value)
        {
            return Err(format!("`{}` is never {}", format_expression(predicate), !vacuous_value));
        }
        element.map_or(Ok(BOOL), |element| Ok(ValueType::List(Arc::new(inner.infer_type(element)?.value_type))))
    }
}

/// Returns the type of `owner.name`.
fn get_field_type(owner: &IdedExpr, owner_type: &ValueType, name: &str) -> Result<ValueType, String> {
    let format_error = |hint: String| format!("`{}` has no field `{name}`; {hint}", format_expression(owner));
    match owner_type.strip_nullable() {
        ValueType::Struct(fields) => match fields.get(name) {
            Some(field) => Ok(field.value_type.clone()),
            None => Err(format_error(suggest_alternatives(name, fields.keys().map(String::as_str)))),
        },
        ValueType::Map { key, value } => {
            key.check_literal(name).map(|()| ValueType::clone(value)).map_err(format_error)
        }
        other => other.describe_kind().map_or(Ok(ValueType::Any), |kind| Err(format_error(format!("it is {kind}")))),
    }
}

/// Returns the type of `has(owner.name)` and of `"name" in owner`.
fn infer_presence(owner: &IdedExpr, owner_type: &ValueType, name: &str) -> Result<ValueType, String> {
    let field_type = get_field_type(owner, owner_type, name)?;
    match owner_type.strip_nullable() {
        ValueType::Struct(fields) if fields[name].is_required => match field_type {
            ValueType::Nullable(_) => {
                let owner = format_expression(owner);
                Err(format!(
                    "`{owner}` always has the field `{name}`, which may be null; write `{owner}.{name} != null`"
                ))
            }
            _ => Ok(ValueType::Bool(Some(true))),
        },
        _ => Ok(BOOL),
    }
}

fn infer_call(tree: &IdedExpr, call: &CallExpr, children: &[Typed]) -> Result<Typed, String> {
    let trees: Vec<_> = iter_operands(call).collect();
    let types: Vec<_> = children.iter().map(|child| &child.value_type).collect();
    let mut formulas = trees.iter().zip(children).map(|(tree, child)| get_formula(tree, child));
    let describe_error = |reason: String| format!("`{}` is vacuous: {reason}", format_expression(tree));
    let is_literal_only = trees.iter().all(|operand| matches!(operand.expr, Expr::Literal(_)));
    if let Some(value) = is_literal_only.then(|| evaluate_constant(tree)).flatten() {
        return Ok(ValueType::Bool(Some(value)).into());
    }
    let value_type = match (call.func_name.as_str(), types.as_slice()) {
        (operators::LOGICAL_AND, _) => return Ok(formulas.fold(Formula::Constant(true), Formula::and).into()),
        (operators::LOGICAL_OR, _) => return Ok(formulas.fold(Formula::Constant(false), Formula::or).into()),
        (operators::LOGICAL_NOT, [_]) => return Ok(get_formula(trees[0], &children[0]).negate().into()),
        (operators::CONDITIONAL, [_, ValueType::Bool(_), ValueType::Bool(_)]) => {
            let [condition, then, otherwise] = std::array::from_fn(|_| formulas.next().expect("there are 3 operands"));
            return Ok(Formula::build_conditional(condition, then, otherwise).into());
        }
        (operators::CONDITIONAL, [_, then, otherwise]) => then.join(otherwise),
        (name @ (operators::EQUALS | operators::NOT_EQUALS), [left, right]) => {
            left.check_comparable(right).map_err(describe_error)?;
            let formula = build_equality((trees[0], left), (trees[1], right));
            return Ok(if name == operators::EQUALS { formula } else { formula.negate() }.into());
        }
        (operators::IN, [item, range]) => return infer_membership(&trees, item, range).map_err(describe_error),
        (operators::LESS | operators::LESS_EQUALS | operators::GREATER | operators::GREATER_EQUALS, [left, right]) => {
            ValueType::Bool(find_constant_ordering(&call.func_name, (trees[0], left), (trees[1], right)))
        }
        (operators::INDEX, [owner, _]) => match (owner.strip_nullable(), get_string_literal(trees[1])) {
            (ValueType::List(item), None) | (ValueType::Map { value: item, .. }, None) => ValueType::clone(item),
            (_, Some(name)) => get_field_type(trees[0], owner, name)?,
            _ => ValueType::Any,
        },
        (operators::ADD, [left @ ValueType::List(_), right]) => left.join(right),
        (operators::ADD, [ValueType::Text(_), _]) | ("string" | "to_json", _) => ValueType::TEXT,
        ("size", _) => ValueType::Number { is_unsigned: true },
        ("lines" | "captures", _) => ValueType::List(Arc::new(ValueType::TEXT)),
        ("flatten", [lists]) => lists.get_item_type(),
        (name, [receiver, _]) if TEXT_PREDICATES.contains(&name) => match get_string_literal(trees[1]) {
            Some(argument) => infer_text_predicate(name, receiver, argument).map_err(describe_error)?,
            None => BOOL,
        },
        _ => ValueType::Any,
    };
    Ok(value_type.into())
}

/// Returns the formula of a boolean operand.
fn get_formula(tree: &IdedExpr, typed: &Typed) -> Formula {
    match (&typed.value_type, &typed.formula) {
        (ValueType::Bool(Some(value)), _) => Formula::Constant(*value),
        (_, Some(formula)) => formula.clone(),
        _ => Formula::Equals { subject: Box::new(strip_ids(tree)), literal: "true".to_owned(), value_count: None },
    }
}

type Operand<'a> = (&'a IdedExpr, &'a ValueType);

fn build_equality(left: Operand, right: Operand) -> Formula {
    let is_literal = |(tree, _): Operand| matches!(tree.expr, Expr::Literal(_));
    let ((subject, subject_type), (other, _)) = if is_literal(left) { (right, left) } else { (left, right) };
    let value_count = match subject_type {
        ValueType::Text(TextType::Enum(values)) => Some(values.len()),
        ValueType::Bool(_) => Some(2),
        _ => None,
    };
    let (subject, other) = (strip_ids(subject), strip_ids(other));
    let is_never_null = subject_type.describe_kind().is_some() && !matches!(subject_type, ValueType::Nullable(_));
    match &other.expr {
        _ if subject == other => Formula::Constant(true),
        Expr::Literal(LiteralValue::Null) if is_never_null => Formula::Constant(false),
        Expr::Literal(_) => {
            // 1 and 1.0 are equal in CEL.
            let literal =
                get_number_literal(&other).map_or_else(|| format_expression(&other), |number| number.to_string());
            Formula::Equals { subject: Box::new(subject), literal, value_count }
        }
        _ => {
            let call = CallExpr { func_name: operators::EQUALS.to_owned(), target: None, args: vec![subject, other] };
            get_formula(&IdedExpr { id: 0, expr: Expr::Call(call) }, &BOOL.into())
        }
    }
}

fn infer_membership(trees: &[&IdedExpr], item_type: &ValueType, range_type: &ValueType) -> Result<Typed, String> {
    if let (Some(name), ValueType::Struct(_)) = (get_string_literal(trees[0]), range_type.strip_nullable()) {
        return infer_presence(trees[1], range_type, name).map(Typed::from);
    }
    item_type.check_comparable(&range_type.get_item_type())?;
    let Expr::List(list) = &trees[1].expr else { return Ok(BOOL.into()) };
    let equalities =
        list.elements.iter().map(|element| build_equality((trees[0], item_type), (element, &ValueType::Any)));
    Ok(equalities.fold(Formula::Constant(false), Formula::or).into())
}

/// Returns the value of an ordering comparison if it is constant, as in `size(list) >= 0`.
fn find_constant_ordering(operator: &str, left: Operand, right: Operand) -> Option<bool> {
    let accepts_equal = [operators::LESS_EQUALS, operators::GREATER_EQUALS].contains(&operator);
    if strip_ids(left.0) == strip_ids(right.0) {
        return Some(accepts_equal);
    }
    let is_greater = [operators::GREATER, operators::GREATER_EQUALS].contains(&operator);
    let (larger, smaller) = if is_greater { (left, right) } else { (right, left) };
    let is_unsigned = |(_, value_type): Operand| matches!(value_type, ValueType::Number { is_unsigned: true });
    match (get_number_literal(larger.0), get_number_literal(smaller.0)) {
        (_, Some(bound)) if is_unsigned(larger) && (bound < 0.0 || (bound == 0.0 && accepts_equal)) => Some(true),
        (Some(bound), _) if is_unsigned(smaller) && (bound < 0.0 || (bound == 0.0 && !accepts_equal)) => Some(false),
        _ => None,
    }
}

fn get_number_literal(tree: &IdedExpr) -> Option<f64> {
    matches!(tree.expr, Expr::Literal(_)).then(|| format_expression(tree).parse().ok())?
}

/// Checks `receiver.function(argument)`, where `function` is one of [`TEXT_PREDICATES`].
fn infer_text_predicate(function: &str, receiver: &ValueType, argument: &str) -> Result<ValueType, String> {
    let (prefix, suffix) = match function {
        "startsWith" => ("^", ""),
        "endsWith" => ("", "$"),
        _ => ("", ""),
    };
    let pattern = if function == "matches" {
        argument.to_owned()
    } else {
        format!("{prefix}{}{suffix}", regex::escape(argument))
    };
    match receiver.strip_nullable() {
        ValueType::Text(TextType::Enum(values)) => {
            let regex = regex::Regex::new(&pattern).map_err(|error| error.to_string())?;
            if !values.iter().any(|value| regex.is_match(value)) {
                return Err(format!(
                    "the argument matches none of {}",
                    Vec::from_iter(values.iter().cloned()).join(", ")
                ));
            }
        }
        ValueType::Text(TextType::Constrained { forbidden, rule }) if function != "matches" => {
            let get_padding = |anchor: &str| if anchor.is_empty() { "0" } else { "" };
            if forbidden.is_match(&format!("{}{argument}{}", get_padding(prefix), get_padding(suffix))) {
                return Err(rule.clone());
            }
        }
        _ => {}
    }
    let matches_any_text =
        argument.is_empty() || (function == "matches" && [".*", "^", "$", "^.*"].contains(&argument));
    Ok(ValueType::Bool(matches_any_text.then_some(true)))
}
