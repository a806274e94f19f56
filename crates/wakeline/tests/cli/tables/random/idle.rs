//! gpu_gaps and gpu_time_util, by looking at each nanosecond.

use proptest::collection::vec;

use super::*;

const OVERHEAD_ROW: u8 = 4;

#[derive(Clone, Debug)]
struct Item {
    /// A kernel, a copy, a memset, a graph or [`OVERHEAD_ROW`].
    kind: u8,
    pid: i64,
    device: i64,
    stream: i64,
    span: Span,
}

fn items() -> impl Strategy<Value = Vec<Item>> {
    let item = (0..=OVERHEAD_ROW, 100..102_i64, 0..2_i64, 7..9_i64, span(7));
    let item = item.prop_map(|(kind, pid, device, stream, span)| {
        // The manual does not say whether an operation of no length splits a gap.
        Item { kind, pid, device, stream, span: span.start..span.end + 1 }
    });
    vec(item, 1..30)
}

fn run(rule: &str, items: &[Item]) -> Table {
    analyze(&format!("{rule}:rows=-1"), |e| {
        for Item { kind, pid, device, stream, span } in items.iter().cloned() {
            e.on_thread(pid, pid).on_stream(device, stream);
            match kind {
                0 => e.kernel(span, "gemm", 1),
                1 => e.memcpy(span, 1, 8, 1),
                2 => e.memset(span, 8, 1),
                3 => e.graph(span, 1, 1, 1),
                _ => e.overhead(span, "flush"),
            };
        }
    })
}

/// For each process and device: its cells, its first time, and how much runs at each time since.
fn loads(items: &[Item]) -> Vec<(String, i64, Vec<i64>)> {
    let load = |(pid, device)| {
        let own = || items.iter().filter(move |item| item.pid == pid);
        let work = || own().filter(|item| item.kind != OVERHEAD_ROW && item.device == device);
        let first = work().map(|item| item.span.start).min()?;
        let last = work().map(|item| item.span.end).max()?;
        let busy = || work().chain(own().filter(|item| item.kind == OVERHEAD_ROW));
        let running = |time| busy().filter(|item| item.span.contains(&time)).count() as i64;
        Some((format!("{pid},{device}"), first, (first..last).map(running).collect()))
    };
    [(100, 0), (100, 1), (101, 0), (101, 1)].into_iter().filter_map(load).collect()
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn gpu_gaps_equals_the_model(items in items(), gap in 0..4_usize) {
        let mut expected = Vec::new();
        for (place, mut start, load) in loads(&items) {
            for stretch in load.chunk_by(|a, b| a == b) {
                if stretch[0] == 0 && stretch.len() > gap {
                    expected.push(format!("{},{start},{place}", stretch.len()));
                }
                start += stretch.len() as i64;
            }
        }
        let table = run(&format!("gpu_gaps:gap=0.00000{gap}"), &items);
        prop_assert_eq!(table.pick_sorted("Duration,Start,PID,Device ID"), sorted(expected));
        let order = table.numbers("Duration").into_iter().zip(table.numbers("Start"));
        prop_assert!(order.is_sorted_by_key(|(duration, start)| (-duration, start)));
    }

    #[test]
    fn gpu_time_util_equals_the_model(items in items(), chunks in 1..50_usize, limit in 1..=100_i64) {
        let is_low = |chunk: &[i64]| 100 * chunk.iter().sum::<i64>() < limit * chunk.len() as i64;
        let mut expected = Vec::new();
        for (place, mut start, load) in loads(&items) {
            let parts: Vec<_> = load.chunks(load.len().div_ceil(chunks)).collect();
            for joined in parts.chunk_by(|a, b| is_low(a) == is_low(b)) {
                let times = joined.concat();
                let (used, duration) = (times.iter().sum::<i64>(), times.len() as i64);
                if is_low(joined[0]) {
                    expected.push(format!("{},{duration},{start},{place}", tenths(100 * used, duration)));
                }
                start += duration;
            }
        }
        let table = run(&format!("gpu_time_util:chunks={chunks}:threshold={limit}"), &items);
        prop_assert_eq!(table.pick_sorted("In-Use,Duration,Start,PID,Device ID"), sorted(expected));
        prop_assert!(table.numbers("In-Use").is_sorted());
    }
}
