//! The definitions of hosts, devices, processes, locations and communicators.

use rustc_hash::FxHashMap;
use wakeline_model::{Job, Row, RowKind};

use super::super::codes::{UNDEFINED, definition as id, group, paradigm, place, value};
use super::super::own::{self, GroupNote, MARK, PlaceNote, ProcessNote, TraceNote};
use super::Writer;
use super::dictionary::Dictionary;
use super::encode::Field::{self, Byte, Id, Number};
use super::encode::Section;

fn property(owner: Field<'static>, [name, text]: [u32; 2]) -> [Field<'static>; 5] {
    [owner, Id(name), Id(text), Byte(value::STRING), Id(text)]
}

/// The system tree. Its root is node 0.
pub struct Tree<'a> {
    job: &'a Job,
    pub section: Section,
    /// By host and device.
    nodes: FxHashMap<(usize, Option<u32>), u32>,
}

impl<'a> Tree<'a> {
    pub fn new(job: &'a Job, note: &TraceNote, dictionary: &mut Dictionary) -> Self {
        let mut tree = Self { job, section: Section::default(), nodes: FxHashMap::default() };
        tree.add((0, UNDEFINED), ("machine", "machine", place::MACHINE), dictionary);
        let note = [MARK, &own::text(note)].map(|text| dictionary.string(text));
        tree.section.add(id::NODE_PROPERTY, property(Id(0), note));
        tree
    }

    fn add(
        &mut self,
        (own, parent): (u32, u32),
        (name, class, domain): (&str, &str, u8),
        dictionary: &mut Dictionary,
    ) {
        let [name, class] = [name, class].map(|text| Id(dictionary.label(text)));
        self.section.add(id::NODE, [Id(own), name, class, Id(parent)]);
        self.section.add(id::NODE_DOMAIN, [Id(own), Byte(domain)]);
    }

    fn host(&mut self, host: usize, dictionary: &mut Dictionary) -> u32 {
        let next = self.nodes.len() as u32 + 1;
        if *self.nodes.entry((host, None)).or_insert(next) == next {
            let name = self.job.hosts[host].name.as_deref().unwrap_or_default();
            self.add((next, 0), (name, "node", place::HOST), dictionary);
        }
        self.nodes[&(host, None)]
    }

    pub fn device(&mut self, host: usize, number: u32, dictionary: &mut Dictionary) -> u32 {
        let (parent, next) = (self.host(host, dictionary), self.nodes.len() as u32 + 1);
        if *self.nodes.entry((host, Some(number))).or_insert(next) == next {
            self.add((next, parent), (&number.to_string(), "GPU", place::DEVICE), dictionary);
            let known =
                self.job.hosts[host].devices.iter().filter(|device| device.number == number);
            let texts =
                known.flat_map(|device| [&device.gpu.name, &device.gpu.uuid, &device.gpu.bus]);
            for (name, text) in place::DEVICE_PROPERTIES.into_iter().zip(texts) {
                let Some(text) = text else { continue };
                self.section.add(
                    id::NODE_PROPERTY,
                    property(Id(next), [name, text].map(|text| dictionary.label(text))),
                );
            }
        }
        self.nodes[&(host, Some(number))]
    }
}

/// A location's name, its type, its device if it is a stream, and its note.
fn describe(row: &Row, lane: u32) -> (String, u8, Option<u32>, PlaceNote) {
    let (name, class, device, note) = match row.kind {
        RowKind::Thread { tid, ref name, .. } => (
            name.clone().unwrap_or_else(|| format!("Thread {tid}")),
            place::THREAD,
            None,
            PlaceNote::Thread { tid },
        ),
        RowKind::UnknownThread => {
            ("Unknown thread".into(), place::THREAD, None, PlaceNote::UnknownThread)
        }
        RowKind::Stream { device, stream, context, ordinal } => (
            format!("CUDA[{device}:{stream}]"),
            place::STREAM,
            Some(device),
            PlaceNote::Stream { ordinal, context, stream },
        ),
        RowKind::Migrations { device, ordinal } => (
            format!("Unified memory of GPU {device}"),
            place::STREAM,
            Some(device),
            PlaceNote::Migrations { ordinal },
        ),
        RowKind::Metrics { device } => {
            (format!("Metrics of GPU {device}"), place::METRICS, None, PlaceNote::Metrics)
        }
        RowKind::Counters { ref label } => {
            (label.clone(), place::METRICS, None, PlaceNote::Metrics)
        }
    };
    (if lane == 0 { name } else { format!("{name} (overlap {lane})") }, class, device, note)
}

