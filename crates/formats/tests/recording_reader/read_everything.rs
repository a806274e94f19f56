//! Gives bytes to both readers of recordings. The fuzz target uses this too.

use std::path::Path;

use wakeline_formats::recording::Recording;
use wakeline_gpu::Sample;
use wakeline_model::{Catalog, Collector, Source};

/// A chunk with right checksums around any payload, which changed bytes would hardly give.
pub fn sealed(payload: &[u8]) -> Vec<u8> {
    wakeline_wire::pack(wakeline_wire::GPU_SAMPLES, &[0], payload).unwrap()
}

/// Likewise, as definitions and as events.
pub fn sealed_events(payload: &[u8]) -> Vec<u8> {
    let kinds = [wakeline_wire::DEFINITIONS, wakeline_wire::EVENTS];
    kinds.map(|kind| wakeline_wire::pack(kind, &[0], payload).unwrap()).concat()
}

/// The number of events and the number of samples, if the file opens.
pub fn read_everything(bytes: &[u8]) -> Option<(usize, usize)> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    let replayed = wakeline_wire::Recording::open(file.path())
        .map(|all| all.samples::<Sample>().map(Result::unwrap).count());
    let (source, _) = Recording::open(file.path(), Path::new("a.chunks")).ok()?;
    let catalog = parking_lot::Mutex::new(Catalog::default());
    let mut out = Collector::new(&catalog);
    (0..source.partitions().len()).for_each(|partition| source.read(partition, &mut out).unwrap());
    Some((
        out.batches().iter().map(|batch| batch.records.iter().count()).sum(),
        replayed.unwrap_or(0),
    ))
}
