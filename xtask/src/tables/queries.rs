//! The queries in `xtask/sql`. Each follows a line `-- query: NAME`.
//!
//! As in `docs/reference/reports.md`, `$H` is the share and total of the column `ns`, and `$S` its five
//! statistics. `$S(PREFIX|EXPRESSION|UNIT)` gives those of anything else. A column whose name
//! starts with `_` is not part of the table, and the last line is the table's `ORDER BY`.

use anyhow::{Context, Result};

pub struct Queries {
    pub files: &'static [&'static str],
    /// The sample standard deviation of `$X`: 0 for one value, NULL for none.
    pub deviation: &'static str,
}

pub const CONSTANTS: &str = include_str!("../../sql/constants.sql");
pub const RULES: &str = include_str!("../../sql/rules.sql");

const SHARE_AND_TOTAL: &str =
    r#"100.0 * sum(ns) / sum(sum(ns)) OVER () AS "Time (%)", sum(ns) AS "Total Time (ns)""#;

impl Queries {
    pub fn get(&self, name: &str) -> Result<String> {
        let mut sections = self.files.iter().flat_map(|file| file.split("-- query: ").skip(1));
        let sql = sections.find_map(|section| section.strip_prefix(name)?.strip_prefix('\n'));
        let sql = sql.with_context(|| format!("xtask/sql has no query for {name}"))?;
        let mut sql = sql.trim().replace("$H", SHARE_AND_TOTAL).replace("$S,", "$S(|ns| (ns)),");
        while let Some((before, rest)) = sql.split_once("$S(") {
            let (arguments, after) = rest.split_once("),").context("`$S(` is not closed")?;
            let [prefix, value, unit] = arguments.split('|').collect::<Vec<_>>()[..] else {
                anyhow::bail!("`$S({arguments})` needs three arguments");
            };
            let statistics = [
                ("Avg", "avg($X)"),
                ("Med", "median($X)"),
                ("Min", "min($X)"),
                ("Max", "max($X)"),
                ("StdDev", self.deviation),
            ];
            let columns = statistics.map(|(name, formula)| {
                format!(r#"{} AS "{prefix}{name}{unit}""#, formula.replace("$X", value))
            });
            sql = format!("{before}{},{after}", columns.join(", "));
        }
        Ok(sql)
    }
}

/// The columns that a query sorts by. Rows that agree in them may come in any order.
pub fn sort_columns(sql: &str) -> Result<Vec<String>> {
    let (_, terms) =
        sql.rsplit_once("\nORDER BY ").context("the query does not end in ORDER BY")?;
    let name = |term: &str| term.trim_end_matches(" DESC").trim_matches('"').to_owned();
    Ok(terms.split(", ").map(name).collect())
}
