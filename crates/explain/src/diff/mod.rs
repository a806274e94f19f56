//! What changed between two runs, ranks or ranges. `docs/reference/comparing.md` has the method.
//!
//! Each run is reduced to a [`Profile`], so only one study need be alive at a time.

mod breakdown;
mod durations;
mod gate;
mod ledger;
mod noise;
mod profile;
mod shifts;
mod sides;
mod student;
mod summary;
mod workers;

use std::collections::BTreeSet;

use serde::Serialize;
use wakeline_model::text::natural_order;

use crate::patterns::family;
pub use breakdown::{Breakdown, Part, Phase};
pub use gate::{Check, Gate, Measure, Outcome};
pub use ledger::Kind;
pub use noise::{Basis, Change, Verdict};
pub use profile::{Aspect, Profile, Subject};
pub(crate) use profile::{TakeProfile, WhyMissing};
pub use shifts::{Bin, Distribution, Launch, Shift};
use sides::Sides;
pub use summary::{signed, signed_percent};
pub use workers::WorkerChange;

/// The usual argument of [`Diff::of`].
pub const CONFIDENCE: f64 = 0.95;

/// Every change is B less A. Times are those of the average worker, in the average run.
#[derive(Clone, Debug, Serialize)]
pub struct Diff {
    /// The answer, in sentences. They hold names from the traces.
    pub summary: Vec<String>,
    pub a: Side,
    pub b: Side,
    pub confidence: f64,
    pub wall: Breakdown,
    /// The wall time less all communication.
    pub own: Change,
    /// The average step after the warm-up, if both sides have the same kind of step.
    pub step: Option<Breakdown>,
    /// Then the wall times are not like for like.
    pub step_counts_differ: bool,
    /// Empty unless both sides have the same ranks and GPUs.
    pub workers: Vec<WorkerChange>,
    pub shifts: Vec<Shift>,
    pub facts: Vec<Fact>,
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Side {
    pub runs: Vec<String>,
    pub rank: Option<u32>,
    pub range: Option<String>,
    /// Of its first run.
    pub workers: usize,
    /// These three have one value for each run; `step_ns` for each that has steps.
    pub wall_ns: Vec<i64>,
    pub own_ns: Vec<i64>,
    pub step_ns: Vec<i64>,
    pub steps: Option<SideSteps>,
}

/// All but `counts` is of the side's first run.
#[derive(Clone, Debug, Serialize)]
pub struct SideSteps {
    /// `nvtx`, `repetition`, or `range` for the instances of a compared range.
    pub source: &'static str,
    pub name: String,
    /// For each run, its whole steps with the warm-up.
    pub counts: Vec<usize>,
    pub warm_up: usize,
    pub partial: usize,
    /// After the warm-up.
    pub steps_ns: Vec<i64>,
}

/// Hardware or a version. A side has several values if its ranks or runs do.
#[derive(Clone, Debug, Serialize)]
pub struct Fact {
    pub label: &'static str,
    pub a: Option<Vec<String>>,
    pub b: Option<Vec<String>>,
    /// `None` if a side does not record it.
    pub differs: Option<bool>,
}

fn own_ns(run: &Profile) -> i64 {
    let own = run.whole.parts.iter().filter(|((kind, _), _)| !kind.is_communication());
    own.map(|(_, ns)| ns).sum::<i128>() as i64
}

impl Side {
    fn of(runs: &[&Profile]) -> Self {
        let steps = || runs.iter().filter_map(|run| run.steps.as_ref());
        Self {
            runs: runs.iter().map(|run| run.name.clone()).collect(),
            rank: runs[0].subject.rank,
            range: runs[0].subject.range.clone(),
            workers: runs[0].workers.len(),
            wall_ns: runs.iter().map(|run| run.whole.ns()).collect(),
            own_ns: runs.iter().map(|run| own_ns(run)).collect(),
            step_ns: steps().map(|one| one.account.ns()).collect(),
            steps: steps().next().map(|first| SideSteps {
                source: first.source,
                name: first.name.clone(),
                counts: steps().map(|one| one.count()).collect(),
                warm_up: first.warm_up,
                partial: first.partial,
                steps_ns: first.steps_ns.clone(),
            }),
        }
    }
}

impl Diff {
    /// Several profiles on a side are repeated runs, in any order. Neither side may be empty.
    pub fn of(a: &[Profile], b: &[Profile], confidence: f64) -> Self {
        let sides = Sides::new([a, b], 1.0 - confidence);
        let marks = sides.all().flat_map(|run| &run.steps).filter(|one| one.source == "nvtx");
        let marks: Vec<_> = marks.map(|one| family(&one.name)).collect();
        let wholes = sides.map(|runs| runs.iter().map(|run| &run.whole).collect());
        let wall = Breakdown::of(sides.wall(), &wholes, &marks);
        // One instance of a range is the whole of it.
        let steps = sides.steps().filter(|all| all.iter().flatten().any(|one| one.count() > 1));
        let step = steps.map(|all| {
            let accounts = all.map(|side| side.iter().map(|one| &one.account).collect());
            Breakdown::of(sides.step(), &accounts, &marks)
        });
        let workers = match workers::correspond(&sides) {
            true => workers::of(&sides, step.is_some(), &step.as_ref().unwrap_or(&wall).total),
            false => Vec::new(),
        };
        let ([a, b], (own, own_noise)) = (sides.map(Side::of), sides.by_runs(own_ns));
        let counts = |side: &Side| -> BTreeSet<_> {
            side.steps.iter().flat_map(|steps| steps.counts.clone()).collect()
        };
        let mut diff = Self {
            summary: Vec::new(),
            step_counts_differ: step.is_some() && counts(&a) != counts(&b),
            a,
            b,
            confidence,
            wall,
            own: Change::new(own, own_noise, sides.risk),
            step,
            workers,
            shifts: shifts::of(&sides),
            facts: facts(&sides),
            notes: Vec::new(),
        };
        (diff.summary, diff.notes) = (summary::of(&diff), diff.notes(&sides));
        diff
    }

