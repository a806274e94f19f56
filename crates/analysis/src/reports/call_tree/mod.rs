//! Visits, and inclusive and exclusive time: by call path, and by name.

mod forest;

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use wakeline_engine::sorting::Spool;
use wakeline_model::detail::{CallPath, OPENMP_CONSTRUCTS};
use wakeline_model::text::without_version;
use wakeline_model::{Cell, Error, Event, Family, Kind, KindSet, NameId, Records, Result, TrackId};

use crate::analysis::{Analysis, AnyAnalysis, BatchId, Merge, Needs};
use crate::keep::spread;
use crate::out::Out;
use crate::rounds::VISITED;
use crate::view::{Part, View};
use crate::{Data, Definition, Parameter, Request};
use forest::{Forest, Label, Node, Sums};

const DATA: &[Data] = &[Data {
    kinds: VISITED.with(Kind::CallPath),
    what: "call or range",
    option: "--trace=cuda,nvtx,mpi",
}];
/// Each row of a tree is as long as its path is deep.
const MAX_LEVEL: usize = 1000;
const NONE: u32 = u32::MAX;

pub const TREE: Definition = Definition {
    name: "call_tree",
    title: "Call Tree",
    columns: "Time (%),Inclusive (ns),Exclusive (ns),Visits,Lvl,Type,Call Path",
    spread_unit: Some("ns"),
    parameters: &[Parameter::flag(
        "full",
        "Write each path out, instead of indenting its last name",
    )],
    data: DATA,
    make,
    ..Definition::BLANK
};

pub const FLAT: Definition = Definition {
    name: "flat_profile",
    title: "Flat Profile",
    columns: "Time (%),Exclusive (ns),Inclusive (ns),Visits,Type,Name",
    spread_unit: Some("ns"),
    data: DATA,
    make,
    ..Definition::BLANK
};

fn make(request: &Request) -> Result<Box<dyn AnyAnalysis>> {
    let (is_flat, is_full) = (request.definition.name == FLAT.name, request.has("full"));
    Ok(Box::new(Profile { is_flat, is_full, is_split: request.is_split(), ..Profile::default() }))
}

/// The end of a call path.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Key {
    parent: u32,
    /// Only if the table is split.
    track: Option<TrackId>,
    kind: Kind,
    name: NameId,
    /// A domain, a construct of OpenMP, or the name of a profile's class.
    tag: u32,
}

#[derive(Clone)]
struct Open {
    node: u32,
    end: i64,
    /// The end of its latest child. Children may overlap, and that time must count once.
    covered: i64,
}

#[derive(Clone, Default)]
struct Profile {
    is_flat: bool,
    is_full: bool,
    is_split: bool,
    /// A parent comes before its children.
    nodes: Vec<(Key, Sums)>,
    indexes: FxHashMap<Key, u32>,
    stacks: FxHashMap<TrackId, Vec<Open>>,
    /// The nodes of other threads.
    merged: Vec<Vec<(Key, Sums)>>,
    /// The paths that a profile has added up already: those of this batch, and the rest by source.
    pending: Vec<(Event, CallPath)>,
    given: BTreeMap<u32, Vec<(Event, CallPath)>>,
}

impl Merge for Profile {
    fn merge(&mut self, other: Self) {
        self.merged.push(other.nodes);
        self.merged.extend(other.merged);
        other
            .given
            .into_iter()
            .for_each(|(source, paths)| self.given.entry(source).or_default().extend(paths));
    }
}

fn label<'a>(view: &'a View<'_>, key: Key) -> Label<'a> {
    let (kind, name) = (key.kind.key(), view.text(key.name));
    match key.kind {
        Kind::PushPop => (
            Some(view.domains[key.tag as usize].name())
                .filter(|own| !own.is_empty())
                .unwrap_or("nvtx"),
            name,
        ),
        Kind::OpenMp if name.is_empty() => (kind, OPENMP_CONSTRUCTS[key.tag as usize]),
        Kind::CallPath => (view.text(NameId(key.tag)), name),
        Kind::CudaApi => (kind, without_version(name)),
        _ => (kind, name),
    }
}

impl Analysis for Profile {
    fn needs(&self) -> Needs {
        Needs { visits: true, events: KindSet::of(&[Kind::CallPath]), ..Needs::default() }
    }

    fn events(&mut self, events: &Records) {
        let paths = events.iter().filter(|record| record.event.kind() == Kind::CallPath);
        self.pending.extend(paths.map(|record| (*record.event, *record.detail())));
    }

    fn settle(&mut self, batch: BatchId, _: &Spool<'_>) -> Result<()> {
        if !self.pending.is_empty() {
            self.given.entry(batch.process.source).or_default().append(&mut self.pending);
        }
        Ok(())
    }

