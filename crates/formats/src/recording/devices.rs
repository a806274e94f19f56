//! The GPUs of a recording: those that were sampled, and those that its processes used.

use std::collections::BTreeMap;
use std::path::Path;

use wakeline_gpu::Sample;
use wakeline_model::{Description, Gpu, Ordinal, Result};
use wakeline_wire::{GPU_SAMPLES, Part, parse_samples};

use super::explain;

/// How many chunks, spread over the file, are searched for the names of GPUs.
const DESCRIBING_CHUNKS: usize = 32;
const MAX_GPUS: usize = 4096;

/// Exports write it without the prefix, and one GPU must be known in both.
fn bare(uuid: Option<String>) -> Option<String> {
    uuid.map(|uuid| uuid.trim_start_matches("GPU-").into())
}

/// Gives whether there are any samples.
pub fn add_sampled(
    part: &Part,
    name: &Path,
    about: &mut Description,
    warnings: &mut Vec<String>,
) -> Result<bool> {
    let chunks: Vec<_> =
        part.chunks.iter().filter(|chunk| chunk.header.kind == GPU_SAMPLES).collect();
    let (mut host, mut is_simulated, mut gpus) = (None, false, BTreeMap::new());
    for chunk in
        chunks.iter().step_by(chunks.len().div_ceil(DESCRIBING_CHUNKS).max(1)).chain(chunks.last())
    {
        let payload = part.payload(chunk).map_err(|error| explain(name, error))?;
        for sample in parse_samples::<Sample>(&payload.unwrap_or_default()).flatten() {
            host.get_or_insert(sample.host);
            is_simulated |= sample.simulated;
            for device in sample.devices.into_iter().filter(|device| device.name.is_some()) {
                let gpu = Gpu {
                    id: device.index,
                    name: device.name,
                    uuid: bare(device.uuid),
                    bus: device.pci_bus_id,
                };
                gpus.entry(gpu.id).or_insert(gpu);
            }
        }
    }
    warnings.extend(is_simulated.then(|| "holds simulated devices".into()));
    about.gpus = gpus.into_values().collect();
    about.host = host.clone().filter(|host| !host.is_empty());
    Ok(host.is_some())
}

/// `gpu.id` is the process's own number for it.
pub fn add_used(about: &mut Description, pid: u32, mut gpu: Gpu) {
    let ordinal = gpu.id;
    gpu.uuid = bare(gpu.uuid);
    let is_same = |known: &&Gpu| {
        if gpu.uuid.is_some() { known.uuid == gpu.uuid } else { known.id == ordinal }
    };
    let id = match about.gpus.iter().find(is_same) {
        Some(known) => known.id,
        None if about.gpus.len() >= MAX_GPUS => return,
        None => {
            while about.gpus.iter().any(|known| known.id == gpu.id) {
                gpu.id = gpu.id.wrapping_add(1);
            }
            about.gpus.push_mut(gpu).id
        }
    };
    about.ordinals.push(Ordinal { pid: Some(pid), ordinal, gpu: id });
}
