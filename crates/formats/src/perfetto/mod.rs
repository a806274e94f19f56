//! Writes a timeline for Perfetto: as its protobuf, or as Chrome's JSON.
//! `docs/reference/outputs.md` says how.
//!
//! Perfetto wants the spans of a track to nest, but a timeline promises that only within a kind
//! and a domain. So each row becomes a lane for each of those.

mod json;
mod lanes;
mod protobuf;
mod slice;

use wakeline_model::{Edge, Job, Names, Timeline};

use lanes::Lanes;
pub use lanes::Usage;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Protobuf,
    Json,
}

pub struct Writer<'a> {
    encoding: Encoding,
    job: &'a Job,
    timeline: &'a Timeline,
    names: &'a Names,
    lanes: Lanes,
}

impl<'a> Writer<'a> {
    pub fn new(
        (job, timeline, names): (&'a Job, &'a Timeline, &'a Names),
        usage: Usage,
        encoding: Encoding,
    ) -> Self {
        Self { encoding, job, timeline, names, lanes: Lanes::new(usage, timeline, names) }
    }

    pub fn head(&self, out: &mut Vec<u8>) {
        match self.encoding {
            Encoding::Protobuf => protobuf::head(self, out),
            Encoding::Json => json::head(self, out),
        }
    }

    #[inline]
    pub fn edge(&self, edge: Edge<'_>, out: &mut Vec<u8>) {
        match self.encoding {
            Encoding::Protobuf => protobuf::edge(self, edge, out),
            Encoding::Json => json::edge(self, edge, out),
        }
    }

    pub fn tail(&self, out: &mut Vec<u8>) {
        if self.encoding == Encoding::Json {
            out.extend(b"\n]}\n");
        }
    }

    /// Each task's rank, with its label. Its pid is its place, from 1, as real pids may repeat.
    fn processes(&self) -> impl Iterator<Item = (u32, u32, String)> {
        (1..).zip(&self.timeline.tasks).map(|(pid, task)| {
            let rank = &self.job.ranks[task.rank];
            let host = self.job.hosts[rank.host].name.as_ref();
            let host = host.map_or(String::new(), |name| format!(" on {name}"));
            (pid, rank.number, format!("rank {}{host}", rank.number))
        })
    }
}