impl Writer<'_> {
    /// The location groups, and the locations.
    pub(super) fn locations(&mut self) -> [Section; 2] {
        let (mut groups, mut locations, mut ids) =
            (Section::default(), Section::default(), FxHashMap::default());
        let mut order: Vec<_> =
            self.lanes.iter().map(|lane| (lane.key, lane.id, lane.stream.events)).collect();
        // The location that stands for a rank comes before its others.
        order.sort_unstable_by_key(|&(key, own, _)| (key.0, own >> 32 > 0, key));
        for (key, own, events) in order {
            let (row, host, task) =
                (self.row(key), self.host(key.0), &self.timeline.tasks[key.0 as usize]);
            let (rank, dictionary) = (&self.job.ranks[task.rank], &mut self.dictionary);
            let (name, class, device, note) = describe(&row, key.2);
            let next = ids.len() as u32;
            let process = *ids.entry((key.0, row.helper, None)).or_insert(next);
            if process == next {
                let pid = row.helper.or(rank.pid);
                let program =
                    pid.and_then(|pid| self.job.sources[rank.source].process_names.get(&pid));
                let name = match row.helper {
                    Some(pid) => format!("{} {pid}", program.map_or("Process", String::as_str)),
                    None => format!("MPI Rank {}", rank.number),
                };
                let node = self.tree.host(host, dictionary);
                groups.add(
                    id::LOCATION_GROUP,
                    [
                        Id(next),
                        Id(dictionary.label(&name)),
                        Byte(place::PROCESS),
                        Id(node),
                        Id(UNDEFINED),
                    ],
                );
                let (is_helper, has_mpi_ranges) =
                    (row.helper.is_some(), task.mpi_twice && row.helper.is_none());
                let note = ProcessNote {
                    rank: rank.number,
                    is_helper,
                    pid,
                    name: program.cloned(),
                    has_mpi_ranges,
                };
                groups.add(
                    id::GROUP_PROPERTY,
                    property(
                        Id(next),
                        [MARK, &own::text(&note)].map(|text| dictionary.label(text)),
                    ),
                );
            }
            let next = ids.len() as u32;
            let group = *ids.entry((key.0, row.helper, device)).or_insert(next);
            if let Some(device) = device.filter(|_| group == next) {
                let (name, node) = (
                    dictionary.string(&format!("GPU {device}")),
                    self.tree.device(host, device, dictionary),
                );
                groups.add(
                    id::LOCATION_GROUP,
                    [Id(next), Id(name), Byte(place::ACCELERATOR), Id(node), Id(process)],
                );
            }
            locations.add(
                id::LOCATION,
                [Number(own), Id(dictionary.label(&name)), Byte(class), Number(events), Id(group)],
            );
            let note = [MARK, &own::text(&note)].map(|text| dictionary.string(text));
            locations.add(id::LOCATION_PROPERTY, property(Number(own), note));
        }
        [groups, locations]
    }

    /// Communicator 0 has all tasks, and the others have the timeline's numbers.
    pub(super) fn communicators(&mut self) -> Section {
        let (mut section, mut count) = (Section::default(), 0);
        let mut add_group = |section: &mut Section, name: u32, class: u8, tasks: Vec<u32>| {
            let head = [Id(count), Id(name), Byte(0), Id(tasks.len() as u32)];
            let tail = [Byte(class), Byte(paradigm::MPI), Id(0)];
            section.add(id::GROUP, head.into_iter().chain(tasks.into_iter().map(Id)).chain(tail));
            count += 1;
        };
        let world: Vec<_> = (0..self.timeline.tasks.len() as u32).collect();
        add_group(&mut section, 0, group::LOCATIONS, world.clone());
        add_group(&mut section, 0, group::RANKS, world);
        for each in &self.timeline.communicators {
            let (ranks, tasks): (Vec<_>, _) = each.members.iter().copied().unzip();
            let is_whole =
                each.size.is_some_and(|size| (0..size).map(Some).eq(ranks.iter().copied()));
            let name = if is_whole {
                String::new()
            } else {
                own::text(&GroupNote { size: each.size, ranks })
            };
            add_group(&mut section, self.dictionary.string(&name), group::RANKS, tasks);
        }
        for own in 0..=self.timeline.communicators.len() as u32 {
            let name =
                if own == 0 { "MPI_COMM_WORLD".into() } else { format!("Communicator {own}") };
            section.add(
                id::COMMUNICATOR,
                [Id(own), Id(self.dictionary.string(&name)), Id(own + 1), Id(UNDEFINED), Id(0)],
            );
        }
        section
    }
}
