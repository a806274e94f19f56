//! Jobs that never got past a collective.

use serde_json::json;

use super::*;

const ALL: [i64; 4] = [0, 1, 2, 3];

fn with_mpi(session_ms: Option<i64>) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.ranks("job", (4, 2), |e, rank| {
        for (step, turn) in turns(rank, &ALL, 6, healthy)
            .iter()
            .enumerate()
            .filter(|&(step, _)| (rank, step) != (2, 5))
        {
            e.mpi_collective(turn.compute.1..turn.end, "MPI_Allreduce", 8);
            if step == 5 {
                e.with("end", Cell::Null);
            }
        }
        session_ms.into_iter().for_each(|length| _ = e.session_length(length * MS));
    });
    sandbox
}

#[test]
fn the_rank_that_never_entered_an_mpi_collective_is_named() {
    let sandbox = with_mpi(Some(60_000));
    sandbox.convert("job");
    for input in ["job", "out.prv"] {
        let hangs = sandbox.stragglers(input)["hangs"].take();
        let hang = &hangs[0];
        let expected = json!(["MPI_Allreduce", 5, [0, 1, 3], [2]]);
        assert_eq!(
            json!([hang["operation"], hang["completed"], hang["entered"], hang["missing"]]),
            expected
        );
    }
    sandbox.run("job").exits(0).prints(&["The job hung: rank 2 never entered MPI_Allreduce"]);
}

#[test]
fn a_capture_that_ends_at_once_is_no_certain_hang() {
    let sandbox = with_mpi(None);
    assert_eq!(sandbox.stragglers("job")["hangs"][0]["is_certain"], false);
    sandbox.run("stragglers job").exits(0).prints(&["merely cut short"]);
}

#[test]
fn an_nccl_kernel_that_never_ends_shows_in_its_range() {
    let job = |session_ms: i64, is_silent: bool| {
        let sandbox = Sandbox::new();
        sandbox.ranks("job", (4, 2), |e, rank| {
            write_turns(e.session_length(session_ms * MS), &turns(rank, &ALL, 6, healthy), true);
            if rank != 1 {
                e.range(ms(80..81), "ncclAllReduce").cuda_call(ms(80..81), "cudaLaunchKernel", 99);
            } else if !is_silent {
                e.cuda_call(ms(79..80), "cudaEventQuery", 99);
            }
        });
        sandbox.stragglers("job")["hangs"].take()
    };
    let hang = job(60_000, false)[0].take();
    assert_eq!(
        json!([hang["operation"], hang["missing"], hang["is_certain"]]),
        json!(["ncclAllReduce", [1], true])
    );
    assert_eq!(job(82, false), json!([]));
    assert_eq!(job(82, true)[0]["is_certain"], false);
}
