//! The store, against `docs/reference/store.md`.

mod damaged;
mod files;
mod round_trip;

use crate::support::*;
use crate::tables::support::{REPORTS, RULES, list};

impl Sandbox {
    #[track_caller]
    fn store(&self, input: &str) -> Outcome {
        self.run(&format!("convert -f -o out.parquet {input}")).exits(0)
    }

    /// Every table, and the efficiencies if there are any.
    #[track_caller]
    pub fn numbers(&self, input: &str) -> [String; 3] {
        let tables = |command, names| format!("{command} -q -f csv -r {} {input}", list(names));
        let [stats, rules] = [tables("stats", REPORTS), tables("analyze", RULES)]
            .map(|line| self.run(&line).exits(0).stdout);
        let efficiency = self.run(&format!("efficiency -f json {input}")).stdout;
        let lines = efficiency.lines().filter(|line| !line.contains(input));
        [stats, rules, lines.collect()]
    }
}
