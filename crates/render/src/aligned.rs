//! `column` and `table`.

use unicode_width::UnicodeWidthStr;
use wakeline_model::Cell;
use wakeline_model::text::one_line;

use crate::format::Kind;
use crate::shorten::{cut, shorten};
use crate::{Format, Medium, Writer, number};

/// Widths come from this many rows; later ones are written at once.
const MEASURED_ROWS: usize = 2000;
const PIPE_LIMIT: usize = 100;
/// On a terminal, columns are hidden before text gets narrower than this.
const READABLE: usize = 28;
/// On a terminal, this column's sentences go below their row.
const PROSE: &str = "Advice";

struct Column {
    name: String,
    /// 0 if it is hidden.
    width: usize,
    /// What its text is shortened to.
    limit: usize,
    is_given: bool,
    is_text: bool,
    is_empty: bool,
}

pub struct Aligned {
    columns: Vec<Column>,
    is_boxed: bool,
    has_header: bool,
    is_grouped: bool,
    /// `None` if nothing is shortened unasked.
    medium: Option<Medium>,
    /// Rows with whether each cell is text, until the widths are known.
    held: Option<Vec<Vec<(String, bool)>>>,
    prose: Option<(usize, usize)>,
    hidden: Vec<String>,
}

impl Aligned {
    pub fn new(format: &Format, names: &[String], medium: Medium) -> Self {
        let column = |(index, name): (usize, &String)| {
            let name = one_line(name);
            let given = format.widths.get(index).copied().flatten();
            let (width, limit) = (given.unwrap_or(name.width()), given.unwrap_or(usize::MAX));
            Column {
                name: name.into(),
                width,
                limit,
                is_given: given.is_some(),
                is_text: false,
                is_empty: true,
            }
        };
        Self {
            columns: names.iter().enumerate().map(column).collect(),
            is_boxed: format.kind == Kind::Table,
            has_header: !format.has("nohdr"),
            is_grouped: !format.has("nofmt"),
            medium: (!format.has("nolimit") && medium != Medium::File).then_some(medium),
            held: Some(Vec::new()),
            prose: None,
            hidden: Vec::new(),
        }
    }

    fn release(&mut self, out: &mut String) {
        let Some(rows) = self.held.take() else { return };
        for (column, (text, is_text)) in rows.iter().flat_map(|row| (0..).zip(row)) {
            let column = &mut self.columns[column];
            (column.is_text, column.is_empty) =
                (column.is_text || *is_text, column.is_empty && text.is_empty());
            if !column.is_given || (!is_text && column.width > 0) {
                column.width = column.width.max(text.width());
            }
        }
        match self.medium {
            Some(Medium::Terminal { width }) => self.fit(width),
            Some(_) => self.automatic().for_each(|column| {
                (column.width, column.limit) = (column.width.min(PIPE_LIMIT), PIPE_LIMIT)
            }),
            None => {}
        }
        self.rule(out, self.is_boxed);
        if self.has_header {
            self.line(out, |column, _| (cut(&column.name, column.width), column.is_text));
            self.rule(out, true);
        }
        rows.iter().for_each(|row| self.write(row, out));
    }

    fn automatic(&mut self) -> impl Iterator<Item = &mut Column> {
        self.columns.iter_mut().filter(|column| !column.is_given && column.width > 0)
    }

    /// The width of a line if no text were wider than `limit`.
    fn length(&self, limit: usize) -> usize {
        let shown = self.columns.iter().filter(|column| column.width > 0);
        let width = |column: &Column| {
            if column.is_text && !column.is_given { column.width.min(limit) } else { column.width }
        };
        let (gap, edges) = if self.is_boxed { (3, 2) } else { (2, 0) };
        (shown.map(|column| width(column) + gap).sum::<usize>() + edges).saturating_sub(1)
    }

    fn fit(&mut self, terminal: usize) {
        if let Some(index) =
            self.columns.iter().position(|column| column.name == PROSE && !column.is_given)
        {
            (self.prose, self.columns[index].width) = (Some((index, terminal)), 0);
        }
        let name = (0..self.columns.len())
            .filter(|&at| self.columns[at].is_text)
            .max_by_key(|&at| self.columns[at].width);
        while self.length(READABLE) > terminal {
            let spare = self.columns.iter_mut().enumerate().skip(1);
            let spare = spare.filter(|(index, column)| {
                column.width > 0 && !column.is_given && Some(*index) != name
            });
            let Some((_, column)) =
                spare.max_by_key(|(index, column)| (dispensability(column), *index))
            else {
                break;
            };
            column.width = 0;
        }
        let is_hidden = |(index, column): &(usize, &Column)| {
            column.width == 0
                && !column.is_given
                && self.prose.is_none_or(|(prose, _)| prose != *index)
        };
        self.hidden = self
            .columns
            .iter()
            .enumerate()
            .filter(is_hidden)
            .map(|(_, column)| column.name.clone())
            .collect();
        let limit = (4..=terminal).rev().find(|&limit| self.length(limit) <= terminal).unwrap_or(4);
        for column in self.automatic().filter(|column| column.is_text) {
            column.width = column.width.min(limit);
            column.limit = column.width;
        }
    }

