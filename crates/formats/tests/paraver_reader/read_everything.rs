//! Reads a trace as the engine would. The fuzz target uses this too.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use parking_lot::Mutex;
use wakeline_formats::paraver::{Room, Trace};
use wakeline_model::detail::{Kernel, Link, Mpi, Reading};
use wakeline_model::{
    Catalog, Collector, Kind, KindSet, Loss, Place, Record, Records, Source, Stop, Tally, TrackId,
};

/// The `.prv`, the `.pcf` and the `.row`.
pub type Files = [Vec<u8>; 3];

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Seen {
    pub kind: Kind,
    /// The pid, and the tid or the stream.
    pub place: (u32, u32),
    pub span: (i64, i64),
    pub name: String,
    pub numbers: Vec<Option<i64>>,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Everything {
    /// By kind, process and times, and then in the order in which they were given.
    pub events: Vec<Seen>,
    pub ends_without_beginning: u64,
}

impl Everything {
    pub fn new(mut events: Vec<Seen>, ends_without_beginning: u64) -> Self {
        events.sort_by_key(|seen| (seen.kind, seen.place.0, seen.span));
        Self { events, ends_without_beginning }
    }
}

/// The error is its message, less the folder.
pub fn read_everything(
    files: &Files,
    partition_bytes: u64,
    jobs: usize,
) -> Result<Everything, String> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.prv");
    for (bytes, extension) in files.iter().zip(["prv", "pcf", "row"]) {
        std::fs::write(path.with_extension(extension), bytes).unwrap();
    }
    let say = |error: wakeline_model::Error| {
        error.to_string().replace(folder.path().to_str().unwrap(), "")
    };
    let room = Room { partition_bytes, launch_bytes: 1 << 20 };
    let (trace, _) = Trace::open(&path, &path, room, &Stop::default()).map_err(say)?;

    let (catalog, next, parts) = (Mutex::default(), AtomicUsize::new(0), Mutex::new(Vec::new()));
    let work = || {
        let mut out = Collector::new(&catalog);
        out.wanted = KindSet::ALL.without(KindSet::of(&[Kind::Foreign]));
        let indexes = std::iter::repeat_with(|| next.fetch_add(1, Relaxed));
        for index in indexes.take_while(|&index| index < trace.partitions().len()) {
            out.begin(0);
            let outcome = trace.read(index, &mut out);
            let batches: Vec<_> = out.batches().iter().map(|batch| batch.records.clone()).collect();
            parts.lock().push((index, outcome.map(|()| (batches, out.tally.clone()))));
        }
    };
    std::thread::scope(|scope| {
        (1..jobs).for_each(|_| _ = scope.spawn(work));
        work();
    });
    trace.unread(KindSet::NONE).and(trace.close()).map_err(say)?;

    let (catalog, mut parts) = (catalog.into_inner(), parts.into_inner());
    let (mut events, mut tally) = (Vec::new(), Tally::default());
    parts.sort_by_key(|&(index, _)| index);
    for (_, outcome) in parts {
        let (batches, more) = outcome.map_err(say)?;
        events.extend(batches.iter().flat_map(Records::iter).map(|record| seen(record, &catalog)));
        tally.merge(&more);
    }
    Ok(Everything::new(events, tally.get(Loss::NoBegin)))
}

fn seen(record: Record<'_>, catalog: &Catalog) -> Seen {
    let place = |track: TrackId| {
        let key = catalog.tracks()[track.0 as usize].key;
        match key.place {
            Place::Thread { tid: id } | Place::Stream { stream: id, .. } => (key.process.pid, id),
            _ => (key.process.pid, 0),
        }
    };
    let (event, known) =
        (record.event, |numbers: &[i64]| numbers.iter().map(|&n| Some(n)).collect());
    assert!(event.start <= event.end);
    let numbers = match event.kind() {
        Kind::State => known(&[event.tag.into()]),
        Kind::Kernel => known(&[record.detail::<Kernel>().grid[0].into()]),
        Kind::Mpi => vec![record.detail::<Mpi>().bytes.get()],
        Kind::Reading => {
            let Reading { instructions, cycles } = record.detail();
            vec![instructions.get(), cycles.get()]
        }
        Kind::Link => {
            let &Link { requested, bytes, receiver, .. } = record.detail();
            let (pid, tid) = place(receiver);
            known(&[pid.into(), tid.into(), requested, bytes as i64, event.tag.into()])
        }
        _ => Vec::new(),
    };
    let (kind, name) = (event.kind(), catalog.names.text(event.name).into());
    Seen { kind, place: place(event.track), span: (event.start, event.end), name, numbers }
}
