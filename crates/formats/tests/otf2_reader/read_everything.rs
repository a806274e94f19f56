//! Reads an archive as the engine would. The fuzz target uses this too.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use parking_lot::Mutex;
use wakeline_formats::otf2::{Archive, Options};
use wakeline_model::{Collector, Kind, KindSet, Place, Source, Stop, Tally};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Seen {
    pub kind: Kind,
    pub pid: u32,
    pub span: (i64, i64),
    pub name: String,
    /// Where it holds no names.
    pub detail: Vec<u64>,
}

/// `files` are the anchor, the global definitions, and each location's events and definitions.
/// The events are sorted, and an error is its message less the folder.
pub fn read_everything(
    files: &[Vec<u8>],
    partition_bytes: u64,
    jobs: usize,
) -> Result<(Vec<Seen>, Tally), String> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("a")).unwrap();
    let own = (0..).flat_map(|id| [format!("a/{id}.evt"), format!("a/{id}.def")]);
    for (name, bytes) in ["a.otf2".into(), "a.def".into()].into_iter().chain(own).zip(files) {
        std::fs::write(folder.path().join(name), bytes).unwrap();
    }
    let say = |error: wakeline_model::Error| {
        error.to_string().replace(folder.path().to_str().unwrap(), "")
    };
    let (anchor, options) =
        (folder.path().join("a.otf2"), Options { partition_bytes, skip_bad: false });
    let (archive, _) = Archive::open(&anchor, options, &Stop::default()).map_err(say)?;

    let (catalog, next) = (Mutex::default(), AtomicUsize::new(0));
    let work = || {
        let (mut out, mut events, mut tally) =
            (Collector::new(&catalog), Vec::new(), Tally::default());
        let indexes = std::iter::repeat_with(|| next.fetch_add(1, Relaxed));
        for index in indexes.take_while(|&index| index < archive.partitions().len()) {
            out.begin(0);
            archive.read(index, &mut out).map_err(say)?;
            tally.merge(&out.tally);
            let catalog = out.catalog();
            for batch in out.batches() {
                events.extend(batch.records.iter().map(|record| {
                    let (event, kind) = (record.event, record.event.kind());
                    let track = catalog.tracks()[event.track.0 as usize];
                    assert!(event.start <= event.end && track.process == batch.process);
                    let is_stream = matches!(track.key.place, Place::Stream { .. });
                    assert_eq!(is_stream, KindSet::GPU_WORK.contains(kind));
                    let is_plain = matches!(kind, Kind::Mpi | Kind::FileAccess | Kind::Memcpy);
                    Seen {
                        kind,
                        pid: batch.key.pid,
                        span: (event.start, event.end),
                        name: catalog.names.text(event.name).into(),
                        detail: if is_plain { record.words.into() } else { Vec::new() },
                    }
                }));
            }
        }
        Ok::<_, String>((events, tally))
    };
    let parts: Vec<_> = std::thread::scope(|scope| {
        let threads: Vec<_> = (0..jobs).map(|_| scope.spawn(work)).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    archive.unread(KindSet::NONE).and(archive.close()).map_err(say)?;
    let (mut events, mut tally) = (Vec::new(), Tally::default());
    for part in parts {
        let (more, lost) = part?;
        events.extend(more);
        tally.merge(&lost);
    }
    events.sort();
    Ok((events, tally))
}
