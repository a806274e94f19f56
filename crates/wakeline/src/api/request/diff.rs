//! `diff`.

use std::ops::RangeBounds;

use wakeline_engine::timeline::TimeFilter;
use wakeline_explain::diff::{CONFIDENCE, Subject};

use crate::api::{Error, Job, Remarks, Report, Result, layouts};
use crate::commands::diff::{self, Question};

/// From [`Job::diff`]. The report's tables are `parts`, `step_parts`, `shifts` and `workers`.
///
/// To compare two ranks or two ranges of one job, give that job for both sides.
///
/// ```
#[doc = example_job!()]
/// let job = wakeline::open([folder])?;
/// let report = job.diff(&job).ranges("forward", "backward").fail_above(0.05).run()?;
/// assert_eq!(report.json()["gate"]["passed"], false);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Diff {
    sides: [Vec<Job>; 2],
    ranks: [Option<u32>; 2],
    ranges: [Option<String>; 2],
    iteration: Option<String>,
    confidence: f64,
    fail_above: Option<f64>,
    time: TimeFilter,
}

impl Diff {
    pub(crate) fn new(a: &Job, b: &Job) -> Self {
        let (ranks, ranges, iteration, fail_above, time) = Default::default();
        let sides = [vec![a.clone()], vec![b.clone()]];
        Self { sides, ranks, ranges, iteration, confidence: CONFIDENCE, fail_above, time }
    }

    /// Adds a repeated run of A, which shows how much runs vary.
    pub fn also_a(mut self, run: &Job) -> Self {
        self.sides[0].push(run.clone());
        self
    }

    /// Adds a repeated run of B.
    pub fn also_b(mut self, run: &Job) -> Self {
        self.sides[1].push(run.clone());
        self
    }

    /// Compares one rank of each side.
    pub fn ranks(self, a: u32, b: u32) -> Self {
        Self { ranks: [Some(a), Some(b)], ..self }
    }

    /// Compares the NVTX ranges of one name on each side. `NAME/0` is the first instance.
    pub fn ranges(self, a: impl Into<String>, b: impl Into<String>) -> Self {
        Self { ranges: [Some(a.into()), Some(b.into())], ..self }
    }

    /// Names the NVTX range that is one iteration, which is otherwise found.
    pub fn iteration(self, name: impl Into<String>) -> Self {
        Self { iteration: Some(name.into()), ..self }
    }

    /// How sure it must be to call a change real: from 0.5 to 0.9999, by default 0.95.
    pub fn confidence(self, confidence: f64) -> Self {
        Self { confidence, ..self }
    }

    /// Has the JSON's `gate` say whether B is slower by more than this share, such as 0.05.
    pub fn fail_above(self, share: f64) -> Self {
        Self { fail_above: Some(share), ..self }
    }

    /// Judges only this stretch of each run.
    pub fn filter_time(self, ns: impl RangeBounds<i64>) -> Self {
        Self { time: super::time_filter(ns), ..self }
    }

    fn check(&self) -> Result<()> {
        let (cause, remedy) = if !diff::is_confidence(&self.confidence) {
            ("the confidence is out of range", "give 0.5 to 0.9999")
        } else if self.fail_above.is_some_and(|share| !(0.0..f64::INFINITY).contains(&share)) {
            ("fail_above is out of range", "give a share of 0 or more, such as 0.05 for 5%")
        } else if self.ranges.iter().flatten().any(String::is_empty) {
            ("a range has an empty name", "name two")
        } else if self.ranges[0].is_some() && self.iteration.is_some() {
            ("ranges have no iterations", "give ranges or iteration, not both")
        } else {
            return Ok(());
        };
        Err(Error::usage(cause, remedy))
    }

    /// Reads the runs, one at a time, with the threads and memory of the first.
    pub fn run(&self) -> Result<Report> {
        self.check()?;
        let jobs = self.sides.concat();
        let runs = jobs.iter().map(|job| job.prepare(self.time)).collect::<Result<Vec<_>>>()?;
        // So that a job on both sides is read once.
        let run = |job: &Job| {
            runs[jobs.iter().position(|other| other.is_same(job)).expect("it is one")].subject()
        };
        let subject = |at: usize| Subject { rank: self.ranks[at], range: self.ranges[at].clone() };
        let question = Question {
            sides: self.sides.each_ref().map(|side| side.iter().map(run).collect()),
            subjects: [0, 1].map(subject),
            iteration: self.iteration.as_deref(),
            confidence: self.confidence,
            gate: self.fail_above.map(|limit| (limit, None)),
        };
        let context = runs[0].context(&jobs[0].cancel)?;
        let mut remarks = Remarks::default();
        let outcome = diff::compare(&context, &question, &mut remarks.listener())?;
        remarks.warnings.clone_from(&outcome.warnings);
        Ok(Report::new(&outcome, outcome.text(diff::TOP as usize), layouts::DIFF, remarks))
    }
}
