//! Passes or fails a change, for continuous integration.

use serde::Serialize;
use wakeline_model::{Error, Result};

use super::{Basis, Change, Diff, Side, Verdict};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Measure {
    Wall,
    Step,
    /// The wall time less all communication.
    Own,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Within,
    /// Above the limit, but repeated runs vary by as much. It passes.
    Inconclusive,
    Above,
}

#[derive(Clone, Debug, Serialize)]
pub struct Check {
    pub measure: Measure,
    pub change: Option<f64>,
    pub outcome: Outcome,
}

#[derive(Clone, Debug, Serialize)]
pub struct Gate {
    /// A fraction of A's time.
    pub limit: f64,
    pub passed: bool,
    pub checks: Vec<Check>,
}

impl Measure {
    pub fn label(self) -> &'static str {
        match self {
            Measure::Wall => "wall time",
            Measure::Step => "time per step",
            Measure::Own => "time outside communication",
        }
    }
}

impl Gate {
    /// Without a `measure`, it judges the wall time, and whatever that would hide.
    pub fn of(diff: &Diff, limit: f64, measure: Option<Measure>) -> Result<Self> {
        let mut measures = vec![measure.unwrap_or(Measure::Wall)];
        if measure.is_none() {
            measures.extend(diff.step_counts_differ.then_some(Measure::Step));
            // Ranks that wait for each other all take equally long.
            measures.extend((diff.a.rank != diff.b.rank).then_some(Measure::Own));
        }
        let check = |measure| {
            let (change, times): (&Change, fn(&Side) -> &[i64]) = match (measure, &diff.step) {
                (Measure::Wall, _) => (&diff.wall.total, |side| &side.wall_ns),
                (Measure::Own, _) => (&diff.own, |side| &side.own_ns),
                (Measure::Step, Some(step)) => (&step.total, |side| &side.step_ns),
                (Measure::Step, None) => {
                    let cause =
                        "the time per step cannot be judged: the runs have no steps in common";
                    return Err(Error::request(cause, "name their NVTX range with --iteration"));
                }
            };
            // Whole nanoseconds, so that exactly 5% is not above 5% by rounding.
            let is_above = |a: i64, b: i64| b - a > (a as f64 * limit).round() as i64;
            let (slowest, fastest) = (times(&diff.a).iter().max(), times(&diff.b).iter().min());
            // Two or three runs prove little to a test, however far apart the sides are.
            let are_apart = slowest.zip(fastest).is_some_and(|(&a, &b)| is_above(a, b));
            let outcome = match (change.verdict, change.basis) {
                _ if !is_above(change.a_ns, change.b_ns) => Outcome::Within,
                (Verdict::Noise, Some(Basis::Runs)) if !are_apart => Outcome::Inconclusive,
                _ => Outcome::Above,
            };
            Ok(Check { measure, change: change.change, outcome })
        };
        let checks = measures.into_iter().map(check).collect::<Result<Vec<_>>>()?;
        Ok(Self { limit, passed: checks.iter().all(|one| one.outcome != Outcome::Above), checks })
    }
}
