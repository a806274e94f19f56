//! Random small jobs give a valid trace with the spans of a plain model.

use std::ops::Range;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

use crate::support::*;

const TYPES: [u32; 9] =
    [KERNEL, COPY, CUDA_CALL, RANGE, START_END, MARK, OS_CALL, MPI_OTHER, CUBLAS];

#[derive(Clone, Debug)]
struct Item {
    event_type: u32,
    /// Which of two threads, or of two streams.
    lane: i64,
    name: &'static str,
    span: Range<i64>,
}

#[derive(Clone, Debug)]
struct Rank {
    delay: i64,
    /// In row order.
    items: Vec<Item>,
}

/// Task, the first word of the row's label, type, label, begin and end.
type Shown = (u32, String, u32, String, i64, i64);

// A short axis makes crossing, nested, touching and empty spans common.
fn item() -> impl Strategy<Value = Item> {
    let length = prop_oneof![1 => Just(0), 4 => 0..20_i64];
    let parts = (select(&TYPES[..]), 0..2_i64, select(&["a", "b", "c"][..]), -3..25_i64, length);
    parts.prop_map(|(event_type, lane, name, start, length)| {
        let end = if event_type == MARK { start } else { start + length };
        Item { event_type, lane, name, span: start..end }
    })
}

fn rank() -> impl Strategy<Value = Rank> {
    (0..8_i64, vec(item(), 0..80)).prop_map(|(delay, mut items)| {
        // Every cut holds some of this one, so that no rank is empty.
        items.push(Item { event_type: KERNEL, lane: 2, name: "always", span: 0..100 });
        Rank { delay, items }
    })
}

fn cut() -> impl Strategy<Value = Option<Range<i64>>> {
    proptest::option::of((0..30_i64, 12..30_i64).prop_map(|(start, length)| start..start + length))
}

impl Item {
    fn write(&self, export: &mut Export, correlation: i64) {
        let (span, name) = (self.span.clone(), self.name);
        export.on_thread(100, 100 + self.lane).on_stream(0, 7 + self.lane);
        match self.event_type {
            KERNEL => export.kernel(span, name, correlation),
            COPY => export.memset(span, 8, correlation),
            CUDA_CALL => export.cuda_call(span, name, correlation),
            RANGE => export.range(span, name),
            START_END => export.start_end_range(span, name),
            MARK => export.mark(span.start, name),
            OS_CALL => export.os_call(span, name),
            MPI_OTHER => export.mpi_call(span, name),
            _ => export.cublas(span, name),
        };
    }

    fn row(&self) -> String {
        match self.event_type {
            KERNEL | COPY => format!("CUDA-D0.S{}", 7 + self.lane),
            _ => format!("thread{}", self.lane),
        }
    }

    fn label(&self) -> String {
        match self.event_type {
            COPY => "CUDA memset".to_owned(),
            RANGE | MARK => format!(":{}", self.name),
            _ => self.name.to_owned(),
        }
    }
}

fn model(ranks: &[Rank], cut: Range<i64>) -> Vec<Shown> {
    let starts = ranks.iter().flat_map(|rank| rank.items.iter().map(|i| rank.delay + i.span.start));
    let zero = starts.chain(ranks.iter().map(|rank| rank.delay)).min().unwrap();
    let mut shown = Vec::new();
    for (task, rank) in (1..).zip(ranks) {
        for item in &rank.items {
            let [start, end] = [item.span.start, item.span.end].map(|t| t + rank.delay - zero);
            if cut.contains(&start) || (start < cut.start && end > cut.start) {
                let (start, end) = (start.max(cut.start), end.min(cut.end));
                shown.push((task, item.row(), item.event_type, item.label(), start, end));
            }
        }
    }
    shown.sort();
    shown
}

fn converted(ranks: &[Rank], options: &str) -> Vec<Shown> {
    let sandbox = Sandbox::new();
    for (number, rank) in ranks.iter().enumerate() {
        sandbox.export(&format!("job/{number}.sqlite"), |e| {
            e.host("node").session_start(DEFAULT_EPOCH_NS + rank.delay);
            e.thread_name("thread0").on_thread(100, 101).thread_name("thread1");
            // Few correlation ids, so that launch lines come and go with the cut.
            (0..).zip(&rank.items).for_each(|(row, item)| item.write(e, 1 + row % 16));
        });
    }
    let trace = sandbox.convert(&format!("job {options}"));
    let spans = TYPES.iter().flat_map(|&event_type| trace.spans_of(event_type));
    let mut shown: Vec<_> = spans
        .map(|span| {
            let row = trace.row(span.task, span.thread).split(' ').next().unwrap().to_owned();
            (
                span.task,
                row,
                span.event_type,
                span.label.clone(),
                span.begin as i64,
                span.end as i64,
            )
        })
        .collect();
    shown.sort();
    shown
}

proptest! {
    #![proptest_config(Config {
        cases: 96,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn spans_equal_the_model(ranks in vec(rank(), 1..4), cut in cut(), jobs in 1..4) {
        let filter = cut.as_ref().map(|cut| format!("--filter-time {}/{}", cut.start, cut.end));
        let options = format!("--jobs {jobs} {}", filter.unwrap_or_default());
        prop_assert_eq!(converted(&ranks, &options), model(&ranks, cut.unwrap_or(0..i64::MAX)));
    }
}
