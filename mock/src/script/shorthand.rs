//! Scripts written as a list of behaviour names.

use std::path::{Path, PathBuf};

use super::behaviour::{Behaviour, CONNECTION_REFUSED_ERROR};
use super::definition::{Script, ScriptError};
use super::rule::Rule;
use super::turn::Turn;

impl Script {
    /// Parses behaviour names such as `rate_limit,success`, or loads a file relative to `base_directory`.
    pub fn from_argument(names_or_file: &str, base_directory: &Path) -> Result<Self, ScriptError> {
        match Self::find_file(names_or_file, base_directory) {
            Some(path) => Ok(Self::from_file(&path)?),
            None => Self::from_names(names_or_file),
        }
    }

    /// Returns the path that `argument` names, or `None` if it is a list of behaviours.
    pub(crate) fn find_file(argument: &str, base_directory: &Path) -> Option<PathBuf> {
        let path = base_directory.join(argument);
        let is_file = argument.contains(['.', '/']) || (parse_behaviours(argument).is_err() && path.is_file());
        is_file.then_some(path)
    }

    /// Creates a script with one rule. Each fault in `names` is an attempt of the next turn, and the last name repeats.
    pub fn from_names(names: &str) -> Result<Self, ScriptError> {
        let (delays_listening, behaviours) = parse_behaviours(names)?;
        let mut turns = Vec::new();
        let mut attempts = Vec::new();
        for (index, &behaviour) in behaviours.iter().enumerate() {
            if behaviour.is_reply() || index + 1 == behaviours.len() {
                turns.push(Turn { attempts: std::mem::take(&mut attempts), ..build_turn(behaviour) });
            } else {
                attempts.push(behaviour.into());
            }
        }
        let rule = Rule { name: names.to_owned(), repeat_last: true, turns, ..Rule::default() };
        Ok(Self { rules: vec![rule], is_sequence: false, delays_listening, is_default: false })
    }

    /// Creates a script that serves one of `names` to each request in order of arrival, in any conversation.
    pub fn from_sequence(names: &str, repeat_last: bool) -> Result<Self, ScriptError> {
        let (delays_listening, behaviours) = parse_behaviours(names)?;
        let turns = behaviours.into_iter().map(build_turn).collect();
        let rule = Rule { name: "sequence".to_owned(), repeat_last, turns, ..Rule::default() };
        Ok(Self { rules: vec![rule], is_sequence: true, delays_listening, is_default: false })
    }
}

fn build_turn(behaviour: Behaviour) -> Turn {
    Turn { fault: Some(behaviour.into()), ..Turn::default() }
}

/// Returns whether `names` starts with `connection_refused`, and the other behaviours.
fn parse_behaviours(names: &str) -> Result<(bool, Vec<Behaviour>), ScriptError> {
    let names = names.trim().trim_end_matches(',').split(',');
    let parsed: Result<Vec<Behaviour>, _> = names.map(|name| name.trim().parse()).collect();
    let mut behaviours = parsed.map_err(ScriptError::Names)?;
    let delays_listening = behaviours.len() > 1 && behaviours[0] == Behaviour::ConnectionRefused;
    if delays_listening {
        behaviours.remove(0);
    }
    if behaviours.contains(&Behaviour::ConnectionRefused) {
        return Err(ScriptError::Names(CONNECTION_REFUSED_ERROR.to_owned()));
    }
    Ok((delays_listening, behaviours))
}

impl Default for Script {
    fn default() -> Self {
        Self { is_default: true, ..Self::from_names(Behaviour::Success.get_name()).expect("`success` is a valid name") }
    }
}
