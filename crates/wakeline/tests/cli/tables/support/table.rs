//! Runs a report or a rule, and reads its table back from CSV.

use std::fmt::Debug;
use std::mem::take;

use crate::support::{Export, Outcome, Sandbox};

/// A report of one export. Options may follow its name.
#[track_caller]
pub fn stats(report: &str, build: impl FnOnce(&mut Export)) -> Table {
    Sandbox::new().export("a.sqlite", build).stats(&format!("a.sqlite -r {report}"))
}

/// A rule on one export. Options may follow its name.
#[track_caller]
pub fn analyze(rule: &str, build: impl FnOnce(&mut Export)) -> Table {
    Sandbox::new().export("a.sqlite", build).analyze(&format!("a.sqlite -r {rule}"))
}

impl Sandbox {
    #[track_caller]
    pub fn stats(&self, arguments: &str) -> Table {
        self.table(&format!("stats {arguments}"))
    }

    #[track_caller]
    pub fn analyze(&self, arguments: &str) -> Table {
        self.table(&format!("analyze {arguments}"))
    }

    /// The one table that a command line prints.
    #[track_caller]
    pub fn table(&self, line: &str) -> Table {
        let Outcome { stdout, stderr, .. } = self.run(&format!("{line} -q -f csv")).exits(0);
        Table { messages: stderr, ..Table::parse(&stdout) }
    }

    #[track_caller]
    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).expect("a table is UTF-8")
    }

    #[track_caller]
    pub fn table_in(&self, name: &str) -> Table {
        Table::parse(&self.text(name))
    }
}

#[derive(Debug, PartialEq)]
pub struct Table {
    pub header: Vec<String>,
    pub rows: Vec<Vec<String>>,
    messages: String,
}

impl Table {
    #[track_caller]
    pub fn parse(csv: &str) -> Self {
        let mut records = records(csv).into_iter();
        let header = records.next().unwrap_or_default();
        let rows: Vec<_> = records.collect();
        assert!(rows.iter().all(|row| row.len() == header.len()), "rows are ragged:\n{csv}");
        Self { header, rows, messages: String::new() }
    }

    /// `H` and `S` stand for the columns that they do in the manual.
    #[track_caller]
    pub fn has_header(&self, columns: &str) -> &Self {
        let expand = |column| match column {
            "H" => "Time (%),Total Time (ns)",
            "S" => "Avg (ns),Med (ns),Min (ns),Max (ns),StdDev (ns)",
            other => other,
        };
        let expected: Vec<_> = columns.split(',').map(expand).collect();
        assert_eq!(self.header.join(","), expected.join(","), "{}", self.messages);
        self
    }

    /// The cells of each row, unquoted and joined by commas.
    #[track_caller]
    pub fn has_rows<T: Debug>(&self, expected: &[T]) -> &Self
    where
        String: PartialEq<T>,
    {
        let rows: Vec<_> = self.rows.iter().map(|row| row.join(",")).collect();
        assert_eq!(rows, expected, "{:?} {}", self.header, self.messages);
        self
    }

    /// The named cells of each row, joined by commas. A name may leave out its unit.
    #[track_caller]
    pub fn pick(&self, columns: &str) -> Vec<String> {
        if self.header.is_empty() {
            return Vec::new();
        }
        let names = self.bare_header();
        let mut positions = Vec::new();
        for column in columns.split(',') {
            let exact = self.header.iter().position(|name| name == column);
            let found = exact.or(names.iter().position(|&name| name == column));
            assert!(found.is_some(), "{column:?} is not in {:?}", self.header);
            positions.extend(found);
        }
        let cells = |row: &Vec<String>| -> Vec<_> {
            positions.iter().map(|&position| row[position].clone()).collect()
        };
        self.rows.iter().map(|row| cells(row).join(",")).collect()
    }

    /// As `pick`, for rows whose order is not specified.
    #[track_caller]
    pub fn pick_sorted(&self, columns: &str) -> Vec<String> {
        let mut rows = self.pick(columns);
        rows.sort();
        rows
    }

    #[track_caller]
    pub fn numbers(&self, column: &str) -> Vec<f64> {
        self.pick(column).iter().map(|cell| cell.parse().expect(cell)).collect()
    }

    /// The names of the columns, without their units.
    pub fn bare_header(&self) -> Vec<&str> {
        self.header.iter().map(|name| name.split(" (").next().unwrap()).collect()
    }

    /// The rule had its data, and no row.
    #[track_caller]
    pub fn finds_nothing(&self) {
        assert!(self.rows.is_empty() && self.messages.contains("No problems"), "{self:#?}");
    }

    /// The report or rule lacked its data.
    #[track_caller]
    pub fn is_skipped(&self) {
        assert!(self.rows.is_empty() && self.messages.contains("SKIPPED"), "{self:#?}");
    }
}

/// Reads RFC 4180, with lines that end in a bare line feed.
fn records(csv: &str) -> Vec<Vec<String>> {
    let (mut records, mut record, mut cell) = (Vec::new(), Vec::new(), String::new());
    let (mut characters, mut is_quoted) = (csv.chars().peekable(), false);
    while let Some(character) = characters.next() {
        match character {
            '"' if is_quoted && characters.next_if_eq(&'"').is_some() => cell.push('"'),
            '"' => {
                assert!(is_quoted || cell.is_empty(), "a quote in a bare cell:\n{csv}");
                is_quoted = !is_quoted;
            }
            _ if is_quoted => cell.push(character),
            ',' => record.push(take(&mut cell)),
            '\n' => {
                record.push(take(&mut cell));
                records.push(take(&mut record));
            }
            '\r' => panic!("a carriage return in a bare cell:\n{csv}"),
            _ => cell.push(character),
        }
    }
    assert!(!is_quoted && cell.is_empty() && record.is_empty(), "the last line is cut:\n{csv}");
    records
}
