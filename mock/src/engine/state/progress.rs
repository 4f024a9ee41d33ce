//! Tracks which turns and attempts of a script have been served in one scope.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use crate::engine::matching::{CompiledScript, RuleMatch};
use crate::problem::{Problem, ProblemKind};

/// A script and its progress.
#[derive(Debug)]
pub(crate) struct ScriptState {
    pub script: Arc<CompiledScript>,
    /// Separates the attempt counters of different states.
    pub namespace_id: u64,
    /// Indexed by rule, then by turn.
    turns: Vec<Vec<TurnProgress>>,
    arrival_count: AtomicUsize,
}

#[derive(Debug, Default)]
struct TurnProgress {
    /// The conversations that requested the turn.
    started_count: AtomicU64,
    /// The conversations that received a reply, or reached the end of `attempts`.
    finished_count: AtomicU64,
}

/// Returns a number that is unique in this process.
pub(crate) fn allocate_namespace_id() -> u64 {
    static NEXT_ID: AtomicU64 = AtomicU64::new(0);
    NEXT_ID.fetch_add(1, Relaxed)
}

impl ScriptState {
    /// Creates a state in which no turn of `script` is used.
    pub fn new(script: Arc<CompiledScript>) -> Arc<Self> {
        let turns = script.rules.iter().map(|rule| rule.turns.iter().map(|_| TurnProgress::default()).collect());
        let turns = turns.collect();
        Arc::new(Self { script, namespace_id: allocate_namespace_id(), turns, arrival_count: AtomicUsize::new(0) })
    }

    /// Returns the next entry of a sequence.
    pub fn take_next_entry(&self) -> Option<RuleMatch> {
        self.script.match_turn(0, self.arrival_count.fetch_add(1, Relaxed))
    }

    /// Records that attempt number `attempt` of a turn was served. `is_reply` is false for a fault.
    pub fn record_attempt(&self, rule_match: RuleMatch, attempt: u64, is_reply: bool) {
        let progress = &self.turns[rule_match.rule_index][rule_match.turn_index];
        let listed_count = self.script.rules[rule_match.rule_index].turns[rule_match.turn_index].count_attempts();
        if attempt == 1 {
            progress.started_count.fetch_add(1, Relaxed);
            self.script.started_rules[rule_match.rule_index].store(true, Relaxed);
        }
        if attempt == listed_count + 1 || (attempt <= listed_count && is_reply) {
            progress.finished_count.fetch_add(1, Relaxed);
        }
    }

    /// Whether a request reached any turn of the rule.
    pub fn is_rule_started(&self, rule_index: usize) -> bool {
        self.turns[rule_index].iter().any(|progress| progress.started_count.load(Relaxed) > 0)
    }

    /// Returns a problem for each unused turn. A rule with no request is included if `includes_unstarted` accepts its
    /// index.
    pub fn list_unused_turns(&self, includes_unstarted: impl Fn(usize) -> bool) -> Vec<Problem> {
        let mut problems = Vec::new();
        for (rule_index, rule) in self.script.rules.iter().enumerate() {
            let is_unstarted = !self.is_rule_started(rule_index);
            if is_unstarted && !includes_unstarted(rule_index) {
                continue;
            }
            for (turn_index, progress) in self.turns[rule_index].iter().enumerate() {
                let turn = &rule.turns[turn_index];
                let format_turn = || format!("turn {} of rule `{}`", turn_index + 1, rule.name);
                let started_count = progress.started_count.load(Relaxed);
                let message = match started_count.saturating_sub(progress.finished_count.load(Relaxed)) {
                    _ if turn.optional => continue,
                    _ if started_count == 0 => format!("no request reached {}", format_turn()),
                    0 => continue,
                    unfinished_count => format!(
                        "{unfinished_count} of {started_count} conversations stopped retrying {}, which replies at attempt {}",
                        format_turn(),
                        turn.count_attempts() + 1
                    ),
                };
                problems.push(Problem { kind: ProblemKind::UnusedTurn, message, is_unstarted });
            }
        }
        problems
    }
}
