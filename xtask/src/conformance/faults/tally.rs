//! The scores of all jobs, and whether they are enough.

use std::collections::BTreeMap;

use anyhow::Result;
use serde_json::Value;
use wakeline_synth::faults::{FaultKind, Scenario, Truth};

use super::score::{self, Correction};

const FAULTY_PERCENT: usize = 95;
const HEALTHY_PERCENT: usize = 99;

#[derive(Default)]
pub struct Tally {
    kinds: BTreeMap<FaultKind, Scores>,
    /// Runs that gave no answer. None is allowed: a crash is not a wrong guess.
    pub failures: usize,
    clock_errors_ns: Vec<f64>,
    clock_bounds_ns: Vec<f64>,
    unknown_clocks: usize,
    wrong_clocks: usize,
}

#[derive(Default)]
struct Scores {
    jobs: usize,
    right: usize,
    cost_ratios: Vec<f64>,
    wait_ratios: Vec<f64>,
}

impl Tally {
    /// Returns what is wrong with the answer.
    pub fn add(&mut self, job: &Scenario, truth: &Truth, answer: &Result<Value>) -> Vec<String> {
        let scores = self.kinds.entry(truth.cause).or_default();
        scores.jobs += 1;
        let answer = match answer {
            Ok(answer) => answer,
            Err(error) => {
                self.failures += 1;
                return vec![format!("{error:#}")];
            }
        };
        let mut complaints = Vec::from_iter(score::miss(job, truth, answer));
        scores.right += usize::from(complaints.is_empty());
        scores.cost_ratios.extend(score::cost_ratio(truth, answer));
        scores.wait_ratios.extend(score::wait_ratio(truth, answer));
        for correction in score::corrections(job, truth, answer) {
            match correction {
                Correction::WithinBound { off_ns, bound_ns } => {
                    self.clock_errors_ns.push(off_ns);
                    self.clock_bounds_ns.push(bound_ns);
                }
                Correction::Unknown => self.unknown_clocks += 1,
                Correction::Wrong(complaint) => {
                    self.wrong_clocks += 1;
                    complaints.extend((complaints.len() < 4).then_some(complaint));
                }
            }
        }
        complaints
    }

    pub fn passed(&self) -> bool {
        let reaches = |(right, jobs), percent| 100 * right >= percent * jobs;
        // Calling every clock unknown would break no bound.
        let corrects_clocks = self.unknown_clocks <= self.clock_errors_ns.len();
        reaches(self.right(false), FAULTY_PERCENT)
            && reaches(self.right(true), HEALTHY_PERCENT)
            && self.failures + self.wrong_clocks == 0
            && corrects_clocks
    }

    pub fn print(&self) {
        println!(
            "\n{:14} {:>10}  lost/true cost  reported/true waiting (medians)",
            "fault", "right"
        );
        let row = |name: &str, right: usize, jobs: usize, costs: &[f64], waits: &[f64]| {
            let (cost, wait) = (median(costs, 3), median(waits, 3));
            println!("{name:14} {:>10}  {cost:>14}  {wait:>21}", format!("{right}/{jobs}"));
        };
        for (kind, scores) in &self.kinds {
            row(kind.name(), scores.right, scores.jobs, &scores.cost_ratios, &scores.wait_ratios);
        }
        let all = |of: fn(&Scores) -> &Vec<f64>| {
            Vec::from_iter(self.kinds.values().flat_map(of).copied())
        };
        let ((found, faulty), (cleared, healthy)) = (self.right(false), self.right(true));
        let (costs, waits) = (all(|scores| &scores.cost_ratios), all(|scores| &scores.wait_ratios));
        row("all", found + cleared, faulty + healthy, &costs, &waits);
        println!("\n{found} of {faulty} faults were named; {FAULTY_PERCENT} % must be");
        println!("{cleared} of {healthy} healthy jobs were cleared; {HEALTHY_PERCENT} % must be");
        println!(
            "wrong clocks: {} corrected within their bound (median error {} ns, bound {} ns), \
             {} outside it (none may be), {} unknown (at most half may be)",
            self.clock_errors_ns.len(),
            median(&self.clock_errors_ns, 0),
            median(&self.clock_bounds_ns, 0),
            self.wrong_clocks,
            self.unknown_clocks,
        );
        if self.failures > 0 {
            println!("the command failed {} times", self.failures);
        }
        println!("faults: {}", if self.passed() { "ok" } else { "FAILED" });
    }

    /// How many healthy, or else faulty, jobs were answered rightly, and of how many.
    fn right(&self, healthy: bool) -> (usize, usize) {
        let kinds = self.kinds.iter().filter(|&(&kind, _)| (kind == FaultKind::None) == healthy);
        kinds.fold((0, 0), |(right, jobs), (_, scores)| (right + scores.right, jobs + scores.jobs))
    }
}

fn median(values: &[f64], decimals: usize) -> String {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted.get(sorted.len() / 2).map_or("n/a".into(), |value| format!("{value:.decimals$}"))
}

#[test]
fn five_faults_and_one_healthy_job_in_a_hundred_may_be_missed_but_no_run_may_fail() {
    use serde_json::json;
    let [faulty, healthy] = [FaultKind::MovingStalls, FaultKind::None].map(score::tests::job);
    let right = json!({"stragglers": [], "hangs": [], "pattern": "moving", "exclude": []});
    let tally = |missed_faults, accused| {
        let mut tally = Tally::default();
        for ((scenario, truth), wrong) in [(&faulty, missed_faults), (&healthy, accused)] {
            for index in 0..100 {
                tally.add(
                    scenario,
                    truth,
                    &Ok(if index < wrong { json!({}) } else { right.clone() }),
                );
            }
        }
        tally
    };
    assert!(tally(5, 1).passed() && !tally(6, 0).passed() && !tally(0, 2).passed());
    let mut crashed = tally(0, 0);
    crashed.add(&faulty.0, &faulty.1, &Err(anyhow::anyhow!("no such command")));
    assert!(!crashed.passed());
}
