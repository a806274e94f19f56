//! CPU samples by function.

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use wakeline_engine::sorting::{Spool, load};
use wakeline_model::detail::Frame;
use wakeline_model::{Cell, Kind, KindSet, NameId, Records, Result};

use crate::analysis::{Analysis, BatchId, Merge, Needs, merge_fields};
use crate::keep::{Buckets, Measure, Summary};
use crate::out::Out;
use crate::view::View;
use crate::{Data, Definition};

pub const SUM: Definition = Definition {
    name: "cpu_sample_sum",
    title: "CPU Samples by Function",
    columns: "Self (%),Self Samples,Total (%),Total Samples,Function,Module",
    data: &[Data::new(&[Kind::Sample], "CPU sample", "--trace=osrt --sample=process-tree")],
    make: |request| Ok(Box::new(Sum { is_split: request.is_split(), ..Sum::default() })),
    ..Definition::BLANK
};

#[derive(Clone, Default, Serialize, Deserialize)]
struct Counts {
    own: u64,
    total: u64,
}

merge_fields!(Counts: own, total);

impl Measure for Counts {
    type Result = Self;

    fn finish(self) -> Result<Self> {
        Ok(self)
    }
}

/// By function and module; `None` for a sample without a stack.
type Functions = Summary<Option<(NameId, NameId)>, Counts>;

#[derive(Clone, Default)]
struct Sum {
    is_split: bool,
    pending: Records,
    /// Samples and their frames, by source.
    buckets: Buckets<u32>,
}

merge_fields!(Sum: buckets);

impl Analysis for Sum {
    fn needs(&self) -> Needs {
        Needs { events: KindSet::of(&[Kind::Sample, Kind::Frame]), ..Needs::default() }
    }

    fn events(&mut self, events: &Records) {
        // The buckets take the id 0 for none.
        events.iter().for_each(|record| {
            self.pending.push(record.event.tagged(record.event.tag.wrapping_add(1)), record.words)
        });
    }

    fn settle(&mut self, batch: BatchId, spool: &Spool<'_>) -> Result<()> {
        if !self.pending.is_empty() {
            self.buckets.add(batch.process.source, batch.number, &self.pending, spool)?;
            self.pending.clear();
        }
        Ok(())
    }

    fn write(&mut self, view: &View<'_>, out: &mut Out<'_>) -> Result<()> {
        let buckets: Vec<_> = std::mem::take(&mut self.buckets)
            .finish()
            .into_iter()
            .map(|(_, blocks)| Mutex::new(blocks))
            .collect();
        let start = || (Records::default(), Functions::new(self.is_split));
        let counted = view.context.for_each(
            view.context.jobs(),
            buckets.len(),
            start,
            |(records, functions), task| {
                load(std::mem::take(&mut *buckets[task].lock()), records)
                    .map(|()| count(records, functions))
            },
        )?;
        let mut functions = Functions::new(self.is_split);
        counted.into_iter().for_each(|(_, more)| functions.merge(more));
        let mut rows = functions.rows(view, |function| match function {
            Some((name, module)) => vec![view.name(name), view.name(module)],
            None => vec![Cell::Unknown, Cell::Unknown],
        })?;
        rows.sort_by_key(|row| (row.part, !row.result.own, !row.result.total));
        for rows in rows.chunk_by(|a, b| a.part == b.part) {
            let samples: u64 = rows.iter().map(|row| row.result.own).sum();
            for row in rows {
                let counts = [row.result.own, row.result.total]
                    .map(|count| [Cell::percent(count, samples), Cell::whole(count)]);
                out.full_row(
                    (row.part, None),
                    counts.into_iter().flatten().chain(row.labels.clone()),
                    row.spread,
                )?;
            }
        }
        Ok(())
    }
}

fn count(records: &Records, functions: &mut Functions) {
    let (mut samples, mut frames) = (FxHashMap::default(), Vec::new());
    for record in records.iter() {
        match record.event.kind() {
            Kind::Sample => _ = samples.insert(record.event.tag, record.event.track),
            _ => {
                let Frame { module, depth } = *record.detail();
                frames.push((record.event.tag, record.event.name.0, module.0, depth));
            }
        }
    }
    frames.sort_unstable();
    // A recursive function counts once.
    frames.dedup_by_key(|&mut (sample, name, module, _)| (sample, name, module));
    for stack in frames.chunk_by(|a, b| a.0 == b.0) {
        let Some(track) = samples.remove(&stack[0].0) else { continue };
        let top = stack.iter().map(|frame| frame.3).min();
        for &(_, name, module, depth) in stack {
            let counts = Counts { own: u64::from(Some(depth) == top), total: 1 };
            functions.at(track, Some((NameId(name), NameId(module)))).merge(counts);
        }
    }
    samples
        .into_values()
        .for_each(|track| functions.at(track, None).merge(Counts { own: 1, total: 1 }));
}
