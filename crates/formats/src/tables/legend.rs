//! Turns the ids in events into what a table shows.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use wakeline_model::detail::{self, Attribute, Kernel, Link, RUNNING};
use wakeline_model::{
    Catalog, Domain, Event, Flags, Job, NameId, Place, ProcessKey, Record, Track, TrackId,
};

use super::{Column, Holds, Value, payload};

/// A [`Place`] with its texts, which depends on no catalog.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Spot {
    Thread { tid: u32, name: Option<String>, priority: Option<i64> },
    UnknownThread,
    Stream { ordinal: u32, context: u32, stream: u32 },
    Migrations { ordinal: u32 },
    DeviceMemory { ordinal: u32 },
    GpuMetrics { gpu: u32 },
    Counters { label: String },
}

impl Spot {
    fn of(track: &Track, catalog: &Catalog) -> Self {
        match track.key.place {
            Place::Thread { tid } => {
                let (name, priority) = catalog.thread(track.key.process, tid);
                Spot::Thread { tid, name: name.map(String::from), priority }
            }
            Place::UnknownThread => Spot::UnknownThread,
            Place::Stream { ordinal, context, stream } => Spot::Stream { ordinal, context, stream },
            Place::Migrations { ordinal } => Spot::Migrations { ordinal },
            Place::DeviceMemory { ordinal } => Spot::DeviceMemory { ordinal },
            Place::GpuMetrics { gpu } => Spot::GpuMetrics { gpu },
            Place::Counters { label } => Spot::Counters { label: catalog.names.text(label).into() },
        }
    }

    fn ordinal(&self) -> Option<u32> {
        match *self {
            Spot::Stream { ordinal, .. }
            | Spot::Migrations { ordinal }
            | Spot::DeviceMemory { ordinal } => Some(ordinal),
            _ => None,
        }
    }

    pub(crate) fn place(&self, catalog: &mut Catalog) -> Place {
        match *self {
            Spot::Thread { tid, .. } => Place::Thread { tid },
            Spot::UnknownThread => Place::UnknownThread,
            Spot::Stream { ordinal, context, stream } => Place::Stream { ordinal, context, stream },
            Spot::Migrations { ordinal } => Place::Migrations { ordinal },
            Spot::DeviceMemory { ordinal } => Place::DeviceMemory { ordinal },
            Spot::GpuMetrics { gpu } => Place::GpuMetrics { gpu },
            Spot::Counters { ref label } => Place::Counters { label: catalog.names.intern(label) },
        }
    }
}

/// A track, and where it is in the job.
pub struct Seat {
    /// Counts through the job in an order that does not depend on how it was read.
    pub number: u32,
    pub process: ProcessKey,
    pub spot: Spot,
    /// An index into the job's ranks, and that rank's number.
    pub owner: usize,
    pub rank: u32,
    /// Its source's id for its GPU, and that GPU's number on its host.
    pub gpu: Option<u32>,
    pub device: Option<u32>,
    /// Puts its times on the run's axis.
    pub offset_ns: i64,
}

impl Seat {
    pub fn pid(&self) -> Option<u32> {
        Some(self.process.pid).filter(|&pid| pid != ProcessKey::NO_PID)
    }

    pub fn tid(&self) -> Option<u32> {
        if let Spot::Thread { tid, .. } = self.spot { Some(tid) } else { None }
    }

    /// Its process's own number for its GPU.
    pub fn ordinal(&self) -> Option<u32> {
        self.spot.ordinal()
    }

    /// Its context and its stream.
    pub fn stream(&self) -> Option<(u32, u32)> {
        match self.spot {
            Spot::Stream { context, stream, .. } => Some((context, stream)),
            _ => None,
        }
    }
}

pub struct Legend {
    /// By track id.
    seats: Vec<Seat>,
    /// Track ids by their seat's number.
    order: Vec<usize>,
    /// By the reader's tag.
    domains: Vec<Domain>,
    domains_of: BTreeMap<ProcessKey, BTreeSet<Domain>>,
}

impl Legend {
    /// `owners` has an index into the job's ranks for each process.
    pub fn new(job: &Job, catalog: &Catalog, owners: &[usize]) -> Self {
        let seat = |track: &Track| {
            let (process, owner) = (track.key.process, owners[track.process.0 as usize]);
            let source = process.source as usize;
            let (spot, rank) = (Spot::of(track, catalog), job.ranks[owner].number);
            let gpu = match spot {
                Spot::GpuMetrics { gpu } => Some(gpu),
                _ => spot.ordinal().map(|ordinal| job.sources[source].gpu_of(process.pid, ordinal)),
            };
            let device = gpu.and_then(|gpu| job.device(source, gpu)).map(|device| device.number);
            let offset_ns = job.clocks[source].offset_ns;
            Seat { number: 0, process, spot, owner, rank, gpu, device, offset_ns }
        };
        let mut seats: Vec<_> = catalog.tracks().iter().map(seat).collect();
        let mut order: Vec<_> = (0..seats.len()).collect();
        order.sort_by_key(|&id| (seats[id].process, &seats[id].spot));
        (0..).zip(&order).for_each(|(number, &id)| seats[id].number = number);
        let mut domains_of = BTreeMap::<_, BTreeSet<_>>::new();
        for (domain, process) in catalog.domains().filter_map(|(it, key)| Some((it, key?))) {
            domains_of.entry(process).or_default().insert(domain);
        }
        let domains = catalog.domains().map(|(domain, _)| domain).collect();
        Self { seats, order, domains, domains_of }
    }

