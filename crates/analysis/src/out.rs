//! Adds to an analysis's rows what the command line asks for: parts, ranks, spread and units.

use serde::{Deserialize, Serialize};
use wakeline_model::{Cell, Job, Result};

use crate::Definition;
use crate::view::{Part, Site};

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Layout {
    pub split: Option<Split>,
    pub spread: bool,
    pub unit: TimeUnit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Split {
    Rank,
    Device,
    Host,
}

/// The discriminant is by how many places the decimal point moves.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum TimeUnit {
    #[default]
    Nanoseconds = 0,
    Microseconds = 3,
    Milliseconds = 6,
    Seconds = 9,
}

pub type Emit<'e> = dyn FnMut(&[Cell<'_>]) -> Result<()> + 'e;

/// A total, as it is shared among the ranks of a part.
#[derive(Clone, Copy, Default)]
pub struct Spread {
    pub min: i128,
    pub sum: i128,
    pub ranks: u32,
    pub max: i128,
    pub slowest: u32,
}

/// The columns of one table.
pub struct Shape {
    pub columns: Vec<String>,
    times: Vec<usize>,
    layout: Layout,
    /// Whether the definition has a column `Rank` of its own.
    has_rank: bool,
    appends_rank: bool,
    spread_unit: Option<&'static str>,
}

impl Shape {
    pub fn new(definition: &Definition, layout: Layout, has_several_reports: bool) -> Self {
        let own = definition.columns();
        let has_rank = own.iter().any(|column| column == "Rank");
        let appends_rank = has_several_reports
            && lists_processes(definition)
            && !has_rank
            && layout.split != Some(Split::Rank);
        let leading: &[_] = match layout.split {
            Some(Split::Rank) if !has_rank => &["Rank"],
            Some(Split::Host) => &["Host"],
            Some(Split::Device) => &["Host", "GPU"],
            _ => &[],
        };
        let mut columns: Vec<_> = leading.iter().map(|&name| name.into()).chain(own).collect();
        columns.extend(appends_rank.then(|| "Rank".into()));
        let spread_unit = definition.spread_unit.filter(|_| layout.spread);
        if let Some(unit) = spread_unit {
            columns.extend(["Min", "Mean", "Max"].map(|name| format!("Rank {name} ({unit})")));
            columns.push("Slowest Rank".into());
        }
        let times: Vec<_> =
            (0..columns.len()).filter(|&index| columns[index].ends_with("(ns)")).collect();
        let unit = ["(ns)", "(us)", "(ms)", "(s)"][layout.unit as usize / 3];
        times.iter().for_each(|&index| columns[index] = columns[index].replace("(ns)", unit));
        Self { columns, times, layout, has_rank, appends_rank, spread_unit }
    }
}

/// Whether its rows belong to one process each.
pub fn lists_processes(definition: &Definition) -> bool {
    definition
        .columns
        .split(',')
        .any(|column| column.eq_ignore_ascii_case("pid") || column == "Strm")
}

pub struct Out<'a> {
    pub shape: &'a Shape,
    pub job: &'a Job,
    pub emit: &'a mut Emit<'a>,
    pub rows: u64,
}

impl Out<'_> {
    /// A row about one track.
    pub fn row<'c>(
        &mut self,
        site: &Site,
        cells: impl IntoIterator<Item = Cell<'c>>,
    ) -> Result<()> {
        self.full_row((site.part, Some(site.rank)), cells, Spread::default())
    }

    pub fn full_row<'c>(
        &mut self,
        (part, rank): (Part, Option<u32>),
        cells: impl IntoIterator<Item = Cell<'c>>,
        spread: Spread,
    ) -> Result<()> {
        let Shape { layout, .. } = self.shape;
        let mut row = Vec::with_capacity(self.shape.columns.len());
        match layout.split {
            Some(Split::Rank) if !self.shape.has_rank => row.push(Cell::id(part.major)),
            Some(Split::Host | Split::Device) => {
                row.push(Cell::text(self.job.host_label(part.major as usize)))
            }
            _ => {}
        }
        if layout.split == Some(Split::Device) {
            row.push(if part.minor == Part::NO_DEVICE {
                Cell::Unknown
            } else {
                Cell::id(part.minor)
            });
        }
        row.extend(cells);
        row.extend(self.shape.appends_rank.then(|| rank.map_or(Cell::Empty, Cell::id)));
        let Spread { min, sum, ranks, max, slowest } = spread;
        row.extend(self.shape.spread_unit.into_iter().flat_map(|unit| match unit {
            "MB" if ranks == 0 => [const { Cell::Unknown }; 4],
            "MB" => {
                let mean = Cell::ratio(sum, i128::from(ranks) * 1_000_000, 3);
                [Cell::megabytes(min), mean, Cell::megabytes(max), Cell::id(slowest)]
            }
            _ => {
                [Cell::whole(min), Cell::ratio(sum, ranks, 1), Cell::whole(max), Cell::id(slowest)]
            }
        }));
        debug_assert_eq!(row.len(), self.shape.columns.len());
        for &index in &self.shape.times {
            if let Cell::Number { places, .. } = &mut row[index] {
                *places += layout.unit as u8;
            }
        }
        self.finished_row(&row)
    }

    /// One that has all its columns already.
    pub fn finished_row(&mut self, row: &[Cell<'_>]) -> Result<()> {
        self.rows += 1;
        (self.emit)(row)
    }
}
