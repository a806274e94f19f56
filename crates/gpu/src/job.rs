//! Which devices belong to the Slurm job that we run in.

use std::collections::BTreeMap;

use crate::{Device, Status, Vendor};

pub const JOB_ID: &str = "SLURM_JOB_ID";
/// Slurm's own lists count all of the node's GPUs. The step's comes first, as the job's describes
/// the node of the batch script.
const LISTS: [&str; 4] =
    ["SLURM_STEP_GPUS", "SLURM_JOB_GPUS", "CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES"];

pub fn environment() -> BTreeMap<String, String> {
    let read = |name: &str| Some((name.into(), std::env::var(name).ok()?));
    LISTS.into_iter().chain([JOB_ID]).filter_map(read).collect()
}

pub struct Job {
    pub id: String,
    devices: Listed,
}

enum Listed {
    /// Or their beginnings.
    Uuids(Vec<String>),
    Numbers(Vec<usize>),
}

impl Job {
    pub fn of(environment: &BTreeMap<String, String>) -> Option<Self> {
        let id = environment.get(JOB_ID)?.clone();
        let lists = || {
            LISTS
                .iter()
                .filter_map(|name| environment.get(*name))
                .map(|list| list.split(',').map(str::trim))
        };
        let uuid = |entry: &str| {
            (entry.starts_with("GPU-") || entry.starts_with("MIG-")).then(|| entry.into())
        };
        let uuids = lists().find_map(|list| list.map(uuid).collect());
        let numbers = lists().find_map(|list| list.map(|entry| entry.parse().ok()).collect());
        let devices = uuids.map_or(Listed::Numbers(numbers.unwrap_or_default()), Listed::Uuids);
        Some(Self { id, devices })
    }

    /// For each device, whether it is the job's.
    pub fn select(&self, devices: &[&Device]) -> Vec<bool> {
        match &self.devices {
            Listed::Uuids(listed) => {
                let is_listed = |uuid: &String| listed.iter().any(|start| uuid.starts_with(start));
                let has_migs = listed.iter().any(|uuid| uuid.starts_with("MIG-"));
                let fits = |device: &&Device| {
                    let parts = device.instances.iter().flat_map(|part| &part.uuid);
                    // One that has not told its UUID, or its instances, may well be the job's.
                    let is_unknown =
                        device.name.is_none() || (has_migs && device.status == Status::Failed);
                    is_unknown || device.uuid.iter().chain(parts).any(is_listed)
                };
                devices.iter().map(fits).collect()
            }
            Listed::Numbers(listed) => {
                // A built-in GPU beside the accelerators is not among those that Slurm counts.
                let count =
                    |vendor| devices.iter().filter(|device| device.vendor == vendor).count();
                let vendor =
                    [Vendor::Nvidia, Vendor::Amd].into_iter().find(|&vendor| count(vendor) > 0);
                let vendor = vendor.unwrap_or(Vendor::Intel);
                // The job's cgroup has hidden the others already, and the numbers have shifted.
                let is_confined = count(vendor) <= listed.len();
                let mut numbers = 0..;
                let fits = |device: &&Device| {
                    device.vendor == vendor
                        && numbers
                            .next()
                            .is_some_and(|number| is_confined || listed.contains(&number))
                };
                devices.iter().map(fits).collect()
            }
        }
    }
}
