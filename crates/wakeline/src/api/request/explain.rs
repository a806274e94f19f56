//! `efficiency`, `stragglers` and `verdict`.

use std::ops::RangeBounds;

use wakeline_engine::timeline::TimeFilter;

use crate::api::job::Prepared;
use crate::api::{Error, Job, Remarks, Report, Result, layouts};
use crate::commands::efficiency::{self, ScalingKind};
use crate::commands::{stragglers, verdict};

/// How the work of the runs in [`Efficiency::scaling`] is related.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Scaling {
    /// Strong or weak, whichever fits. The report says which.
    #[default]
    Guessed,
    /// All runs do the same work.
    Strong,
    /// The work grows with the number of threads or GPUs.
    Weak,
    /// The amount of work of each run, in the order in which they were given.
    Work(Vec<f64>),
}

/// From [`Job::efficiency`]. The report's table is `runs`, with a row for each run and range.
///
/// ```
#[doc = example_job!()]
/// let report = wakeline::open([folder])?.efficiency().by_range("forward").run()?;
/// let balance = report.json()["runs"][0]["metrics"]["device_load_balance"].as_f64();
/// assert!(balance.is_some_and(|balance| 0.5 < balance && balance < 1.0));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Efficiency {
    runs: Vec<Job>,
    ranges: Vec<String>,
    scaling: Option<Scaling>,
    time: TimeFilter,
}

impl Efficiency {
    pub(crate) fn new(job: &Job) -> Self {
        let (ranges, scaling, time) = Default::default();
        Self { runs: vec![job.clone()], ranges, scaling, time }
    }

    /// Adds a name: the tree is given for the NVTX ranges of each. `*` stands for any text.
    pub fn by_range(mut self, name: impl Into<String>) -> Self {
        self.ranges.push(name.into());
        self
    }

    /// Adds runs of other sizes, and sets all against the smallest.
    pub fn scaling<'a>(mut self, others: impl IntoIterator<Item = &'a Job>, how: Scaling) -> Self {
        self.runs.extend(others.into_iter().cloned());
        Self { scaling: Some(how), ..self }
    }

    /// Judges only this stretch.
    pub fn filter_time(self, ns: impl RangeBounds<i64>) -> Self {
        Self { time: super::time_filter(ns), ..self }
    }

    /// Reads the runs, one at a time, with the threads and memory of the first.
    pub fn run(&self) -> Result<Report> {
        let kind = self.scaling.as_ref().map(|how| ScalingKind {
            strong: *how == Scaling::Strong,
            weak: *how == Scaling::Weak,
            work: if let Scaling::Work(amounts) = how { amounts.clone() } else { Vec::new() },
        });
        if let Some(Scaling::Work(amounts)) = &self.scaling
            && (amounts.len() != self.runs.len() || !amounts.iter().all(efficiency::is_amount))
        {
            let cause = format!("the work of {} runs cannot be {amounts:?}", self.runs.len());
            return Err(Error::usage(cause, "give a number above 0 for each"));
        }
        let runs =
            self.runs.iter().map(|job| job.prepare(self.time)).collect::<Result<Vec<_>>>()?;
        let subjects: Vec<_> = runs.iter().map(Prepared::subject).collect();
        let (context, mut remarks) = (runs[0].context(&self.runs[0].cancel)?, Remarks::default());
        let asked = (&self.ranges[..], kind.as_ref());
        let outcome = efficiency::measure(&context, &subjects, asked, &mut remarks.listener())?;
        Ok(Report::new(&outcome, outcome.text(), layouts::EFFICIENCY, remarks))
    }
}

/// From [`Job::stragglers`]. The report's tables are `stragglers`, `hangs` and `critical_path`.
///
/// ```
#[doc = example_job!()]
/// let report = wakeline::open([folder])?.stragglers().iteration("step").run()?;
/// assert_eq!(report.json()["stragglers"][0]["cause"], "slow_gpu");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Stragglers {
    job: Job,
    iteration: Option<String>,
    time: TimeFilter,
}

impl Stragglers {
    pub(crate) fn new(job: &Job) -> Self {
        Self { job: job.clone(), iteration: None, time: TimeFilter::default() }
    }

    /// Names the NVTX range that is one iteration, which is otherwise found.
    pub fn iteration(self, name: impl Into<String>) -> Self {
        Self { iteration: Some(name.into()), ..self }
    }

    /// Judges only this stretch.
    pub fn filter_time(self, ns: impl RangeBounds<i64>) -> Self {
        Self { time: super::time_filter(ns), ..self }
    }

    /// Reads the job.
    pub fn run(&self) -> Result<Report> {
        let job = self.job.prepare(self.time)?;
        let (context, mut remarks) = (job.context(&self.job.cancel)?, Remarks::default());
        let iteration = self.iteration.as_deref();
        let found = stragglers::find(&context, job.subject(), iteration, &mut remarks.listener())?;
        Ok(Report::new(&found, found.text(), layouts::STRAGGLERS, remarks))
    }
}

/// From [`Job::verdict`]. The report's table is `findings`.
#[derive(Clone, Debug)]
#[must_use]
pub struct Verdict(Stragglers);

impl Verdict {
    pub(crate) fn new(job: &Job) -> Self {
        Self(Stragglers::new(job))
    }

    /// Names the NVTX range that is one iteration, which is otherwise found.
    pub fn iteration(self, name: impl Into<String>) -> Self {
        Self(self.0.iteration(name))
    }

    /// Judges only this stretch.
    pub fn filter_time(self, ns: impl RangeBounds<i64>) -> Self {
        Self(self.0.filter_time(ns))
    }

    /// Reads the job.
    pub fn run(&self) -> Result<Report> {
        let Stragglers { job, iteration, time } = &self.0;
        let (prepared, mut remarks) = (job.prepare(*time)?, Remarks::default());
        let (context, subject) = (prepared.context(&job.cancel)?, prepared.subject());
        let answer =
            verdict::judge(&context, subject, iteration.as_deref(), &mut remarks.listener())?;
        let remarks = answer.untold.as_ref().map_or(remarks, Remarks::of);
        Ok(Report::new(&answer.json, answer.text, layouts::VERDICT, remarks))
    }
}
