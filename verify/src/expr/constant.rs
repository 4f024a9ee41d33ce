//! Detects logical expressions that have the same value for all evidence, such as `a != "x" || a != "y"`.

use cel::IdedExpr;

/// The number of partial assignments after which a formula is assumed not to be constant.
const MAX_ASSIGNMENT_COUNT: usize = 4096;

/// A propositional formula over comparisons of subexpressions with literals.
#[derive(Clone, Debug)]
pub enum Formula {
    Constant(bool),
    /// `subject == literal`. Any other condition is its own subject, compared with `true`.
    Equals {
        /// Has no node ids, so that equal source text compares equal.
        subject: Box<IdedExpr>,
        literal: String,
        /// The number of values that `subject` can have, if it is finite.
        value_count: Option<usize>,
    },
    /// `if [0] then [1] else [2]`.
    Conditional(Box<[Self; 3]>),
}

/// Subjects and their assigned literals. `None` is any value other than the literals in the formula.
type Assignment<'a> = Vec<(&'a IdedExpr, Option<&'a str>)>;

impl Formula {
    pub fn build_conditional(condition: Self, then: Self, otherwise: Self) -> Self {
        Self::Conditional(Box::new([condition, then, otherwise]))
    }

    pub fn and(self, other: Self) -> Self {
        Self::build_conditional(self, other, Self::Constant(false))
    }

    pub fn or(self, other: Self) -> Self {
        Self::build_conditional(self, Self::Constant(true), other)
    }

    pub fn negate(self) -> Self {
        Self::build_conditional(self, Self::Constant(false), Self::Constant(true))
    }

    /// Returns the value of the formula if it is the same under every assignment.
    pub fn find_constant_value(&self) -> Option<bool> {
        let can_be = |target| self.can_evaluate_to(target, &mut Vec::new(), &mut { MAX_ASSIGNMENT_COUNT });
        [true, false].into_iter().find(|&value| !can_be(!value))
    }

    fn can_evaluate_to<'a>(&'a self, target: bool, assignment: &mut Assignment<'a>, budget: &mut usize) -> bool {
        let (subject, value_count) = match self.evaluate(assignment) {
            Ok(value) => return value == target,
            Err(_) if *budget == 0 => return true,
            Err(unassigned) => unassigned,
        };
        *budget -= 1;
        let mut candidates = Vec::new();
        self.collect_literals(subject, &mut candidates);
        if value_count != Some(candidates.len()) {
            candidates.push(None);
        }
        candidates.into_iter().any(|candidate| {
            assignment.push((subject, candidate));
            let is_possible = self.can_evaluate_to(target, assignment, budget);
            assignment.pop();
            is_possible
        })
    }

    /// Returns the value, or else the first subject that needs an assignment, with its `value_count`.
    fn evaluate(&self, assignment: &Assignment) -> Result<bool, (&IdedExpr, Option<usize>)> {
        match self {
            Self::Constant(value) => Ok(*value),
            Self::Equals { subject, literal, value_count } => {
                let assigned = assignment.iter().find(|(other, _)| *other == &**subject);
                assigned.map(|(_, value)| *value == Some(literal)).ok_or((subject, *value_count))
            }
            Self::Conditional(parts) => parts[if parts[0].evaluate(assignment)? { 1 } else { 2 }].evaluate(assignment),
        }
    }

    fn collect_literals<'a>(&'a self, target: &IdedExpr, literals: &mut Vec<Option<&'a str>>) {
        match self {
            Self::Equals { subject, literal, .. } if **subject == *target && !literals.contains(&Some(literal)) => {
                literals.push(Some(literal));
            }
            Self::Conditional(parts) => parts.iter().for_each(|part| part.collect_literals(target, literals)),
            _ => {}
        }
    }
}
