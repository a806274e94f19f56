//! Turns the queries of `xtask/sql/baseline` into a script for a job.
//!
//! A script leaves each table in the file that `wakeline -o out -f csv` would write.

use std::fmt::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::tables::catalog::Request;
use crate::tables::queries::{self, Queries};

pub const SQLITE: Queries = Queries {
    files: &[
        queries::CONSTANTS,
        queries::RULES,
        include_str!("../../../sql/baseline/summaries.sql"),
        include_str!("../../../sql/baseline/joins.sql"),
    ],
    // SQLite has no function for it, and this needs no second pass.
    deviation: "sqrt(max(sum(1.0 * ($X) * ($X)) - sum($X) * avg($X), 0) / max(count($X) - 1, 1))",
};

pub const DUCKDB: Queries = Queries {
    files: &[queries::CONSTANTS, include_str!("../../../sql/baseline/duckdb.sql")],
    deviation: "coalesce(stddev_samp($X), 0)",
};

pub fn for_sqlite(requests: &[Request], exports: &[PathBuf]) -> Result<String> {
    let asks = |part: &str| requests.iter().any(|request| request.name().contains(part));
    let has_rules = asks("findings");
    let joins = has_rules || ["kern_exec", "nvtx_kern", "gpu_proj"].into_iter().any(asks);
    let mut script =
        String::from(".bail on\n.mode csv\n.headers on\nPRAGMA temp_store = MEMORY;\n");
    script += &attach(exports, "");
    for (name, needed) in [
        ("constants", true),
        ("setup", true),
        ("nvtx_names", asks("nvtx")),
        ("launches", joins),
        ("rule_inputs", has_rules),
        ("rule_tables", has_rules),
    ] {
        if needed {
            writeln!(script, "{}", for_each_export(&SQLITE.get(name)?, exports.len())?)?;
        }
    }
    for request in requests {
        let (name, sql) = (request.name(), request.sql(&SQLITE)?);
        writeln!(script, ".output {}", request.file_name("out"))?;
        if has_rules {
            writeln!(script, "CREATE TEMP TABLE {name} AS\n{sql};")?;
            writeln!(script, "SELECT * FROM {name} LIMIT {};", request.limit())?;
        } else {
            writeln!(script, "{};", for_each_export(&sql, exports.len())?)?;
        }
    }
    Ok(script)
}

pub fn for_duckdb(requests: &[Request], exports: &[PathBuf]) -> Result<String> {
    let mut script = attach(exports, " (TYPE sqlite, READ_ONLY)") + &DUCKDB.get("constants")?;
    script += &for_each_export(&DUCKDB.get("setup")?, exports.len())?;
    for request in requests {
        let sql = for_each_export(&request.sql(&DUCKDB)?, exports.len())?;
        writeln!(script, "COPY (\n{sql}) TO '{}';", request.file_name("out"))?;
    }
    Ok(script)
}

fn attach(exports: &[PathBuf], options: &str) -> String {
    let statement = |(number, export): (usize, &PathBuf)| {
        let path = export.to_string_lossy().replace('\'', "''");
        format!("ATTACH '{path}' AS e{number}{options};\n")
    };
    exports.iter().enumerate().map(statement).collect()
}

/// Expands the double braces that `summaries.sql` describes.
fn for_each_export(mut sql: &str, exports: usize) -> Result<String> {
    let mut expanded = String::new();
    while let Some((before, rest)) = sql.split_once("{{") {
        let (part, after) = rest.split_once("}}").context("`{{` is not closed")?;
        let copy = |n: usize| part.replace('@', &format!("e{n}")).replace('#', &n.to_string());
        let between = if part.ends_with(';') { "\n" } else { "\nUNION ALL " };
        expanded = expanded + before + &(0..exports).map(copy).collect::<Vec<_>>().join(between);
        sql = after;
    }
    Ok(expanded + sql)
}
