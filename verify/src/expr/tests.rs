//! Tests of expression evaluation and of failure explanations.

use serde_json::json;

use super::{Evaluator, Expression};

fn parse_expression(source: &str) -> Expression {
    Expression::try_from(source.to_owned()).unwrap()
}

fn create_evaluator(expression: &Expression) -> Evaluator<'static> {
    let evidence = json!({"turn": {
        "exit": 0, "text": "Done.", "none": [], "logs": "missing", "usage": {"input": 3, "output": 23},
        "events": [{"type": "session"}, {"type": "status", "phase": "start"}],
    }});
    Evaluator::new(evidence.as_object().unwrap(), [expression])
}

fn evaluate_condition(source: &str) -> Result<bool, String> {
    let expression = parse_expression(source);
    create_evaluator(&expression).evaluate_condition(&expression)
}

fn explain_false(source: &str) -> Vec<String> {
    let expression = parse_expression(source);
    let operands = create_evaluator(&expression).explain_false(&expression);
    operands.into_iter().map(|operand| format!("{} = {}", operand.expression, operand.value)).collect()
}

#[test]
fn valid_expressions_follow_standard_cel() {
    for source in [
        "turn.exit == 0 && turn.text == 'Done.'",
        "turn.exit == 1 || turn.usage.input + 20 == turn.usage.output",
        "turn.events.exists(e, e.phase == 'start')",
        "turn.events.all(e, has(e.type))",
        "turn.events.map(e, e.type) + ['x'] == ['session', 'status', 'x']",
        "!has(turn.absent) || turn.absent == 1",
        "json('{\"a\":[1]}').a[0] == 1 && to_json({'b': 1, 'a': 2}) == '{\"a\":2,\"b\":1}'",
        "lines('a\\r\\nb\\n') == ['a', 'b'] && captures('a1 a2', 'a(.)') == ['1', '2']",
        "1 == 1.0 && [1] == [1.0] && turn.text != null && null != turn.none && type(turn.text) == string",
        "2 in [null, 'a', 2.0] && !('a' in turn.none) && !('a' in [null]) && 'input' in turn.usage",
        "sum([1, 2]) == 3 && sum([1, 0.5]) == 1.5 && flatten([[1], [], [2]]) == [1, 2]",
    ] {
        assert_eq!(evaluate_condition(source), Ok(true), "{source}");
        assert_eq!(evaluate_condition(&format!("!({source})")), Ok(false), "{source}");
    }
}

#[test]
fn invalid_expressions_are_errors() {
    for (source, reason) in [
        ("turn.usage.inptu == 3", "`turn.usage` has no field `inptu`; did you mean `input`?"),
        ("turn.usage.inptu == 3 || true", "no field `inptu`"),
        ("!(turn.usage.inptu == 3 && false)", "no field `inptu`"),
        ("turn.none.all(x, x == 1)", "empty list or map"),
        ("turn.events.exists(e, turn.none.all(x, x == 1))", "empty list or map"),
        ("turn.text", "must be true or false, but is \"Done.\""),
        ("turn.none[0] == 1", "there is no `turn.none[0]`: the list's size is 0"),
        ("turn.exit != '1'", "a number never equals a string"),
        ("!(turn.events == 'session')", "a list never equals a string"),
        ("!('error' in turn.events)", "a string never equals a map"),
        ("!turn.events.exists(e, e == 'error')", "a map never equals a string"),
        ("!(3 in turn.usage)", "a number never equals a string"),
        ("!('x' in turn.text)", "use `contains`"),
        ("size(turn.sessions) == 0", "its session logs are missing"),
    ] {
        let message = evaluate_condition(source).unwrap_err();
        assert!(message.contains(reason), "{source}: {message}");
    }
    assert!(evaluate_condition("false || turn.text").is_err());
    assert!(evaluate_condition("'3' > 2").is_err());
}

#[test]
fn false_expression_reports_deciding_operands() {
    assert_eq!(explain_false("turn.exit == 0 && turn.text == 'No'"), ["turn.text = \"Done.\""]);
    assert_eq!(
        explain_false("turn.usage.input > turn.usage.output"),
        ["turn.usage.input = 3", "turn.usage.output = 23"]
    );
    assert_eq!(explain_false("turn.events.all(e, e.type == 'session')"), ["e = turn.events[1]", "e.type = \"status\""]);
    assert_eq!(explain_false("size(turn.none.filter(x, x > 1)) == 1"), ["size(turn.none.filter(x, x > 1)) = 0"]);
}

#[test]
fn size_and_depth_limits_are_enforced() {
    let doubling = format!("size(['ab']{}) == 1", ".map(a, a + a + a + a + a + a + a + a)".repeat(12));
    assert!(evaluate_condition(&doubling).unwrap_err().contains("string size exceeds"));
    assert!(Expression::try_from(format!("1{}", " + 1".repeat(500))).is_err());
    assert!(Expression::try_from(format!("{}1{}", "[".repeat(2000), "]".repeat(2000))).is_err());
}
