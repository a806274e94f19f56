//! Every push/pop range, with its place among the others.

use wakeline_engine::sorting::Spool;
use wakeline_model::detail::words;
use wakeline_model::{Cell, Event, Kind, Record, Result};

use crate::analysis::{Analysis, BatchId, Needs, Range, RangeName, duration, merge_fields};
use crate::keep::Sorted;
use crate::out::Out;
use crate::view::View;
use crate::{Data, Definition};

pub const TRACE: Definition = Definition {
    name: "nvtx_pushpop_trace",
    old_name: Some("nvtxpptrace"),
    title: "NVTX Push/Pop Range Trace",
    columns: "Start (ns),End (ns),Duration (ns),DurChild (ns),DurNonChild (ns),Name,PID,TID,Lvl,NumChild,RangeId,\
        ParentId,RangeStack,NameTree",
    data: &[Data::RANGES],
    make: |_| Ok(Box::new(Trace::default())),
    ..Definition::BLANK
};

/// Ranges with their ancestors, by a time of the caller's choice and then as they opened.
#[derive(Clone, Default)]
pub struct RangeRows {
    pub sorted: Sorted,
    detail: Vec<u64>,
}

merge_fields!(RangeRows: sorted);

impl RangeRows {
    pub fn push(&mut self, mut event: Event, range: &Range, open: &[Range]) {
        self.detail.clear();
        self.detail.extend_from_slice(words(range));
        let mut parent = range.parent;
        for other in open.iter().rev() {
            if other.id == parent {
                self.detail.push(parent);
                parent = other.parent;
            }
        }
        event.tag = range.id as u32;
        self.sorted.push(event, &self.detail);
    }

    /// The range, and its cells from `Lvl` to `RangeStack`.
    pub fn read(record: Record<'_>) -> (&Range, [Cell<'static>; 5]) {
        let (range, ancestors) = record.words.split_at(size_of::<Range>() / 8);
        let range: &Range = &bytemuck::cast_slice(range)[0];
        let mut stack = String::new();
        for id in ancestors.iter().rev().chain([&range.id]) {
            stack.push(':');
            stack += &id.to_string();
        }
        let parent = if range.parent == 0 { Cell::Empty } else { Cell::Id(range.parent as i64) };
        (
            range,
            [
                Cell::whole(range.level),
                Cell::whole(range.children),
                Cell::Id(range.id as i64),
                parent,
                Cell::text(stack),
            ],
        )
    }
}

#[derive(Clone, Default)]
struct Trace(RangeRows);

merge_fields!(Trace: 0);

impl Analysis for Trace {
    fn needs(&self) -> Needs {
        Needs { ranges: true, ..Needs::default() }
    }

    fn range(&mut self, range: &Range, open: &[Range]) {
        if range.event.kind() == Kind::PushPop {
            self.0.push(range.event, range, open);
        }
    }

    fn settle(&mut self, batch: BatchId, spool: &Spool<'_>) -> Result<()> {
        self.0.sorted.settle(batch, spool)
    }

    fn write(&mut self, view: &View<'_>, out: &mut Out<'_>) -> Result<()> {
        self.0.sorted.write(view, out, |record, site, out| {
            let (&Range { event, child_time, level, .. }, nesting) = RangeRows::read(record);
            let name = view.range_text(RangeName::of(&event));
            let tree = Cell::text("--".repeat(level as usize) + &name);
            let lengths =
                [duration(&event) as i64, child_time, duration(&event) as i64 - child_time]
                    .map(Cell::whole);
            let cells = [site.time(event.start), site.time(event.end)].into_iter().chain(lengths);
            out.row(
                site,
                cells
                    .chain([Cell::text(name), site.pid(), site.tid()])
                    .chain(nesting)
                    .chain([tree]),
            )
        })
    }
}
