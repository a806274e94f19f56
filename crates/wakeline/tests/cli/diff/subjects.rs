//! Two ranks or two ranges.

use super::*;

fn two_ranks() -> Sandbox {
    let sandbox = Sandbox::new();
    for (rank, ns) in [(0, 600), (1, 900)] {
        sandbox.export(&format!("job/{rank}.sqlite"), |export| {
            as_rank(export, rank, 2).gpu(rank).on_stream(rank, 7).kernel(0..ns, "gemm", 1);
            export.mpi_collective(ns..1000, "MPI_Allreduce", 8);
        });
    }
    sandbox
}

#[test]
fn two_ranks_of_one_run() {
    let sandbox = two_ranks();
    let diff = sandbox.diff("job --ranks 0,1");
    assert_rows(
        &diff["wall"]["parts"],
        &[
            ("kernel gemm", 600, 900),
            ("waiting MPI_Allreduce", 300, 0),
            ("transfer MPI_Allreduce", 100, 100),
        ],
    );
    sandbox.tells("job --ranks 0,1", &["from waiting in MPI_Allreduce (-300 ns) to kernel gemm"]);
    // Their wall times are equal, which must not pass the gate.
    sandbox
        .run("diff job --ranks 0,1 --fail-above 5%")
        .exits(3)
        .says(&["outside communication +50.0%"]);
    sandbox.run("diff job --ranks 1,0 --fail-above 5%").exits(0);
    sandbox.run("diff job --ranks 0,2").exits(1).says(&["job", "no rank 2", "0-1"]);
}

#[test]
fn one_rank_of_two_runs() {
    let sandbox = two_ranks();
    let parts = &sandbox.lasting("b.sqlite", 700).diff("job b.sqlite --ranks 0")["wall"]["parts"];
    assert_eq!(
        rows(parts)[..2],
        [("waiting MPI_Allreduce".into(), 300, 0), ("kernel gemm".into(), 600, 700)]
    );
}

/// The host is far ahead: it launches both passes before the first kernel starts.
fn passes() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.export("run.sqlite", |export| {
        for (step, back) in [(0, 200), (1, 400), (2, 300)] {
            let (at, id) = (step * 1000, step * 2 + 1);
            export.range(at..at + 1000, &format!("step {step}"));
            export.range(at..at + 10, "forward").range(at + 10..at + 20, "backward,all");
            export.cuda_call(at..at + 5, "cudaLaunchKernel", id).kernel(
                at + 20..at + 120,
                "conv",
                id,
            );
            export.cuda_call(at + 10..at + 15, "cudaLaunchKernel", id + 1);
            export.kernel(at + 120..at + 120 + back, "grad", id + 1);
        }
    });
    sandbox
}

#[test]
fn two_ranges_last_until_their_work_is_done() {
    let diff = passes().diff("run.sqlite --ranges forward --ranges backward,all");
    assert_eq!(times(&diff["wall"]), (360, 930));
    assert_rows(
        &diff["step"]["parts"],
        &[
            ("kernel grad", 0, 300),
            ("kernel conv", 100, 0),
            ("call cudaLaunchKernel", 10, 5),
            ("idle", 10, 5),
        ],
    );
}

#[test]
fn two_instances_of_a_range() {
    let sandbox = passes();
    let diff = sandbox.diff("run.sqlite --ranges step/0,step/1");
    assert_eq!(
        rows(&diff["wall"]["parts"])[..2],
        [("idle".into(), 690, 490), ("kernel grad".into(), 200, 400)]
    );
    assert_rows(
        &diff["wall"]["phases"],
        &[("", 680, 480), ("backward,all", 210, 410), ("forward", 110, 110)],
    );
    assert_eq!(diff["step"], Value::Null);
}

#[test]
fn a_range_that_is_not_there_gets_advice() {
    let sandbox = passes();
    let refused = |line: &str| sandbox.run(&format!("diff {line}")).exits(1);
    refused("run.sqlite --ranges forward,froward").says(&[
        "run.sqlite",
        "froward",
        "did you mean `forward`",
    ]);
    refused("run.sqlite --ranges step/0,step/3").says(&["step/3", "3 instances, numbered from 0"]);
    sandbox.lasting("bare.sqlite", 100);
    refused("run.sqlite bare.sqlite --ranges forward")
        .says(&["bare.sqlite", "no NVTX ranges were recorded"]);
}
