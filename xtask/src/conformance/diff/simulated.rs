//! How often noise is called real, and how often a planted fault is found.

use std::fs;

use anyhow::Result;
use serde_json::Value;
use wakeline_synth::faults::{Fault, FaultKind, Scenario, Size};

use super::{Program, list};

/// The stated confidence is 95%.
const RISK: f64 = 0.05;
/// The share of planted faults that must be found.
const FOUND: f64 = 0.95;
const SIZE: Size = Size { gpus: 8, steps: 10 };
const REPEATED: &str = "a0 b0 --also-a a1 a2 --also-b b1 b2";

/// By label: how often it happened, and how often it could have.
#[derive(Default)]
struct Counts(Vec<(String, u32, u32)>);

impl Counts {
    fn add(&mut self, label: String, happened: bool) {
        let at = self.0.iter().position(|(known, ..)| *known == label).unwrap_or(self.0.len());
        if at == self.0.len() {
            self.0.push((label, 0, 0));
        }
        (self.0[at].1, self.0[at].2) = (self.0[at].1 + u32::from(happened), self.0[at].2 + 1);
    }

    /// Prints them, and gives whether `is_good` holds for each count and its total.
    fn check(&self, is_good: impl Fn(f64, f64) -> bool) -> bool {
        self.0.iter().fold(true, |passed, (label, count, of)| {
            let is_good = is_good((*count).into(), (*of).into());
            println!("{:6} {label:48} {count} of {of}", if is_good { "ok" } else { "FAILED" });
            passed && is_good
        })
    }
}

pub fn run(program: &Program, seeds: u64) -> Result<bool> {
    let (mut alarms, mut finds) = (Counts::default(), Counts::default());
    for seed in 0..seeds {
        let kind = [FaultKind::SlowGpu, FaultKind::LateRank][seed as usize % 2];
        let faulty = Scenario::from_seed(seed, kind, SIZE)?;
        let names = ["a0", "a1", "a2", "b0", "b1", "b2", "faulty"];
        for (run, name) in (1..).zip(names) {
            // Another seed is the same job under other noise.
            let fault = if name == "faulty" { faulty.fault.clone() } else { Fault::None };
            fs::create_dir(program.folder.join(name))?;
            Scenario { seed: seed + (run << 32), fault, ..faulty.clone() }
                .write(&program.folder.join(name))?;
        }
        for (runs, line) in [("single runs", "a0 b0"), ("3 runs a side", REPEATED)] {
            let diff = program.diff(line)?;
            let is_real = |one: &Value| one["verdict"] == "real";
            let mut add =
                |what, happened| alarms.add(format!("false alarm, {runs}: {what}"), happened);
            add("wall time", is_real(&diff["wall"]));
            add("time per step", is_real(&diff["step"]));
            add("any GPU", !diff["workers"][0]["stands_out"].is_null());
            add("any shift", list(&diff["shifts"]).iter().any(is_real));
        }
        let (rank, aspect) = match faulty.fault {
            Fault::SlowGpu { rank, .. } => (rank, "busy"),
            Fault::LateRank { rank, .. } => (rank, "own"),
            _ => unreachable!("one of the two was asked for"),
        };
        let diff = program.diff("a0 faulty")?;
        let is_found =
            diff["workers"][0]["rank"] == rank && diff["workers"][0]["stands_out"] == aspect;
        if !is_found {
            println!("MISSED seed {seed}, {:?}: {}", faulty.fault, diff["summary"]);
        }
        finds.add(format!("named first, single runs: {}", kind.name()), is_found);
        names.iter().try_for_each(|name| fs::remove_dir_all(program.folder.join(name)))?;
    }
    // A test that keeps its promise still errs by chance: allow 2.5 standard deviations.
    let is_rare = |count, of: f64| count <= of * RISK + 2.5 * (of * RISK * (1.0 - RISK)).sqrt();
    Ok(alarms.check(is_rare) & finds.check(|count, of| count >= of * FOUND))
}
