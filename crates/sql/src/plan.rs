//! Tells from a query's plan whether the virtual tables will do.

use rusqlite::{Connection, Result};

/// A line of `EXPLAIN QUERY PLAN`.
struct Step {
    id: i64,
    parent: i64,
    text: String,
}

impl Step {
    fn is(&self, beginnings: &[&str]) -> bool {
        beginnings.iter().any(|beginning| self.text.starts_with(beginning))
    }
}

/// Whether a table of events may be scanned once for each row of another. A wrong answer costs
/// time, and changes no result.
pub fn rescans(connection: &Connection, query: &str) -> Result<bool> {
    let mut statement = connection.prepare(&format!("EXPLAIN QUERY PLAN {query}"))?;
    let steps = statement.query_map([], |row| {
        Ok(Step { id: row.get(0)?, parent: row.get(1)?, text: row.get(3)? })
    })?;
    let steps: Vec<_> = steps.collect::<Result<_>>()?;
    let is_repeated = |at: usize| {
        let mut inner = &steps[at];
        // Each step comes after its parent, and after the loops around it.
        steps[..at].iter().rev().any(|step| {
            if step.id == inner.parent {
                inner = step;
                return step.is(&["CORRELATED", "RECURSIVE STEP"]);
            }
            step.parent == inner.parent && step.is(&["SCAN", "SEARCH", "MULTI-INDEX"])
        })
    };
    Ok((0..steps.len()).any(|at| steps[at].text.contains(crate::scan::MARK) && is_repeated(at)))
}
