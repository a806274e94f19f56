//! Arranges the lanes into rows, and the rows by host, rank, device and thread.

use std::collections::{BTreeMap, BTreeSet};

use wakeline_model::{Domain, Kind, NameId, RowKind as Site, TrackId};

use super::Plan;
use super::rows::RowKey;
use super::sweep::Swept;
use crate::index::{Content, Directory, Lane, Node, NodeType, Process, RowKind};

/// A node among its siblings. Sorts in the order in which they are shown.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Step {
    /// By the index of its first rank.
    Host(usize),
    Rank(usize),
    Device(u32),
    /// One with nothing but OS events comes after those that the program is about.
    Thread {
        secondary: bool,
        is_quiet: bool,
        tid: u32,
        name: Option<String>,
    },
    Row(RowKind, [u32; 2], String),
    Process(u32),
}

pub fn arrange(plan: &Plan, swept: Vec<Swept>, directory: &mut Directory) {
    let ranks = &plan.run.job.ranks;
    let firsts: BTreeMap<_, _> =
        ranks.iter().enumerate().rev().map(|(at, rank)| (rank.host, at)).collect();
    let of_rank = |rank: usize| vec![Step::Host(firsts[&ranks[rank].host]), Step::Rank(rank)];
    let mut paths: BTreeMap<_, Vec<u32>> =
        (0..ranks.len()).map(|at| (of_rank(at), Vec::new())).collect();
    for (process, Swept { lanes, details, launches, .. }) in (0..).zip(swept) {
        let first_lane = directory.lanes.len() as u32;
        directory.processes.push(Process { first_lane, details, launches });
        let is_own = |row| {
            !matches!(
                row,
                Some(RowKind::Sched | RowKind::Samples | RowKind::Osrt | RowKind::Other) | None
            )
        };
        let active: BTreeSet<_> =
            lanes.iter().filter(|it| is_own(it.key.1)).map(|it| it.key.0.0).collect();
        for lane in lanes {
            let (track, row, variant) = lane.key;
            let (rank, place) = &plan.places[track.0 as usize];
            let mut path = of_rank(*rank);
            path.extend(place.helper.map(Step::Process));
            path.extend(match place.kind.clone() {
                Site::Stream { device, .. }
                | Site::Migrations { device, .. }
                | Site::Metrics { device } => Some(Step::Device(device)),
                Site::Thread { secondary, tid, name } if row.is_some() => Some(Step::Thread {
                    secondary,
                    is_quiet: !active.contains(&track.0),
                    tid,
                    name,
                }),
                _ => None,
            });
            path.extend(row.map(|row| row_step(plan, (track, row, variant), lane.order)));
            paths.entry(path).or_default().push(directory.lanes.len() as u32);
            directory.lanes.push(Lane {
                node: 0,
                process,
                depth: lane.depth,
                content: lane.content,
            });
        }
    }

    directory.ranks = vec![0; ranks.len()];
    let mut open = Vec::<(Step, u32)>::new();
    for (path, mut lanes) in paths {
        let shared = open.iter().zip(&path).take_while(|((open, _), step)| open == *step).count();
        open.truncate(shared);
        for step in &path[shared..] {
            let (id, parent) = (directory.nodes.len() as u32, open.last().map(|&(_, id)| id));
            directory.nodes.push(node(plan, &path, step, parent));
            if let Step::Rank(rank) = *step {
                directory.ranks[rank] = id;
            }
            open.push((step.clone(), id));
        }
        let end = directory.nodes.len() as u32;
        open.iter().for_each(|&(_, id)| directory.nodes[id as usize].end = end);
        lanes.iter().for_each(|&lane| directory.lanes[lane as usize].node = end - 1);
        lanes.sort_by_key(|&lane| {
            let lane = &directory.lanes[lane as usize];
            (matches!(lane.content, Content::Instants(_)), lane.depth)
        });
        directory.nodes[end as usize - 1].lanes = lanes;
    }
}

