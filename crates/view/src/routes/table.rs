//! A table of `stats` or `analyze`.

use serde::{Deserialize, Serialize};
use wakeline_analysis::{Layout, REPORTS, RULES, Scope, Split, tabulate};
use wakeline_model::text::shell_word;
use wakeline_model::{Cell, Result};

use super::scope::{Interval, short};
use crate::studio::{Desk, desk};

const MAX_ROWS: usize = 1000;
const MAX_CELL_CHARS: usize = 4000;

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum By {
    Rank,
    Device,
    Host,
}

#[derive(Deserialize)]
pub struct Request {
    #[serde(flatten)]
    pub interval: Interval,
    pub report: String,
    pub by: Option<By>,
}

#[derive(Default, Serialize)]
pub struct Table {
    columns: Vec<String>,
    numeric: Vec<bool>,
    pub rows: Vec<Vec<Option<String>>>,
    total: u64,
    notes: Vec<String>,
    command: String,
}

impl Table {
    pub fn column(&self, name: &str) -> usize {
        self.columns.iter().position(|column| column == name).expect("the table is defined with it")
    }

    fn add(&mut self, cells: &[Cell<'_>]) {
        let text = |(cell, is_numeric): (&Cell<'_>, &mut bool)| match cell {
            Cell::Unknown => None,
            Cell::Text(text) => {
                *is_numeric = false;
                Some(short(text, MAX_CELL_CHARS).into())
            }
            number => Some(wakeline_render::plain_number(number)),
        };
        self.rows.push(cells.iter().zip(&mut self.numeric).map(text).collect());
    }
}

pub fn answer(desks: &mut [Desk], request: Request) -> Result<Table> {
    rows_that(desks, request, |table, _| table.rows.len() < MAX_ROWS)
}

/// `keeps` sees each row, and the table so far.
pub fn rows_that(
    desks: &mut [Desk],
    Request { interval, report, by }: Request,
    keeps: impl Fn(&Table, &[Cell<'_>]) -> bool,
) -> Result<Table> {
    let desk = desk(desks, interval.run)?;
    let is_rule = RULES.iter().any(|rule| report.split(':').next() == Some(rule.name));
    let (command, noun, known) =
        if is_rule { ("analyze", "rule", RULES) } else { ("stats", "report", REPORTS) };
    let requests = [wakeline_analysis::Request::parse(&report, noun, known, &[])?];
    let (split, by) = match by {
        None => (None, ""),
        Some(By::Rank) => (Some(Split::Rank), " --by rank"),
        Some(By::Device) => (Some(Split::Device), " --by device"),
        Some(By::Host) => (Some(Split::Host), " --by host"),
    };
    let arguments = &desk.source.subject.arguments;
    let command = format!(
        "wakeline {command} -r {}{by}{} {arguments}",
        shell_word(&report),
        interval.option(0)
    );
    let scope = Scope { alignment: desk.options.alignment, time: interval.filter(0), range: None };
    let (mut all, inputs) =
        (Table { command, ..Table::default() }, desk.source.unchanged_inputs()?);
    let (context, layout) = (desk.source.context, Layout { split, ..Layout::default() });
    let run = tabulate(context, inputs, (&requests, &scope, layout), |_, mut table| {
        (all.columns, all.numeric) = (table.columns().into(), vec![true; table.columns().len()]);
        all.total = table.write(&mut |cells| {
            if keeps(&all, cells) {
                all.add(cells);
            }
            context.stop.check()
        })?;
        let missing = table.missing_data().filter(|_| all.total == 0);
        all.notes.extend(missing.map(|data| format!("The trace holds no {} data.", data.what)));
        Ok(())
    })?;
    all.notes.extend(run.tally.sentences());
    Ok(all)
}
