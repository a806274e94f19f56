//! Call paths, for the flame graph and the call tree.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use wakeline_engine::Context;
use wakeline_model::{NameId, Result};

use super::scope::{Scope, listed};
use crate::app::App;
use crate::build::Function;
use crate::index::{Content, EventRef, Index, RowKind};
use crate::naming::Naming;

const MAX_SHOWN: usize = 5000;
/// A trace can have a name, and so a path, for every range.
const MAX_KEPT: usize = 1 << 20;

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Source {
    Spans,
    Samples,
}

#[derive(Deserialize)]
pub struct Request {
    #[serde(flatten)]
    scope: Scope,
    source: Source,
    #[serde(default)]
    merge_numbers: bool,
}

#[derive(Clone, Copy, Serialize)]
struct Amounts {
    count: u64,
    inclusive: i128,
    exclusive: i128,
    longest: EventRef,
    #[serde(skip)]
    longest_ns: i64,
}

#[derive(Serialize)]
struct Path<'a> {
    parent: Option<usize>,
    name: &'a str,
    #[serde(flatten)]
    amounts: Amounts,
}

#[derive(Serialize)]
pub struct Calls<'a> {
    paths: Vec<Path<'a>>,
    left_out: usize,
}

/// A path in a [`Tree`], its root, or one that there was no room for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Place {
    Root,
    Path(u32),
    Lost,
}

#[derive(Default)]
struct Tree {
    ids: FxHashMap<(Place, NameId), u32>,
    /// Each after its parent.
    paths: Vec<(Place, NameId, Amounts)>,
    lost: usize,
}

impl Tree {
    #[inline]
    fn add(&mut self, parent: Place, name: NameId, more: Amounts) -> Place {
        if let Some(&id) = self.ids.get(&(parent, name)) {
            let own = &mut self.paths[id as usize].2;
            own.count += more.count;
            (own.inclusive, own.exclusive) =
                (own.inclusive + more.inclusive, own.exclusive + more.exclusive);
            if (more.longest_ns, Reverse(more.longest)) > (own.longest_ns, Reverse(own.longest)) {
                (own.longest_ns, own.longest) = (more.longest_ns, more.longest);
            }
            return Place::Path(id);
        }
        if parent == Place::Lost || self.paths.len() == MAX_KEPT {
            self.lost += 1;
            return Place::Lost;
        }
        self.ids.insert((parent, name), self.paths.len() as u32);
        self.paths.push((parent, name, more));
        Place::Path(self.paths.len() as u32 - 1)
    }

    fn merge(mut self, other: Tree) -> Tree {
        let mut places = Vec::<Place>::with_capacity(other.paths.len());
        for (parent, name, amounts) in other.paths {
            let parent = if let Place::Path(id) = parent { places[id as usize] } else { parent };
            places.push(self.add(parent, name, amounts));
        }
        Tree { lost: self.lost + other.lost, ..self }
    }

    /// A span's parent is the innermost that holds all of it. `lanes` are one thread's, in the order shown.
    fn add_spans(&mut self, naming: Naming, lanes: &[u32], time: &Range<i64>) -> Result<()> {
        let index = naming.index;
        let (mut readers, mut heads) = (Vec::new(), BinaryHeap::new());
        for (order, &lane) in lanes.iter().enumerate() {
            let mut entries = index.events_of(lane)?.items.reader(&index.store);
            let at = entries.seek(time.start)?.saturating_sub(1);
            heads.extend(
                entries
                    .get(at)?
                    .map(|it| Reverse((it.start, !it.end, order, at, naming.id(&it).0))),
            );
            readers.push(entries);
        }
        // Each with its end, and how far its children reach.
        let mut open = Vec::<(Place, i64, i64)>::new();
        while let Some(Reverse((start, not_end, order, at, name))) =
            heads.pop().filter(|it| it.0.0 < time.end)
        {
            let next = readers[order].get(at + 1)?;
            heads.extend(
                next.map(|it| Reverse((it.start, !it.end, order, at + 1, naming.id(&it).0))),
            );
            let (from, to) = (start.max(time.start), (!not_end).min(time.end));
            if from >= to {
                continue;
            }
            while open.pop_if(|(_, end, _)| *end < !not_end).is_some() {}
            let parent = open.last_mut().map_or(Place::Root, |(place, _, reach)| {
                if let Place::Path(id) = *place {
                    self.paths[id as usize].2.exclusive -=
                        i128::from((to - from.max(*reach)).max(0));
                }
                *reach = to.max(*reach);
                *place
            });
            let (ns, longest) = (to - from, EventRef { lane: lanes[order], index: at as u32 });
            let amounts = Amounts {
                count: 1,
                inclusive: ns.into(),
                exclusive: ns.into(),
                longest,
                longest_ns: ns,
            };
            open.push((self.add(parent, NameId(name), amounts), !not_end, from));
        }
        Ok(())
    }