    #[inline]
    pub fn seat(&self, track: TrackId) -> &Seat {
        &self.seats[track.0 as usize]
    }

    /// By number, so that those of a source, and of a process, follow each other.
    pub fn seats(&self) -> impl Iterator<Item = &Seat> {
        self.order.iter().map(|&id| &self.seats[id])
    }

    /// Of a range.
    pub fn domain(&self, event: &Event) -> &Domain {
        &self.domains[event.tag as usize]
    }

    /// All but the default one.
    pub fn domains_of(&self, process: ProcessKey) -> &BTreeSet<Domain> {
        self.domains_of.get(&process).unwrap_or(const { &BTreeSet::new() })
    }

    /// A range's category with its name, and its other attributes.
    pub fn attributes<'a>(
        &self,
        catalog: &Catalog,
        record: Record<'a>,
    ) -> (Option<(u32, NameId)>, &'a [Attribute]) {
        let all = record.details::<Attribute>();
        let Some(detail::Value::Category(id)) = all.first().map(Attribute::value) else {
            return (None, all);
        };
        let process = self.seat(record.event.track).process;
        (Some((id, catalog.category_name(process, record.event.tag, id))), &all[1..])
    }

    #[inline]
    pub fn value<'a>(
        &'a self,
        catalog: &'a Catalog,
        column: &Column,
        row: Record<'_>,
    ) -> Value<'a> {
        let (event, seat) = (row.event, self.seat(row.event.track));
        let name = |name: NameId| Value::text(Some(catalog.names.text(name)));
        let number = |bits: u64| Value::Integer(bits as i64);
        let receiver = || self.seat(row.detail::<Link>().receiver);
        let is_timed =
            || !event.has(Flags::UNTIMED) || event.kind() == wakeline_model::Kind::Allocation;
        let category = || self.attributes(catalog, row).0;
        match column.holds {
            Holds::Rank => number(seat.rank.into()),
            Holds::Pid => Value::integer(seat.pid()),
            Holds::Tid => Value::integer(seat.tid()),
            Holds::Device => Value::integer(seat.device),
            Holds::Stream => Value::integer(seat.stream().map(|(_, stream)| stream)),
            Holds::Source => number(seat.process.source.into()),
            Holds::ReceivingRank => number(receiver().rank.into()),
            Holds::IsUseful => number((event.tag == RUNNING).into()),
            Holds::Track => number(seat.number.into()),
            Holds::Start => Value::integer(is_timed().then(|| event.start + seat.offset_ns)),
            Holds::Duration if event.end == Event::NO_END => Value::Null,
            Holds::Duration => Value::Integer(event.end - event.start),
            Holds::Name => name(event.name),
            Holds::Kind => Value::text(Some(event.kind().key())),
            Holds::Flag(flag) => number(event.has(flag).into()),
            Holds::Number(part, null) if Some(part.get(row)) == null => Value::Null,
            Holds::Shape(part) if part.get(row) == 0 && row.detail::<Kernel>().block == [0; 3] => {
                Value::Null
            }
            Holds::Number(part, _) | Holds::Shape(part) => number(part.get(row)),
            Holds::Text(part) => name(NameId(part.get(row) as u32)),
            Holds::Label(part, labels, null) => {
                let label = labels.get(part.get(row) as usize).copied();
                Value::text(label.filter(|&label| label != "Unknown" || part.get(row) != null))
            }
            Holds::Time(part) => Value::Integer(part.get(row) as i64 + seat.offset_ns),
            Holds::Receiver(_) => number(receiver().number.into()),
            Holds::Domain => Value::text(Some(self.domain(event).name())),
            Holds::DomainId => match *self.domain(event) {
                Domain::Unnamed(id) => number(id.into()),
                _ => Value::Null,
            },
            Holds::Category => category().map_or(Value::Null, |(_, text)| name(text)),
            Holds::CategoryId => Value::integer(category().map(|(id, _)| id)),
            Holds::Payload => match self.attributes(catalog, row).1 {
                [] => Value::Null,
                fields => Value::Text(payload::text(fields, &catalog.names).into()),
            },
            Holds::Reading | Holds::WholeReading => {
                match (row.detail::<Attribute>().value(), column.holds) {
                    (detail::Value::Integer(whole), Holds::Reading) => Value::Real(whole as f64),
                    (detail::Value::Integer(whole), _) => Value::Integer(whole),
                    (detail::Value::Real(real), Holds::Reading) => Value::Real(real),
                    _ => Value::Null,
                }
            }
        }
    }
}
