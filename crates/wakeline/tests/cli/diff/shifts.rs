//! Distributions and launch shapes.

use serde_json::json;

use super::*;

fn kernels(sandbox: &Sandbox, name: &str, block: i64, durations: impl IntoIterator<Item = i64>) {
    sandbox.export(name, |export| {
        let mut now = 0;
        for ns in durations {
            export
                .kernel(now..now + ns, "solve", 0)
                .with("gridX", 1024 / block)
                .with("blockX", block);
            now += ns;
        }
    });
}

#[test]
fn a_new_launch_shape_is_told_with_its_kernel() {
    let sandbox = Sandbox::new();
    kernels(&sandbox, "a.sqlite", 16, [4000; 10]);
    kernels(&sandbox, "b.sqlite", 256, [1000; 10]);
    let shift = &sandbox.diff("a.sqlite b.sqlite")["shifts"][0];
    assert_eq!((&shift["verdict"], &shift["shape_changed"]), (&json!("real"), &json!(true)));
    assert_eq!(shift["effect_ns"], -30_000);
    let shape = json!({"grid": [4, 1, 1], "block": [256, 1, 1], "shared_bytes": 0, "registers": 16, "count": 10});
    assert_eq!(shift["b"]["shapes"], json!([shape]));
    let bins = json!([
        {"from_ns": 960, "to_ns": 1024, "a": 0, "b": 10},
        {"from_ns": 3840, "to_ns": 4096, "a": 10, "b": 0},
    ]);
    assert_eq!(shift["histogram"], bins);
    sandbox.tells("a.sqlite b.sqlite", &["with grid 64, block 16, and B with grid 4, block 256"]);
}

#[test]
fn a_longer_tail_shows_although_the_median_stays() {
    let sandbox = Sandbox::new();
    kernels(&sandbox, "a.sqlite", 32, (0..200).map(|_| 1000));
    kernels(&sandbox, "b.sqlite", 32, (0..200).map(|at| if at % 20 == 7 { 9000 } else { 1000 }));
    let shift = &sandbox.diff("a.sqlite b.sqlite")["shifts"][0];
    let figures = ["count", "mean_ns", "median_ns", "p90_ns", "p99_ns"].map(|key| &shift["b"][key]);
    assert_eq!(figures, [200, 1400, 1000, 1000, 9000]);
    assert_eq!((&shift["verdict"], &shift["shape_changed"]), (&json!("real"), &json!(false)));
}

#[test]
fn a_small_shift_among_scattered_durations_is_noise() {
    let sandbox = Sandbox::new();
    kernels(&sandbox, "a.sqlite", 32, (0..10).map(|at| 1000 + at * 100));
    kernels(&sandbox, "b.sqlite", 32, (0..10).map(|at| 1050 + at * 100));
    assert_eq!(sandbox.diff("a.sqlite b.sqlite")["shifts"][0]["verdict"], "noise");
}

#[test]
fn a_kernel_that_one_side_lacks_has_no_distribution_there() {
    let sandbox = Sandbox::new();
    kernels(sandbox.lasting("a.sqlite", 700), "b.sqlite", 32, [100, 100]);
    let diff = sandbox.diff("a.sqlite b.sqlite");
    let gone = &diff["shifts"][0];
    assert_eq!((&gone["name"], &gone["effect_ns"]), (&json!("gemm"), &json!(-700)));
    assert!(gone["b"].is_null() && gone["shape_changed"].is_null() && gone["verdict"] == "unknown");
}
