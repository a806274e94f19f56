//! Comparing step by step.

use serde_json::json;

use super::*;

#[test]
fn equal_windows_with_different_step_counts_are_compared_per_step() {
    let sandbox = Sandbox::new();
    sandbox.stepping("a.sqlite", 0, &[10 * MS; 6]).stepping("b.sqlite", 0, &[15 * MS; 4]);
    let diff = sandbox.diff("a.sqlite b.sqlite");
    assert_eq!(times(&diff["wall"]), (60 * MS, 60 * MS));
    assert_rows(&diff["step"]["parts"], &[("kernel gemm", 10 * MS, 15 * MS)]);
    assert_eq!(diff["step_counts_differ"], true);
    let words = ["Per step, B takes 50.0% more", "6 whole steps and B has 4", "not like for like"];
    sandbox.tells("a.sqlite b.sqlite", &words);
}

#[test]
fn warm_up_and_a_step_that_is_cut_off_are_set_aside() {
    let sandbox = Sandbox::new();
    sandbox.stepping("a.sqlite", 0, &[900, 100, 100, 100, 100, 100, 20]);
    sandbox.stepping("b.sqlite", 0, &[500, 120, 120, 120, 120, 120, 30]);
    let diff = sandbox.diff("a.sqlite b.sqlite");
    assert_eq!((times(&diff["wall"]), times(&diff["step"])), ((1420, 1130), (100, 120)));
    let expected = json!({
        "source": "nvtx", "name": "step #", "counts": [6], "warm_up": 1, "partial": 1,
        "steps_ns": [100, 100, 100, 100, 100],
    });
    assert_eq!(diff["a"]["steps"], expected);
    sandbox.tells("a.sqlite b.sqlite", &["20.4% less time", "Per step, B takes 20.0% more"]);
}

#[test]
fn a_side_without_steps_is_named() {
    let sandbox = Sandbox::new();
    sandbox.stepping("a.sqlite", 0, &[100; 5]).lasting("b.sqlite", 500);
    assert_eq!(sandbox.diff("a.sqlite b.sqlite")["step"], Value::Null);
    sandbox.tells("a.sqlite b.sqlite", &["A has 5 of `step #` and B has none", "--iteration"]);
    sandbox.run("diff a.sqlite b.sqlite --iteration step").exits(1).says(&["b.sqlite", "\"step\""]);
}

#[test]
fn a_time_filter_holds_for_both_sides() {
    let sandbox = Sandbox::new();
    sandbox.stepping("a.sqlite", 0, &[100; 10]).stepping("b.sqlite", 0, &[200; 10]);
    let diff = sandbox.diff("a.sqlite b.sqlite --filter-time 150/850");
    assert_eq!((times(&diff["wall"]), times(&diff["step"])), ((700, 700), (100, 200)));
    assert_eq!(["a", "b"].map(|side| &diff[side]["steps"]["counts"][0]), [6, 3]);
}

#[test]
fn a_short_loop_in_a_long_run_is_no_iteration() {
    let sandbox = Sandbox::new();
    for (name, end) in [("short.sqlite", 2_000), ("long.sqlite", 200_000)] {
        sandbox.export(name, |export| {
            (0..10).for_each(|at| _ = export.kernel(at * 100..at * 100 + 90, "fill", 0));
            export.kernel(1000..end, "solve", 0);
        });
    }
    let diff = sandbox.diff("short.sqlite long.sqlite");
    assert_eq!((&diff["a"]["steps"]["name"], &diff["b"]["steps"]), (&json!("fill"), &Value::Null));
}
