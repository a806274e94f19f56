//! Which nest of NVTX ranges a rank is in at each instant.

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use wakeline_model::NameId;

use crate::diff::ledger::Path;
use crate::patterns::{family, family_key};
use crate::{Capture, Range, Span};

/// Ranges nested more deeply count for the one around them.
const MAX_DEPTH: usize = 4;

/// A phase is an index into `nests`; 0 is outside all ranges.
pub struct Phases {
    /// From when on each phase holds, in order.
    changes: Vec<(i64, u32)>,
    /// The phase around it, and the name of one range of its family.
    nests: Vec<(u32, NameId)>,
}

impl Phases {
    /// `ranges` are in order of start. Threads are not told apart, since one often launches the
    /// work of another's range, as in PyTorch's backward pass.
    pub fn of(capture: &Capture, ranges: &[&Range]) -> Self {
        let mut all = Self { changes: vec![(i64::MIN, 0)], nests: vec![(0, NameId::EMPTY)] };
        let edges = ranges.iter().enumerate().filter(|(_, range)| range.span.ns() > 0);
        let mut edges: Vec<_> =
            edges.flat_map(|(at, range)| [(range.span.start, at), (range.span.end, at)]).collect();
        edges.sort();
        let keys: Vec<_> =
            ranges.iter().map(|range| family_key(capture.text(range.name))).collect();
        let (mut open, mut known) = (BTreeSet::new(), FxHashMap::default());
        for same in edges.chunk_by(|a, b| a.0 == b.0) {
            same.iter().for_each(|&(_, at)| _ = open.remove(&at) || open.insert(at));
            let phase = open.iter().take(MAX_DEPTH).fold(0, |outer, &at| {
                *known.entry((outer, keys[at])).or_insert_with(|| {
                    all.nests.push((outer, ranges[at].name));
                    all.nests.len() as u32 - 1
                })
            });
            if all.changes.last().is_some_and(|&(_, last)| last != phase) {
                all.changes.push((same[0].0, phase));
            }
        }
        all
    }

    pub fn count(&self) -> usize {
        self.nests.len()
    }

    pub fn at(&self, time: i64) -> usize {
        self.changes[self.changes.partition_point(|&(from, _)| from <= time) - 1].1 as usize
    }

    /// Each stretch within some range, with its phase.
    pub fn stretches(&self) -> impl Iterator<Item = (Span, usize)> {
        let all = self.changes.windows(2).filter(|pair| pair[0].1 != 0);
        all.map(|pair| (Span::new(pair[0].0, pair[1].0), pair[0].1 as usize))
    }

    /// By phase.
    pub fn paths(&self, capture: &Capture) -> Vec<Path> {
        let mut paths = vec![Path::new()];
        for &(outer, name) in &self.nests[1..] {
            let own = Arc::from(family(capture.text(name)));
            paths.push(paths[outer as usize].iter().cloned().chain([own]).collect());
        }
        paths
    }
}
