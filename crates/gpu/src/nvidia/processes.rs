//! The processes on a GPU, and how busy they keep it.

use std::time::{Duration, Instant};

use super::api::{Clients, Code, Handle, Nvml, Result};
use super::instances::Slice;
use super::records::{ProcessUse, ProcessV2};
use crate::processes::is_pid;
use crate::sample::now_unix_ns;
use crate::{Device, Process, ProcessKind};

/// The driver samples at least once a second.
const RECENT: Duration = Duration::from_secs(2);

pub fn recently_us() -> u64 {
    (now_unix_ns() as u64 / 1000).saturating_sub(RECENT.as_micros() as u64)
}

/// Sorted by pid.
pub fn list(nvml: &Nvml, gpu: Handle, slices: &[Slice]) -> Result<Vec<Process>> {
    let instance_of = |record: &ProcessV2| {
        let ids = Some((record.gpu_instance, record.compute_instance));
        slices.iter().find(|slice| slice.ids == ids).map(|slice| slice.index)
    };
    let mut all = on(nvml, gpu, instance_of).or_else(|code| {
        // Without privileges, only the instances tell.
        let lists = slices.iter().map(|slice| on(nvml, slice.handle, |_| Some(slice.index)));
        lists.flatten().reduce(|all, more| [all, more].concat()).ok_or(code)
    })?;
    all.sort_by_key(|process| (process.pid, process.instance));
    all.dedup_by(|later, first| {
        let is_same = (later.pid, later.instance) == (first.pid, first.instance);
        if is_same {
            // Each list gives the process's whole memory.
            first.memory_used_bytes = first.memory_used_bytes.max(later.memory_used_bytes);
            first.kind = if first.kind == later.kind { first.kind } else { ProcessKind::Both };
        }
        is_same
    });
    Ok(all)
}

fn on(
    nvml: &Nvml,
    device: Handle,
    instance_of: impl Fn(&ProcessV2) -> Option<u32>,
) -> Result<Vec<Process>> {
    let compute = records(nvml, device, Clients::Compute)?;
    let [mps, graphics] = [Clients::Mps, Clients::Graphics]
        .map(|clients| records(nvml, device, clients).unwrap_or_default());
    let kinds = [
        (compute, ProcessKind::Compute),
        (mps, ProcessKind::Compute),
        (graphics, ProcessKind::Graphics),
    ];
    let mut all = Vec::with_capacity(kinds.iter().map(|(records, _)| records.len()).sum());
    for (records, kind) in kinds {
        all.extend(records.iter().map(|record| Process {
            pid: record.pid,
            kind,
            instance: instance_of(record),
            memory_used_bytes: Some(record.memory).filter(|&bytes| bytes != u64::MAX),
            ..Process::default()
        }));
    }
    Ok(all)
}

/// From the newest call whose records make sense. Impossible pids show that a driver's records have
/// another length than ours, and then the possible ones among them are not pids either.
fn records(nvml: &Nvml, device: Handle, clients: Clients) -> Result<Vec<ProcessV2>> {
    let mut doubtful = None;
    for version in [3, 2, 1] {
        match nvml.processes(device, clients, version) {
            Ok(records) if records.iter().all(|record| is_pid(record.pid)) => return Ok(records),
            Ok(records) => doubtful = Some(records),
            Err(Code::NO_FUNCTION) => {}
            Err(code) => return Err(code),
        }
    }
    // All versions agree, so the records are right and the driver has no pid for some.
    let mut records = doubtful.ok_or(Code::NO_FUNCTION)?;
    records.retain(|record| is_pid(record.pid));
    Ok(records)
}

#[derive(Default)]
pub struct Usage {
    seen_us: u64,
    /// The latest sample of each process that worked, by pid, and when they came.
    latest: Option<(Instant, Vec<ProcessUse>)>,
}

impl Usage {
    pub fn add(&mut self, nvml: &Nvml, gpu: Handle, device: &mut Device, now: Instant) {
        if device.processes.is_empty() {
            return;
        }
        let engines = [device.utilization_percent, device.encoder_percent, device.decoder_percent];
        let is_resting =
            engines[0].is_some() && engines.into_iter().flatten().all(|percent| percent == 0);
        let after_us = if self.seen_us == 0 { recently_us() } else { self.seen_us };
        match nvml.process_use(gpu, after_us) {
            Ok(mut samples) if !samples.is_empty() => {
                self.seen_us = samples.iter().map(|sample| sample.time_us).fold(after_us, u64::max);
                samples.sort_by_key(|sample| (sample.pid, std::cmp::Reverse(sample.time_us)));
                samples.dedup_by_key(|sample| sample.pid);
                self.latest = Some((now, samples));
            }
            Ok(_) | Err(Code::NOT_FOUND) if is_resting => self.latest = Some((now, Vec::new())),
            // Somebody works, but the driver has no new sample yet.
            Ok(_) | Err(Code::NOT_FOUND) => {
                _ = self
                    .latest
                    .take_if(|(then, samples)| samples.is_empty() || now - *then > RECENT)
            }
            Err(_) => self.latest = None,
        }
        let Some((_, samples)) = &self.latest else { return };
        for process in &mut device.processes {
            // The driver leaves out those that did nothing.
            let found = samples
                .binary_search_by_key(&process.pid, |sample| sample.pid)
                .map(|index| samples[index]);
            [process.utilization_percent, process.encoder_percent, process.decoder_percent] = found
                .map_or([0; 3], |used| [used.sm, used.encoder, used.decoder])
                .map(|percent| (percent <= 100).then_some(percent));
        }
    }
}
