//! What an analysis may ask for, and what it is then shown.
//!
//! Each thread works on a clone of an empty analysis, and the clones are merged at the end. No
//! result may depend on which clone saw what. Times are on their source's own clock.

use std::any::Any;

use bytemuck::{Pod, Zeroable};
use wakeline_engine::sorting::Spool;
use wakeline_model::detail::{Kernel, KernelNames, Transfer};
use wakeline_model::{Event, KindSet, NameId, ProcessKey, Record, Records, Result, TrackId};

use crate::out::Out;
use crate::rules::Finding;
use crate::view::View;

#[derive(Clone, Copy, Default)]
pub struct Needs {
    /// For [`Analysis::events`].
    pub events: KindSet,
    /// For [`Analysis::operation`].
    pub operations: KindSet,
    pub knowledge: Knowledge,
    /// A kernel's whole detail, and not only its names.
    pub shapes: bool,
    pub calls: bool,
    pub ranges: bool,
    pub mpi: bool,
    /// For [`Analysis::visit`].
    pub visits: bool,
    /// `Some` for a sweep over each process's GPU work, with these host events.
    pub sweep: Option<KindSet>,
    /// Whether it misses the kernels of graphs that were traced whole.
    pub kernels_only: bool,
    /// It counts GPU metrics by themselves, so a filter cannot reach them through other events.
    pub filters_metrics: bool,
}

/// What comes with an operation. Each step costs another round.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Knowledge {
    #[default]
    Itself,
    Launch,
    Ranges,
}

/// A call that started GPU work.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Launch {
    pub start: i64,
    pub end: i64,
    pub name: NameId,
    pub thread: TrackId,
    pub traits: Traits,
}

/// What a CUDA call's name says about it.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub struct Traits(pub u64);

impl Traits {
    pub const COPIES: Self = Self(1);
    pub const SETS: Self = Self(1 << 1);
    pub const IS_ASYNC: Self = Self(1 << 2);
    pub const STARTS_GRAPH: Self = Self(1 << 3);
    pub const DRAINS: Self = Self(1 << 4);
    pub const ALLOCATES: Self = Self(1 << 5);

    pub fn has(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

/// A kernel, copy, memset or graph.
#[derive(Clone, Copy)]
pub struct Operation<'a> {
    pub record: Record<'a>,
    pub launch: Option<&'a Launch>,
    /// The ranges around the launch, the outermost first.
    pub ranges: &'a [RangeId],
    /// With `ranges`: one track that stands for all of its process's streams on its device.
    pub device: TrackId,
    /// Of an NCCL kernel.
    pub message_bytes: Option<u64>,
}

impl<'a> Operation<'a> {
    pub fn bare(record: Record<'a>, launch: Option<&'a Launch>) -> Self {
        Self { record, launch, ranges: &[], device: record.event.track, message_bytes: None }
    }

    pub fn duration(&self) -> u64 {
        duration(self.record.event)
    }

    pub fn kernel_names(&self) -> KernelNames {
        if self.record.words.len() == 1 {
            return *self.record.detail();
        }
        let kernel = self.record.detail::<Kernel>();
        KernelNames { full: kernel.full_name, mangled: kernel.mangled_name }
    }

    pub fn transfer(&self) -> &'a Transfer {
        self.record.detail()
    }
}

#[inline]
pub fn duration(event: &Event) -> u64 {
    (event.end - event.start) as u64
}

/// One instance of a range. Ids rise in the order in which a process's ranges open.
#[derive(Clone, Copy)]
pub struct RangeId {
    pub id: u64,
    pub end: i64,
    pub name: RangeName,
}

/// A range's text, its reader's domain tag and its style.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Pod, Zeroable)]
#[repr(transparent)]
pub struct RangeName(u64);

impl RangeName {
    #[inline]
    pub fn of(event: &Event) -> Self {
        let is_push_pop = event.kind() == wakeline_model::Kind::PushPop;
        Self(u64::from(event.name.0) | u64::from(event.tag) << 33 | u64::from(is_push_pop) << 32)
    }

    pub fn text(self) -> NameId {
        NameId(self.0 as u32)
    }

    pub fn domain_tag(self) -> usize {
        (self.0 >> 33) as usize
    }

    pub fn style(self) -> &'static str {
        if self.0 >> 32 & 1 == 1 { "PushPop" } else { "StartEnd" }
    }
}

