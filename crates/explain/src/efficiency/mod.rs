//! The POP efficiency metrics. `docs/efficiency.md` has the formulas.

mod measure;
mod metrics;
mod openmp;
mod replay;
mod scaling;
mod scope;
mod tree;

use std::collections::BTreeMap;

use serde::Serialize;
use wakeline_model::{Kind, Result, words};

use crate::Study;
use crate::matches::{Communication, HostClock};
pub(crate) use measure::Measure;
use measure::Measured;
pub use metrics::Metrics;
pub use scaling::{Scaling, scale};
pub(crate) use scope::FirstStarts;
use scope::Scope;
pub use tree::{Line, Tree, trees};

/// The times behind the metrics, in nanoseconds.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Amounts {
    pub runtime_ns: i64,
    pub ideal_runtime_ns: Option<i64>,
    pub useful_total_ns: Option<i128>,
    pub useful_mean_ns: Option<i64>,
    pub useful_max_ns: Option<i64>,
    pub ideal_useful_max_ns: Option<i64>,
    pub kernel_total_ns: Option<i128>,
    pub useful_instructions: Option<i128>,
    pub useful_cycles: Option<i128>,
    pub average_ipc: Option<f64>,
    pub average_frequency_ghz: Option<f64>,
    /// The mean time of a rank in `MPI_Init` and `MPI_Finalize`.
    #[serde(skip)]
    pub starting_mpi_ns: i64,
}

/// Of a run, or of one of its phases.
#[derive(Clone, Debug, Serialize)]
pub struct Efficiency {
    pub name: String,
    pub range: Option<String>,
    pub ranks: usize,
    pub threads: usize,
    pub devices: usize,
    pub metrics: Metrics,
    /// Why a metric is unknown, by its name.
    pub unknown: BTreeMap<&'static str, String>,
    #[serde(flatten)]
    pub amounts: Amounts,
    /// Of the whole run, also for a phase.
    pub communication: Communication,
    pub clocks: Vec<HostClock>,
    pub notes: Vec<String>,
}

impl Efficiency {
    pub fn of(study: &Study, name: &str) -> Result<Self> {
        Ok(Self::of_scopes(study, name, &[Scope::Window])?.remove(0))
    }

    /// One for each phase that the patterns name, in the order of the patterns.
    pub fn by_range(study: &Study, name: &str, patterns: &[String]) -> Result<Vec<Self>> {
        Self::of_scopes(study, name, &scope::phases(study, patterns)?)
    }

    fn of_scopes(study: &Study, name: &str, scopes: &[Scope]) -> Result<Vec<Self>> {
        let measured = measure::all(study, scopes)?;
        Ok(scopes
            .iter()
            .zip(measured)
            .map(|(scope, own)| Self::new(study, name, scope, &own))
            .collect())
    }

    fn new(study: &Study, name: &str, scope: &Scope, measured: &Measured) -> Self {
        let Study { capture, matches, .. } = study;
        let mut all = Self {
            name: name.into(),
            range: scope.label().map(String::from),
            ranks: measured.ranks.len(),
            threads: measured.ranks.iter().map(|rank| rank.useful.len()).sum(),
            devices: measured.devices.len(),
            metrics: Metrics::default(),
            unknown: BTreeMap::new(),
            amounts: Amounts { runtime_ns: measured.host_ns, ..Amounts::default() },
            communication: matches.totals,
            clocks: matches.clocks.describe(capture),
            notes: Vec::new(),
        };
        let has_states = capture.run.extent().count(Kind::State) > 0;
        all.add_host(measured, has_states, replay::ideal(study, measured));
        all.add_devices(measured);
        let counted: Vec<_> = measured.ranks.iter().map(|rank| rank.index).collect();
        let absent = (0..capture.rank_count()).filter(|rank| counted.binary_search(rank).is_err());
        let absent: Vec<_> = absent.map(|rank| capture.number(rank)).collect();
        if !absent.is_empty() && !counted.is_empty() {
            let lack = if scope.label().is_some() {
                "that range"
            } else {
                "states, MPI calls and launches"
            };
            let ranks = words::some_ranges(&absent);
            all.notes.push(format!("the host metrics leave out rank {ranks}, for lack of {lack}"));
        }
        all.ranks = if counted.is_empty() { capture.rank_count() } else { counted.len() };
        all
    }
}
