//! Orders sessions for printing.

use std::collections::{HashMap, HashSet};

use crate::session::{Header, Log, list_sessions};

/// Returns the sessions in pre-order, with siblings oldest first. `root_ids` limits them to those subtrees.
pub fn sort_sessions<'a>(logs: &'a [Log], root_ids: Option<&HashSet<String>>) -> Vec<(&'a Log, &'a Header)> {
    let sessions = list_sessions(logs);
    let mut children: HashMap<&str, Vec<usize>> = HashMap::new();
    for (index, (_, header)) in sessions.iter().enumerate() {
        if let Some(parent) = &header.parent {
            children.entry(parent).or_default().push(index);
        }
    }
    let ids: HashSet<_> = sessions.iter().map(|(_, header)| &header.id).collect();
    let mut stack: Vec<usize> = (0..sessions.len()).rev().collect();
    stack.retain(|&index| root_ids.is_none_or(|root_ids| root_ids.contains(&sessions[index].1.id)));
    // Children go to the bottom of the stack, so that they are visited even if a corrupt log has a parent cycle.
    stack.sort_by_key(|&index| sessions[index].1.parent.as_ref().is_none_or(|parent| !ids.contains(parent)));

    let (mut ordered, mut visited) = (Vec::new(), HashSet::new());
    while let Some(index) = stack.pop() {
        if visited.insert(index) {
            ordered.push(sessions[index]);
            stack.extend(children.get(sessions[index].1.id.as_str()).into_iter().flatten().rev());
        }
    }
    ordered
}
