//! The tables of `stats` and `analyze`: what can be asked for, the SQL for it, and comparison.

pub mod catalog;
pub mod compare;
pub mod queries;
mod range_ids;

use std::mem;
use std::path::Path;

use anyhow::{Context, Result, ensure};

#[derive(Clone, Default)]
pub struct Table {
    pub header: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

impl Table {
    pub fn read_csv(path: &Path) -> Result<Self> {
        let bytes = std::fs::read(path).with_context(|| format!("cannot read {path:?}"))?;
        Self::from_csv(&String::from_utf8_lossy(&bytes)).with_context(|| format!("in {path:?}"))
    }

    fn from_csv(text: &str) -> Result<Self> {
        let (mut rows, mut row, mut cell) = (Vec::new(), Vec::new(), String::new());
        let (mut chars, mut quoted) = (text.chars().peekable(), false);
        while let Some(c) = chars.next() {
            match c {
                '"' if quoted && chars.next_if_eq(&'"').is_some() => cell.push('"'),
                '"' if quoted || cell.is_empty() => quoted = !quoted,
                _ if quoted => cell.push(c),
                '\r' if chars.peek() == Some(&'\n') => {}
                ',' => row.push(mem::take(&mut cell)),
                '\n' => {
                    row.push(mem::take(&mut cell));
                    rows.push(mem::take(&mut row));
                }
                _ => cell.push(c),
            }
        }
        ensure!(!quoted && row.is_empty() && cell.is_empty(), "the last line is not finished");
        let header = if rows.is_empty() { vec![] } else { rows.remove(0) };
        ensure!(rows.iter().all(|row| row.len() == header.len()), "rows differ in length");
        Ok(Self { header, rows })
    }

    pub fn column(&self, name: &str) -> Option<usize> {
        self.header.iter().position(|known| known == name)
    }

    /// The same rows with only these columns.
    pub fn select(&self, names: &[String]) -> Result<Self> {
        let find = |name: &String| self.column(name).with_context(|| format!("no column {name:?}"));
        let columns = names.iter().map(find).collect::<Result<Vec<_>>>()?;
        let pick = |row: &Vec<String>| columns.iter().map(|&at| row[at].clone()).collect();
        Ok(Self { header: names.to_vec(), rows: self.rows.iter().map(pick).collect() })
    }
}
