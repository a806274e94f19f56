//! Reads a file as the engine would. The fuzz targets use this too.

use parking_lot::Mutex;
use wakeline_formats::staged::{Input, Room};
use wakeline_formats::streamed::Streamed;
use wakeline_model::detail::{Kernel, Link, Transfer};
use wakeline_model::{
    Catalog, Collector, Event, Kind, Place, Record, Source, Stop, Tally, TrackId,
};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Seen {
    pub kind: Kind,
    /// The pid, and the tid or the stream.
    pub place: (u32, u32),
    /// On the source's own clock.
    pub span: (i64, Option<i64>),
    pub name: String,
    pub numbers: Vec<i64>,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Everything {
    /// Sorted.
    pub events: Vec<Seen>,
    pub tally: Tally,
    pub warnings: Vec<String>,
}

pub const ROOMY: Room = Room { piece_bytes: 1 << 16, pieces: 1, sort_bytes: 1 << 20 };

/// Messages lack the folder.
pub fn read_everything(format: Streamed, text: &[u8], room: Room) -> Result<Everything, String> {
    let folder = tempfile::tempdir().unwrap();
    let path = &folder.path().join("trace");
    std::fs::write(path, text).unwrap();
    let say = |message: String| message.replace(folder.path().to_str().unwrap(), "");
    let input = Input { path, compression: None, room, stop: &Stop::default(), advance: &|_| {} };
    let opened = format.open(&[input], &folder.path().join("scratch"));
    let (source, warnings) = opened.map_err(|error| say(error.to_string()))?;

    let (catalog, mut all) = (Mutex::default(), Everything::default());
    let (mut out, origin) = (Collector::new(&catalog), source.description().start_utc_ns);
    for index in 0..source.partitions().len() {
        out.begin(0);
        source.read(index, &mut out).unwrap();
        all.tally.merge(&out.tally);
        for record in out.batches().iter().flat_map(|batch| batch.records.iter()) {
            assert!(source.partitions()[index].kinds.contains(record.event.kind()));
            all.events.push(seen(record, origin.unwrap_or(0), &catalog.lock()));
        }
    }
    all.events.sort();
    Ok(Everything { warnings: warnings.into_iter().map(say).collect(), ..all })
}

fn seen(record: Record<'_>, origin: i64, catalog: &Catalog) -> Seen {
    let place = |track: TrackId| {
        let key = catalog.tracks()[track.0 as usize].key;
        match key.place {
            Place::Thread { tid: id } | Place::Stream { stream: id, .. } => (key.process.pid, id),
            _ => (key.process.pid, 0),
        }
    };
    let &Event { start, end, mut name, tag, track, .. } = record.event;
    assert!(0 <= start && start <= end);
    let numbers = match record.event.kind() {
        Kind::Kernel => {
            let kernel = record.detail::<Kernel>();
            name = kernel.full_name;
            vec![tag.into(), kernel.grid[0].into()]
        }
        Kind::Memcpy => vec![tag.into(), record.detail::<Transfer>().bytes as i64],
        Kind::CudaApi => vec![tag.into()],
        Kind::Link => vec![place(record.detail::<Link>().receiver).1.into()],
        _ => Vec::new(),
    };
    Seen {
        kind: record.event.kind(),
        place: place(track),
        span: (
            start.wrapping_add(origin),
            (end != Event::NO_END).then(|| end.wrapping_add(origin)),
        ),
        name: catalog.names.text(name).into(),
        numbers,
    }
}
