//! Turns locations, their groups and the system tree into ranks, threads, streams and hosts.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};
use wakeline_model::{Description, Gpu, Ordinal, Place, Placement, ProcessKey};

use super::super::codes::{UNDEFINED, definition, group, paradigm, place};
use super::super::own::{PlaceNote, ProcessNote, TraceNote};
use super::definitions::{Definitions, Location, Node};

/// Parents and creators are followed this far, as damaged ones may form a ring.
const MAX_STEPS: usize = 64;

/// A location that is read.
pub struct Seat {
    pub location: u64,
    pub pid: u32,
    /// `None` if it has only metrics.
    pub place: Option<Place>,
    /// Of a stream: a [`Gpu::id`].
    pub gpu: Option<u32>,
    /// Its process's MPI calls are ranges, as old exports have them.
    pub has_mpi_ranges: bool,
}

#[derive(Default)]
pub struct Layout {
    /// Those of a process lie together.
    pub seats: Vec<Seat>,
    /// By a location group: the rank of its process, whether or not that is read.
    pub ranks: FxHashMap<u32, u32>,
    /// By location.
    pub seat_of: FxHashMap<u64, usize>,
    /// By a node that is a device.
    pub gpus: FxHashMap<u32, u32>,
}

/// An accelerator's group belongs to the process that made it.
pub fn process_of(definitions: &Definitions, group: u32) -> u32 {
    let creator = |&group: &u32| {
        let own = definitions.location_groups.get(group)?;
        (own.class == place::ACCELERATOR && own.creator != UNDEFINED).then_some(own.creator)
    };
    std::iter::successors(Some(group), creator).take(MAX_STEPS).last().unwrap_or(group)
}

struct Builder<'a> {
    definitions: &'a Definitions,
    about: &'a mut Description,
    layout: Layout,
    placement: Placement,
    /// By node.
    hosts: FxHashMap<u32, usize>,
    /// By host and number, of devices that have no node.
    numbered: FxHashMap<(usize, u32), u32>,
    /// By rank.
    pids: FxHashMap<u32, u32>,
}

impl Layout {
    pub fn new(
        definitions: &Definitions,
        skipped: &BTreeSet<u32>,
        about: &mut Description,
    ) -> Self {
        let mut processes = BTreeMap::<_, Vec<_>>::new();
        for (&id, location) in &definitions.locations {
            let process = process_of(definitions, location.group);
            processes.entry(process).or_default().push((id, location));
        }
        let note = |&id: &u32| definitions.note(definition::GROUP_PROPERTY, id.into());
        let notes: Option<Vec<ProcessNote>> = processes.keys().map(note).collect();
        let notes: BTreeMap<_, _> =
            processes.keys().copied().zip(notes.unwrap_or_default()).collect();
        let stated =
            notes.iter().filter(|(_, note)| !note.is_helper).map(|(&id, note)| (id, note.rank));
        let ranks = Some(stated.collect::<FxHashMap<_, _>>()).filter(|ranks| !ranks.is_empty());
        let layout = Layout {
            ranks: ranks.unwrap_or_else(|| self::ranks(definitions, &processes)),
            ..Layout::default()
        };
        let mut processes: Vec<_> = processes.into_iter().collect();
        processes.sort_by_key(|(id, _)| layout.ranks.get(id).copied().unwrap_or(u32::MAX));
        // Processes of different hosts can have one pid, and a source's must differ.
        let pids =
            notes.values().filter_map(|note| note.pid.filter(|&pid| pid < ProcessKey::NO_PID / 2));
        let keeps_pids = pids.collect::<BTreeSet<_>>().len() == processes.len();

        let trace: TraceNote = definitions.note(definition::NODE_PROPERTY, 0).unwrap_or_default();
        (about.capture_start_ns, about.lacks_payloads) =
            (trace.capture_start_ns, trace.lacks_payloads);
        let placement = Placement { has_lines: trace.has_lines, ..Placement::default() };
        let (hosts, numbered, pids) = Default::default();
        let mut builder = Builder { definitions, about, layout, placement, hosts, numbered, pids };
        for (place, (id, locations)) in
            (1..).zip(processes).filter(|(_, (id, _))| !skipped.contains(id))
        {
            let note = notes.get(&id).cloned().unwrap_or_default();
            let pid = note.pid.filter(|_| keeps_pids).unwrap_or(place);
            builder.add_process((id, pid), note, &locations);
        }
        // A device may have metrics and no streams.
        for (id, _) in definitions.nodes.iter().filter(|(_, node)| node.is_device) {
            if let Some(&host) = builder.nodes(id).find_map(|(id, _)| builder.hosts.get(&id)) {
                builder.gpu(id, host, None);
            }
        }
        let Builder { about, mut layout, placement, .. } = builder;
        about.ordinals.sort_by_key(|entry| (entry.pid, entry.ordinal));
        about.placement = Some(placement);
        layout.seat_of = layout.seats.iter().map(|seat| seat.location).zip(0..).collect();
        layout
    }
}

