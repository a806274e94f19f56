//! What a comparison needs of one run. It is small, so the run's study can be dropped.

mod facts;
mod layers;
mod phases;
mod rank;
mod scope;
mod share;

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use wakeline_model::{Error, Result};

use super::durations::Durations;
use super::ledger::{self, Key, Kind, Ledger, Path};
use crate::Study;
use crate::robust::median;
use crate::steps::Anchor;
use rank::RankProfile;
pub(crate) use rank::TakeProfile;
pub use scope::Subject;
pub(crate) use scope::WhyMissing;

/// What repeats in less of the run than this is a loop of its set-up, and not its iteration.
const LEAST_COVERED: f64 = 0.05;

#[derive(Clone, Debug)]
pub struct Profile {
    pub(super) name: String,
    pub(super) subject: Subject,
    pub(super) workers: Vec<Worker>,
    pub(super) whole: Account,
    pub(super) steps: Option<Stepping>,
    pub(super) durations: BTreeMap<Key, Durations>,
    /// By label, the values that its ranks have.
    pub(super) facts: BTreeMap<&'static str, BTreeSet<String>>,
}

/// The time of the average worker, split in two ways.
#[derive(Clone, Debug)]
pub struct Account {
    pub parts: Ledger<Key>,
    pub phases: Ledger<Path>,
}

#[derive(Clone, Debug)]
pub struct Stepping {
    /// `nvtx`, `repetition`, or `range` for the instances of the subject.
    pub source: &'static str,
    pub name: String,
    /// How often a repeated name occurs in one step.
    pub every: usize,
    pub warm_up: usize,
    pub partial: usize,
    /// The steps after the warm-up, averaged over the workers that have the usual number.
    pub steps_ns: Vec<i64>,
    /// Of the average step.
    pub account: Account,
}

/// What a worker is watched for, step by step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Aspect {
    Busy,
    /// All but communication.
    Own,
    Transfer,
    Waiting,
}

/// A rank's use of one GPU, or a rank without any.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Worker {
    pub rank: u32,
    /// Its place among its rank's.
    pub seat: usize,
    pub host: Option<String>,
    pub device: Option<u32>,
    pub gpu_uuid: Option<String>,
    #[serde(with = "ledger::shared_keys")]
    pub whole: Vec<(Key, i128)>,
    #[serde(with = "ledger::shared_keys")]
    pub per_step: Vec<(Key, i128)>,
    /// By [`Aspect`]: the means of batches of steps.
    pub series: [Vec<f64>; 4],
    pub waits_for: Option<u32>,
    steps_ns: Vec<i64>,
    warm_up: usize,
    partial: usize,
}

/// Over `count` workers, or steps of workers.
#[derive(Default, Serialize, Deserialize)]
struct Sums {
    count: u64,
    parts: Ledger<Key>,
    phases: Ledger<Path>,
}

impl Sums {
    fn add(&mut self, other: &Self) {
        self.count += other.count;
        ledger::add(&mut self.parts, other.parts.clone());
        ledger::add(&mut self.phases, other.phases.clone());
    }

    fn mean(self) -> Account {
        let Self { count, parts, phases } = self;
        Account { parts: ledger::divide(parts, count), phases: ledger::divide(phases, count) }
    }
}

impl Aspect {
    pub(super) fn has(self, kind: Kind) -> bool {
        match self {
            Aspect::Busy => kind.is_busy(),
            Aspect::Own => !kind.is_communication(),
            Aspect::Transfer => kind == Kind::Transfer,
            Aspect::Waiting => kind == Kind::Waiting,
        }
    }
}

impl Account {
    pub fn ns(&self) -> i64 {
        self.parts.values().sum::<i128>() as i64
    }
}

impl Profile {
    /// `iteration` is the text of the range that the user says is one. Launch shapes are compared
    /// if the study has them.
    pub fn of(
        study: &Study,
        name: &str,
        subject: &Subject,
        iteration: Option<&str>,
    ) -> Result<Self> {
        let (capture, ranks) = (&study.capture, subject.ranks(&study.capture)?);
        let anchor = if subject.range.is_some() { None } else { Anchor::find(study, iteration)? };
        let RankProfile { mut workers, whole, in_steps, durations } =
            study.sum_ranks(&TakeProfile {
                subject: subject.clone(),
                anchor: anchor.clone(),
                ranks: ranks.clone(),
            })?;
        workers.sort_by_key(|worker| (worker.rank, worker.seat));
        if workers.is_empty() {
            let first = ranks.iter().find(|&&rank| capture.activity[rank].is_some());
            return Err(match (&subject.range, first) {
                (Some(range), Some(&rank)) => {
                    study.each_rank(&WhyMissing { rank, range: range.clone() })?.remove(0)
                }
                _ => Error::request(
                    format!("{name:?} has no event in the ranks and the time to compare"),
                    "`wakeline info` shows what each rank holds",
                ),
            });
        }
        let marks = match (&anchor, &subject.range) {
            (Some(one @ Anchor::Repeat { every, .. }), _) => {
                (one.source(), one.label(capture), *every)
            }
            (Some(one), _) => (one.source(), one.label(capture), 1),
            (None, range) => ("range", range.as_deref().unwrap_or_default(), 1),
        };
        let whole = whole.mean();
        let steps = Stepping::of(marks, &workers, in_steps.mean()).filter(|steps| {
            let covered = steps.steps_ns.iter().sum::<i64>() as f64;
            steps.source != "repetition" || covered >= whole.ns() as f64 * LEAST_COVERED
        });
        workers.iter_mut().for_each(|worker| worker.steps_ns = Vec::new());
        let facts = facts::of(capture, &ranks);
        let (name, subject) = (name.into(), subject.clone());
        Ok(Self { name, subject, workers, whole, steps, durations, facts })
    }
}

impl Stepping {
    fn of(
        (source, name, every): (&'static str, &str, usize),
        workers: &[Worker],
        account: Account,
    ) -> Option<Self> {
        let stepping = || workers.iter().filter(|worker| !worker.steps_ns.is_empty());
        let count =
            median(stepping().map(|worker| (worker.steps_ns.len() + worker.warm_up) as i64))?;
        let usual = || stepping().filter(|one| one.steps_ns.len() + one.warm_up == count as usize);
        let warm_up = usual().map(|worker| worker.warm_up).max()?;
        let mut sums = vec![0; count as usize - warm_up];
        for worker in usual() {
            let own = &worker.steps_ns[warm_up - worker.warm_up..];
            sums.iter_mut().zip(own).for_each(|(sum, &ns)| *sum += i128::from(ns));
        }
        let among = usual().count() as i128;
        let steps_ns = sums.into_iter().map(|sum| (sum / among) as i64).collect();
        let partial = usual().map(|worker| worker.partial).max()?;
        Some(Self { source, name: name.into(), every, warm_up, partial, steps_ns, account })
    }

    /// Whole ones, with the warm-up.
    pub fn count(&self) -> usize {
        self.warm_up + self.steps_ns.len()
    }
}
