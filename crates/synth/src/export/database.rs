//! Gets rows into the file: tables on first use, interned strings, one transaction.

use std::collections::HashMap;
use std::path::Path;

use rusqlite::types::Value;
use rusqlite::{Connection, Error, Result, params_from_iter};

use super::schema::{self, Column};

struct Table {
    columns: Vec<Column>,
    insert: String,
}

pub struct Database {
    connection: Connection,
    tables: HashMap<String, Table>,
    string_ids: HashMap<String, i64>,
}

impl Database {
    pub fn create(path: &Path, pragmas: &str) -> Result<Self> {
        let connection = Connection::open(path)?;
        connection.execute_batch(pragmas)?;
        connection.set_prepared_statement_cache_capacity(128);
        // The file can be made again, so it needs no protection from a crash.
        connection.execute_batch("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN")?;
        let mut database = Self { connection, tables: HashMap::new(), string_ids: HashMap::new() };
        // Readers recognise an export by this table.
        database.create_table("StringIds")?;
        Ok(database)
    }

    pub fn create_table(&mut self, name: &str) -> Result<()> {
        if self.tables.contains_key(name) {
            return Ok(());
        }
        let columns = schema::columns(name).ok_or_else(|| unknown(name.to_owned()))?;
        let declarations: Vec<_> = columns.iter().map(Column::declaration).collect();
        self.execute(&format!("CREATE TABLE {name} (\n    {}\n)", declarations.join(",\n    ")))?;
        let names: Vec<_> = columns.iter().map(|column| column.name).collect();
        let marks = vec!["?"; names.len()].join(",");
        let insert = format!("INSERT INTO {name} ({}) VALUES ({marks})", names.join(","));
        self.tables.insert(name.to_owned(), Table { columns, insert });
        Ok(())
    }

    /// Of two cells for one column, the later one counts.
    pub fn insert(&mut self, name: &str, cells: Vec<(&str, Value)>) -> Result<()> {
        self.create_table(name)?;
        let table = &self.tables[name];
        let mut values: Vec<_> = table.columns.iter().map(default_value).collect();
        for (column, value) in cells {
            let position = table.columns.iter().position(|known| known.name == column);
            values[position.ok_or_else(|| unknown(format!("{name}.{column}")))?] = value;
        }
        self.connection.prepare_cached(&table.insert)?.execute(params_from_iter(values))?;
        Ok(())
    }

    pub fn intern(&mut self, text: &str) -> Result<i64> {
        if let Some(&id) = self.string_ids.get(text) {
            return Ok(id);
        }
        // Real ids have gaps, so a reader must not take an id for a position.
        let id = 3 * self.string_ids.len() as i64 + 1;
        self.insert("StringIds", vec![("id", id.into()), ("value", text.to_owned().into())])?;
        self.string_ids.insert(text.to_owned(), id);
        Ok(id)
    }

    pub fn execute(&self, sql: &str) -> Result<()> {
        self.connection.execute_batch(sql)
    }

    pub fn commit(self) -> Result<()> {
        self.execute("COMMIT")?;
        self.connection.close().map_err(|(_, error)| error)
    }
}

fn default_value(column: &Column) -> Value {
    match column.sql_type {
        _ if !column.required || column.is_rowid => Value::Null,
        "TEXT" => Value::Text(String::new()),
        _ => Value::Integer(0),
    }
}

fn unknown(name: String) -> Error {
    Error::InvalidColumnName(format!("{name} is not in the export schema"))
}
