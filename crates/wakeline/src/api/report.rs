//! The answer of a command that explains a job.

use std::fmt;

use serde_json::Value as Json;
use wakeline_explain::Study;

use super::layouts::Layout;
use super::{Remarks, Table};
use crate::options::study;

/// A command's answer, both as its JSON and as tables. It displays as the command's text.
#[derive(Clone, Debug)]
pub struct Report {
    json: Json,
    text: String,
    tables: Vec<Table>,
    remarks: Remarks,
}

impl Report {
    pub(super) fn new(
        outcome: &impl serde::Serialize,
        text: String,
        layouts: &[Layout],
        remarks: Remarks,
    ) -> Self {
        let json = serde_json::to_value(outcome).expect("results have text keys");
        let tables = layouts.iter().map(|layout| layout.table(&json, remarks.clone())).collect();
        Self { json, text, tables, remarks }
    }

    /// What the command prints with `--format json`. Fields are only ever added.
    pub fn json(&self) -> &serde_json::Value {
        &self.json
    }

    /// The JSON's main lists as tables, the most important first. There is at least one.
    pub fn tables(&self) -> &[Table] {
        &self.tables
    }

    /// What makes its figures doubtful, such as a skipped input or a missing rank.
    pub fn warnings(&self) -> &[String] {
        &self.remarks.warnings
    }

    /// What was dropped, clipped or inferred.
    pub fn notes(&self) -> &[String] {
        &self.remarks.notes
    }
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.text)
    }
}

impl Remarks {
    /// Keeps what [`study::Studying::tell`] would print.
    pub(super) fn listener(&mut self) -> impl FnMut(&Study, Option<&str>) -> Vec<String> {
        |study, run| {
            let warnings = study::warnings(study, run);
            self.warnings.extend_from_slice(&warnings);
            let losses = study.capture.run.tally.sentences();
            let notes = losses.chain(study.window.notes.iter().map(ToString::to_string));
            self.notes.extend(notes.map(|text| study::of_run(run, &text)));
            warnings
        }
    }
}
