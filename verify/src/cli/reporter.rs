//! The output options of `verify` and `verify merge`.

use std::path::PathBuf;

use anyhow::Result;

use super::exit::Exit;
use crate::error::usage_error;
use crate::output::{OutputFile, OutputKind};
use crate::report::html::HtmlReport;
use crate::report::{Console, junit};
use crate::result::{ClaimResult, Summary};

/// The formats and destinations of results.
#[derive(clap::Args)]
pub struct OutputArguments {
    /// Print a JSON line for each claim, then a summary
    #[arg(long)]
    json: bool,
    /// Also write JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Also write the results and their conversations as an HTML report
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Count a skip as a failure
    #[arg(long)]
    strict: bool,
}

/// The destinations of one run's results.
pub struct Reporter {
    pub console: Console,
    junit: Option<OutputFile>,
    html: Option<OutputFile>,
    is_strict: bool,
}

impl OutputArguments {
    /// Validates the report paths and deletes previous reports. Call it before anything else can fail.
    pub fn open_reporter(&self) -> Result<Reporter> {
        let junit = OutputFile::reset(self.junit.as_deref(), OutputKind::Junit);
        let html = OutputFile::reset(self.html.as_deref(), OutputKind::Html);
        let (junit, html) = (junit?, html?);
        if junit.as_ref().zip(html.as_ref()).is_some_and(|(junit, html)| junit.conflicts_with(html)) {
            return Err(usage_error!("--junit and --html name the same file"));
        }
        Ok(Reporter { console: Console::new(self.json), junit, html, is_strict: self.strict })
    }
}

impl Reporter {
    /// Prints the summary, writes the reports, and returns the exit code.
    pub fn finish_run(
        &self,
        claims: &[&ClaimResult],
        summary: &Summary,
        build_html: impl FnOnce() -> HtmlReport,
    ) -> Result<Exit> {
        self.console.print_summary(summary, claims);
        if let Some(file) = &self.junit {
            file.write(&junit::render_report(claims, self.is_strict)?)?;
        }
        if let Some(file) = &self.html {
            file.write(&build_html().render())?;
        }
        Ok(Exit::from_counts(summary.counts, self.is_strict))
    }
}
