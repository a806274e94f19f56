//! Turns tasks, nodes and rows into processes, hosts, GPUs and tracks.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use wakeline_model::{Description, Gpu, Ordinal, Place, Placement, ProcessKey};

use super::super::notes::{Note, RowNote};
use super::communicators;
use super::header::{Header, Objects};
use super::rows::{self, Names, Shown};

pub struct Layout {
    pub objects: Objects,
    pub rows: Vec<Row>,
    pub tasks: Vec<Task>,
    /// By task and communicator.
    pub local_ranks: FxHashMap<(u32, u32), u32>,
}

pub struct Task {
    pub pid: u32,
    pub rank: Option<u32>,
    pub mpi_twice: bool,
}

#[derive(Clone, Debug)]
pub struct Row {
    pub task: u32,
    pub pid: u32,
    /// That of counters is still without its label.
    pub place: Place,
    /// Of a thread or of counters.
    pub name: Option<String>,
    /// For GPU work, memory and metrics: the process's number for the row's device, and its id.
    pub gpu: (u32, u32),
}

impl Row {
    pub fn is_stream(&self) -> bool {
        matches!(self.place, Place::Stream { .. } | Place::Migrations { .. })
    }
}

/// What our own comments say about a task.
#[derive(Clone, Copy, Default)]
struct Noted<'a> {
    pid: Option<u32>,
    mpi_twice: bool,
    rows: &'a [RowNote],
}

struct Builder<'a> {
    header: &'a Header,
    names: &'a Names,
    about: Description,
    placement: Placement,
    /// By host and number.
    gpus: BTreeMap<(usize, u32), u32>,
    /// The pids of the source are used if no two processes share one.
    keeps_ids: bool,
    last_id: u32,
    rows: Vec<Row>,
}

impl Layout {
    pub fn new(header: &Header, names: &Names, working: &[bool]) -> (Self, Description) {
        let mut noted = vec![Noted::default(); header.tasks.len()];
        let mut about = Description { duration_ns: Some(header.end_ns), ..Description::default() };
        for note in &header.notes {
            match *note {
                Note::Trace { start_utc_ns, capture_start_ns } => {
                    (about.start_utc_ns, about.capture_start_ns) = (start_utc_ns, capture_start_ns);
                }
                Note::Task { task, pid, mpi_twice, ref rows } => {
                    let index = (task as usize).wrapping_sub(1);
                    if header.tasks.get(index).is_some_and(|task| task.rows.len() == rows.len()) {
                        noted[index] = Noted { pid, mpi_twice, rows };
                    }
                }
                _ => {}
            }
        }
        let mut builder = Builder {
            header,
            names,
            about,
            placement: Placement { is_paraver: true, has_lines: true, ..Placement::default() },
            gpus: BTreeMap::new(),
            keeps_ids: has_distinct_pids(header, names, &noted),
            last_id: header.tasks.len() as u32,
            rows: Vec::new(),
        };
        let (mut tasks, mut hosts) = (Vec::new(), BTreeMap::new());
        for (index, rank) in rank_numbers(header, names, working).into_iter().enumerate() {
            let noted = noted[index];
            let pid = noted.pid.filter(|_| builder.keeps_ids).unwrap_or(index as u32 + 1);
            // Tasks that are no ranks are shown with the first rank.
            let host = rank.map_or(0, |_| builder.host(header.tasks[index].node, &mut hosts));
            if let Some(rank) = rank {
                builder.about.mpi_ranks.insert(pid, rank);
                builder.placement.host_of_rank.insert(pid, host);
            }
            builder.add_rows(index, (pid, host), noted);
            tasks.push(Task { pid, rank, mpi_twice: noted.mpi_twice });
        }
        builder.describe_gpus(&hosts);
        let Builder { mut about, placement, rows, .. } = builder;
        about.ordinals.sort_unstable_by_key(|entry| (entry.pid, entry.ordinal));
        about.placement = Some(placement);
        let local_ranks = communicators::describe(header, &tasks, &mut about);
        (Self { objects: header.objects.clone(), rows, tasks, local_ranks }, about)
    }
}

