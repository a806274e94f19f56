//! `efficiency --by-range`.

use super::*;

/// In each of two steps, rank 1 computes twice as long in `forward`, and both alike in `backward`.
fn phased() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.ranks("job", (2, 2), |e, rank| {
        for step in 0..2 {
            let (at, id) = (step * 100, step * 2);
            e.range(ms(at..at + 100), &format!("step {step}"));
            e.range(ms(at..at + 40), "forward").range(ms(at + 50..at + 51), "backward");
            e.cuda_call(ms(at..at + 10), "cudaLaunchKernel", id + 1).kernel(
                ms(at..at + 20 + 20 * rank),
                "f",
                id + 1,
            );
            e.cuda_call(ms(at + 50..at + 51), "cudaLaunchKernel", id + 2).kernel(
                ms(at + 60..at + 90),
                "b",
                id + 2,
            );
        }
    });
    sandbox
}

#[test]
fn each_phase_has_the_work_that_it_launched() {
    let runs =
        phased().explained("efficiency", "--by-range forward --by-range backward job")["runs"]
            .take();
    assert_eq!([&runs[0]["range"], &runs[1]["range"]], ["forward", "backward"]);
    assert_eq!(runs[0]["runtime_ns"], 80 * MS);
    has_metrics(
        &runs[0],
        &[
            ("device_load_balance", 0.75),
            ("device_orchestration_efficiency", 1.0),
            ("offload_efficiency", 0.75),
        ],
    );
    has_metrics(
        &runs[1],
        &[("device_load_balance", 1.0), ("device_orchestration_efficiency", 0.75)],
    );
}

#[test]
fn numbered_ranges_are_one_phase_unless_one_is_named() {
    let sandbox = phased();
    for (name, label, ms) in
        [("step", "step #", 200), ("st*", "step #", 200), ("step*1", "step 1", 100)]
    {
        let run = sandbox.efficiency(&format!("--by-range {name} job"));
        assert_eq!(
            (run["range"].as_str(), run["runtime_ns"].as_i64()),
            (Some(label), Some(ms * MS))
        );
    }
    sandbox.run("efficiency --by-range * job").exits(0).prints(&["forward", "backward", "step #"]);
}

#[test]
fn an_unknown_name_gets_a_hint() {
    phased()
        .run("efficiency --by-range forwrd job")
        .exits(1)
        .says(&["forwrd", "did you mean `forward`"]);
    training(false, healthy)
        .run("efficiency --by-range step job")
        .exits(1)
        .says(&["no NVTX ranges were recorded"]);
}
