//! One query, from its text to its rows.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use rusqlite::hooks::{AuthAction, AuthContext, Authorization};
use rusqlite::limits::Limit;
use rusqlite::{Connection, ErrorCode, params_from_iter};
use wakeline_engine::inputs::Inputs;
use wakeline_engine::tabular::Tabular;
use wakeline_engine::{Context, Run};
use wakeline_formats::tables::{Column, LISTINGS, Table, Value};
use wakeline_model::text::{nearest, one_line};
use wakeline_model::{Alignment, Cell, Error, KindSet, Result};

use crate::scan::{self, Shared};
use crate::{cells, declarations, functions, plan};

/// Of one text or row. SQLite's own limit is a gigabyte.
const MAX_VALUE_BYTES: i32 = 64 << 20;
/// What joins are usually on. For any other equality SQLite makes an index itself.
const INDEXES: [&[&str]; 2] = [&["rank", "correlation_id"], &["rank", "start_ns"]];

pub struct Query<'a> {
    context: &'a Context,
    text: &'a str,
    connection: Connection,
    shared: Arc<Shared>,
    pub columns: Vec<String>,
}

impl<'a> Query<'a> {
    /// Finds all that is wrong with the text itself, before any input is opened.
    pub fn new(context: &'a Context, text: &'a str) -> Result<Self> {
        let (connection, shared) = connect(context).map_err(|error| explain(context, error))?;
        let mut query = Self { context, text, connection, shared, columns: Vec::new() };
        let statement = query.prepare()?;
        let columns = statement.column_names().map(String::from).collect();
        drop(statement);
        query.columns = columns;
        Ok(query)
    }

