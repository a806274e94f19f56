//! Reads one writer's file of a recording. Its samples become the metrics of their GPUs.

mod metrics;

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use wakeline_gpu::Sample;
use wakeline_model::{
    Collector, Description, Error, Family, Gpu, Kind, KindSet, Loss, Partition, Result, Source,
    UnreadTable,
};
use wakeline_wire::{Chunk, GPU_SAMPLES, Part, parse_samples};

/// Of unpacked samples.
const PARTITION_BYTES: u64 = 4 << 20;
/// How many chunks, spread over the file, are searched for the names of GPUs.
const DESCRIBING_CHUNKS: usize = 32;
/// About 146 years. Differences of such times cannot overflow.
const TIMES: Range<i64> = 0..1 << 62;

pub struct Recording {
    /// With only the chunks of samples.
    part: Part,
    name: PathBuf,
    description: Description,
    partitions: Vec<Partition>,
    /// For each partition: its chunks.
    pieces: Vec<Range<usize>>,
    /// The records in chunks of other kinds.
    others: BTreeMap<u16, u64>,
}

impl Recording {
    /// Reads the file as far as it has been written, and gives warnings. Messages call it `name`.
    pub fn open(path: &Path, name: &Path) -> Result<(Self, Vec<String>)> {
        let mut part = Part::open(path).map_err(|error| explain(name, error))?;
        let mut others = BTreeMap::new();
        part.chunks.retain(|Chunk { header, .. }| {
            if header.kind != GPU_SAMPLES {
                *others.entry(header.kind).or_default() += u64::from(header.records);
            }
            header.kind == GPU_SAMPLES
        });
        let (description, is_simulated) = describe(&part, name)?;
        let mut warnings = part.damage.warnings();
        warnings.extend(is_simulated.then(|| "holds simulated devices".into()));
        let warnings = warnings.iter().map(|warning| format!("{name:?} {warning}")).collect();

        let (mut partitions, mut pieces) = (Vec::new(), Vec::new());
        let (mut first, mut bytes) = (0, 0);
        for (end, chunk) in (1..).zip(&part.chunks) {
            bytes += u64::from(chunk.header.plain_len);
            if bytes >= PARTITION_BYTES || end == part.chunks.len() {
                partitions.push(Partition {
                    family: Family::Counters,
                    kinds: KindSet::of(&[Kind::GpuMetric]),
                    bytes,
                });
                pieces.push(first..end);
                (first, bytes) = (end, 0);
            }
        }
        Ok((Self { part, name: name.into(), description, partitions, pieces, others }, warnings))
    }
}

fn explain(name: &Path, error: wakeline_wire::Error) -> Error {
    Error::input(name, error.cause, error.remedy)
}

/// Also tells whether the devices are simulated.
fn describe(part: &Part, name: &Path) -> Result<(Description, bool)> {
    let (mut host, mut is_simulated, mut gpus) = (None, false, BTreeMap::new());
    let step = part.chunks.len().div_ceil(DESCRIBING_CHUNKS).max(1);
    for chunk in part.chunks.iter().step_by(step).chain(part.chunks.last()) {
        let payload = part.payload(chunk).map_err(|error| explain(name, error))?;
        for sample in parse_samples::<Sample>(&payload.unwrap_or_default()).flatten() {
            host.get_or_insert(sample.host);
            is_simulated |= sample.simulated;
            for device in sample.devices.into_iter().filter(|device| device.name.is_some()) {
                // Exports write it without the prefix, and one GPU must be known in both.
                let uuid = device.uuid.map(|uuid| uuid.trim_start_matches("GPU-").into());
                let gpu = Gpu { id: device.index, name: device.name, uuid, bus: device.pci_bus_id };
                gpus.entry(gpu.id).or_insert(gpu);
            }
        }
    }
    let times = || {
        let bounds = part
            .chunks
            .iter()
            .flat_map(|chunk| [chunk.header.earliest_unix_ns, chunk.header.latest_unix_ns]);
        bounds.filter(|time| TIMES.contains(time))
    };
    let (Some(host), Some(start), Some(end)) = (host, times().min(), times().max()) else {
        return Err(explain(name, wakeline_wire::Error::no_samples(name)));
    };
    let description = Description {
        path: name.into(),
        host: Some(host).filter(|host| !host.is_empty()),
        start_utc_ns: Some(start),
        duration_ns: Some(end - start),
        gpus: gpus.into_values().collect(),
        ..Description::default()
    };
    Ok((description, is_simulated))
}

impl Source for Recording {
    fn description(&self) -> &Description {
        &self.description
    }

    fn partitions(&self) -> &[Partition] {
        &self.partitions
    }

    fn read(&self, partition: usize, out: &mut Collector<'_>) -> Result<()> {
        let start = self.description.start_utc_ns.unwrap_or(0);
        for chunk in &self.part.chunks[self.pieces[partition].clone()] {
            let Some(payload) =
                self.part.payload(chunk).map_err(|error| explain(&self.name, error))?
            else {
                out.tally.add(Loss::UnreadableSamples, chunk.header.records.max(1).into());
                continue;
            };
            for sample in parse_samples::<Sample>(&payload) {
                match sample.filter(|sample| TIMES.contains(&sample.time_unix_ns)) {
                    Some(sample) => sample
                        .devices
                        .iter()
                        .for_each(|device| metrics::push(device, sample.time_unix_ns - start, out)),
                    None => out.lose(Loss::UnreadableSamples),
                }
            }
        }
        Ok(())
    }

    fn unread(&self, _: KindSet) -> Result<Vec<UnreadTable>> {
        let table = |(kind, &rows)| UnreadTable { name: format!("chunks of kind {kind}"), rows };
        Ok(self.others.iter().map(table).collect())
    }

    /// A recording only grows, and each chunk is checked again when it is read.
    fn close(&self) -> Result<()> {
        Ok(())
    }
}
