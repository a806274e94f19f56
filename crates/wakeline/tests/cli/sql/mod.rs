//! `wakeline sql`, against `docs/sql.md`.

mod queries;
mod usage;

use crate::support::*;

impl Sandbox {
    fn ask(&self, query: &str, options: &str, input: &str) -> Outcome {
        Outcome::new(
            self.command(&format!("sql {options} --")).args([query, input]).output().unwrap(),
        )
    }

    /// The rows, as lines of CSV.
    #[track_caller]
    pub fn sql(&self, query: &str, input: &str) -> Vec<String> {
        let rows = self.ask(query, "-f csv:nohdr", input).exits(0).stdout;
        rows.lines().map(String::from).collect()
    }
}
