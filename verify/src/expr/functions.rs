//! The functions that expressions can call in addition to CEL's standard library.

use std::sync::{Arc, LazyLock};

use cel::{Context, Env, ExecutionError, ResolveResult, RuntimeOptions, Value};

use super::compare;
use super::values::{from_json, require_available, to_json};

const MAX_ITERATION_COUNT: u64 = 2_000_000;
const MAX_STRING_BYTES: usize = 64 << 20;
const MAX_ELEMENT_COUNT: usize = 1_000_000;

// These names are not valid identifiers, so only `to_strict` can insert calls to them.
pub const REQUIRE_NON_EMPTY: &str = "@require_non_empty";
pub const CONFIRM_ABSENCE: &str = "@confirm_absence";
pub const CHECK_SIZE: &str = "@check_size";
pub const STRICT_EQUALS: &str = "@strict_equals";
pub const STRICT_NOT_EQUALS: &str = "@strict_not_equals";
pub const STRICT_IN: &str = "@strict_in";

static ENVIRONMENT: LazyLock<Arc<Env>> = LazyLock::new(|| {
    let mut environment = Env::stdlib();
    environment.set_options(RuntimeOptions::default().with_max_iterations(MAX_ITERATION_COUNT));
    Arc::new(environment)
});

type Text = Arc<String>;
type List = Arc<Vec<Value>>;

/// Returns a context with all functions registered.
pub fn create_root_context() -> Context<'static, 'static> {
    let mut context = Context::with_env(ENVIRONMENT.clone());
    let registrations = [
        context.add_function(REQUIRE_NON_EMPTY, require_non_empty),
        context.add_function(CONFIRM_ABSENCE, compare::confirm_absence),
        context.add_function(CHECK_SIZE, check_size),
        context.add_function(STRICT_EQUALS, compare::is_equal),
        context.add_function(STRICT_NOT_EQUALS, compare::is_not_equal),
        context.add_function(STRICT_IN, compare::is_member),
        context.add_function("json", parse_json),
        context.add_function("to_json", |value: Value| -> ResolveResult {
            require_available(&value)?;
            check_size(to_json(&value).to_string().into())
        }),
        context.add_function("lines", |text: Text| -> ResolveResult { Ok(text.lines().collect::<Vec<_>>().into()) }),
        context.add_function("captures", find_captures),
        context.add_function("sum", sum_numbers),
        context.add_function("flatten", flatten_lists),
    ];
    assert!(registrations.iter().all(Result::is_ok), "duplicate function name: {registrations:?}");
    context
}

fn require_non_empty(range: Value) -> ResolveResult {
    match &range {
        Value::Opaque(_) => require_available(&range).map(|()| range),
        Value::List(items) if !items.is_empty() => Ok(range),
        Value::Map(fields) if !fields.map.is_empty() => Ok(range),
        _ => Err(ExecutionError::function_error(
            "all",
            "called on an empty list or map; assert `size(…) > 0` first, or write `!….exists(…)`",
        )),
    }
}

/// Returns `value`, or an error if it exceeds a size limit. This stops exponential growth in nested macros.
fn check_size(value: Value) -> ResolveResult {
    let (mut pending, mut element_count, mut size_bytes) = (vec![&value], 0, 0);
    while let Some(element) = pending.pop() {
        element_count += 1;
        match element {
            Value::String(text) => size_bytes += text.len(),
            Value::Bytes(data) => size_bytes += data.len(),
            Value::List(items) => pending.extend(items.iter()),
            Value::Map(fields) => pending.extend(fields.map.values()),
            _ => {}
        }
    }
    let message = match (size_bytes > MAX_STRING_BYTES, element_count > MAX_ELEMENT_COUNT) {
        (true, _) => format!("the total string size exceeds {} MB", MAX_STRING_BYTES >> 20),
        (_, true) => format!("the element count exceeds {MAX_ELEMENT_COUNT}"),
        _ => return Ok(value),
    };
    Err(ExecutionError::function_error("limit", message))
}

fn parse_json(text: Text) -> ResolveResult {
    let value = keyless_mock::model::parse_json_lossy(text.as_bytes())
        .map_err(|error| ExecutionError::function_error("json", error))?;
    Ok(from_json(&value))
}

fn find_captures(text: Text, pattern: Text) -> ResolveResult {
    let regex = regex::Regex::new(&pattern).map_err(|error| ExecutionError::function_error("captures", error))?;
    let group = usize::from(regex.captures_len() > 1);
    let matches = regex.captures_iter(&text).map(|captures| captures.get(group).map_or("", |matched| matched.as_str()));
    Ok(matches.collect::<Vec<_>>().into())
}

fn sum_numbers(numbers: List) -> ResolveResult {
    numbers.iter().try_fold(Value::Int(0), |total, number| match (total, number) {
        (Value::Int(total), Value::Float(number)) => Ok(Value::Float(total as f64 + number)),
        (Value::Float(total), Value::Int(number)) => Ok(Value::Float(total + *number as f64)),
        (total, number) => total + number.clone(),
    })
}

fn flatten_lists(lists: List) -> ResolveResult {
    let mut items = Vec::new();
    for list in lists.iter() {
        let Value::List(list) = list else {
            return Err(ExecutionError::function_error("flatten", "every item must be a list"));
        };
        items.extend(list.iter().cloned());
    }
    check_size(items.into())
}