/// A range with all that lay inside it.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Range {
    pub event: Event,
    pub id: u64,
    /// 0 for none.
    pub parent: u64,
    pub level: u64,
    pub children: u64,
    pub child_time: i64,
    pub operations: u64,
    /// From the first operation's start to the last one's end.
    pub projected: [i64; 2],
    /// The stream of the first operation.
    pub first_track: TrackId,
    pub first_correlation: u32,
}

/// A GPU as one process uses it.
#[derive(Clone, Copy)]
pub struct Device {
    /// Its stream with the lowest context.
    pub track: TrackId,
    pub first: i64,
    pub last: i64,
    pub has_compute: bool,
}

/// An operation in a sweep.
#[derive(Clone, Copy)]
pub struct Step<'a> {
    pub event: &'a Event,
    /// An index into the sweep's devices.
    pub device: usize,
    /// When the device's earlier work ends.
    pub busy_until: i64,
    pub detail: &'a StepDetail,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct StepDetail {
    /// `i64::MIN` unless it has a launch of its own.
    pub launch_end: i64,
    /// Of a copy that leaves or enters its device; `NO_COPY` for other work.
    pub moved_bytes: u64,
}

impl StepDetail {
    pub const NO_COPY: u64 = Transfer::NO_SIZE - 1;
}

/// Orders the batches that the clones saw, whichever clone saw them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct BatchId {
    pub process: ProcessKey,
    pub round: u8,
    pub number: u64,
}

#[allow(unused_variables)]
pub trait Analysis: Any + Send + Sync {
    fn needs(&self) -> Needs;

    /// In no order, and with other kinds among them.
    fn events(&mut self, events: &Records) {}
    /// In no order.
    fn operation(&mut self, operation: &Operation<'_>) {}
    /// Those that drain or allocate, in no order.
    fn call(&mut self, call: &Event, traits: Traits) {}
    /// `open` has its ancestors, among others.
    fn range(&mut self, range: &Range, open: &[Range]) {}
    /// By start, but for the sends of a trace of Extrae. The row is a range in old exports.
    fn mpi(&mut self, row: Record<'_>, role: MpiRow) {}

    /// One clone sees all calls, ranges and GPU work of a track, each before those inside it. A
    /// range's tag is one for all domains of its name.
    fn visit(&mut self, event: &Event) {}
    fn end_visits(&mut self) {}

    /// A sweep shows one clone a process's operations and host events by start.
    fn begin_sweep(&mut self, devices: &[Device]) {}
    fn step(&mut self, step: &Step<'_>) {}
    fn host_step(&mut self, event: &Event) {}
    fn end_sweep(&mut self) {}

    /// Ends a batch of one process: the time to put away what should not stay in memory.
    fn settle(&mut self, batch: BatchId, spool: &Spool<'_>) -> Result<()> {
        Ok(())
    }

    fn findings(&self) -> Vec<Finding> {
        Vec::new()
    }

    /// All processes of a team call it together, and only the leader has rows to give.
    fn write(&mut self, view: &View<'_>, out: &mut Out<'_>) -> Result<()>;
}

#[derive(Clone, Copy)]
pub struct MpiRow {
    /// It belongs to the call before it.
    pub continues: bool,
    pub is_exchange: bool,
}

pub trait Merge {
    fn merge(&mut self, other: Self);
}

/// An analysis whose type is not known.
pub trait AnyAnalysis: Analysis {
    fn fork(&self) -> Box<dyn AnyAnalysis>;
    fn absorb(&mut self, fork: Box<dyn AnyAnalysis>);
}

impl<A: Analysis + Merge + Clone> AnyAnalysis for A {
    fn fork(&self) -> Box<dyn AnyAnalysis> {
        Box::new(self.clone())
    }

    fn absorb(&mut self, fork: Box<dyn AnyAnalysis>) {
        self.merge(*(fork as Box<dyn Any>).downcast().expect("a fork has its origin's type"));
    }
}

/// Implements [`Merge`] for a struct whose results lie in these fields.
macro_rules! merge_fields {
    ($type:ty: $($field:tt),+) => {
        impl $crate::analysis::Merge for $type {
            fn merge(&mut self, other: Self) {
                $($crate::analysis::Merge::merge(&mut self.$field, other.$field);)+
            }
        }
    };
}
pub(crate) use merge_fields;

impl Merge for u64 {
    fn merge(&mut self, other: Self) {
        *self = self.saturating_add(other);
    }
}

impl Merge for i128 {
    fn merge(&mut self, other: Self) {
        *self += other;
    }
}
