//! A tree of call paths for each part of a table.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use wakeline_model::{NameId, Result};

use crate::view::{Part, View};

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Sums {
    pub visits: u64,
    pub inclusive: i128,
    pub exclusive: i128,
}

/// A type and a name.
pub type Label<'a> = (&'a str, &'a str);

/// A row.
#[derive(Default)]
pub struct Node<'a> {
    pub children: BTreeMap<Label<'a>, usize>,
    pub sums: Sums,
    /// By rank, with repeats: the inclusive time in a tree, and else the exclusive.
    pub totals: Vec<(u32, i128)>,
}

impl Node<'_> {
    pub fn add(&mut self, more: Sums, totals: impl IntoIterator<Item = (u32, i128)>) {
        self.sums.visits = self.sums.visits.saturating_add(more.visits);
        self.sums.inclusive += more.inclusive;
        self.sums.exclusive += more.exclusive;
        self.totals.extend(totals);
    }
}

#[derive(Default)]
pub struct Forest<'a> {
    /// A parent comes before its children.
    pub nodes: Vec<Node<'a>>,
    pub roots: BTreeMap<Part, usize>,
}

/// A node on its way to another process.
#[derive(Serialize, Deserialize)]
struct Sent {
    children: Vec<([NameId; 2], usize)>,
    sums: Sums,
    totals: Vec<(u32, i128)>,
}

impl<'a> Forest<'a> {
    pub fn root(&mut self, part: Part) -> usize {
        *self.roots.entry(part).or_insert_with(|| {
            self.nodes.push(Node::default());
            self.nodes.len() - 1
        })
    }

    pub fn child(&mut self, parent: usize, label: Label<'a>) -> usize {
        let next = self.nodes.len();
        let place = *self.nodes[parent].children.entry(label).or_insert(next);
        self.nodes.resize_with(next.max(place + 1), Node::default);
        place
    }

    /// Leaves the leader with the paths of all processes, and the others with none.
    pub fn add_others(&mut self, view: &'a View<'_>) -> Result<()> {
        let (team, names) = (view.team(), &view.run.catalog.names);
        for child in team.children() {
            let (nodes, roots) = team.receive::<(Vec<Sent>, Vec<(Part, usize)>)>(child)?;
            let mut places = vec![0; nodes.len()];
            roots.into_iter().for_each(|(part, root)| places[root] = self.root(part));
            for (at, Sent { children, sums, totals }) in nodes.into_iter().enumerate() {
                self.nodes[places[at]].add(sums, totals);
                for ([class, name], child) in children {
                    places[child] = self.child(places[at], (names.text(class), names.text(name)));
                }
            }
        }
        let Some(parent) = team.parent() else { return Ok(()) };
        let Self { nodes, roots } = std::mem::take(self);
        let child = |((class, name), at)| ([class, name].map(|text| names.intern_shared(text)), at);
        let sent = |Node { children, sums, totals }| Sent {
            children: children.into_iter().map(child).collect(),
            sums,
            totals,
        };
        team.send(parent, &(Vec::from_iter(nodes.into_iter().map(sent)), Vec::from_iter(roots)))
    }

    /// Gives a new root with a child for each label. A recursion's inclusive time counts once.
    pub fn flatten(&mut self, root: usize) -> usize {
        let flat = self.nodes.len();
        self.nodes.push(Node::default());
        let mut depths = FxHashMap::<Label, u32>::default();
        // A label without a node is the way back out of it.
        let mut left: Vec<_> =
            self.nodes[root].children.iter().map(|(&label, &node)| (label, Some(node))).collect();
        while let Some((label, node)) = left.pop() {
            let depth = depths.entry(label).or_default();
            let Some(Node { children, sums, totals }) =
                node.map(|node| std::mem::take(&mut self.nodes[node]))
            else {
                *depth -= 1;
                continue;
            };
            let (row, inclusive) =
                (self.child(flat, label), if *depth == 0 { sums.inclusive } else { 0 });
            self.nodes[row].add(Sums { inclusive, ..sums }, totals);
            *depth += 1;
            left.push((label, None));
            left.extend(children.into_iter().map(|(label, node)| (label, Some(node))));
        }
        flat
    }
}
