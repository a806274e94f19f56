//! Reads one writer's file of a recording: a program's events, and samples of GPUs.

mod definitions;
mod devices;
mod events;
mod metrics;

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use definitions::Definitions;
use wakeline_gpu::Sample;
use wakeline_model::{
    Collector, Description, Error, Family, Kind, KindSet, Loss, Partition, Result, Source,
    UnreadTable,
};
use wakeline_wire::{Chunk, DEFINITIONS, EVENTS, GPU_SAMPLES, Part, parse_samples};

/// Unpacked. A byte of events becomes about five.
const SAMPLE_PARTITION_BYTES: u64 = 4 << 20;
const EVENT_PARTITION_BYTES: u64 = 256 << 10;
/// About 146 years. Differences of such times cannot overflow.
const TIMES: Range<i64> = 0..1 << 62;

pub struct Recording {
    /// With only the chunks of samples and, after them, those of events.
    part: Part,
    name: PathBuf,
    definitions: Definitions,
    partitions: Vec<Partition>,
    /// For each partition: its chunks, and how many records lie before them. The last has no
    /// chunks, and brings the counts and the names.
    pieces: Vec<(Range<usize>, u32)>,
    /// The records in chunks of other kinds.
    others: BTreeMap<u16, u64>,
}

impl Recording {
    /// Reads the file as far as it has been written, and gives warnings. Messages call it `name`.
    pub fn open(path: &Path, name: &Path) -> Result<(Self, Vec<String>)> {
        let mut part = Part::open(path).map_err(|error| explain(name, error))?;
        let mut warnings = part.damage.warnings();
        let definitions = Definitions::read(&part, name, &mut warnings)?;
        let warnings = warnings.iter().map(|warning| format!("{name:?} {warning}")).collect();
        let mut others = BTreeMap::new();
        part.chunks.retain(|Chunk { header, .. }| {
            if ![GPU_SAMPLES, EVENTS, DEFINITIONS].contains(&header.kind) {
                *others.entry(header.kind).or_default() += u64::from(header.records);
            }
            [GPU_SAMPLES, EVENTS].contains(&header.kind)
        });
        part.chunks.sort_by_key(|chunk| chunk.header.kind);

        let (mut partitions, mut pieces) = (Vec::new(), Vec::new());
        let (mut first, mut bytes, mut records) = ((0, 0), 0, 0u32);
        for (end, Chunk { header, .. }) in (1..).zip(&part.chunks) {
            let (family, kinds, limit) = match header.kind {
                GPU_SAMPLES => {
                    (Family::Counters, KindSet::of(&[Kind::GpuMetric]), SAMPLE_PARTITION_BYTES)
                }
                _ => (Family::Unplaced, definitions.kinds, EVENT_PARTITION_BYTES),
            };
            bytes += u64::from(header.plain_len);
            records = records.wrapping_add(header.records);
            if bytes >= limit
                || part.chunks.get(end).is_none_or(|next| next.header.kind != header.kind)
            {
                partitions.push(Partition { family, kinds, bytes });
                pieces.push((first.0..end, first.1));
                (first, bytes) = ((end, records), 0);
            }
        }
        if definitions.is_of_program() {
            let held =
                partitions.iter().fold(KindSet::NONE, |all, partition| all.union(partition.kinds));
            let kinds = if held == KindSet::NONE { KindSet::ALL } else { held };
            partitions.push(Partition { family: Family::Unplaced, kinds, bytes: 0 });
            pieces.push((0..0, 0));
        }
        Ok((Self { part, name: name.into(), definitions, partitions, pieces, others }, warnings))
    }

    fn read_samples(payload: &[u8], origin: i64, out: &mut Collector<'_>) {
        for sample in parse_samples::<Sample>(payload) {
            match sample.filter(|sample| TIMES.contains(&sample.time_unix_ns)) {
                Some(sample) => (sample.devices.iter())
                    .for_each(|device| metrics::push(device, sample.time_unix_ns - origin, out)),
                None => out.lose(Loss::UnreadableSamples),
            }
        }
    }
}

fn explain(name: &Path, error: wakeline_wire::Error) -> Error {
    Error::input(name, error.cause, error.remedy)
}

impl Source for Recording {
    fn description(&self) -> &Description {
        &self.definitions.about
    }

    fn partitions(&self) -> &[Partition] {
        &self.partitions
    }

    fn read(&self, partition: usize, out: &mut Collector<'_>) -> Result<()> {
        let (chunks, records_before) = self.pieces[partition].clone();
        if chunks.is_empty() {
            self.definitions.hand_over(out);
        }
        let mut events = events::Reader::new(&self.definitions, records_before);
        for index in chunks {
            let chunk = &self.part.chunks[index];
            let (kind, records) = (chunk.header.kind, chunk.header.records);
            match self.part.payload(chunk).map_err(|error| explain(&self.name, error))? {
                Some(payload) if kind == EVENTS => {
                    events.read(&payload, records, index + 1 == self.part.chunks.len(), out)
                }
                Some(payload) => Self::read_samples(&payload, self.definitions.origin, out),
                None if kind == EVENTS => {
                    out.tally.add(Loss::UnreadableEvents, records.max(1).into())
                }
                None => out.tally.add(Loss::UnreadableSamples, records.max(1).into()),
            }
        }
        out.sort_batches();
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
