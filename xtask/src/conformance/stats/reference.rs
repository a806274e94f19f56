//! The tables as plain SQL gives them for one export.

use std::path::Path;

use anyhow::{Context, Result};
use rusqlite::Connection;
use rusqlite::functions::{self, Aggregate, FunctionFlags};
use rusqlite::types::ValueRef;

use crate::tables::Table;
use crate::tables::catalog::Request;
use crate::tables::compare::{Decimals, Expected};
use crate::tables::queries::{self, Queries};

const QUERIES: Queries = Queries {
    files: &[
        queries::CONSTANTS,
        queries::RULES,
        include_str!("../../../sql/missing.sql"),
        include_str!("../../../sql/views.sql"),
        include_str!("../../../sql/cuda.sql"),
        include_str!("../../../sql/nvtx.sql"),
        include_str!("../../../sql/communication.sql"),
        include_str!("../../../sql/host.sql"),
    ],
    deviation: "stdev($X)",
};

/// Those for the rank are in the order of `docs/reference/inputs.md`.
const VARIABLES: &str = "CUDA_VISIBLE_DEVICES OMPI_COMM_WORLD_RANK PMIX_RANK PMI_RANK
    MV2_COMM_WORLD_RANK PALS_RANKID RANK SLURM_PROCID";

pub struct Reference(Connection);

impl Reference {
    /// Works on a copy in `folder`, to which it adds the columns that old exports lack.
    pub fn open(export: &Path, folder: &Path) -> Result<Self> {
        let copy = folder.join("reference.sqlite");
        std::fs::copy(export, &copy)?;
        let db = Connection::open(copy)?;
        db.execute_batch("PRAGMA temp_store = MEMORY; PRAGMA synchronous = OFF")?;
        for (name, formula) in [("median", median as Formula), ("stdev", deviation)] {
            db.create_aggregate_function(name, 1, FunctionFlags::SQLITE_UTF8, Statistic(formula))?;
        }
        let reference = Self(db);
        reference.fill_in_schema()?;
        reference.read_environment()?;
        for name in ["constants", "views", "rule_tables"] {
            reference.0.execute_batch(&QUERIES.get(name)?)?;
        }
        Ok(reference)
    }

    /// The rows stay in a table of the request's name, where `findings` reads them.
    pub fn expect(&self, request: &Request) -> Result<Expected> {
        let (name, sql) = (request.name(), request.sql(&QUERIES)?);
        self.0
            .execute_batch(&format!(
                "DROP TABLE IF EXISTS temp.{name}; CREATE TEMP TABLE {name} AS\n{sql}"
            ))
            .with_context(|| format!("the query for {} fails", request.0))?;
        Ok(Expected {
            table: self.query(&format!("SELECT * FROM temp.{name} ORDER BY rowid"))?,
            sorted_by: queries::sort_columns(&sql)?,
            limit: request.limit(),
            decimals: Decimals::Unrounded,
        })
    }

    fn query(&self, sql: &str) -> Result<Table> {
        let mut statement = self.0.prepare(sql)?;
        let header: Vec<_> = statement.column_names().map(str::to_owned).collect();
        let text = |value: ValueRef| match value {
            ValueRef::Null => String::new(),
            ValueRef::Integer(number) => number.to_string(),
            ValueRef::Real(number) => number.to_string(),
            ValueRef::Text(bytes) | ValueRef::Blob(bytes) => String::from_utf8_lossy(bytes).into(),
        };
        let rows = statement
            .query_map([], |row| (0..header.len()).map(|at| row.get_ref(at).map(text)).collect())?
            .collect::<rusqlite::Result<_>>()?;
        Ok(Table { header, rows })
    }

    fn cells(&self, sql: &str) -> Result<Vec<String>> {
        Ok(self.query(sql)?.rows.concat())
    }

    fn fill_in_schema(&self) -> Result<()> {
        let db = &self.0;
        db.execute_batch(&QUERIES.get("missing")?)?;
        for table in self.cells("SELECT name FROM temp.sqlite_master")? {
            if !db.table_exists(Some("main"), &table)? {
                continue;
            }
            let columns = |of| format!("SELECT name FROM pragma_table_info('{table}', '{of}')");
            for column in self.cells(&format!("{} EXCEPT {}", columns("temp"), columns("main")))? {
                db.execute_batch(&format!("ALTER TABLE main.{table} ADD {column}"))?;
            }
            db.execute_batch(&format!("DROP TABLE temp.{table}"))?;
        }
        db.execute_batch("CREATE TEMP TABLE openmp (ns, nameId)")?;
        for table in
            self.cells("SELECT name FROM sqlite_master WHERE name GLOB 'OPENMP_EVENT_*'")?
        {
            db.execute(&format!("INSERT INTO openmp SELECT end - start, nameId FROM {table}"), [])?;
        }
        Ok(())
    }

    /// Not in SQL, whose text functions stop at the NUL that separates variables in old exports.
    fn read_environment(&self) -> Result<()> {
        self.0.execute_batch("CREATE TEMP TABLE environment (name, value)")?;
        let sql = "SELECT value FROM TARGET_INFO_SYSTEM_ENV WHERE name = 'DeviceEnvironment'";
        let all = self.cells(sql)?.join(";");
        for name in VARIABLES.split_whitespace() {
            let mut pairs = all.split(['\0', ';']).filter_map(|pair| pair.split_once('='));
            if let Some(pair) = pairs.find(|pair| pair.0 == name) {
                self.0.execute("INSERT INTO environment VALUES (?, ?)", pair)?;
            }
        }
        Ok(())
    }
}

/// Takes at least one value, in rising order.
type Formula = fn(&[f64]) -> f64;

fn median(values: &[f64]) -> f64 {
    (values[(values.len() - 1) / 2] + values[values.len() / 2]) / 2.0
}

fn deviation(values: &[f64]) -> f64 {
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
    (squares / (count - 1.0).max(1.0)).sqrt()
}

struct Statistic(Formula);

impl Aggregate<Vec<f64>, Option<f64>> for Statistic {
    fn init(&self, _: &mut functions::Context) -> rusqlite::Result<Vec<f64>> {
        Ok(Vec::new())
    }

    fn step(&self, row: &mut functions::Context, values: &mut Vec<f64>) -> rusqlite::Result<()> {
        row.get::<Option<f64>>(0).map(|value| values.extend(value))
    }

    fn finalize(
        &self,
        _: &mut functions::Context,
        values: Option<Vec<f64>>,
    ) -> rusqlite::Result<Option<f64>> {
        let mut values = values.unwrap_or_default();
        values.sort_by(f64::total_cmp);
        Ok((!values.is_empty()).then(|| self.0(&values)))
    }
}
