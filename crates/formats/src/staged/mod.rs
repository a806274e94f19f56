//! A source for formats that can only be read from front to back, and that say what they are last.
//!
//! Their reader parses the file once, when it is opened, and puts the events on a [`Stage`]. That
//! packs them into a scratch file by kind, at a fifth of the size of JSON. Each block there is a
//! partition, so a command reads only the kinds that it needs, on any thread, as often as it likes.

mod edges;
mod input;
mod origin;
mod session;
mod stage;
mod store;

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use wakeline_model::{
    Collector, Description, Family, Kind, KindSet, NameId, Partition, Place, Result, Source, Tally,
    UnreadTable,
};

pub(crate) use input::Text;
pub use input::{Input, Room};
use session::Session;
pub(crate) use stage::{Launch, Stage};
use store::Block;

pub struct Staged {
    description: Description,
    scratch: PathBuf,
    /// One for each block, and a last one that brings the tally.
    partitions: Vec<Partition>,
    blocks: Vec<Block>,
    /// With the correlation ids in each.
    launches: Vec<(RangeInclusive<u32>, Block)>,
    names: Block,
    tracks: Vec<(u32, Place)>,
    thread_names: BTreeMap<(u32, u32), NameId>,
    /// Subtracted from every time.
    origin: i64,
    tally: Tally,
    unread: BTreeMap<String, u64>,
    session: Mutex<Option<Arc<Session>>>,
}

impl Staged {
    fn new(mut stage: Stage, origin: i64, base_ns: i64) -> Result<Self> {
        let (mut partitions, mut blocks) = (Vec::new(), Vec::new());
        for (shelf, &kind) in stage.shelves.iter_mut().zip(Kind::ALL) {
            shelf.flush(&mut stage.store);
            let (family, kinds) = (kind.family(), stage::group(kind));
            let partition = |block: &Block| Partition { family, kinds, bytes: block.bytes as u64 };
            partitions.extend(shelf.blocks.iter().map(partition));
            blocks.append(&mut shelf.blocks);
        }
        let kinds = if blocks.is_empty() { KindSet::ALL } else { stage.kinds };
        partitions.push(Partition { family: Family::Unplaced, kinds, bytes: 0 });
        stage.launches.flush(&mut stage.store);
        let names = stage.store.put(&stage.names);
        stage.check()?;
        let with_ids = |&block: &Block| Ok((session::ids(&stage.store.records(block)?), block));
        let launches = stage.launches.blocks.iter().map(with_ids).collect::<Result<_>>()?;

        // Until here, this was its end on the source's own clock.
        let mut description = stage.description;
        let length = description.duration_ns.and_then(|end| end.checked_sub(origin));
        description.duration_ns = length.filter(|ns| (0..origin::MAX_TIME).contains(ns));
        description.start_utc_ns = base_ns.checked_add(origin).filter(|_| !blocks.is_empty());
        let Stage { store, tracks, thread_names, tally, unread, .. } = stage;
        Ok(Self {
            description,
            scratch: store.into_path(),
            partitions,
            blocks,
            launches,
            names,
            tracks,
            thread_names,
            origin,
            tally,
            unread,
            session: Mutex::new(None),
        })
    }

    fn session(&self, out: &mut Collector<'_>) -> Result<Arc<Session>> {
        let mut session = self.session.lock();
        match &*session {
            Some(session) => Ok(session.clone()),
            None => Ok(session.insert(Arc::new(Session::new(self, out)?)).clone()),
        }
    }
}

impl Source for Staged {
    fn description(&self) -> &Description {
        &self.description
    }

    fn partitions(&self) -> &[Partition] {
        &self.partitions
    }

    fn read(&self, partition: usize, out: &mut Collector<'_>) -> Result<()> {
        let session = self.session(out)?;
        match self.blocks.get(partition) {
            Some(&block) => session.read(self, block, out)?,
            None => out.tally.merge(&self.tally),
        }
        Ok(())
    }

    fn unread(&self, _: KindSet) -> Result<Vec<UnreadTable>> {
        let table = |(name, &rows): (&String, &u64)| UnreadTable { name: name.clone(), rows };
        Ok(self.unread.iter().map(table).collect())
    }

    fn close(&self) -> Result<()> {
        self.session.lock().take();
        Ok(())
    }
}
