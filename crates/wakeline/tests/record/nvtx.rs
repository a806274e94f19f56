//! Programs built with the real NVTX give the ranges that they were written to give.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;

use crate::support::{Kind, Lab, Loss, build, script};

#[test]
fn every_function_of_the_c_api_is_recorded() {
    let lab = Lab::new();
    let run = lab.record(&format!("-t nvtx {}", build::program("nvtx.c")));
    let (outer, wide) = (run.only("outer"), run.named("grüße 😀"));
    assert_eq!(wide.len(), 3);
    for (index, inner) in wide.into_iter().enumerate() {
        let step = run.only(&format!("step {index}"));
        assert!(outer.holds(step) && step.holds(inner) && inner.end - inner.start >= 2_000_000);
    }
    let crossing = run.only("registered");
    assert!(crossing.start < outer.end && outer.end < crossing.end);
    assert_eq!(crossing.values, json!(["solver", 7, "payload", 2.5]));
    assert_eq!(run.only("huge").values, json!([null, null, "payload", "18446744073709551615"]));
    assert_eq!(run.only("negative").values, json!(["solver", null, "payload", -3]));
    assert_eq!(run.names(Kind::Mark), ["huge", "", &"x".repeat(100_000)]);
    let (handed, worker) = (run.only("handed over"), run.only("on the worker"));
    assert!(handed.tid == outer.tid && (worker.start..=worker.end).contains(&handed.end));
    assert_eq!(run.named("in many").len(), 40);
    assert_eq!(
        run.spans.iter().filter(|span| span.is_unfinished).collect::<Vec<_>>(),
        [run.only("never popped")]
    );
    assert!(run.of(Kind::Loss).is_empty());

    let rows = lab.table("nvtx_sum");
    let row = rows.iter().find(|row| row["Range"] == "solver:registered").unwrap();
    assert_eq!(row["Total Time (ns)"], crossing.end - crossing.start);
    assert_eq!(
        rows.iter().filter(|row| row["Range"].as_str().unwrap().ends_with(":in many")).count(),
        40
    );
    lab.run("convert -o run.prv run.wakeline").exits(0).says(&["1 unfinished spans"]);
    let read = |name| std::fs::read_to_string(lab.path(name)).unwrap();
    assert!(read("run.pcf").contains("named later") && read("run.row").contains("the worker"));

    let tables = |input| {
        let line = format!("stats -q -f csv -r nvtx_pushpop_trace,nvtx_sum {input}");
        lab.run(&line).exits(0).stdout
    };
    for output in ["run.parquet", "run.sqlite"] {
        lab.run(&format!("convert -o {output} run.wakeline")).exits(0);
        assert_eq!(tables(output), tables("run.wakeline"), "{output}");
    }
}

#[test]
fn cpp_ranges_and_structured_payloads_are_recorded() {
    let run = Lab::new().record(&format!("-t nvtx {}", build::program("payloads.cpp")));
    assert_eq!(run.only("whole").values, json!([null, null, "payload", -5]));
    assert!(run.only("whole").holds(run.only("throws")) && !run.only("throws").is_unfinished);
    let expected = json!([
        "library",
        null,
        "small",
        200,
        "bytes",
        4096,
        "operation",
        "Max",
        "outside",
        "far",
        "scale",
        0.5
    ]);
    let found: Vec<_> = run.named("reduce").iter().map(|span| (span.kind, &span.values)).collect();
    assert_eq!(found, [(Kind::Range, &expected), (Kind::Mark, &expected)]);
    assert_eq!(run.lost(Loss::Payloads), 2);
}

#[test]
fn python_workers_have_their_own_ranges_however_they_start() {
    for method in ["fork", "spawn", "forkserver"] {
        let (packages, script) = (build::packages(&["nvtx==0.2.17"]), build::source("ranges.py"));
        let line = format!(
            "-t nvtx -e PYTHONPATH={} {} {} {method}",
            packages.display(),
            build::python(),
            script.display()
        );
        let run = Lab::new().record(&line);
        let parent = run.only("parent");
        assert!(!parent.is_unfinished && run.only("before").pid == parent.pid);
        let pids: BTreeSet<_> = run.named("work").iter().map(|span| span.pid).collect();
        assert!(run.named("work").len() == 3 && pids.len() == 3 && !pids.contains(&parent.pid));
        assert!(run.named("inside").iter().all(|mark| mark.values[3] == 4));
        assert_eq!(run.named("inside").len(), 3);
    }
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), cases: 12, failure_persistence: None, ..Config::default() })]

    /// Without the cycle counter, the probe takes its general path. Long names fill its blocks.
    #[test]
    fn the_quick_and_the_general_path_nest_as_a_plain_stack_does(
        steps in prop::collection::vec(prop::option::weighted(0.55, 0..5000usize), 1..150),
    ) {
        let (mut words, mut stack, mut expected) = (String::new(), Vec::new(), Vec::new());
        for (number, step) in steps.into_iter().enumerate() {
            if let Some(len) = step {
                let name = format!("{number}{}", "x".repeat(len));
                words += &format!("push={name} ");
                stack.push(expected.len());
                expected.push((name, stack.len(), true));
            } else {
                words += "pop ";
                stack.pop().into_iter().for_each(|index| expected[index].2 = false);
            }
        }
        for clock in ["cycles", "monotonic"] {
            let lab = Lab::new();
            let mut command = lab.command(&format!("record -o run -t nvtx -s none {}", script(&words)));
            command.env("WAKELINE_CLOCK", clock);
            let run = lab.finish(command, Some(0));
            let ranges = run.of(Kind::Range);
            let depth = |inner| ranges.iter().filter(|outer| outer.holds(inner)).count();
            let found: Vec<_> = ranges.iter().map(|&range| (range.name.clone(), depth(range), range.is_unfinished)).collect();
            prop_assert_eq!(&found, &expected);
        }
    }
}
