//! A run as the timeline needs it: a tree of rows, whose lanes lie in one file.

pub mod heat_map;
pub mod items;
pub mod pyramid;
pub mod shares;
pub mod store;
#[cfg(test)]
mod tests;
mod weights;

use std::ops::Range;

use serde::{Deserialize, Serialize};
use wakeline_model::{Error, NameId, Result};

use heat_map::HeatMap;
use items::{Entry, Launch, Sample, Spot};
use pyramid::Pyramid;
use store::{List, Store};

/// JavaScript's numbers are exact up to twice this, which is 52 days in nanoseconds.
pub const MAX_TIME: i64 = 1 << 52;

/// What a user is told of a run.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct About {
    /// Its ranks, hosts and GPUs in words.
    pub shape: String,
    pub warnings: Vec<String>,
    pub notes: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum NodeType {
    Host,
    Rank,
    Process,
    Device,
    Thread,
    Row,
}

/// In the order in which a thread's or a device's rows are shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RowKind {
    Sched,
    Samples,
    State,
    Nvtx,
    Mpi,
    Library,
    CudaApi,
    Osrt,
    Projected,
    Stream,
    Other,
    Counter,
}

#[derive(Serialize, Deserialize)]
pub struct Node {
    pub parent: Option<u32>,
    /// The id after its last descendant's.
    pub end: u32,
    pub kind: NodeType,
    pub label: String,
    /// Of a rank or a device.
    pub number: u32,
    pub row: Option<RowKind>,
    pub lanes: Vec<u32>,
}

#[derive(Serialize, Deserialize)]
pub enum Content {
    Spans(Pyramid<Entry>),
    Instants(Pyramid<Entry>),
    /// With its least and greatest value.
    Counter(Pyramid<Sample>, [f64; 2]),
    Heat(HeatMap),
}

#[derive(Serialize, Deserialize)]
pub struct Lane {
    pub node: u32,
    pub process: u32,
    pub depth: u32,
    pub content: Content,
}