    fn add_samples(&mut self, index: &Index, lane: u32, time: &Range<i64>) -> Result<()> {
        let mut stacks = FxHashMap::default();
        index.scan(lane, time, |at, entry| {
            stacks.entry((entry.detail, entry.detail_words)).or_insert((at, *entry, 0)).2 += 1;
        })?;
        for (longest, entry, count) in stacks.into_values() {
            let detail = index.detail(lane, &entry)?;
            let callers = bytemuck::cast_slice::<_, Function>(&detail).iter().skip(1).rev();
            let amounts =
                Amounts { count, inclusive: count.into(), exclusive: 0, longest, longest_ns: 0 };
            let parent =
                callers.fold(Place::Root, |parent, caller| self.add(parent, caller.name, amounts));
            self.add(parent, entry.name, Amounts { exclusive: count.into(), ..amounts });
        }
        Ok(())
    }

    /// Taking the largest child of any path taken so far gives the largest paths, each after its parent.
    fn largest(self, naming: Naming<'_>) -> Calls<'_> {
        let mut children = FxHashMap::<_, Vec<_>>::default();
        self.paths
            .iter()
            .zip(0..)
            .for_each(|(path, id)| children.entry(path.0).or_default().push(id));
        let offers = |place: Place, parent: Option<usize>| {
            let paths = &self.paths;
            children.get(&place).into_iter().flatten().map(move |&id: &u32| {
                let (_, name, amounts) = paths[id as usize];
                (amounts.inclusive, Reverse((parent, naming.text(name))), id)
            })
        };
        let (mut offered, mut paths): (BinaryHeap<_>, _) =
            (offers(Place::Root, None).collect(), Vec::new());
        while let Some((_, Reverse((parent, _)), id)) =
            offered.pop().filter(|_| paths.len() < MAX_SHOWN)
        {
            offered.extend(offers(Place::Path(id), Some(paths.len())));
            let (_, name, amounts) = self.paths[id as usize];
            paths.push(Path { parent, name: listed(naming.text(name)), amounts });
        }
        Calls { left_out: self.paths.len() - paths.len() + self.lost, paths }
    }
}

pub fn answer<'a>(
    app: &'a App,
    context: &Context,
    Request { scope, source, merge_numbers }: Request,
) -> Result<Calls<'a>> {
    use RowKind::{CudaApi, Library, Mpi, Nvtx, Osrt, Samples};
    let (index, time) = (&app.run(scope.interval.run)?.index, scope.interval.range());
    let naming = Naming::new(app.run(scope.interval.run)?, merge_numbers);
    let mut lanes = index.lanes_below(&scope.nodes);
    lanes.retain(|&lane| match (source, index.row_of(lane), &index.lanes[lane as usize].content) {
        (Source::Spans, Some(Nvtx | Mpi | Library | CudaApi | Osrt), Content::Spans(_)) => true,
        (source, row, _) => source == Source::Samples && row == Some(Samples),
    });
    let thread = |lane: u32| index.nodes[index.lanes[lane as usize].node as usize].parent;
    let threads: Vec<_> = lanes.chunk_by(|&a, &b| thread(a) == thread(b)).collect();
    context.progress.begin("nesting", threads.len() as u64);
    let trees = context.for_each(context.jobs(), threads.len(), Tree::default, |tree, at| {
        context.progress.advance(1);
        match source {
            Source::Spans => tree.add_spans(naming, threads[at], &time),
            Source::Samples => {
                threads[at].iter().try_for_each(|&lane| tree.add_samples(index, lane, &time))
            }
        }
    })?;
    Ok(trees.into_iter().reduce(Tree::merge).unwrap_or_default().largest(naming))
}
