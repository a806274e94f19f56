//! Copies and memsets that block the host.

use wakeline_model::{Cell, Kind, KindSet, Result};

use super::hits::{Hit, Hits, LostAs};
use super::{Finding, ROWS};
use crate::analysis::{Analysis, AnyAnalysis, Knowledge, Needs, Operation, Traits, merge_fields};
use crate::out::Out;
use crate::reports::cuda_traces::{green, memory_kind};
use crate::view::View;
use crate::{Data, Definition, Request};

pub const ASYNC_COPY: Definition = Definition {
    name: "cuda_memcpy_async",
    title: "CUDA Async Memcpy with Pageable Memory",
    columns: "Duration (ns),Start (ns),Src Kind,Dst Kind,Bytes (MB),PID,Device ID,Context ID,Green Context ID,Stream ID,API Name",
    parameters: &[ROWS],
    data: &[Data::new(&[Kind::Memcpy], "CUDA memcpy", "--trace=cuda"), Data::CALLS],
    advice: Some(
        "Pin the host buffer with cudaMallocHost or pin_memory=True, so that the copy can overlap.",
    ),
    make: |request| make(request, Problem::PageableCopy),
    ..Definition::BLANK
};

pub const SYNC_COPY: Definition = Definition {
    name: "cuda_memcpy_sync",
    title: "CUDA Synchronous Memcpy",
    advice: Some("Use cudaMemcpyAsync with pinned memory, and wait only where the data is needed."),
    make: |request| make(request, Problem::BlockingCopy),
    ..ASYNC_COPY
};

pub const SYNC_MEMSET: Definition = Definition {
    name: "cuda_memset_sync",
    title: "CUDA Synchronous Memset",
    columns: "Duration (ns),Start (ns),Memory Kind,Bytes (MB),PID,Device ID,Context ID,Green Context ID,Stream ID,API Name",
    data: &[Data::new(&[Kind::Memset], "CUDA memset", "--trace=cuda"), Data::CALLS],
    advice: Some(
        "Use cudaMemsetAsync: setting pinned or managed memory otherwise blocks the host.",
    ),
    make: |request| make(request, Problem::BlockingMemset),
    ..ASYNC_COPY
};

fn make(request: &Request, problem: Problem) -> Result<Box<dyn AnyAnalysis>> {
    Ok(Box::new(Rule { problem, hits: Hits::new(request, LostAs::HostBlocked)? }))
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Problem {
    PageableCopy,
    BlockingCopy,
    BlockingMemset,
}

#[derive(Clone)]
struct Rule {
    problem: Problem,
    hits: Hits,
}

merge_fields!(Rule: hits);

impl Analysis for Rule {
    fn needs(&self) -> Needs {
        let kind =
            if self.problem == Problem::BlockingMemset { Kind::Memset } else { Kind::Memcpy };
        Needs { operations: KindSet::of(&[kind]), knowledge: Knowledge::Launch, ..Needs::default() }
    }

    fn operation(&mut self, operation: &Operation<'_>) {
        // The numbers index the model's `MEMORY_KINDS` and `COPY_KINDS`.
        const PAGEABLE: u8 = 0;
        let (event, copy, Some(launch)) =
            (operation.record.event, operation.transfer(), operation.launch)
        else {
            return;
        };
        let [copies, sets, is_async] =
            [Traits::COPIES, Traits::SETS, Traits::IS_ASYNC].map(|one| launch.traits.has(one));
        let returns_early = matches!(
            (copy.copy_kind, copy.size().unwrap_or(0)),
            (1, ..=65_536) | (5..=8 | 10 | 13, _)
        );
        let is_found = match self.problem {
            Problem::PageableCopy => {
                copies && is_async && [copy.source, copy.destination].contains(&PAGEABLE)
            }
            Problem::BlockingCopy => copies && !is_async && !returns_early,
            Problem::BlockingMemset => sets && !is_async && matches!(copy.source, 1 | 4 | 6),
        };
        if is_found {
            let values = [
                copy.bytes as i64,
                copy.source.into(),
                copy.destination.into(),
                copy.green_context.into(),
            ];
            self.hits.add(
                event.track,
                Hit::new(event.end - event.start, event.start, values).about(launch.name),
            );
        }
    }

    fn findings(&self) -> Vec<Finding> {
        self.hits.findings()
    }

    fn write(&mut self, view: &View<'_>, out: &mut Out<'_>) -> Result<()> {
        self.hits.write(view, out, |hit, site, _| {
            let ([bytes, source, destination, green_context], [context, stream]) =
                (hit.values, site.context_and_stream());
            let mut cells =
                vec![Cell::whole(hit.stake), site.time(hit.start), memory_kind(source as u8)];
            cells.extend(
                (self.problem != Problem::BlockingMemset).then(|| memory_kind(destination as u8)),
            );
            cells.extend([
                Cell::size(bytes as u64),
                site.pid(),
                site.device(),
                context,
                green(green_context as u32),
                stream,
                view.name(hit.subject),
            ]);
            cells
        })
    }
}
