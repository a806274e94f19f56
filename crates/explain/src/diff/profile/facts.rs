//! The hardware and the versions that some ranks ran on.

use std::collections::{BTreeMap, BTreeSet};

use wakeline_model::text::grouped;

use crate::Capture;

/// Of the batch job's variables, those that say what it was given.
const ALLOTMENT: [&str; 4] = [
    "SLURM_JOB_PARTITION",
    "SLURM_CPUS_PER_TASK",
    "SLURM_NTASKS_PER_NODE",
    "SLURM_THREADS_PER_CORE",
];

/// `ranks` are indexes, in order.
pub fn of(capture: &Capture, ranks: &[usize]) -> BTreeMap<&'static str, BTreeSet<String>> {
    let (job, mut all) = (&capture.run.job, BTreeMap::<_, BTreeSet<_>>::new());
    let mut add = |label, value: &String| _ = all.entry(label).or_default().insert(value.clone());
    let is_used = |users: &[usize]| users.iter().any(|rank| ranks.binary_search(rank).is_ok());
    let devices: Vec<_> = capture.devices.iter().filter(|device| is_used(&device.ranks)).collect();
    let hosts: BTreeSet<_> = ranks.iter().map(|&rank| capture.host(rank)).collect();
    for (label, count) in [("Ranks", ranks.len()), ("GPUs", devices.len()), ("Hosts", hosts.len())]
    {
        add(label, &grouped(count as u64));
    }
    devices.iter().flat_map(|device| &device.gpu.name).for_each(|name| add("GPU model", name));
    hosts.iter().flat_map(|&host| &job.hosts[host].name).for_each(|name| add("Host names", name));
    for about in ranks.iter().map(|&rank| &job.sources[job.ranks[rank].source]) {
        let allotted = about.job_variables.iter().filter(|(name, _)| ALLOTMENT.contains(name));
        about.facts.iter().chain(allotted).for_each(|(label, value)| add(label, value));
    }
    all
}