    fn visit(&mut self, event: &Event) {
        let (kind, stack) = (event.kind(), self.stacks.entry(event.track).or_default());
        let is_host = kind.family() != Family::Gpu;
        while stack.pop_if(|open| is_host && open.end < event.end).is_some() {}
        let parent = stack.last_mut().filter(|_| is_host).map_or(NONE, |open| {
            let from = std::mem::replace(&mut open.covered, event.end).max(event.start);
            self.nodes[open.node as usize].1.exclusive -= i128::from(event.end - from);
            open.node
        });
        let tag = if matches!(kind, Kind::PushPop | Kind::OpenMp) { event.tag } else { 0 };
        let key = Key {
            parent,
            track: self.is_split.then_some(event.track),
            kind,
            name: event.name,
            tag,
        };
        let node = *self.indexes.entry(key).or_insert_with(|| {
            self.nodes.push((key, Sums::default()));
            self.nodes.len() as u32 - 1
        });
        let (sums, ns) = (&mut self.nodes[node as usize].1, i128::from(event.end - event.start));
        *sums = Sums {
            visits: sums.visits + 1,
            inclusive: sums.inclusive + ns,
            exclusive: sums.exclusive + ns,
        };
        if is_host && ns > 0 {
            stack.push(Open { node, end: event.end, covered: event.start });
        }
    }

    fn end_visits(&mut self) {
        self.stacks.clear();
    }

    fn write(&mut self, view: &View<'_>, out: &mut Out<'_>) -> Result<()> {
        let mut forest = self.join(view);
        forest.add_others(view)?;
        for (part, root) in std::mem::take(&mut forest.roots) {
            let root = if self.is_flat { forest.flatten(root) } else { root };
            self.write_part((part, root), &mut forest.nodes, view, out)?;
        }
        Ok(())
    }
}

impl Profile {
    /// As the nodes that visits would have given.
    fn nodes_of(&self, mut paths: Vec<(Event, CallPath)>) -> Vec<(Key, Sums)> {
        paths.sort_by_key(|(event, _)| event.tag);
        let node = |(event, path): &(Event, CallPath)| {
            let parent = paths.binary_search_by_key(&path.parent, |(event, _)| event.tag);
            let key = Key {
                parent: parent.map_or(NONE, |index| index as u32),
                track: self.is_split.then_some(event.track),
                kind: Kind::CallPath,
                name: event.name,
                tag: path.class.0,
            };
            let (inclusive, exclusive) = (path.inclusive_ns.into(), path.exclusive_ns.into());
            (key, Sums { visits: path.visits, inclusive, exclusive })
        };
        paths.iter().map(node).collect()
    }

    /// One tree for each part, by labels: several ids can have the same.
    fn join<'a>(&mut self, view: &'a View<'_>) -> Forest<'a> {
        let mut forest = Forest::default();
        for paths in std::mem::take(&mut self.given).into_values() {
            self.merged.push(self.nodes_of(paths));
        }
        for own in self.merged.drain(..).chain([std::mem::take(&mut self.nodes)]) {
            let mut places = Vec::new();
            for (key, sums) in own {
                let (part, rank) = key
                    .track
                    .map(|track| view.site(track))
                    .map_or_else(Default::default, |site| (site.part, site.rank));
                let parent = places.get(key.parent as usize).copied();
                let parent = parent.unwrap_or_else(|| forest.root(part));
                let place = forest.child(parent, label(view, key));
                let total = if self.is_flat { sums.exclusive } else { sums.inclusive };
                forest.nodes[place].add(sums, view.layout.spread.then_some((rank, total)));
                places.push(place);
            }
        }
        forest
    }

    fn write_part(
        &self,
        (part, root): (Part, usize),
        nodes: &mut [Node<'_>],
        view: &View<'_>,
        out: &mut Out<'_>,
    ) -> Result<()> {
        let times = |sums: Sums| {
            if self.is_flat {
                [sums.exclusive, sums.inclusive]
            } else {
                [sums.inclusive, sums.exclusive]
            }
        };
        let whole: i128 =
            nodes[root].children.values().map(|&child| times(nodes[child].sums)[0]).sum();
        let (mut left, mut path) = (vec![(root, ("", ""), None::<usize>)], Vec::new());
        while let Some((index, (class, name), level)) = left.pop() {
            let mut children: Vec<_> = nodes[index]
                .children
                .iter()
                .map(|(&label, &child)| (child, label, Some(level.map_or(0, |own| own + 1))))
                .collect();
            children.sort_by_key(|&(child, ..)| -times(nodes[child].sums)[0]);
            left.extend(children.into_iter().rev());
            let Some(level) = level else { continue };
            if level == MAX_LEVEL {
                return Err(Error::request(
                    "the calls nest more than 1,000 deep",
                    "use flat_profile",
                ));
            }
            path.truncate(level);
            path.push(name);
            let text = if self.is_full { path.join(" > ") } else { ". ".repeat(level) + name };
            let (sums, totals) = (nodes[index].sums, std::mem::take(&mut nodes[index].totals));
            let numbers = [Cell::percent(times(sums)[0], whole)]
                .into_iter()
                .chain(times(sums).map(Cell::whole))
                .chain([Cell::whole(sums.visits)]);
            let cells = numbers
                .chain((!self.is_flat).then(|| Cell::whole(level as u64)))
                .chain([Cell::text(class), Cell::text(text)]);
            out.full_row((part, None), cells, spread(totals, view.ranks_of_part.get(&part)))?;
        }
        Ok(())
    }
}
