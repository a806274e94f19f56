//! `stats` and `analyze`.

use std::fmt;
use std::ops::RangeBounds;

use wakeline_analysis::{Layout, Scope, Split, tabulate};

use crate::api::table::Builder;
use crate::api::{Job, Remarks, Result, Table, Type};
use crate::commands::tables::{self, Catalogue};
use crate::options::study::run_name;

/// What a table is split by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum By {
    /// Adds the column `Rank`.
    Rank,
    /// Adds the columns `Host` and `GPU`.
    Device,
    /// Adds the column `Host`.
    Host,
}

/// Reports of [`Job::stats`], or rules of [`Job::analyze`]. All share one reading of the job.
///
/// ```
#[doc = example_job!()]
/// use wakeline::request::By;
///
/// let job = wakeline::open([folder])?;
/// let tables = job.stats().table("cuda_gpu_kern_sum:base").by(By::Rank).run()?;
/// let ranks = tables[0].column("Rank").unwrap().values();
/// assert_eq!(ranks.filter_map(|rank| rank.as_i64()).max(), Some(3));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Tables {
    job: Job,
    catalogue: Catalogue,
    names: Vec<String>,
    scope: Scope,
    layout: Layout,
}

impl Tables {
    pub(crate) fn new(job: &Job, catalogue: Catalogue) -> Self {
        let (names, scope, layout) = Default::default();
        Self { job: job.clone(), catalogue, names, scope, layout }
    }

    /// Adds a report or a rule, as `NAME[:ARG...]`. Without any, the command's defaults are used.
    pub fn table(mut self, name: impl Into<String>) -> Self {
        self.names.push(name.into());
        self
    }

    /// Splits each table.
    pub fn by(mut self, part: By) -> Self {
        self.layout.split = Some(match part {
            By::Rank => Split::Rank,
            By::Device => Split::Device,
            By::Host => Split::Host,
        });
        self
    }

    /// Adds the minimum, mean and maximum over the ranks, and the slowest rank.
    pub fn spread(mut self, spread: bool) -> Self {
        self.layout.spread = spread;
        self
    }

    /// Counts only the events that start in this stretch.
    pub fn filter_time(mut self, ns: impl RangeBounds<i64>) -> Self {
        self.scope.time = super::time_filter(ns);
        self
    }

    /// Counts only what starts or is launched in one NVTX range: `NAME[@DOMAIN][/INDEX]`.
    pub fn filter_nvtx(mut self, range: impl Into<String>) -> Self {
        self.scope.range = Some(range.into());
        self
    }

    /// Gives the tables in the order in which they were added.
    pub fn run(&self) -> Result<Vec<Table>> {
        let job = self.job.prepare(self.scope.time)?;
        let mut requests = self.catalogue.requests(self.names.iter().map(String::as_str))?;
        let context = job.context(&self.job.cancel)?;
        let inputs = job.open(&context)?;
        if requests.is_empty() {
            requests = self.catalogue.requests((self.catalogue.defaults)(&inputs))?;
        }
        let scope = Scope { alignment: job.studying.reading.alignment(), ..self.scope.clone() };
        let (input, mut built) = (run_name(&job.paths), Vec::new());
        let asked = (&requests[..], &scope, self.layout);
        let mut run = tabulate(&context, inputs, asked, |_, mut found| {
            let mut table = Builder::new(found.columns().iter().map(|name| (&**name, Type::Null)));
            let rows =
                found.write(&mut |row| context.stop.check().map(|()| table.push_cells(row)))?;
            built.push((table, tables::lack(&found, &input, &scope).filter(|_| rows == 0)));
            Ok(())
        })?;
        tables::keep_relevant_losses(&mut run, &requests);
        let mut shared = Remarks::of(&run);
        shared.notes.extend(tables::hints(&run, &requests, self.layout).map(String::from));
        let finished = built.into_iter().zip(&requests).map(|((table, lack), request)| {
            let mut remarks = shared.clone();
            remarks.notes.extend(lack);
            table.finish(&request.text, remarks)
        });
        Ok(finished.collect())
    }
}

impl fmt::Debug for Tables {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = out.debug_struct("Tables");
        fields.field("job", &self.job).field("names", &self.names).finish_non_exhaustive()
    }
}
