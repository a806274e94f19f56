//! Each GPU against its counterpart.

use super::*;

/// One process drives all GPUs and waits for the slowest, in each of `steps`.
fn node(sandbox: &Sandbox, name: &str, steps: i64, kernels: &[i64]) {
    sandbox.export(name, |export| {
        export.host("node1");
        let period = kernels.iter().max().unwrap() + 1000;
        for (gpu, ns) in (0..).zip(kernels) {
            export.gpu(gpu).on_stream(gpu, 7);
            for start in (0..steps).map(|step| step * period + 1000) {
                export.kernel(start..start + ns, "gemm", 0);
            }
        }
        (0..steps).for_each(|step| _ = export.range(step * period..(step + 1) * period, "step"));
    });
}

fn standing_out(diff: &Value) -> Vec<(i64, &str)> {
    let odd = list(&diff["workers"]).iter();
    odd.filter_map(|one| Some((one["device"].as_i64()?, one["stands_out"].as_str()?))).collect()
}

#[test]
fn one_slower_gpu_of_four_is_named() {
    for steps in [1, 8] {
        let sandbox = Sandbox::new();
        node(&sandbox, "a.sqlite", steps, &[10 * MS; 4]);
        node(&sandbox, "b.sqlite", steps, &[10 * MS, 10 * MS, 10 * MS, 12 * MS]);
        let diff = sandbox.diff("a.sqlite b.sqlite");
        assert_eq!(standing_out(&diff), [(3, "busy")]);
        let slow = &diff["workers"][0];
        assert_eq!(
            (times(&slow["busy"]), &slow["most"]["name"]),
            ((10 * MS, 12 * MS), &"gemm".into())
        );
        assert!(slow["gpu_uuid"].as_str().unwrap().ends_with("000000000003"));
        sandbox.tells("a.sqlite b.sqlite", &["GPU 3 of node1 (rank 0) stands out", "+20.0%"]);
    }
}

#[test]
fn the_average_does_not_hide_one_of_many() {
    let (sandbox, mut kernels) = (Sandbox::new(), [10 * MS; 64]);
    node(&sandbox, "a.sqlite", 5, &kernels);
    kernels[41] += 300_000;
    node(&sandbox, "b.sqlite", 5, &kernels);
    assert_eq!(standing_out(&sandbox.diff("a.sqlite b.sqlite")), [(41, "busy")]);
    sandbox.tells("a.sqlite b.sqlite", &["GPU 41", "+3.0%", "mean of 63 that do not stand out"]);
    assert!(sandbox.run("diff a.sqlite b.sqlite").stdout.lines().count() < 35);
}

#[test]
fn only_a_change_unlike_the_others_stands_out() {
    let sandbox = Sandbox::new();
    node(&sandbox, "a.sqlite", 5, &[10 * MS; 4]);
    let cases: [([i64; 4], &[i64]); 4] = [
        ([12, 12, 12, 12], &[]),
        ([12, 12, 15, 12], &[2]),
        ([10, 12, 10, 13], &[3, 1]),
        ([8, 10, 10, 10], &[0]),
    ];
    for (number, (kernels, odd)) in cases.into_iter().enumerate() {
        node(&sandbox, &format!("{number}.sqlite"), 5, &kernels.map(|ms| ms * MS));
        let diff = sandbox.diff(&format!("a.sqlite {number}.sqlite"));
        assert_eq!(standing_out(&diff), odd.iter().map(|&gpu| (gpu, "busy")).collect::<Vec<_>>());
    }
}

#[test]
fn a_late_host_is_named_and_not_those_that_wait_for_it() {
    let sandbox = Sandbox::new();
    for (folder, delay) in [("a", 0), ("b", 3 * MS)] {
        for rank in 0..4 {
            sandbox.export(&format!("{folder}/{rank}.sqlite"), |export| {
                as_rank(export, rank, 4).gpu(rank).on_stream(rank, 7);
                let period = 11 * MS + delay;
                for start in (0..6).map(|step| step * period) {
                    let own = start + if rank == 2 { delay } else { 0 };
                    export.range(start..start + period, "step").kernel(
                        own..own + 10 * MS,
                        "gemm",
                        0,
                    );
                    export.mpi_collective(own + 10 * MS..start + period, "MPI_Allreduce", 8);
                }
            });
        }
    }
    let diff = sandbox.diff("a b");
    assert_eq!(standing_out(&diff), [(2, "own")]);
    assert_eq!(diff["workers"][0]["most"]["kind"], "idle");
    for waiter in &list(&diff["workers"])[1..] {
        assert_eq!((times(&waiter["waiting"]), &waiter["waits_for"][1]), ((0, 3 * MS), &2.into()));
    }
}
