//! Reads the Paraver traces of Extrae, of nsys2prv and our own.
//! `docs/reference/paraver.md` says what is kept.
//!
//! A partition is the lines that begin in a range of bytes. Any thread decodes one; it then waits
//! for its turn to pair beginnings with ends, which is a small part of the work, so that only the
//! spans that are open at one place in the file are held.

mod applications;
mod communicators;
mod decode;
mod details;
mod fields;
mod file;
mod header;
mod instants;
mod labels;
mod launches;
mod layout;
mod lines;
mod meanings;
mod mpi;
mod output;
mod rows;
mod session;
mod stitch;
mod table;
mod vocabulary;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use wakeline_model::{
    Collector, Description, Family, KindSet, Partition, Result, Source, Stop, UnreadTable,
};

use crate::recognise::without_compression;
use file::TraceFile;
use header::Header;
use labels::Labels;
use launches::Launches;
use layout::Layout;
use session::Session;
use table::Types;

/// How much memory a reader may use. It has no bearing on the events.
#[derive(Clone, Copy, Debug)]
pub struct Room {
    pub partition_bytes: u64,
    /// For the launch lines of a trace without correlation ids.
    pub launch_bytes: u64,
}

impl Room {
    pub fn new(memory: u64, jobs: usize) -> Self {
        Self { partition_bytes: (memory / 8 / jobs as u64).max(1 << 19), launch_bytes: memory / 2 }
    }
}

pub struct Trace {
    file: TraceFile,
    description: Description,
    layout: Layout,
    labels: Labels,
    types: Types,
    partitions: Vec<Partition>,
    partition_bytes: u64,
    room: Room,
    stop: Stop,
    lacks_ids: bool,
    /// Found on first use.
    launches: Mutex<Option<Arc<Launches>>>,
    session: Mutex<Option<Arc<Session>>>,
}

/// The `.pcf` and the `.row` of a trace.
pub fn label_files(trace: &Path) -> [PathBuf; 2] {
    ["pcf", "row"].map(|extension| without_compression(trace).with_extension(extension))
}

impl Trace {
    /// `text` is the `.prv`, unpacked; messages call it `name`, and its labels lie beside that.
    /// Also gives the warnings about it.
    pub fn open(text: &Path, name: &Path, room: Room, stop: &Stop) -> Result<(Self, Vec<String>)> {
        let mut warnings = Vec::new();
        let (file, header) = Header::read(text, name)?;
        let [pcf, row] = label_files(name);
        let labels = Labels::read(&pcf, &mut warnings)?;
        let names = rows::Names::read(&row, &header, &mut warnings)?;
        let types = Types::new(&labels, header.is_ours());
        let working = applications::working(&file, &header, &types, stop)?;
        let (layout, mut description) = Layout::new(&header, &names, &working);
        description.path = name.into();
        description.foreign_types = Arc::new(types.foreign(&labels));

        // Each task gets batches of its own in each partition, and they should not be tiny.
        let wanted = (header.tasks.len() as u64 * (32 << 10)).max(1 << 19);
        let partition_bytes = wanted.min(room.partition_bytes);
        let body = file.body();
        let partition = |from: u64| Partition {
            family: Family::Foreign,
            kinds: KindSet::ALL,
            bytes: partition_bytes.min(body.end - from),
        };
        let partitions = body.clone().step_by(partition_bytes as usize).map(partition).collect();
        let trace = Self {
            lacks_ids: launches::lacks_ids(&header, &labels),
            file,
            description,
            layout,
            labels,
            types,
            partitions,
            partition_bytes,
            room,
            stop: stop.clone(),
            launches: Mutex::new(None),
            session: Mutex::new(None),
        };
        Ok((trace, warnings))
    }
}

impl Source for Trace {
    fn description(&self) -> &Description {
        &self.description
    }

    fn partitions(&self) -> &[Partition] {
        &self.partitions
    }

    fn read(&self, partition: usize, out: &mut Collector<'_>) -> Result<()> {
        let start = || Arc::new(Session::new(self, out));
        let session = self.session.lock().get_or_insert_with(start).clone();
        session.read(self, partition, out)
    }

    fn unread(&self, kinds: KindSet) -> Result<Vec<UnreadTable>> {
        let session = self.session.lock();
        Ok(session.as_ref().map_or(Vec::new(), |session| session.unread(self, kinds)))
    }

    fn close(&self) -> Result<()> {
        self.session.lock().take();
        self.file.check_unchanged()
    }
}