fn row_step(plan: &Plan, (track, row, variant): RowKey, order: u32) -> Step {
    let site = &plan.places[track.0 as usize].1.kind;
    let domain = || match &plan.domains[variant as usize] {
        Domain::Default => "NVTX".into(),
        Domain::Named(name) => name.clone(),
        Domain::Unnamed(id) => format!("NVTX domain {id}"),
    };
    let is_named = || u32::from(plan.domains[variant as usize] != Domain::Default);
    let (order, label) = match (row, site) {
        (RowKind::Stream, &Site::Stream { stream, context, .. }) => {
            let is_twin = |&other: &TrackId| {
                let is_alike = matches!(plan.places[other.0 as usize].1.kind, Site::Stream { stream: its, .. } if its == stream);
                other != track && is_alike && plan.device(other) == plan.device(track)
            };
            let process = plan.run.catalog.tracks()[track.0 as usize].process;
            let has_twin = plan.tracks[process.0 as usize].iter().any(is_twin);
            let of = if has_twin { format!(", context {context}") } else { String::new() };
            ([stream, context], format!("Stream {stream}{of}"))
        }
        (RowKind::Stream, _) => ([u32::MAX, 0], "Unified memory".into()),
        (RowKind::Nvtx, _) => ([is_named(), 0], domain()),
        (RowKind::Projected, _) => ([is_named(), 0], format!("{} on GPU", domain())),
        (RowKind::Counter, _) => {
            let name = plan.run.catalog.names.text(NameId(variant));
            let of = if let Site::Counters { label } = site {
                format!("{label}: ")
            } else {
                String::new()
            };
            ([0, if of.is_empty() { order } else { 0 }], format!("{of}{name}"))
        }
        (RowKind::Library | RowKind::Other, _) => {
            ([variant, 0], kind_label(Kind::ALL[variant as usize]).into())
        }
        (RowKind::Sched, _) => ([0, 0], "CPU".into()),
        (RowKind::Samples, _) => ([0, 0], "Samples".into()),
        (RowKind::State, _) => ([0, 0], "State".into()),
        (RowKind::Mpi, _) => ([0, 0], "MPI".into()),
        (RowKind::CudaApi, _) => ([0, 0], "GPU API".into()),
        (RowKind::Osrt, _) => ([0, 0], "OS calls".into()),
    };
    Step::Row(row, order, label)
}

fn kind_label(kind: Kind) -> &'static str {
    match kind {
        Kind::OpenMp => "OpenMP",
        Kind::OpenAcc => "OpenACC",
        Kind::Cublas => "cuBLAS",
        Kind::Cudnn => "cuDNN",
        Kind::Overhead => "Profiler overhead",
        Kind::GraphCreation => "Graph creation",
        Kind::CpuFault => "CPU page faults",
        Kind::GpuFault => "GPU page faults",
        Kind::FileAccess => "File access",
        Kind::Foreign => "Other events",
        other => other.key(),
    }
}

/// `path` goes through `step`.
fn node(plan: &Plan, path: &[Step], step: &Step, parent: Option<u32>) -> Node {
    let (job, Step::Rank(rank)) = (&plan.run.job, &path[1]) else {
        unreachable!("a host holds ranks")
    };
    let rank = &job.ranks[*rank];
    let with = |label: String, name: Option<&String>| {
        name.map_or(label.clone(), |name| format!("{label} · {name}"))
    };
    let process_name = |pid| job.sources[rank.source].process_names.get(&pid);
    let (kind, number, label) = match step {
        Step::Host(_) => (NodeType::Host, 0, job.host_label(rank.host)),
        Step::Rank(_) => (NodeType::Rank, rank.number, format!("Rank {}", rank.number)),
        &Step::Process(pid) => {
            (NodeType::Process, 0, with(format!("Process {pid}"), process_name(pid)))
        }
        &Step::Device(number) => {
            let device = job.hosts[rank.host].devices.iter().find(|device| device.number == number);
            let name = device.and_then(|device| device.gpu.name.as_ref());
            (NodeType::Device, number, with(format!("GPU {number}"), name))
        }
        Step::Thread { tid, name, .. } => {
            (NodeType::Thread, 0, with(format!("Thread {tid}"), name.as_ref()))
        }
        Step::Row(.., label) => (NodeType::Row, 0, label.clone()),
    };
    let row = if let Step::Row(row, ..) = *step { Some(row) } else { None };
    Node { parent, end: 0, kind, label, number, row, lanes: Vec::new() }
}
