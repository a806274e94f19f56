//! How iterations are found.

use super::*;

#[track_caller]
fn iterations(options: &str, build: impl FnOnce(&mut Export)) -> Value {
    Sandbox::new().export("a.sqlite", build).stragglers(&format!("{options} a.sqlite"))["iterations"].take()
}

fn work(e: &mut Export, start_ms: i64, kernels: i64) {
    (0..kernels).for_each(|at| launch(e, (start_ms + at) * MS, "k", start_ms + at + 1));
}

#[test]
fn a_step_that_the_capture_cuts_off_is_reported_and_not_compared() {
    for is_closed in [false, true] {
        let found = iterations("", |e| {
            for step in 0..4 {
                work(e.range(ms(step * 100..step * 100 + 100), "step"), step * 100, 10);
            }
            work(
                if is_closed {
                    e.range(ms(400..430), "step")
                } else {
                    e.unclosed_range(400 * MS, "step")
                },
                400,
                3,
            );
        });
        assert_eq!([&found["count"], &found["partial"], &found["p99_ns"]], [4, 1, 100 * MS]);
    }
}

#[test]
fn short_ranges_whose_names_hold_the_step_s_are_not_steps() {
    for inner in ["sample_0/layer", "sample_01", "pre_sample_0"] {
        let found = iterations("", |e| {
            (0..5).for_each(|step| {
                work(e.range(ms(step * 600..step * 600 + 500), "sample_0"), step * 600, 2)
            });
            (0..300).for_each(|at| _ = e.range(at * 9 * MS + US..at * 9 * MS + 101 * US, inner));
        });
        assert_eq!((&found["name"], &found["count"]), (&"sample_0".into(), &5.into()));
        assert_eq!(found["outliers"], serde_json::json!([]));
    }
}

#[test]
fn slow_first_steps_are_warm_up_and_a_slow_later_one_is_an_outlier() {
    let found = iterations("", |e| {
        let mut at = 0;
        for (step, len) in
            [900, 300, 100, 100, 100, 100, 180, 100, 100, 100].into_iter().enumerate()
        {
            work(e.range(ms(at..at + len), &format!("iteration {step}")), at, 2);
            at += len;
        }
    });
    assert_eq!([&found["warm_up"], &found["median_ns"], &found["p99_ns"]], [2, 100 * MS, 180 * MS]);
    assert_eq!(found["outliers"], serde_json::json!([6]));
}

#[test]
fn a_step_lasts_as_long_as_its_work_when_the_host_runs_ahead() {
    let found = iterations("", |e| {
        for step in 0..6 {
            e.range(ms(step..step + 1), "step").cuda_call(
                step * MS..step * MS + US,
                "cudaLaunchKernel",
                step + 1,
            );
            e.kernel(ms(step * 50..step * 50 + 50), "k", step + 1);
        }
    });
    assert_eq!([&found["count"], &found["median_ns"]], [6, 50 * MS]);
}

#[test]
fn without_ranges_the_longest_period_is_the_step() {
    let found = iterations("", |e| {
        for step in 0..8 {
            (0..12).for_each(|layer| {
                launch(e, (step * 20 + layer) * MS, "layer", step * 13 + layer + 1)
            });
            launch(e, (step * 20 + 15) * MS, "adam", step * 13 + 13);
        }
    });
    assert_eq!([&found["source"], &found["name"]], ["repetition", "adam"]);
    assert_eq!([&found["count"], &found["median_ns"]], [7, 20 * MS]);
}

#[test]
fn the_user_can_name_the_range() {
    let build = |e: &mut Export| {
        (0..4).for_each(|step| _ = e.range(ms(step * 100..step * 100 + 100), "step"));
        (0..8).for_each(|half| work(e.range(ms(half * 50..half * 50 + 50), "half"), half * 50, 2));
    };
    assert_eq!(iterations("", build)["count"], 4);
    assert_eq!(iterations("--iteration half", build)["count"], 8);
    Sandbox::new()
        .export("a.sqlite", build)
        .run("stragglers --iteration x a.sqlite")
        .exits(1)
        .says(&["\"x\"", "nvtx_sum"]);
}
