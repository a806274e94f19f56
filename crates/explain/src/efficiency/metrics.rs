//! From times to fractions.

use serde::Serialize;

use super::Efficiency;
use super::measure::{DeviceTime, Measured, RankTime};
use super::replay::Ideal;
use crate::robust::share;

/// `None` is unknown.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Metrics {
    pub global_efficiency: Option<f64>,
    pub parallel_efficiency: Option<f64>,
    pub load_balance: Option<f64>,
    pub communication_efficiency: Option<f64>,
    pub serialisation_efficiency: Option<f64>,
    pub transfer_efficiency: Option<f64>,
    pub offload_efficiency: Option<f64>,
    pub mpi_parallel_efficiency: Option<f64>,
    pub mpi_load_balance: Option<f64>,
    pub mpi_communication_efficiency: Option<f64>,
    pub openmp_parallel_efficiency: Option<f64>,
    pub openmp_load_balance: Option<f64>,
    pub openmp_communication_efficiency: Option<f64>,
    pub computation_scalability: Option<f64>,
    pub instruction_scalability: Option<f64>,
    pub ipc_scalability: Option<f64>,
    pub frequency_scalability: Option<f64>,
    pub speedup: Option<f64>,
    pub device_global_efficiency: Option<f64>,
    pub device_parallel_efficiency: Option<f64>,
    pub device_load_balance: Option<f64>,
    pub device_communication_efficiency: Option<f64>,
    pub device_orchestration_efficiency: Option<f64>,
    pub device_computation_scalability: Option<f64>,
    pub overlap: Option<f64>,
}

/// Parallel efficiency, load balance and communication efficiency of some times.
fn tree(times: impl Iterator<Item = i64> + Clone, whole: i64) -> [Option<f64>; 3] {
    let (count, sum) =
        times.clone().fold((0i128, 0i128), |(n, sum), ns| (n + 1, sum + i128::from(ns)));
    let most = times.max().unwrap_or(0);
    [
        share(sum, count * i128::from(whole)),
        share(sum, count * i128::from(most)),
        share(most, whole),
    ]
}

pub fn ratio(a: Option<f64>, b: Option<f64>) -> Option<f64> {
    a.zip(b.filter(|&b| b > 0.0)).map(|(a, b)| a / b)
}

impl Efficiency {
    fn lacks(&mut self, metrics: &[&'static str], reason: &str) {
        self.unknown.extend(metrics.iter().map(|&metric| (metric, reason.into())));
    }

    pub(super) fn add_host(
        &mut self,
        measured: &Measured,
        has_states: bool,
        ideal: Result<Ideal, String>,
    ) {
        let (ranks, whole) = (&measured.ranks, measured.host_ns);
        if ranks.is_empty() {
            let reason = "no thread has states, calls MPI or launches GPU work";
            return self.lacks(
                &["parallel_efficiency", "load_balance", "communication_efficiency"],
                reason,
            );
        }
        let useful = || ranks.iter().flat_map(|rank| rank.useful.iter().copied());
        // A rank counts once for each of its threads.
        let outside = || ranks.iter().flat_map(|rank| rank.useful.iter().map(|_| rank.outside_mpi));
        let total: i128 = useful().map(i128::from).sum();
        let (by_useful, by_outside) = (tree(useful(), whole), tree(outside(), whole));
        let any = |has: fn(&RankTime) -> bool| ranks.iter().any(has);
        let (has_mpi, offloads) = (any(|rank| rank.has_mpi), any(|rank| rank.offloads));
        let is_hybrid = (has_states || has_mpi && any(|rank| rank.has_openmp))
            && !offloads
            && any(|rank| rank.useful.len() > 1);
        let m = &mut self.metrics;
        let mpi = if offloads || is_hybrid { by_outside } else { by_useful };
        [_, m.load_balance, m.communication_efficiency] =
            if offloads { by_outside } else { by_useful };
        m.parallel_efficiency = by_useful[0];
        if has_mpi {
            [m.mpi_parallel_efficiency, m.mpi_load_balance, m.mpi_communication_efficiency] = mpi;
        }
        if is_hybrid {
            [
                m.openmp_parallel_efficiency,
                m.openmp_load_balance,
                m.openmp_communication_efficiency,
            ] = [0, 1, 2].map(|at| ratio(by_useful[at], mpi[at]));
        }
        m.offload_efficiency =
            share(total, outside().map(i128::from).sum::<i128>()).filter(|_| offloads);

        let amounts = &mut self.amounts;
        amounts.starting_mpi_ns =
            ranks.iter().map(|rank| rank.starting_mpi / ranks.len() as i64).sum();
        amounts.useful_total_ns = Some(total);
        amounts.useful_mean_ns = Some((total / useful().count() as i128) as i64);
        amounts.useful_max_ns = useful().max();
        // A sum over only some ranks would pass for less work.
        amounts.useful_instructions = ranks.iter().map(|rank| rank.instructions).sum();
        amounts.useful_cycles = ranks.iter().map(|rank| rank.cycles).sum();
        let cycles = amounts.useful_cycles.filter(|&cycles| cycles > 0);
        amounts.average_ipc =
            amounts.useful_instructions.zip(cycles).and_then(|(a, b)| share(a, b));
        amounts.average_frequency_ghz = cycles.and_then(|cycles| share(cycles, total));
        match ideal {
            Ok(ideal) => self.add_replay(ideal, mpi[2], whole),
            Err(reason) => {
                self.lacks(&["serialisation_efficiency", "transfer_efficiency"], &reason)
            }
        }
        if !offloads {
            self.lacks(&["offload_efficiency"], "no CUDA calls were recorded");
        }
    }

    fn add_replay(&mut self, ideal: Ideal, communication: Option<f64>, whole: i64) {
        if ideal.runtime > whole {
            self.notes.push(
                "the replay waits where the run did not, and would take longer; \
                 its time is cut to the run's"
                    .into(),
            );
        }
        let runtime = ideal.runtime.min(whole);
        (self.amounts.ideal_runtime_ns, self.amounts.ideal_useful_max_ns) =
            (Some(runtime), Some(ideal.useful_max));
        let serialisation = share(ideal.useful_max, runtime);
        self.metrics.serialisation_efficiency = serialisation;
        self.metrics.transfer_efficiency =
            ratio(communication, serialisation).map(|part| part.min(1.0));
    }

    pub(super) fn add_devices(&mut self, measured: &Measured) {
        let devices = &measured.devices;
        let Some(whole) = devices.iter().map(|device| device.scope).max() else {
            return self
                .lacks(&["device_parallel_efficiency", "overlap"], "no GPU work was recorded");
        };
        let sum = |of: fn(&DeviceTime) -> i64| devices.iter().map(of).map(i128::from).sum::<i128>();
        let most = |of: fn(&DeviceTime) -> i64| devices.iter().map(of).max().unwrap_or(0);
        let m = &mut self.metrics;
        [m.device_parallel_efficiency, m.device_load_balance, _] =
            tree(devices.iter().map(|device| device.compute), whole);
        m.device_communication_efficiency = share(most(|d| d.compute), most(|d| d.active));
        m.device_orchestration_efficiency = share(most(|d| d.active), whole);
        m.overlap =
            share(sum(|d| d.compute + d.communication - d.active), sum(|d| d.communication));
        self.amounts.kernel_total_ns = Some(sum(|d| d.compute));
        if self.metrics.overlap.is_none() {
            self.lacks(&["overlap"], "the GPUs ran no copy and no communication kernel");
        }
        if self.metrics.device_load_balance.is_none() {
            self.lacks(&["device_load_balance"], "the GPUs ran no compute kernel");
        }
    }
}
