//! What holds for any two runs.

use std::collections::BTreeMap;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

/// Every count of overlapping events, and of ranks, divides it.
const TICK: i64 = 27_720 * 6;
const TICKS: i64 = 40;
const NAMES: [&str; 3] = ["x", "y", "step"];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Sort {
    Kernel,
    Copy,
    Nccl,
    Range,
}

/// For each rank: its events, with a name, a start and a length in ticks.
type Job = Vec<Vec<(Sort, usize, i64, i64)>>;

fn jobs() -> impl Strategy<Value = Job> {
    let sorts = [Sort::Kernel, Sort::Kernel, Sort::Copy, Sort::Nccl, Sort::Range, Sort::Range];
    let event = (proptest::sample::select(sorts.to_vec()), 0..NAMES.len(), 0..30i64, 0..10i64);
    let with_first = |events: Vec<_>| [vec![(Sort::Kernel, 0, 0, 1)], events].concat();
    vec(vec(event, 0..11).prop_map(with_first), 1..=3)
}

fn write(sandbox: &Sandbox, folder: &str, job: &Job, tick: i64) {
    for (rank, events) in (0..).zip(job) {
        sandbox.export(&format!("{folder}/{rank}.sqlite"), |export| {
            as_rank(export, rank, job.len() as i64).gpu(rank);
            for (stream, &(sort, name, start, len)) in (7..).zip(events) {
                let (span, export) =
                    (start * tick..(start + len) * tick, export.on_stream(rank, stream));
                match sort {
                    Sort::Kernel => export.kernel(span, NAMES[name], 0),
                    Sort::Copy => export.memset(span, 8, 0),
                    Sort::Nccl => export.kernel(span, "ncclDevKernel_AllReduce", 0),
                    Sort::Range => export.start_end_range(span, NAMES[name]),
                };
            }
        });
    }
}

/// The time of the average rank by name, from looking at each tick.
fn count_ticks(job: &Job) -> BTreeMap<String, i64> {
    let end = job.iter().flatten().map(|&(.., start, len)| start + len).max().unwrap();
    let (mut all, part) = (BTreeMap::new(), TICK / job.len() as i64);
    for (events, tick) in job.iter().flat_map(|own| (0..TICKS.min(end)).map(move |at| (own, at))) {
        let open = |wanted| {
            let now = events.iter().filter(|&&(sort, _, start, len)| {
                sort == wanted && (start..start + len).contains(&tick)
            });
            now.map(|event| format!("kernel {}", NAMES[event.1])).collect::<Vec<_>>()
        };
        let others = [(Sort::Copy, "copy"), (Sort::Nccl, "talk")].into_iter();
        let other = others.filter(|&(sort, _)| !open(sort).is_empty()).map(|(_, name)| name).next();
        let names = Some(open(Sort::Kernel)).filter(|names| !names.is_empty());
        let names = names.unwrap_or_else(|| vec![other.unwrap_or("idle").into()]);
        names
            .iter()
            .for_each(|name| *all.entry(name.clone()).or_default() += part / names.len() as i64);
    }
    all
}

/// Each list of a view as a set, with A and B in the given order.
fn contents(view: &Value, swapped: bool) -> [Vec<(String, i64, i64)>; 3] {
    ["kinds", "parts", "phases"].map(|key| {
        let turn = |(name, a, b)| if swapped { (name, b, a) } else { (name, a, b) };
        let mut all: Vec<_> = rows(&view[key]).into_iter().map(turn).collect();
        all.sort();
        all
    })
}

proptest! {
    #![proptest_config(Config { cases: 48, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn parts_equal_counting_each_tick(job in jobs()) {
        let sandbox = Sandbox::new();
        write(&sandbox, "a", &job, TICK);
        let (diff, mut found) = (sandbox.diff("a a"), BTreeMap::new());
        for (label, a, b) in rows(&diff["wall"]["parts"]) {
            prop_assert_eq!(a, b);
            let label = match label.split(' ').next().unwrap() {
                "kernel" | "idle" => label,
                "copy" => "copy".into(),
                _ => "talk".into(),
            };
            *found.entry(label).or_default() += a;
        }
        prop_assert_eq!(found, count_ticks(&job));
        prop_assert!(list(&diff["workers"]).iter().all(|one| one["stands_out"].is_null()));
        prop_assert!(list(&diff["shifts"]).iter().all(|one| one["verdict"] == "same"));
    }

    // Ticks of a few nanoseconds leave remainders everywhere.
    #[test]
    fn parts_add_up_and_swapping_the_sides_mirrors_them(a in jobs(), b in jobs(), again in jobs(), tick in 1..8i64) {
        let sandbox = Sandbox::new();
        [("a", a), ("b", b), ("c", again)].iter().for_each(|(name, job)| write(&sandbox, name, job, tick));
        for (forth, back) in [("a b", "b a"), ("a b --also-b c", "b a --also-a c")] {
            let (forth, back) = (sandbox.diff(forth), sandbox.diff(back));
            prop_assert_eq!(forth["step"].is_null(), back["step"].is_null());
            for key in ["wall", "step"].into_iter().filter(|&key| !forth[key].is_null()) {
                let (view, mirror) = (&forth[key], &back[key]);
                for all in contents(view, false).into_iter().filter(|all| !all.is_empty()) {
                    let sums = all.iter().fold((0, 0), |(x, y), (_, a, b)| (x + a, y + b));
                    prop_assert_eq!(sums, times(view));
                }
                prop_assert_eq!(contents(view, false), contents(mirror, true));
                prop_assert_eq!((&view["verdict"], &view["noise_ns"]), (&mirror["verdict"], &mirror["noise_ns"]));
            }
        }
    }
}