/// MPI's ranks, then the other processes that have more than metrics.
fn ranks(
    definitions: &Definitions,
    processes: &BTreeMap<u32, Vec<(u64, &Location)>>,
) -> FxHashMap<u32, u32> {
    let mut groups = definitions.groups.iter().map(|(_, group)| group);
    let world = groups.find(|all| (all.class, all.paradigm) == (group::LOCATIONS, paradigm::MPI));
    let world = world.map_or(&[][..], |world| &world.members);
    let mut ranks = FxHashMap::default();
    for (rank, location) in (0..).zip(world) {
        if let Some(location) = definitions.locations.get(location) {
            ranks.entry(process_of(definitions, location.group)).or_insert(rank);
        }
    }
    let works = |(_, location): &(u64, &Location)| location.class != place::METRICS;
    let none_works = !processes.values().flatten().any(works);
    let others = processes
        .iter()
        .filter(|(id, own)| !ranks.contains_key(id) && (none_works || own.iter().any(works)));
    let others: Vec<_> = others.map(|(&id, _)| id).collect();
    ranks.extend(others.into_iter().zip(world.len() as u32..));
    ranks
}

impl<'a> Builder<'a> {
    /// A node, and those above it.
    fn nodes(&self, own: u32) -> impl Iterator<Item = (u32, &'a Node)> + use<'a> {
        let definitions = self.definitions;
        let node = move |id| Some((id, definitions.nodes.get(id)?));
        std::iter::successors(node(own), move |(_, below)| node(below.parent)).take(MAX_STEPS)
    }

    fn add_process(
        &mut self,
        (id, pid): (u32, u32),
        note: ProcessNote,
        locations: &[(u64, &Location)],
    ) {
        let definitions = self.definitions;
        let node_of =
            |group| definitions.location_groups.get(group).map_or(UNDEFINED, |own| own.node);
        let is_host =
            |(_, node): &(_, &Node)| node.is_host || definitions.text(node.class) == "node";
        let node = self.nodes(node_of(id)).find(is_host).or(self.nodes(node_of(id)).next());
        let host = *self.hosts.entry(node.map_or(UNDEFINED, |(id, _)| id)).or_insert_with(|| {
            let name = node.map(|(_, node)| definitions.text(node.name).to_owned());
            self.placement.hosts.push(name.filter(|name| !name.is_empty()));
            self.placement.hosts.len() - 1
        });
        self.placement.host_of_rank.insert(pid, host);
        if let Some(&rank) = self.layout.ranks.get(&id) {
            self.about.mpi_ranks.insert(pid, rank);
            self.pids.insert(rank, pid);
        } else {
            self.placement.rank_of_helper.extend(self.pids.get(&note.rank).map(|&own| (pid, own)));
        }
        self.about.process_names.extend(note.name.map(|name| (pid, name)));

        let (mut tids, mut taken) = (pid.., FxHashSet::default());
        let mut ordinals = BTreeMap::<u32, u32>::new();
        for (index, &(location, about)) in (0..).zip(locations) {
            let (node, name) = (node_of(about.group), definitions.text(about.name));
            let own: Option<PlaceNote> = definitions.note(definition::LOCATION_PROPERTY, location);
            let (place, gpu) = match (about.class, own.and_then(|own| noted(own, note.pid, pid))) {
                (place::METRICS, _) => (None, None),
                (_, own @ Some(Place::Stream { ordinal, .. } | Place::Migrations { ordinal })) => {
                    let gpu = self.gpu(node, host, None);
                    ordinals.insert(gpu, ordinal);
                    (own, Some(gpu))
                }
                (_, own @ Some(_)) => (own, None),
                (place::STREAM, None) => {
                    let (device, stream) = stream_numbers(name).unzip();
                    let gpu = self.gpu(node, host, device);
                    let number = self.placement.gpus[&gpu].1;
                    let free = (number..).find(|number| !ordinals.values().any(|n| n == number));
                    let ordinal = *ordinals.entry(gpu).or_insert(free.unwrap_or(number));
                    let stream = stream.unwrap_or(index);
                    let context = if taken.insert((ordinal, stream)) { 0 } else { index };
                    (Some(Place::Stream { ordinal, context, stream }), Some(gpu))
                }
                _ => (tids.next().map(|tid| Place::Thread { tid }), None),
            };
            let has_mpi_ranges = note.has_mpi_ranges;
            self.layout.seats.push(Seat { location, pid, place, gpu, has_mpi_ranges });
        }
        let entry = |(gpu, ordinal)| Ordinal { pid: Some(pid), ordinal, gpu };
        self.about.ordinals.extend(ordinals.into_iter().map(entry));
    }

    /// Older traces have no nodes for devices, only their numbers in the names of streams.
    fn gpu(&mut self, node: u32, host: usize, number: Option<u32>) -> u32 {
        let definitions = self.definitions;
        let node = self.nodes(node).find(|(_, node)| node.is_device);
        let named = node.and_then(|(_, node)| definitions.text(node.name).parse::<u16>().ok());
        let (number, next) = (named.map(u32::from).or(number).unwrap_or(0), self.about.gpus.len());
        let id = *match node {
            Some((id, _)) => self.layout.gpus.entry(id).or_insert(next as u32),
            None => self.numbered.entry((host, number)).or_insert(next as u32),
        };
        if id as usize == next {
            let property = |wanted: &str| {
                let mut all = node?.1.properties.iter();
                let found =
                    all.find(|(name, _)| definitions.text(*name).eq_ignore_ascii_case(wanted));
                found.map(|&(_, text)| definitions.text(text).to_owned())
            };
            let [name, uuid, bus] = place::DEVICE_PROPERTIES.map(property);
            self.about.gpus.push(Gpu { id, name, uuid, bus });
            self.placement.gpus.insert(id, (host, number));
        }
        id
    }
}

/// A main thread has its process's pid, also if that is a new one.
fn noted(note: PlaceNote, old_pid: Option<u32>, pid: u32) -> Option<Place> {
    Some(match note {
        PlaceNote::Thread { tid } if Some(tid) == old_pid => Place::Thread { tid: pid },
        PlaceNote::Thread { tid } if tid == pid => Place::Thread { tid: old_pid.unwrap_or(tid) },
        PlaceNote::Thread { tid } => Place::Thread { tid },
        PlaceNote::UnknownThread => Place::UnknownThread,
        PlaceNote::Stream { ordinal, context, stream } => {
            Place::Stream { ordinal, context, stream }
        }
        PlaceNote::Migrations { ordinal } => Place::Migrations { ordinal },
        PlaceNote::Metrics => return None,
    })
}

/// The device and the stream of `CUDA[1:7]`.
fn stream_numbers(name: &str) -> Option<(u32, u32)> {
    let (device, stream) = name.split_once('[')?.1.split_once(']')?.0.split_once(':')?;
    Some((device.parse::<u16>().ok()?.into(), stream.parse().ok()?))
}
