//! `call_tree` and `flat_profile`.

use std::collections::BTreeMap;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::support::*;

const COLUMNS: &str = "Time (%),Inclusive,Exclusive,Visits,Type,Call Path";

#[test]
fn calls_of_all_kinds_nest_and_ranks_add_up() {
    let sandbox = Sandbox::new();
    for rank in 0..2 {
        sandbox.export(&format!("job/{rank}.sqlite"), |e| {
            e.os_call(20..30, "ioctl").cuda_call(20..30, "cudaLaunchKernel_v7000", 1);
            e.range(0..100, "step").range(10..40 + rank * 20, "step").mpi_call(70..90, "MPI_Wait");
            e.kernel(30..80, "k", 1).kernel(40..50, "k", 2);
        });
    }
    let expected = [
        "62.5,200,80,2,nvtx,step",
        "25.0,80,60,2,nvtx,. step",
        "6.3,20,0,2,cuda_api,. . cudaLaunchKernel",
        "6.3,20,20,2,osrt,. . . ioctl",
        "12.5,40,40,2,mpi,. MPI_Wait",
        "37.5,120,120,4,kernel,k",
    ];
    assert_eq!(sandbox.stats("job -r call_tree").pick(COLUMNS), expected);
    let flat = sandbox.stats("job -r flat_profile").pick("Exclusive,Inclusive,Visits,Name");
    assert_eq!(flat[..2], ["140,200,4,step", "120,120,4,k"]);
    let spread = sandbox.stats("job -r call_tree:full --spread");
    assert_eq!(spread.pick("Call Path,Rank Min,Rank Max,Slowest Rank")[1], "step > step,30,50,1");
    assert_eq!(
        sandbox.stats("job -r call_tree --by rank").pick("Rank,Inclusive")[6..8],
        ["1,100", "1,50"]
    );
}

#[test]
fn a_tree_that_is_too_deep_is_refused_and_has_a_flat_profile() {
    let sandbox = Sandbox::new();
    sandbox
        .export("a.sqlite", |e| (0..1001).for_each(|level| _ = e.range(level..5000 - level, "f")));
    sandbox.run("stats -r call_tree a.sqlite").exits(1).says(&["1,000 deep", "flat_profile"]);
    assert_eq!(
        sandbox.stats("a.sqlite -r flat_profile").pick("Exclusive,Inclusive,Visits"),
        ["5000,5000,1001"]
    );
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::with_cases(40) })]

    // A short axis makes crossing, equal and empty spans common.
    #[test]
    fn they_equal_searching_for_each_parent_and_counting_each_nanosecond(
        raw in vec((0..2i64, 0..20i64, 0..20i64, 0..3usize), 1..40),
    ) {
        const NAMES: [&str; 3] = ["a", "b", "read"];
        let sandbox = Sandbox::new();
        sandbox.export("a.sqlite", |e| {
            for &(thread, start, length, name) in &raw {
                let add = if name == 2 { Export::os_call } else { Export::range };
                add(e.on_thread(100, 100 + thread), start..start + length, NAMES[name]);
            }
        });
        let mut spans: Vec<_> = raw.iter().map(|&(thread, start, length, name)| (thread, start..start + length, NAMES[name])).collect();
        spans.sort_by_key(|(_, span, name)| (span.start, -span.end, *name == "read"));
        let parent = |at: usize| {
            let holds = |(thread, span, _): &(i64, std::ops::Range<i64>, &str)| *thread == spans[at].0 && !span.is_empty() && span.end >= spans[at].1.end;
            spans[..at].iter().rposition(holds)
        };
        let (mut tree, mut flat) = (BTreeMap::<_, [usize; 3]>::new(), BTreeMap::<_, [usize; 3]>::new());
        for (at, (_, span, name)) in spans.iter().enumerate() {
            let mut path: Vec<_> = std::iter::successors(Some(at), |&at| parent(at)).map(|at| spans[at].2).collect();
            let is_own = |time: &i64| !(0..spans.len()).any(|other| parent(other) == Some(at) && spans[other].1.contains(time));
            let (inclusive, exclusive) = (span.clone().count(), span.clone().filter(is_own).count());
            let outermost = if path[1..].contains(name) { 0 } else { inclusive };
            path.reverse();
            for (sums, inclusive) in [(tree.entry(path.join(" > ")).or_default(), inclusive), (flat.entry(name.to_string()).or_default(), outermost)] {
                *sums = [sums[0] + 1, sums[1] + inclusive, sums[2] + exclusive];
            }
        }
        for (report, column, sums) in [("call_tree:full", "Call Path", tree), ("flat_profile", "Name", flat)] {
            let mut expected: Vec<_> = sums.iter().map(|(key, [a, b, c])| format!("{key},{a},{b},{c}")).collect();
            expected.sort();
            let found = sandbox.stats(&format!("a.sqlite -r {report}"));
            prop_assert_eq!(found.pick_sorted(&format!("{column},Visits,Inclusive,Exclusive")), expected);
        }
    }
}