    /// The breakdown that is like for like, and `" per step"` or nothing to say which it is.
    pub fn telling(&self) -> (&Breakdown, String) {
        match &self.step {
            Some(step) if self.step_counts_differ => (step, self.per_step()),
            _ => (&self.wall, String::new()),
        }
    }

    /// `" per step"` if steps are compared, else nothing: what the times of workers are.
    pub fn per_step(&self) -> String {
        self.step.as_ref().map_or(String::new(), |_| format!(" per {}", self.step_noun()))
    }

    pub fn step_noun(&self) -> &'static str {
        if self.a.range.is_some() { "instance" } else { "step" }
    }

    fn notes(&self, sides: &Sides) -> Vec<String> {
        let mut all = Vec::new();
        if sides.steps().is_none() && sides.all().any(|run| run.steps.is_some()) {
            let [a, b] = [&self.a, &self.b].map(|side| match &side.steps {
                Some(steps) if steps.counts.len() == side.runs.len() => {
                    format!("{} of `{}`", side.step_count(), summary::brief(&steps.name))
                }
                Some(_) => "them in some runs only".into(),
                None => "none".into(),
            });
            all.push(format!(
                "steps are not compared, as A has {a} and B has {b}; --iteration names them"
            ));
        }
        if self.workers.is_empty() {
            all.push(
                "the runs differ in their ranks or GPUs, so only the average one is compared"
                    .into(),
            );
        }
        all
    }
}

fn facts(sides: &Sides) -> Vec<Fact> {
    let labels: BTreeSet<_> = sides.all().flat_map(|run| run.facts.keys().copied()).collect();
    let fact = |label| {
        let [a, b] = sides.map(|runs| {
            let mut values: Vec<_> =
                runs.iter().filter_map(|run| run.facts.get(label)).flatten().cloned().collect();
            values.sort_by(|a, b| natural_order(a.as_bytes(), b.as_bytes()));
            values.dedup();
            Some(values).filter(|values| !values.is_empty())
        });
        Fact { label, differs: a.as_ref().zip(b.as_ref()).map(|(a, b)| a != b), a, b }
    };
    labels.into_iter().map(fact).collect()
}