fn has_distinct_pids(header: &Header, names: &Names, noted: &[Noted<'_>]) -> bool {
    let mut seen = BTreeSet::from([ProcessKey::NO_PID]);
    header.tasks.iter().zip(noted).all(|(task, noted)| {
        let labels = names.threads.get(task.rows.start as usize..task.rows.end as usize);
        let helpers = labels.into_iter().flatten().filter_map(|l| rows::meaning(l, true).1?.pid);
        let helpers: BTreeSet<_> = helpers.collect();
        noted.pid.is_some_and(|pid| helpers.into_iter().chain([pid]).all(|pid| seen.insert(pid)))
    })
}

/// For each task, unless it is no rank.
fn rank_numbers(header: &Header, names: &Names, working: &[bool]) -> Vec<Option<u32>> {
    let number = |label: &String| label.strip_prefix("rank ")?.parse::<u32>().ok();
    let labelled: BTreeSet<_> = names.tasks.iter().filter_map(number).collect();
    let (is_labelled, mut counted) = (labelled.len() == header.tasks.len(), 0..);
    let rank = |(index, task): (usize, &super::header::Task)| match working[task.application] {
        true if is_labelled => number(&names.tasks[index]),
        true => counted.next(),
        false => None,
    };
    header.tasks.iter().enumerate().map(rank).collect()
}

impl Builder<'_> {
    /// `known` has the hosts by node.
    fn host(&mut self, node: u32, known: &mut BTreeMap<u32, usize>) -> usize {
        if node == 0 || !known.contains_key(&node) {
            let name = self.names.nodes.get((node as usize).wrapping_sub(1));
            let name = name.filter(|name| !name.is_empty() && !name.starts_with("unknown host "));
            known.insert(node, self.placement.hosts.len());
            self.placement.hosts.push(name.cloned());
        }
        known[&node]
    }

    fn next_id(&mut self) -> u32 {
        self.last_id += 1;
        self.last_id
    }

    fn add_rows(&mut self, task: usize, (own_pid, host): (u32, usize), noted: Noted<'_>) {
        let (mut helpers, mut streams) = (BTreeMap::new(), BTreeMap::new());
        let (mut ordinals, mut unlabelled) = (BTreeMap::<(u32, u32), u32>::new(), BTreeMap::new());
        let mut has_main = BTreeSet::new();
        for (index, row) in self.header.tasks[task].rows.clone().enumerate() {
            let label = self.names.threads.get(row as usize).map_or("", String::as_str);
            let (shown, helper) = rows::meaning(label, self.header.is_ours());
            if shown == Shown::Overlap && index > 0 {
                self.rows.push(self.rows[row as usize - 1].clone());
                continue;
            }
            let pid = helper.map_or(own_pid, |helper| {
                let Some(old) = helper.pid else { return ProcessKey::NO_PID };
                let new = || if self.keeps_ids { old } else { self.next_id() };
                let pid = *helpers.entry(old).or_insert_with(new);
                self.about.process_names.extend(helper.name.map(|name| (pid, name.into())));
                self.placement.rank_of_helper.insert(pid, own_pid);
                pid
            });
            let note = noted.rows.get(index).copied().unwrap_or_default();
            let device = match shown {
                Shown::Stream { device, .. } | Shown::Migrations { device } => Some(device),
                Shown::Metrics { device } => Some(device),
                _ => None,
            };
            // Work on a row without a device's label is taken to be on the first device.
            let next = self.gpus.len() as u32;
            let gpu = *self.gpus.entry((host, device.unwrap_or(0))).or_insert(next);
            let ordinal = device.map_or(0, |device| {
                // Metrics come after streams, and have no ordinal of their own.
                let known = ordinals.iter().find(|&(key, &id)| (key.0, id) == (pid, gpu));
                let free = || (device..=u32::MAX).find(|&at| !ordinals.contains_key(&(pid, at)));
                let ordinal = note.ordinal.or(known.map(|(key, _)| key.1)).or_else(free);
                ordinals.insert((pid, ordinal.unwrap_or(0)), gpu);
                ordinal.unwrap_or(0)
            });
            if device.is_none() {
                unlabelled.insert((pid, 0), gpu);
            }
            let (place, name) = match shown {
                Shown::Stream { device, stream } => {
                    // Streams of two contexts can have one label.
                    let repeats = streams.entry((pid, device, stream)).or_insert(0);
                    let context = note.context.unwrap_or(*repeats);
                    *repeats += 1;
                    (Place::Stream { ordinal, context, stream }, None)
                }
                Shown::Migrations { .. } => (Place::Migrations { ordinal }, None),
                Shown::Metrics { .. } => (Place::GpuMetrics { gpu }, None),
                Shown::UnknownThread | Shown::Overlap => (Place::UnknownThread, None),
                Shown::Counters { label } => {
                    (Place::Counters { label: Default::default() }, Some(label.into()))
                }
                Shown::Thread { name } => {
                    let old_pid = helper.map_or(noted.pid, |helper| helper.pid);
                    let tid = match note.tid {
                        Some(tid) if self.keeps_ids => tid,
                        Some(tid) if Some(tid) == old_pid => pid,
                        None if has_main.insert(pid) => pid,
                        _ => self.next_id(),
                    };
                    (Place::Thread { tid }, name.map(String::from))
                }
            };
            self.rows.push(Row { task: task as u32, pid, place, name, gpu: (ordinal, gpu) });
        }
        unlabelled.append(&mut ordinals);
        let ordinal = |((pid, ordinal), gpu)| Ordinal { pid: Some(pid), ordinal, gpu };
        self.about.ordinals.extend(unlabelled.into_iter().map(ordinal));
    }

    fn describe_gpus(&mut self, hosts: &BTreeMap<u32, usize>) {
        self.placement.gpus = self.gpus.iter().map(|(&place, &id)| (id, place)).collect();
        for note in &self.header.notes {
            if let Note::Device { node, number, name, uuid, bus } = note
                && let Some(&id) = hosts.get(node).and_then(|&host| self.gpus.get(&(host, *number)))
            {
                let (name, uuid, bus) = (name.clone(), uuid.clone(), bus.clone());
                self.about.gpus.push(Gpu { id, name, uuid, bus });
            }
        }
    }
}