impl Lane {
    pub fn events(&self) -> Option<&Pyramid<Entry>> {
        match &self.content {
            Content::Spans(events) | Content::Instants(events) => Some(events),
            _ => None,
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Process {
    pub first_lane: u32,
    pub details: List<u64>,
    /// By correlation id.
    pub launches: List<Launch>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Directory {
    pub about: About,
    /// Time 0 on the run's axis. As in the tables, a single report keeps its own times, which can be
    /// negative, while that axis starts no later than its first event.
    pub origin: i64,
    pub first: i64,
    pub last: i64,
    pub events: u64,
    /// Whether there is communication to match.
    pub has_talk: bool,
    /// In the order shown, each after its parent.
    pub nodes: Vec<Node>,
    pub lanes: Vec<Lane>,
    pub processes: Vec<Process>,
    /// The node of each of the job's ranks.
    pub ranks: Vec<u32>,
    pub text: String,
    /// Where each name begins in `text`, and where the last ends.
    pub name_bounds: Vec<usize>,
}

/// An event of a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct EventRef {
    pub lane: u32,
    pub index: u32,
}

pub struct Index {
    pub store: Store,
    directory: Directory,
}

impl std::ops::Deref for Index {
    type Target = Directory;

    fn deref(&self) -> &Directory {
        &self.directory
    }
}

pub fn no_such(what: &str) -> Error {
    Error::usage(format!("there is no such {what}"), "reload the page")
}

impl Index {
    pub fn seal(store: Store, directory: Directory) -> Result<Self> {
        store.seal(&postcard::to_stdvec(&directory).expect("lists know their lengths"))?;
        Ok(Self { store, directory })
    }

    /// `None` if it is damaged.
    pub fn open(store: Store) -> Option<Self> {
        let directory = postcard::from_bytes(bytemuck::cast_slice(&store.unseal().ok()?)).ok()?;
        Some(Self { store, directory })
    }

    pub fn name(&self, id: NameId) -> &str {
        &self.text[self.name_bounds[id.0 as usize]..self.name_bounds[id.0 as usize + 1]]
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.name_bounds.windows(2).map(|bounds| &self.text[bounds[0]..bounds[1]])
    }

    pub fn lane(&self, id: u32) -> Result<&Lane> {
        self.lanes.get(id as usize).ok_or_else(|| no_such("lane"))
    }

    pub fn events_of(&self, lane: u32) -> Result<&Pyramid<Entry>> {
        self.lane(lane)?.events().ok_or_else(|| no_such("lane of events"))
    }

    /// Of a lane that exists.
    pub fn row_of(&self, lane: u32) -> Option<RowKind> {
        self.nodes[self.lanes[lane as usize].node as usize].row
    }

    pub fn entry(&self, at: EventRef) -> Result<Entry> {
        let found = self.events_of(at.lane)?.items.reader(&self.store).get(at.index as usize)?;
        found.ok_or_else(|| no_such("event"))
    }

    /// Of a lane that exists.
    pub fn process_of(&self, lane: u32) -> &Process {
        &self.processes[self.lanes[lane as usize].process as usize]
    }

    /// The event at a spot in the process of a lane.
    pub fn beside(&self, lane: u32, spot: Spot) -> EventRef {
        EventRef { lane: self.process_of(lane).first_lane + spot.lane, index: spot.index }
    }

    pub fn detail(&self, lane: u32, entry: &Entry) -> Result<Vec<u64>> {
        let mut words = self.process_of(lane).details.reader(&self.store);
        let word = |at: usize| words.get(entry.detail as usize + at).transpose();
        (0..entry.detail_words.into()).filter_map(word).collect()
    }

    pub fn subtree(&self, node: u32) -> Range<usize> {
        node as usize..self.nodes.get(node as usize).map_or(0, |node| node.end as usize)
    }

    /// The lanes of events in or below some nodes, or in all if none is named, in the order shown.
    pub fn lanes_below(&self, nodes: &[u32]) -> Vec<u32> {
        let mut chosen = vec![nodes.is_empty(); self.nodes.len()];
        for &node in nodes.iter().filter(|&&node| (node as usize) < self.nodes.len()) {
            if !chosen[node as usize] {
                chosen[self.subtree(node)].fill(true);
            }
        }
        let rows = self.nodes.iter().zip(chosen).filter(|&(_, is_chosen)| is_chosen);
        let lanes = rows.flat_map(|(node, _)| node.lanes.iter().copied());
        lanes.filter(|&lane| self.lanes[lane as usize].events().is_some()).collect()
    }

    /// Visits the events of a lane that start within a time.
    #[inline]
    pub fn scan(
        &self,
        lane: u32,
        time: &Range<i64>,
        mut visit: impl FnMut(EventRef, &Entry),
    ) -> Result<()> {
        let mut entries = self.events_of(lane)?.items.reader(&self.store);
        let mut index = entries.seek(time.start)?;
        loop {
            let page = entries.rest(index)?;
            let inside = page.partition_point(|entry| entry.start < time.end);
            for (entry, index) in page[..inside].iter().zip(index as u32..) {
                visit(EventRef { lane, index }, entry);
            }
            if inside < page.len() || inside == 0 {
                return Ok(());
            }
            index += inside;
        }
    }

    /// The node of the rank that users know by this number, or of its device if that is named.
    pub fn place(&self, rank: u32, device: Option<u32>) -> Option<u32> {
        let rank = *self.ranks.iter().find(|&&node| self.nodes[node as usize].number == rank)?;
        let is_it = |&id: &usize| {
            let node = &self.nodes[id];
            node.kind == NodeType::Device && Some(node.number) == device
        };
        Some(self.subtree(rank).find(is_it).map_or(rank, |id| id as u32))
    }
}