    fn prepare(&self) -> Result<rusqlite::Statement<'_>> {
        let only_select = || Error::usage("a query can only read", "write one SELECT statement");
        match self.connection.prepare(self.text) {
            Ok(statement) if !statement.readonly() || statement.column_count() == 0 => {
                Err(only_select())
            }
            Ok(statement) if statement.parameter_count() > 0 => {
                Err(Error::usage("the query has a parameter", "write its value into the query"))
            }
            Ok(statement) => Ok(statement),
            Err(rusqlite::Error::MultipleStatement) => Err(only_select()),
            Err(error) => match message(&error) {
                text if text == "not authorized" || text.ends_with("may not be modified") => {
                    Err(only_select())
                }
                text => Err(mistake(&text)),
            },
        }
    }

    /// The tables that the query reads, each with the columns that it uses.
    fn used(&self) -> impl Iterator<Item = (&'static Table, Vec<&'static str>)> {
        Table::all().iter().zip(&self.shared.used).filter_map(|(table, used)| {
            let bits = Some(used.load(Relaxed)).filter(|&bits| bits != 0)?;
            // The first is always there, so that rows can be counted.
            let is_used = |(index, _): &(usize, &Column)| (bits | 1) >> index & 1 == 1;
            let columns = table.columns.iter().enumerate().filter(is_used);
            Some((table, columns.map(|(_, column)| column.name).collect()))
        })
    }

    /// To be called once.
    pub fn read(&self, inputs: Inputs, alignment: Option<Alignment>) -> Result<&Run> {
        let kinds = self.used().fold(KindSet::NONE, |all, (table, _)| all.union(table.kinds));
        let job = Tabular::read(self.context, inputs, alignment, kinds)?;
        let job = self.shared.job.get_or_init(|| job);
        self.context.progress.begin("", 0);
        self.fill(job).map_err(|error| explain(self.context, error))?;
        Ok(&job.run)
    }

    fn fill(&self, job: &Tabular) -> rusqlite::Result<()> {
        let run = |sql: &str| self.connection.execute_batch(sql);
        run("BEGIN")?;
        for listing in &LISTINGS {
            let marks = vec!["?"; listing.headings.len()].join(",");
            let mut insert = self
                .connection
                .prepare(&format!("INSERT INTO {} VALUES ({marks})", listing.name))?;
            for row in (listing.rows)(&job.run.job, &job.legend) {
                insert.execute(params_from_iter(row))?;
            }
        }
        // A query that begins with EXPLAIN has no plan of its own.
        if !plan::rescans(&self.connection, self.text).unwrap_or(false) {
            return run("COMMIT");
        }
        let copies: Vec<_> = self.used().collect();
        for (table, used) in copies {
            let (name, list) = (table.name, used.join(","));
            // A temporary table hides the virtual one of its name.
            run(&format!("CREATE TEMP TABLE {name} ({})", declarations(&table.headings())))?;
            run(&format!("INSERT INTO temp.{name} ({list}) SELECT {list} FROM main.{name}"))?;
            for key in INDEXES.iter().filter(|key| key.iter().all(|column| used.contains(column))) {
                run(&format!("CREATE INDEX temp.{name}_{} ON {name} ({})", key[1], key.join(",")))?;
            }
        }
        // Without it, an index passes for selective on `rank` alone.
        run("ANALYZE temp; COMMIT")
    }

    pub fn values(&self, mut visit: impl FnMut(&[Value<'_>]) -> Result<()>) -> Result<()> {
        let mut statement = self.prepare()?;
        let mut rows = statement.raw_query();
        while let Some(row) = rows.next().map_err(|error| explain(self.context, error))? {
            let value = |index| cells::value(row.get_ref_unwrap::<usize>(index));
            visit(&(0..self.columns.len()).map(value).collect::<Vec<_>>())?;
        }
        Ok(())
    }

    /// The same rows, to be printed.
    pub fn rows(&self, mut visit: impl FnMut(&[Cell<'_>]) -> Result<()>) -> Result<()> {
        let ids: Vec<_> = self.columns.iter().map(|name| cells::holds_ids(name)).collect();
        self.values(|row| {
            let cells = row.iter().zip(&ids).map(|(value, &is_id)| cells::cell(value, is_id));
            visit(&cells.collect::<Vec<_>>())
        })
    }
}

fn connect(context: &Context) -> rusqlite::Result<(Connection, Arc<Shared>)> {
    let mut connection = Connection::open_in_memory()?;
    // Its temporary files have no names, so they are gone with the process.
    connection.pragma_update(None, "temp_store_directory", context.scratch().to_string_lossy())?;
    let cache_kib = context.memory / 8 / 1024;
    connection.execute_batch(&format!(
        "PRAGMA temp_store = FILE; PRAGMA temp.journal_mode = OFF;
         PRAGMA cache_size = -{cache_kib}; PRAGMA temp.cache_size = -{cache_kib}"
    ))?;
    for listing in &LISTINGS {
        let columns = declarations(listing.headings);
        // The index lets a table of events be the outer loop of a join, which needs no copy.
        let (name, key) = (listing.name, listing.headings[0].0);
        connection.execute_batch(&format!(
            "CREATE TEMP TABLE {name} ({columns}); CREATE INDEX temp.{name}_key ON {name} ({key})"
        ))?;
    }
    connection.set_limit(Limit::SQLITE_LIMIT_ATTACHED, 0)?;
    connection.set_limit(Limit::SQLITE_LIMIT_LENGTH, MAX_VALUE_BYTES)?;
    let stop = context.stop.clone();
    connection.progress_handler(10_000, Some(move || stop.check().is_err()))?;
    functions::register(&connection)?;
    let shared = scan::register(&connection)?;
    // These pass for reading, and some take effect as soon as they are parsed.
    connection.authorizer(Some(|asked: AuthContext<'_>| match asked.action {
        AuthAction::Pragma { .. } | AuthAction::Attach { .. } => Authorization::Deny,
        _ => Authorization::Allow,
    }))?;
    Ok((connection, shared))
}

fn message(error: &rusqlite::Error) -> String {
    match error {
        rusqlite::Error::SqlInputError { msg, .. } => one_line(msg).into(),
        other => one_line(&other.to_string()).into(),
    }
}

fn mistake(text: &str) -> Error {
    let typed = |what| text.strip_prefix(what).and_then(|name| name.rsplit('.').next());
    let tables = crate::schema().map(|(name, ..)| name);
    let columns = crate::schema().flat_map(|(.., headings)| headings).map(|(name, ..)| name);
    let advice = match (typed("no such table: "), typed("no such column: ")) {
        (Some(table), _) => nearest(table, tables),
        (_, Some(column)) => nearest(column, columns.filter(|&name| name != column)),
        _ => None,
    };
    let advice = advice.map_or(String::new(), |advice| advice + " ");
    Error::usage(
        format!("the query cannot be run: {text}"),
        format!("{advice}`wakeline sql --schema` lists the tables and their columns"),
    )
}

fn explain(context: &Context, error: rusqlite::Error) -> Error {
    match error.sqlite_error_code() {
        _ if context.stop.check().is_err() => Error::Interrupted,
        Some(ErrorCode::DiskFull | ErrorCode::SystemIoFailure | ErrorCode::CannotOpen) => {
            Error::scratch(context.scratch(), std::io::Error::other(error))
        }
        _ => Error::request(format!("the query failed: {}", message(&error)), "change the query"),
    }
}
