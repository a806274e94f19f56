//! What a set of analyses needs, taken together.

use wakeline_model::{Kind, KindSet, Result};

use super::Scope;
use crate::Request;
use crate::analysis::{AnyAnalysis, Knowledge, Needs};

pub struct Plan {
    /// Empty, to be cloned.
    pub analyses: Vec<Box<dyn AnyAnalysis>>,
    pub needs: Vec<Needs>,
    /// For each level of knowledge, the analyses that get their operations with it.
    pub operations: [Vec<(usize, KindSet)>; 3],
    /// The GPU work that goes through the join, and that goes on to the ranges.
    pub joined: KindSet,
    pub ranged: KindSet,
    pub shapes: bool,
    pub calls: Vec<usize>,
    pub ranges: Vec<usize>,
    pub mpi: Vec<usize>,
    pub visits: Vec<usize>,
    pub sweeps: Vec<usize>,
    pub swept: KindSet,
}

impl Plan {
    pub fn new(requests: &[Request], scope: &Scope) -> Result<Self> {
        let analyses: Vec<_> = requests
            .iter()
            .map(|request| (request.definition.make)(request))
            .collect::<Result<_>>()?;
        let needs: Vec<_> = analyses.iter().map(|analysis| analysis.needs()).collect();
        let those = |is_one: fn(&Needs) -> bool| {
            (0..needs.len()).filter(|&at| is_one(&needs[at])).collect::<Vec<_>>()
        };
        // Under `--filter-nvtx`, work follows its launch.
        let least = if scope.range.is_some() { Knowledge::Launch } else { Knowledge::Itself };
        let mut operations: [Vec<_>; 3] = Default::default();
        let (mut joined, mut ranged, mut swept) = (KindSet::NONE, KindSet::NONE, KindSet::NONE);
        for (index, needs) in needs.iter().enumerate() {
            let knowledge = needs.knowledge.max(least);
            if needs.operations != KindSet::NONE {
                operations[knowledge as usize].push((index, needs.operations));
            }
            if knowledge >= Knowledge::Launch {
                joined = joined.union(needs.operations);
            }
            if knowledge == Knowledge::Ranges {
                ranged = ranged.union(needs.operations);
            }
            if let Some(kinds) = needs.sweep {
                (joined, swept) = (joined.union(KindSet::GPU_WORK), swept.union(kinds));
            }
        }
        let shapes = needs.iter().any(|needs| needs.shapes);
        let (calls, ranges) = (those(|needs| needs.calls), those(|needs| needs.ranges));
        let (mpi, sweeps) = (those(|needs| needs.mpi), those(|needs| needs.sweep.is_some()));
        let visits = those(|needs| needs.visits);
        Ok(Self {
            visits,
            analyses,
            needs,
            operations,
            joined,
            ranged,
            shapes,
            calls,
            ranges,
            mpi,
            sweeps,
            swept,
        })
    }

    pub fn joins(&self) -> bool {
        self.joined != KindSet::NONE || !self.calls.is_empty()
    }

    pub fn follows_ranges(&self) -> bool {
        self.ranged != KindSet::NONE || !self.ranges.is_empty()
    }

    pub fn kinds(&self) -> KindSet {
        let when = |is_needed: bool, kinds| if is_needed { kinds } else { KindSet::NONE };
        let own = self.needs.iter().flat_map(|needs| {
            [needs.events, needs.operations, when(needs.kernels_only, KindSet::of(&[Kind::Graph]))]
        });
        let shared = [
            self.joined,
            self.swept,
            when(!self.visits.is_empty(), super::VISITED),
            when(self.joins(), KindSet::of(&[Kind::CudaApi])),
            when(self.follows_ranges(), KindSet::NVTX),
            when(!self.mpi.is_empty(), KindSet::of(&[Kind::Mpi, Kind::Link])),
        ];
        own.chain(shared).fold(KindSet::NONE, KindSet::union)
    }
}
