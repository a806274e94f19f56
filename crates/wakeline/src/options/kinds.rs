//! The names that `--types` takes.

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use wakeline_model::{Kind, KindSet};

/// Names for several kinds.
const GROUPS: [(&str, KindSet); 3] =
    [("nvtx", KindSet::NVTX), ("gpu", KindSet::GPU_WORK), ("all", KindSet::SELECTABLE)];

/// Those of nsys2prv's names that are not ours too.
const NSYS2PRV: [(&str, KindSet); 9] = [
    ("cuda_api_trace", KindSet::GPU_WORK.with(Kind::CudaApi)),
    ("kernels", KindSet::GPU_WORK),
    ("graphs", KindSet::of(&[Kind::Graph])),
    ("nvtx_pushpop_trace", KindSet::of(&[Kind::PushPop])),
    ("nvtx_startend_trace", KindSet::of(&[Kind::StartEnd])),
    ("nccl", KindSet::NVTX),
    ("mpi_event_trace", KindSet::of(&[Kind::Mpi])),
    ("cuda_events", KindSet::of(&[Kind::CudaEvent])),
    ("cpu_raw_counters", KindSet::of(&[Kind::CpuCounter])),
];

fn all() -> impl Iterator<Item = (&'static str, KindSet)> {
    let own = KindSet::SELECTABLE.iter().map(|kind| (kind.key(), KindSet::of(&[kind])));
    own.chain(GROUPS).chain(NSYS2PRV)
}

pub fn parser() -> impl TypedValueParser<Value = KindSet> {
    let kinds = |name: String| all().find(|(known, _)| *known == name).unwrap_or_default().1;
    PossibleValuesParser::new(all().map(|(name, _)| PossibleValue::new(name))).map(kinds)
}

/// Everything if none was named.
pub fn union(named: &[KindSet]) -> KindSet {
    named.iter().copied().reduce(KindSet::union).unwrap_or(KindSet::SELECTABLE)
}
