//! What a user wants to see of a job.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};
use wakeline_model::text::without_version;
use wakeline_model::{Alignment, Domain, Kind, KindSet};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Selection {
    pub kinds: KindSet,
    /// `None` picks the best method.
    pub alignment: Option<Alignment>,
    pub time: TimeFilter,
    /// `name[@domain][/index]`.
    pub range: Option<String>,
    /// Empty for all.
    pub ranks: Vec<RangeInclusive<u32>>,
    pub calls: CallFilter,
    pub domains: DomainFilter,
}

impl Default for Selection {
    fn default() -> Self {
        Self {
            kinds: KindSet::SELECTABLE,
            alignment: None,
            time: TimeFilter::default(),
            range: None,
            ranks: Vec::new(),
            calls: CallFilter::default(),
            domains: DomainFilter::default(),
        }
    }
}

impl Selection {
    pub(super) fn has_waits(&self) -> bool {
        self.kinds.meets(KindSet::of(&[Kind::Sync, Kind::CudaEvent]))
    }

    pub(super) fn has_launches(&self) -> bool {
        self.kinds.contains(Kind::CudaApi) && self.kinds.meets(KindSet::GPU_WORK)
    }

    /// The selected kinds, the calls that waits need to find their threads, and MPI's messages.
    pub(super) fn needed_kinds(&self) -> KindSet {
        let kinds = if self.has_waits() { self.kinds.with(Kind::CudaApi) } else { self.kinds };
        if kinds.contains(Kind::Mpi) { kinds.with(Kind::Link) } else { kinds }
    }
}

/// From `start` up to, but not including, `end`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TimeFilter {
    pub start: Option<i64>,
    pub end: Option<i64>,
    /// On each report's own clock, instead of the run's axis.
    pub is_local: bool,
}

/// Which CUDA calls are shown.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CallFilter {
    pub longer_than: Option<i64>,
    /// Empty for all.
    pub include: Vec<String>,
    pub exclude: Vec<String>,
}

impl CallFilter {
    #[inline]
    pub(super) fn passes<'a>(&self, duration: i64, name: impl FnOnce() -> &'a str) -> bool {
        let passes_name = |name: &str| {
            let is_in =
                |list: &[String]| list.iter().any(|n| n == name || n == without_version(name));
            (self.include.is_empty() || is_in(&self.include)) && !is_in(&self.exclude)
        };
        self.longer_than.is_none_or(|least| duration > least)
            && ((self.include.is_empty() && self.exclude.is_empty()) || passes_name(name()))
    }
}

/// Which NVTX domains are shown.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct DomainFilter {
    pub hide_others: bool,
    pub shown: BTreeMap<Domain, bool>,
    pub without_payloads: Vec<Domain>,
}

impl DomainFilter {
    pub(super) fn passes(&self, domain: &Domain) -> bool {
        self.shown.get(domain).copied().unwrap_or(!self.hide_others)
    }
}
