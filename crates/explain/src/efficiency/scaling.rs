//! Sets runs of different sizes against the smallest.

use serde::Serialize;

use super::Efficiency;
use super::metrics::ratio;
use crate::robust::share;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Scaling {
    /// All runs do the same work.
    Strong,
    /// The work grows with the number of threads or devices.
    Weak,
    /// Each run comes with its amount of work.
    Given,
}

/// Work that grows at least this much in proportion to the size is taken to be weak scaling.
const WEAK: f64 = 0.9;

fn size(run: &Efficiency) -> (usize, usize) {
    (run.threads.max(run.ranks), run.devices)
}

/// Puts the runs, each with its amount of work if the user gave one, in order of size, and fills
/// in their scalabilities. Gives the kind of scaling and how it was chosen.
pub fn scale(
    runs: &mut [(Efficiency, Option<f64>)],
    wanted: Option<Scaling>,
) -> (Scaling, &'static str) {
    runs.sort_by(|(a, _), (b, _)| (size(a), &a.name).cmp(&(size(b), &b.name)));
    let (kind, reason) = wanted.map_or_else(|| guess(runs), |kind| (kind, "as asked"));
    let Some((first, first_work)) = runs.first().cloned() else { return (kind, reason) };
    let base = &first.amounts;
    let of = |a: Option<i128>, b: Option<i128>| share(a?, b?).filter(|&part| part > 0.0);
    for (run, work) in runs {
        let weight = |own: usize, smallest: usize| match kind {
            Scaling::Strong => Some(1.0),
            Scaling::Weak => share(own as u64, smallest as u64),
            Scaling::Given => ratio(*work, first_work),
        };
        let (host, device) =
            (weight(size(run).0, size(&first).0), weight(run.devices, first.devices));
        let times = |a: Option<f64>, b: Option<f64>| Some(a? * b?);
        let (own, m) = (&run.amounts, &mut run.metrics);
        m.computation_scalability = times(host, of(base.useful_total_ns, own.useful_total_ns));
        m.instruction_scalability =
            times(host, of(base.useful_instructions, own.useful_instructions));
        m.ipc_scalability = ratio(own.average_ipc, base.average_ipc);
        m.frequency_scalability = ratio(own.average_frequency_ghz, base.average_frequency_ghz);
        m.global_efficiency = times(m.parallel_efficiency, m.computation_scalability);
        m.speedup = times(device.or(host), share(base.runtime_ns, own.runtime_ns));
        m.device_computation_scalability =
            times(device, of(base.kernel_total_ns, own.kernel_total_ns));
        m.device_global_efficiency =
            times(m.device_parallel_efficiency, m.device_computation_scalability);
    }
    (kind, reason)
}

fn guess(runs: &[(Efficiency, Option<f64>)]) -> (Scaling, &'static str) {
    type Measure = fn(&Efficiency) -> Option<(i128, usize)>;
    let measures: [(Measure, _); 3] = [
        (|run| Some((run.amounts.useful_instructions?, size(run).0)), "guessed from instructions"),
        (|run| Some((run.amounts.kernel_total_ns?, run.devices)), "guessed from kernel time"),
        (|run| Some((run.amounts.useful_total_ns?, size(run).0)), "guessed from useful time"),
    ];
    for (measure, reason) in measures {
        let all: Option<Vec<_>> = runs.iter().map(|(run, _)| measure(run)).collect();
        let Some((&(work, size), others)) = all.as_ref().and_then(|all| all.split_first()) else {
            continue;
        };
        let larger = others.iter().filter(|&&(_, other)| other > size);
        let growth =
            |&(own, other): &(i128, usize)| share(own * size as i128, work * other as i128);
        let growths: Vec<_> = larger.filter_map(growth).collect();
        if !growths.is_empty() {
            let is_weak = growths.iter().sum::<f64>() / growths.len() as f64 > WEAK;
            return (if is_weak { Scaling::Weak } else { Scaling::Strong }, reason);
        }
    }
    (Scaling::Strong, "the runs are of one size")
}
