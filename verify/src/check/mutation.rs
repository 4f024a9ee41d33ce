//! Resolves a mutant to the change that the runner applies.

use anyhow::{Context, Result, bail, ensure};
use keyless_config::yaml::{self, Node};

use super::mutant::Mutant;
use super::step::Step;
use super::suite::Suite;

/// A change to one file under test, or a replacement for one step.
#[derive(Clone, Debug)]
pub enum Mutation {
    File(FileEdit),
    Step { index: usize, step: Box<Step> },
}

/// Replaces the only occurrence of `find` in `file` with `replace`.
#[derive(Clone, Debug)]
pub struct FileEdit {
    pub file: String,
    pub find: String,
    pub replace: String,
}

impl Mutation {
    /// Resolves a mutant of `suite`. An error means that it is stale: its target is missing, or it changes nothing.
    pub fn from_mutant(suite: &Suite, scenario_name: &str, mutant_name: &str) -> Result<Self> {
        let scenario = &suite.file.scenarios[scenario_name];
        match &scenario.mutants[mutant_name].value {
            Mutant { file: Some(file), find: Some(find), replace: Some(replace), .. } => {
                ensure!(find != replace, "`find` and `replace` are identical: {find:?}");
                Ok(Self::File(FileEdit { file: file.clone(), find: find.clone(), replace: replace.clone() }))
            }
            Mutant { step: Some(step_name), set: Some(path), to: Some(_), .. } => {
                let steps = &scenario.steps;
                let index = steps
                    .iter()
                    .position(|step| step.get_id() == Some(step_name))
                    .or_else(|| step_name.parse().ok().filter(|&index| index < steps.len()))
                    .with_context(|| format!("there is no step `{step_name}`"))?;
                let get_node = |keys: &[&str]| suite.get_scenario_node(keys).context("the mutant is not in the file");
                let mut step_node = get_node(&[scenario_name, "steps", &index.to_string()])?.clone();
                let fields = step_node.get_mut(steps[index].get_kind()).context("the step has no fields")?;
                set_field(fields, path, get_node(&[scenario_name, "mutants", mutant_name, "to"])?)?;
                let step = yaml::parse("the changed step", &step_node.to_string())?;
                Ok(Self::Step { index, step })
            }
            _ => bail!("the mutant has neither `file` nor `step`"),
        }
    }
}

/// Sets the value at the dotted `path` in `step`. The last part of `path` may be a new key, or the end of a list.
fn set_field(step: &mut Node, path: &str, value: &Node) -> Result<()> {
    let mut keys = path.split('.');
    let last_key = keys.next_back().unwrap_or_default();
    let parent =
        keys.try_fold(step, |node, key| node.get_mut(key)).with_context(|| format!("the step has no `{path}`"))?;
    if let Some(current) = parent.get_mut(last_key) {
        ensure!(current.to_json() != value.to_json(), "`{path}` already has the value of `to`");
        current.clone_from(value);
        return Ok(());
    }
    match parent {
        Node::Map(fields) => drop(fields.insert(last_key.to_owned(), value.clone())),
        Node::List(items) if last_key.parse() == Ok(items.len()) => items.push(value.clone()),
        _ => bail!("the step has no `{path}`"),
    }
    Ok(())
}
