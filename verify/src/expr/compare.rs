//! Strict `==`, `!=`, `in` and `has`. In standard CEL, values of different types are unequal, so a negated comparison
//! of the wrong types is always true. Here it is an error.

use cel::{ExecutionError, Value};

use super::values::{get_unavailability, require_available};

type BoolResult = Result<bool, ExecutionError>;

/// A shorter name is too often one edit away from an unrelated name.
const MIN_MISSPELLING_LENGTH: usize = 4;

/// Implements `==`.
pub fn is_equal(left: Value, right: Value) -> BoolResult {
    compare_values("==", &left, &right)
}

/// Implements `!=`.
pub fn is_not_equal(left: Value, right: Value) -> BoolResult {
    compare_values("!=", &left, &right).map(|is_equal| !is_equal)
}

fn compare_values(operator: &str, left: &Value, right: &Value) -> BoolResult {
    // `== null` tests whether a file has no text.
    if let (Value::Null, other) | (other, Value::Null) = (left, right) {
        return Ok(*other == Value::Null || get_unavailability(other).is_some());
    }
    require_available(left).and(require_available(right))?;
    check_comparable_types(operator, left, [right])?;
    Ok(left == right)
}

/// Implements `in`.
pub fn is_member(item: Value, range: Value) -> BoolResult {
    require_available(&item)?;
    let items = match &range {
        Value::Map(fields) => fields.map.keys().map(Value::from).collect::<Vec<_>>().into(),
        Value::List(items) => require_available(&range).map(|()| items.clone())?,
        _ => {
            require_available(&range)?;
            return Err(ExecutionError::function_error(
                "in",
                "the right operand must be a list or a map; for a string, use `contains`",
            ));
        }
    };
    check_comparable_types("in", &item, items.iter())?;
    let is_present = items.contains(&item);
    if let (false, Value::String(path), Value::Map(files)) = (is_present, &item, &range) {
        check_absent_path(path, files).map_err(|reason| ExecutionError::function_error("in", reason))?;
    }
    Ok(is_present)
}

/// Returns an error if `path` is not a key of `files`, but refers to something that exists there.
fn check_absent_path(path: &str, files: &cel::objects::Map) -> Result<(), String> {
    let is_under = |child: &str, parent: &str| child.strip_prefix(parent).is_some_and(|rest| rest.starts_with('/'));
    let may_need_normalizing = path.starts_with(['/', '.']);
    for (key, value) in files.map.iter().map(|(key, value)| (key.to_string(), value)) {
        if is_under(&key, path.trim_end_matches('/')) {
            return Err(format!(
                "{path:?} is a directory, and only files are keys; write `exists(p, p.startsWith(…))`"
            ));
        } else if may_need_normalizing && path.ends_with(&format!("/{key}")) {
            return Err(format!("keys are relative paths; write {key:?} instead of {path:?}"));
        } else if is_under(path, &key) {
            get_unavailability(value).map_or(Ok(()), |reason| Err(reason.to_owned()))?;
        }
    }
    Ok(())
}

/// Evaluates `has(owner.name)` when the field is absent: false, or an error if `name` misspells a present field.
pub fn confirm_absence(owner: Value, name: std::sync::Arc<String>) -> BoolResult {
    let Value::Map(fields) = &owner else { return require_available(&owner).map(|()| false) };
    match fields.map.keys().map(ToString::to_string).find(|field| is_misspelling(&name, field)) {
        Some(field) => Err(ExecutionError::function_error(
            "has",
            format!("there is no field `{name}`; did you mean `{field}`? For an exact test, write `\"{name}\" in …`"),
        )),
        None => Ok(false),
    }
}

/// Whether two names differ only in case and `_`, by two swapped letters, or by one letter that is not a plural `s`.
fn is_misspelling(name: &str, field: &str) -> bool {
    let normalize = |text: &str| text.replace(['_', '-'], "").to_lowercase().into_bytes();
    let mut pair = [normalize(name), normalize(field)];
    pair.sort_by_key(Vec::len);
    let [shorter, longer] = &pair;
    let index = shorter.iter().zip(longer).take_while(|(left, right)| left == right).count();
    match (&shorter[index..], &longer[index..]) {
        ([], []) => true,
        _ if shorter.len() < MIN_MISSPELLING_LENGTH => false,
        ([], [b's' | b'0'..=b'9']) => false,
        (rest, [_, longer_rest @ ..]) if rest == longer_rest => true,
        ([a, b, rest @ ..], [c, d, longer_rest @ ..]) => (a, b, rest) == (d, c, longer_rest),
        _ => false,
    }
}

/// Returns an error if no item of `others` has the type of `value`. Null is comparable with every type.
fn check_comparable_types<'v>(
    operator: &str,
    value: &Value,
    others: impl IntoIterator<Item = &'v Value>,
) -> Result<(), ExecutionError> {
    let mut others = others.into_iter().filter_map(describe_type).peekable();
    match (describe_type(value), others.peek().copied()) {
        (Some(left), Some(right)) if others.all(|other| other != left) => Err(ExecutionError::function_error(
            operator,
            format!("{left} never equals {right}; if the type varies, test `type(…)` first"),
        )),
        _ => Ok(()),
    }
}

fn describe_type(value: &Value) -> Option<&'static str> {
    Some(match value {
        Value::Bool(_) => "a boolean",
        Value::Int(_) | Value::UInt(_) | Value::Float(_) => "a number",
        Value::String(_) => "a string",
        Value::List(_) => "a list",
        Value::Map(_) => "a map",
        _ => return None,
    })
}