    fn rule(&self, out: &mut String, is_wanted: bool) {
        let (ends, joint) =
            if self.is_boxed { (["+-", "-+\n"], "-+-") } else { ([" ", "\n"], "  ") };
        let dashes: Vec<_> = self
            .columns
            .iter()
            .filter(|column| column.width > 0)
            .map(|column| "-".repeat(column.width))
            .collect();
        if is_wanted {
            out.extend([ends[0], &dashes.join(joint), ends[1]]);
        }
    }

    /// `cell` gives a column's text, and whether it goes to the left.
    fn line(&self, out: &mut String, cell: impl Fn(&Column, usize) -> (String, bool)) {
        let (mut lead, joint, end) =
            if self.is_boxed { ("| ", " | ", " |\n") } else { (" ", "  ", "\n") };
        for (index, column) in
            self.columns.iter().enumerate().filter(|(_, column)| column.width > 0)
        {
            let (text, is_left) = cell(column, index);
            let padding = " ".repeat(column.width.saturating_sub(text.width()));
            out.extend(if is_left { [lead, &text, &padding] } else { [lead, &padding, &text] });
            lead = joint;
        }
        if !self.is_boxed {
            out.truncate(out.trim_end_matches(' ').len());
        }
        out.push_str(end);
    }

    fn write(&self, row: &[(String, bool)], out: &mut String) {
        let is_terminal = matches!(self.medium, Some(Medium::Terminal { .. }));
        self.line(out, |column, index| match &row[index] {
            (text, true) if is_terminal => (shorten(text, column.limit), true),
            (text, true) => (cut(text, column.limit), true),
            (number, false) => (number.clone(), false),
        });
        if let Some((index, width)) = self.prose {
            wrap(&row[index].0, "     ", width, out);
        }
    }
}

/// Which columns are hidden first.
fn dispensability(column: &Column) -> u8 {
    let has = |parts: &[&str]| parts.iter().any(|part| column.name.contains(part));
    match () {
        () if column.is_empty => 7,
        () if has(&["StdDev", "Rank Min"]) => 6,
        () if has(&["Min (", "Max ("]) && !has(&["Rank"]) => 5,
        () if has(&["Med (", "Rank Mean"]) => 4,
        () if has(&["Rank Max"]) => 2,
        () if has(&["Rank", "Host", "Rule", "Lost As"]) => 0,
        () if has(&["Total", "Time", "Dur", "Instances", "Count", "Calls", "Name"]) => 1,
        () => 2,
    }
}

/// Appends text in indented lines that fit a width.
pub fn wrap(text: &str, indent: &str, width: usize, out: &mut String) {
    let mut used = 0;
    for word in text.split_whitespace() {
        if used > 0 && used + 1 + word.width() > width {
            out.push('\n');
            used = 0;
        }
        let lead = if used == 0 { indent } else { " " };
        out.extend([lead, word]);
        used += lead.len() + word.width();
    }
    out.extend((used > 0).then_some('\n'));
}

impl Writer for Aligned {
    fn row(&mut self, cells: &[Cell<'_>], out: &mut String) {
        let plain = |cell: &Cell<'_>| match cell {
            Cell::Text(text) => (one_line(text).into_owned(), true),
            other => {
                let mut text = String::new();
                number::append(other, self.is_grouped, &mut text);
                (text, false)
            }
        };
        let row: Vec<_> = cells.iter().map(plain).collect();
        let Some(held) = &mut self.held else { return self.write(&row, out) };
        held.push(row);
        if held.len() == MEASURED_ROWS {
            self.release(out);
        }
    }

    fn finish(&mut self, out: &mut String) {
        self.release(out);
        self.rule(out, self.is_boxed);
        if let (Some(Medium::Terminal { width }), false) = (self.medium, self.hidden.is_empty()) {
            let note = format!(
                "Hidden to fit: {}. `-f column:nolimit` shows all.",
                self.hidden.join(", ")
            );
            wrap(&note, " ", width, out);
        }
    }
}
