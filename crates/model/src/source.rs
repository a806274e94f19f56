//! What the engine asks of a reader.

use crate::{Collector, Description, Family, KindSet, Result};

/// A piece of a source that can be read on its own.
#[derive(Clone, Copy, Debug)]
pub struct Partition {
    /// Of a mixed partition, each [`crate::Batch`] has its own.
    pub family: Family,
    /// The kinds that it may hold.
    pub kinds: KindSet,
    pub bytes: u64,
}

/// Data that a source holds and that was not turned into events.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnreadTable {
    pub name: String,
    pub rows: u64,
}

pub trait Source: Send + Sync {
    fn description(&self) -> &Description;

    /// The same for any number of threads, because their order breaks ties in time.
    fn partitions(&self) -> &[Partition];

    /// The process of the team that reads it, unless this one does. Its partitions then only tell
    /// its size and its kinds.
    fn home(&self) -> Option<usize> {
        None
    }

    /// May be called from several threads at once. The first call opens the file.
    ///
    /// Partitions are begun in order, and a call may wait for those before it.
    fn read(&self, partition: usize, out: &mut Collector<'_>) -> Result<()>;

    /// Lists the data that no partition with one of these kinds covers.
    fn unread(&self, kinds: KindSet) -> Result<Vec<UnreadTable>>;

    /// Closes the file, so that a job may have more ranks than a process has descriptors.
    /// Fails if the file changed since it was described.
    fn close(&self) -> Result<()>;
}
