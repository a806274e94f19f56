//! What is sent grows with the communication of a job, and not with its other events.

use super::*;

/// Four ranks with GPUs of their own. Each kernel and each range has a length and a name of its own.
fn sent(line: &str, collectives: i64, kernels_each: i64) -> u64 {
    let sandbox = Sandbox::new();
    for rank in 0..4 {
        sandbox.export(&format!("job/{rank}.sqlite"), |e| {
            e.host(&format!("n{rank}")).gpu(0).mpi_rank(rank, 4);
            for step in 0..collectives {
                let start = step * 1_000_000;
                e.range(start..start + 999_000, "step");
                for at in 0..kernels_each {
                    let (id, from) =
                        (step * kernels_each + at + 1, start + at * 900_000 / kernels_each);
                    e.cuda_call(from..from + 10 + id % 7, "cudaLaunchKernel", id);
                    e.kernel(from + 20..from + 30 + (id * 7919 + rank) % 997, "k", id);
                    e.start_end_range(from..from + 20, &format!("op {id}"));
                }
                e.mpi_collective(start + 950_000..start + 990_000, "MPI_Allreduce", 8);
            }
        });
    }
    sandbox.run_team((MPICH, 4), line).exits(0);
    sandbox.used("sent_bytes").iter().sum()
}

#[test]
fn thirty_times_the_events_send_hardly_more() {
    for line in [
        "stats -r cuda_api_gpu_sum,mpi_event_sum job",
        "efficiency job",
        "stragglers job",
        "report -o run.html job",
    ] {
        let (few, many) = (sent(line, 20, 10), sent(line, 20, 300));
        assert!(many < few * 3 / 2, "{line}: {few} and {many}");
    }
}

#[test]
fn more_collectives_send_more() {
    assert!(sent("efficiency job", 200, 1) > 2 * sent("efficiency job", 20, 10));
}
