//! Which events are wanted.

use std::ops::RangeBounds;

use wakeline_engine::tabular::Tabular;
use wakeline_engine::timeline::TimeFilter;
use wakeline_formats::tables::Table;
use wakeline_model::KindSet;
use wakeline_model::text::nearest;

use crate::api::events::{Selection, TABLE};
use crate::api::{self, Error, Job, Result, Type};

const SHARED: [&str; 10] =
    [TABLE, "rank", "pid", "tid", "device", "stream", "start_ns", "duration_ns", "name", "track"];

/// From [`Job::events`]. The tables and their columns are those of `wakeline sql --schema`.
///
/// ```
#[doc = example_job!()]
/// let events = wakeline::open([folder])?.events().table("kernel").ranks([0, 3]).run()?;
/// let mut total_ns = 0;
/// for batch in events.batches() {
///     let batch = batch?;
///     let durations = batch.column("duration_ns").unwrap().values();
///     total_ns += durations.filter_map(|ns| ns.as_i64()).sum::<i64>();
/// }
/// assert!(total_ns > 0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Events {
    job: Job,
    tables: Vec<String>,
    columns: Option<Vec<String>>,
    ranks: Option<Vec<u32>>,
    time: TimeFilter,
}

impl Events {
    pub(crate) fn new(job: &Job) -> Self {
        let (tables, columns, ranks, time) = Default::default();
        Self { job: job.clone(), tables, columns, ranks, time }
    }

    /// Adds a table of events, such as `kernel`, `nvtx` or `mpi`. Without any, all are read.
    pub fn table(mut self, name: impl Into<String>) -> Self {
        self.tables.push(name.into());
        self
    }

    /// Chooses the columns. One that a row's table lacks is null, and `table` names that table.
    ///
    /// By default, one table has all of its own. Several have `table`, `rank`, `pid`, `tid`,
    /// `device`, `stream`, `start_ns`, `duration_ns`, `name` and `track`.
    pub fn columns(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { columns: Some(names.into_iter().map(Into::into).collect()), ..self }
    }

    /// Keeps only the events of these ranks.
    pub fn ranks(self, ranks: impl IntoIterator<Item = u32>) -> Self {
        Self { ranks: Some(ranks.into_iter().collect()), ..self }
    }

    /// Keeps only the events that start in this stretch.
    pub fn filter_time(self, ns: impl RangeBounds<i64>) -> Self {
        Self { time: super::time_filter(ns), ..self }
    }

    /// Reads the job once, within its memory budget.
    pub fn run(&self) -> Result<api::Events> {
        let (job, selection) = (self.job.prepare(self.time)?, self.selection()?);
        let kinds = selection.tables.iter().map(|&table| Table::all()[table].kinds);
        let kinds = kinds.fold(KindSet::NONE, KindSet::union);
        let (context, alignment) =
            (job.context(&self.job.cancel)?, job.studying.reading.alignment());
        let read = Tabular::read(&context, job.open(&context)?, alignment, kinds)?;
        let is_absent = |&&rank: &&u32| read.run.job.ranks.iter().all(|own| own.number != rank);
        if let Some(rank) = self.ranks.iter().flatten().find(is_absent) {
            let cause = format!("the job has no rank {rank}");
            return Err(wakeline_model::Error::request(cause, "`info` lists its ranks").into());
        }
        Ok(api::Events::new(read, selection, self.job.cancel.clone()))
    }

    fn selection(&self) -> Result<Selection> {
        let names = || Table::all().iter().map(|table| table.name);
        let mut tables = Vec::new();
        for name in &self.tables {
            let Some(index) = names().position(|known| known == name) else {
                return Err(unknown("table of events", name, names()));
            };
            tables.extend(Some(index).filter(|index| !tables.contains(index)));
        }
        if tables.is_empty() {
            tables.extend(0..Table::all().len());
        }
        let own = || tables.iter().flat_map(|&table| Table::all()[table].headings());
        let column = |name: &str| -> Result<_> {
            let mut found = own().filter(|heading| heading.0 == name);
            match (found.next(), SHARED.into_iter().find(|&shared| shared == name)) {
                (Some((name, class, _)), _) if found.all(|other| other.1 == class) => {
                    Ok((name, class.into()))
                }
                (Some(_), _) => {
                    let cause = format!("the column {name:?} differs in type between the tables");
                    Err(Error::usage(cause, "read one table at a time"))
                }
                (None, Some(name @ (TABLE | "name"))) => Ok((name, Type::Text)),
                (None, Some(name)) => Ok((name, Type::Integer)),
                (None, None) => Err(unknown("column", name, own().map(|heading| heading.0))),
            }
        };
        let columns = match &self.columns {
            Some(names) if names.is_empty() => {
                return Err(Error::usage("no column was chosen", "name at least one"));
            }
            Some(names) => names.iter().map(|name| column(name)).collect::<Result<_>>()?,
            None if tables.len() == 1 => {
                own().map(|(name, class, _)| (name, class.into())).collect()
            }
            None => SHARED.into_iter().map(column).collect::<Result<_>>()?,
        };
        let TimeFilter { start, end, .. } = self.time;
        let time = start.or(end).map(|_| start.unwrap_or(i64::MIN)..end.unwrap_or(i64::MAX));
        Ok(Selection { tables, columns, ranks: self.ranks.clone(), time })
    }
}

fn unknown<'a>(noun: &str, name: &str, known: impl Iterator<Item = &'a str>) -> Error {
    let advice = nearest(name, known).unwrap_or_default();
    let remedy = format!("{advice} `wakeline sql --schema` lists the tables and their columns");
    Error::usage(format!("there is no {noun} {name:?}"), remedy)
}
