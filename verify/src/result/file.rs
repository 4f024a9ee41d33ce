//! Results files, which contain the output of `verify --json`.

use std::path::Path;

use anyhow::Result;
use keyless_config::yaml;
use serde::{Deserialize, Serialize};

use super::claim::ClaimResult;
use super::summary::{FORMAT_VERSION, Summary};
use crate::error::usage_error;

/// One line of a results file.
#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum ResultLine {
    Claim(Box<ClaimResult>),
    Summary(Summary),
}

/// The results of one complete run or shard.
pub struct ResultsFile {
    pub claims: Vec<ClaimResult>,
    pub summary: Summary,
}

impl ResultsFile {
    /// Reads `path`. Returns a usage error unless it contains exactly one complete run.
    pub fn read(path: &Path) -> Result<Self> {
        let name = path.display();
        let (mut claims, mut summary) = (Vec::new(), None);
        for (line, line_number) in yaml::read_text(path)?.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty()) {
            if summary.is_some() {
                return Err(usage_error!(
                    "{name}:{line_number}: unexpected line after the summary; use one file per run"
                ));
            }
            match serde_json::from_str(line) {
                Ok(ResultLine::Claim(claim)) => claims.push(*claim),
                Ok(ResultLine::Summary(parsed_summary)) => summary = Some(parsed_summary),
                Err(error) => {
                    return Err(usage_error!("{name}:{line_number}: this is not a line of `verify --json`: {error}"));
                }
            }
        }
        let summary = summary.ok_or_else(|| usage_error!("{name} has no summary line, so its run did not finish"))?;
        if summary.format_version > FORMAT_VERSION {
            return Err(usage_error!("{name} has format {}, which requires a newer verify", summary.format_version));
        }
        if summary != Summary::new(&Vec::from_iter(&claims), summary.selection_digest.clone(), summary.shard) {
            return Err(usage_error!("{name}: the summary does not match the claim lines"));
        }
        Ok(Self { claims, summary })
    }
}
