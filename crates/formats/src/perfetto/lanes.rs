//! The tracks and the names of a trace, numbered in an order that no thread has a say in.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use wakeline_model::detail::Link;
use wakeline_model::{
    Census, Domain, Event, Family, Kind, NameId, Names, Record, Row, RowKind, RowPosition, Tally,
    Timeline, TrackId,
};

use super::slice;

/// A kind, and what tells its lanes apart: a domain, a construct or a counter's name.
type Group = (Kind, u32);

fn group(event: &Event) -> Group {
    match event.kind() {
        kind if kind.family() == Family::Gpu => (Kind::Kernel, 0),
        kind @ (Kind::PushPop | Kind::Mark) => (kind, event.tag),
        kind @ (Kind::OpenAcc | Kind::OpenMp) => (kind, event.tag),
        kind if kind.is_counter() => (kind, event.name.0),
        kind => (kind, 0),
    }
}

#[derive(Default)]
pub struct Usage {
    lanes: FxHashSet<(TrackId, Group)>,
    names: FxHashSet<NameId>,
}

impl Census for Usage {
    fn note(&mut self, record: Record<'_>, _: &mut Tally) {
        let (event, group) = (record.event, group(record.event));
        if event.kind() != Kind::Link {
            self.lanes.insert((event.track, group));
            self.names.extend(slice::own_name(record));
        } else if is_message(record.detail()) {
            self.lanes
                .extend([event.track, record.detail::<Link>().receiver].map(|it| (it, group)));
        }
    }

    fn merge(&mut self, other: Self) {
        self.lanes.extend(other.lanes);
        self.names.extend(other.names);
    }
}

/// Else it is a launch.
pub fn is_message(link: &Link) -> bool {
    !matches!(link.launch, Link::KERNEL | Link::TRANSFER)
}

pub struct Lane {
    /// Unique in the trace, from 1.
    pub number: u32,
    pub position: RowPosition,
    pub kind: Kind,
    pub label: String,
}

impl Lane {
    pub fn pid(&self) -> u32 {
        self.position.task + 1
    }

    pub fn row<'a>(&self, timeline: &'a Timeline) -> &'a Row {
        &timeline.tasks[self.position.task as usize].rows[self.position.row as usize]
    }
}

pub struct Lanes {
    pub all: Vec<Lane>,
    indexes: FxHashMap<(TrackId, Group), usize>,
    /// Sorted by their text. A name's number is its place, from 1.
    pub names: Vec<NameId>,
    numbers: FxHashMap<NameId, u64>,
}

impl Lanes {
    pub fn new(usage: Usage, timeline: &Timeline, names: &Names) -> Self {
        let order = |&(track, (kind, tag)): &(TrackId, Group)| {
            let by_text = if kind.is_counter() { (names.text(NameId(tag)), 0) } else { ("", tag) };
            (timeline.positions[track.0 as usize], kind.family(), kind, by_text)
        };
        let mut keys = Vec::from_iter(usage.lanes);
        keys.sort_by_key(order);
        let (mut all, mut indexes) = (Vec::new(), FxHashMap::default());
        for (same, number) in keys.chunk_by(|a, b| order(a) == order(b)).zip(1..) {
            indexes.extend(same.iter().map(|&key| (key, all.len())));
            let ((_, group), position) = (same[0], order(&same[0]).0);
            let mut lane = Lane { number, position, kind: group.0, label: String::new() };
            lane.label = label(lane.row(timeline), group, timeline, names);
            all.push(lane);
        }
        let mut used = Vec::from_iter(usage.names);
        used.sort_unstable_by_key(|&name| names.text(name));
        Self { all, indexes, numbers: used.iter().copied().zip(1..).collect(), names: used }
    }

    #[inline]
    pub fn of(&self, event: &Event) -> &Lane {
        &self.all[self.indexes[&(event.track, group(event))]]
    }

    #[inline]
    pub fn name(&self, name: NameId) -> u64 {
        self.numbers[&name]
    }

    /// The lanes at which a line begins and ends, and a number for it that follows from its content.
    pub fn ends(&self, record: Record<'_>) -> Option<([&Lane; 2], u64)> {
        let (event, link) = (record.event, record.detail::<Link>());
        let kinds = if is_message(link) { [Kind::Link; 2] } else { [Kind::CudaApi, Kind::Kernel] };
        let lane = |track, kind| Some(&self.all[*self.indexes.get(&(track, (kind, 0)))?]);
        let (from, to) = (lane(event.track, kinds[0])?, lane(link.receiver, kinds[1])?);
        let content = (from.number, to.number, event.start, event.end, event.tag, link.bytes);
        // 52 bits, which JavaScript can hold.
        Some(([from, to], FxBuildHasher.hash_one(content) >> 12))
    }
}

fn label(row: &Row, (kind, tag): Group, timeline: &Timeline, names: &Names) -> String {
    let place = match &row.kind {
        RowKind::Thread { name: Some(name), .. } => name.clone(),
        RowKind::Thread { tid, .. } => format!("thread {tid}"),
        RowKind::UnknownThread => "unknown thread".into(),
        RowKind::Stream { device, stream, .. } => format!("GPU {device} stream {stream}"),
        RowKind::Migrations { device, .. } => format!("GPU {device} unified memory"),
        RowKind::Metrics { device } => format!("GPU {device}"),
        RowKind::Counters { label } => label.clone(),
    };
    let domain = || timeline.domains.get(tag as usize).map_or("", Domain::name);
    let content = match kind {
        Kind::Kernel => String::new(),
        Kind::PushPop => format!(": {} ranges", domain()),
        Kind::Mark => format!(": {} marks", domain()),
        Kind::Link => ": messages".into(),
        Kind::MemoryInUse => ": memory in use".into(),
        _ if kind.is_counter() && names.text(NameId(tag)).starts_with(&place) => {
            return names.text(NameId(tag)).into();
        }
        _ if kind.is_counter() => format!(": {}", names.text(NameId(tag))),
        _ => format!(": {}", kind.key()),
    };
    let helper = row.helper.map_or(String::new(), |pid| format!(" (pid {pid})"));
    let overlap = if row.lane > 0 { format!(" (overlap {})", row.lane) } else { String::new() };
    format!("{place}{}{helper}{overlap}", content.replace(":  ", ": "))
}
