//! The vocabulary that readers, the engine and writers share. Nothing here does I/O.

mod catalog;
mod cell;
mod collector;
mod description;
pub mod detail;
mod error;
mod event;
mod job;
mod kind;
pub mod mpi;
mod name_cache;
mod names;
pub mod portable;
mod renumber;
mod source;
mod stop;
mod stored;
mod tally;
pub mod text;
mod timeline;
pub mod words;

pub use catalog::{
    Catalog, CatalogPart, Domain, DomainKey, Place, ProcessId, ProcessKey, Track, TrackId, TrackKey,
};
pub use cell::Cell;
pub use collector::{Batch, Collector, Extent};
pub use description::{
    ClockReading, Communicator, Description, Diagnostic, ForeignType, Gpu, GroupProgress,
    JOB_VARIABLES, OpenCall, Ordinal, Placement, RANK_VARIABLES, Severity,
};
pub use error::{Error, Result};
pub use event::{Event, Flags, Record, Records};
pub use job::{Alignment, Clock, Device, Host, Job, Rank, RankOrder};
pub use kind::{Family, Kind, KindSet};
pub use names::{NameId, Names};
pub use renumber::renumber;
pub use source::{Partition, Source, UnreadTable};
pub use stop::Stop;
pub use tally::{Loss, Tally};
pub use timeline::{Census, Edge, Group, Phase, Row, RowKind, RowPosition, Task, Timeline};
