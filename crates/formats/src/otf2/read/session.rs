//! One reading of an archive: its names and tracks in the catalog, and the locations under way.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::{Condvar, Mutex};
use rustc_hash::FxHashMap;
use wakeline_model::{
    Catalog, Collector, Kind, KindSet, NameId, Place, ProcessId, ProcessKey, Result, TrackId,
    TrackKey, UnreadTable,
};

use super::super::codes::event;
use super::by_id::ById;
use super::decode::{Decoder, Progress};
use super::launches::Launches;
use super::metrics::Metrics;
use super::regions::Regions;
use super::{Archive, Piece};

#[derive(Clone, Copy)]
pub struct Track {
    pub id: TrackId,
    pub process: ProcessId,
    pub pid: u32,
}

impl Track {
    pub fn new(catalog: &mut Catalog, process: ProcessKey, place: Place) -> Self {
        let id = catalog.track(TrackKey { process, place });
        Self { id, process: catalog.tracks()[id.0 as usize].process, pid: process.pid }
    }
}

pub struct Session {
    pub wanted: KindSet,
    /// By seat. All are in the catalog from the start, so that ranks and devices do not depend
    /// on which kinds are read.
    pub tracks: Vec<Track>,
    pub regions: Regions,
    /// The name of the useful state.
    pub running: NameId,
    pub metrics: Metrics,
    pub attributes: ById<NameId>,
    /// By attribute: what it is, if it is one of our own.
    pub own_keys: ById<Option<&'static str>>,
    pub parameters: ById<NameId>,
    /// By pid, found on first use.
    launches: FxHashMap<u32, Mutex<Option<Arc<Launches>>>>,
    shared: Mutex<Shared>,
    turned: Condvar,
}

#[derive(Default)]
struct Shared {
    /// By seat and by where their next piece begins.
    waiting: FxHashMap<(usize, u64), Box<Progress>>,
    has_failed: bool,
    unread: BTreeMap<&'static str, u64>,
}

/// Lets the later pieces go on if this one fails, also by a panic.
struct Alarm<'a>(&'a Session);

impl Drop for Alarm<'_> {
    fn drop(&mut self) {
        self.0.shared.lock().has_failed = true;
        self.0.turned.notify_all();
    }
}

impl Session {
    pub fn new(archive: &Archive, out: &Collector<'_>) -> Self {
        let (definitions, mut catalog) = (&archive.definitions, out.catalog());
        let (mut tracks, mut launches) = (Vec::new(), FxHashMap::default());
        for seat in &archive.layout.seats {
            let process = out.process(seat.pid);
            let name = definitions.text(definitions.locations[&seat.location].name);
            // These are the names that we give an extra lane, and a thread without one.
            let is_made_up = |tid| {
                definitions.is_ours
                    && (name.contains(" (overlap ") || name == format!("Thread {tid}"))
            };
            if let Some(Place::Thread { tid }) = seat.place
                && !is_made_up(tid)
            {
                let name = catalog.names.intern(name);
                catalog.name_thread(process, tid, None, name);
            }
            let place = seat.place.unwrap_or(Place::UnknownThread);
            tracks.push(Track::new(&mut catalog, process, place));
            if seat.gpu.is_some() && out.wanted.meets(KindSet::GPU_WORK.with(Kind::CudaApi)) {
                launches.entry(seat.pid).or_default();
            }
        }
        let names = &mut catalog.names;
        Self {
            wanted: out.wanted,
            tracks,
            regions: Regions::new(definitions, names),
            running: names.intern("Running"),
            metrics: Metrics::new(archive, names),
            attributes: definitions
                .attributes
                .map(|&(name, _)| names.intern(definitions.text(name))),
            own_keys: definitions.attributes.map(|&(name, description)| {
                let is_own =
                    definitions.is_ours && definitions.text(description) == super::super::own::MARK;
                is_own.then(|| super::own::key(definitions.text(name))).flatten()
            }),
            parameters: definitions.parameters.map(|&name| names.intern(definitions.text(name))),
            launches,
            shared: Mutex::default(),
            turned: Condvar::new(),
        }
    }

    pub fn read(&self, archive: &Archive, piece: &Piece, out: &mut Collector<'_>) -> Result<()> {
        let (alarm, seat) = (Alarm(self), &archive.layout.seats[piece.seat]);
        let mut progress = if piece.bytes.start == 0 {
            let ids = self.launches(archive, seat.pid)?.map(|all| all.of_seat(piece.seat));
            Box::new(Progress::new(archive, seat, self.wanted, ids.unwrap_or_default())?)
        } else {
            let (key, mut shared) = ((piece.seat, piece.bytes.start), self.shared.lock());
            self.turned
                .wait_while(&mut shared, |now| !now.has_failed && !now.waiting.contains_key(&key));
            let Some(progress) = shared.waiting.remove(&key) else { return Ok(()) };
            progress
        };
        let file = archive.files.events(seat.location).expect("only a file has pieces");
        let mut decoder = Decoder::new((archive, self), piece.seat, &mut progress, out);
        decoder.decode(&file, piece.bytes.end)?;
        let unread = decoder.finish(piece.bytes.end == file.len);

        let mut shared = self.shared.lock();
        for (id, count) in (0..=u8::MAX).zip(unread).filter(|&(_, count)| count > 0) {
            *shared.unread.entry(event::family(id)).or_default() += u64::from(count);
        }
        if piece.bytes.end < file.len {
            shared.waiting.insert((piece.seat, piece.bytes.end), progress);
            self.turned.notify_all();
        }
        std::mem::forget(alarm);
        Ok(())
    }

    fn launches(&self, archive: &Archive, pid: u32) -> Result<Option<Arc<Launches>>> {
        let Some(mut known) = self.launches.get(&pid).map(Mutex::lock) else { return Ok(None) };
        if known.is_none() {
            *known = Some(Arc::new(Launches::find(archive, pid)?));
        }
        Ok(known.clone())
    }

    pub fn unread(&self) -> Vec<UnreadTable> {
        let table = |(&name, &rows): (&&str, _)| UnreadTable { name: name.into(), rows };
        self.shared.lock().unread.iter().map(table).collect()
    }
}
