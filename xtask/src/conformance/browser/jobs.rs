//! Small jobs whose every figure is known. The tests in `web/tests` repeat these figures.

use std::fs;
use std::path::Path;

use anyhow::Result;
use wakeline_synth::{Export, Message};

/// Would run, load, restyle or reorder something if it were ever taken for markup.
const HOSTILE: &str = "\"'></title></svg></style><script>document.title='ran'</script>\
    <img src=x.png onerror=\"document.title='ran'\">`&amp;\u{202e}\u{1b}[2J\n";

/// Four ranks whose every name is hostile. The last one's kernels take `slow_us`, not 700.
pub fn hostile(folder: &Path, slow_us: i64) -> Result<()> {
    fs::create_dir(folder)?;
    let long = format!("{HOSTILE}{}", "W".repeat(200_000));
    for rank in 0..4 {
        let mut export = Export::create(&folder.join(format!("{rank}.sqlite")))?;
        export.host(&format!("{rank}{long}")).gpu(0).with("name", HOSTILE).with("uuid", HOSTILE);
        export.mpi_rank(rank, 4).mpi_call(0..10, "MPI_Init").diagnostic(3, &long);
        for step in 0..12 {
            let at = |us: i64| (1 + step * (slow_us + 200) + us) * 1000;
            let done = if rank == 3 { slow_us } else { 700 };
            export.range(at(0)..at(slow_us + 200), HOSTILE);
            export.cuda_call(at(0)..at(5), "cudaLaunchKernel", 2 * step + 1);
            export.cuda_call(at(5)..at(9), "cudaLaunchKernel", 2 * step + 2);
            export.kernel(at(10)..at(done / 2), HOSTILE, 2 * step + 1);
            export.kernel(at(done / 2)..at(done), &long, 2 * step + 2);
            export.cpu_sample(at(20), 0, &[HOSTILE, &long]);
            export.mpi_collective(at(done)..at(slow_us + 100), "MPI_Allreduce", 8);
        }
        export.finish()?;
    }
    Ok(())
}

/// Four ranks that run ten steps from `first_us` on, and pass a message around a ring in each.
/// `gemm` takes `gemm_us`, and 200 us more on rank 2; a step takes 700 us more than `gemm_us`.
/// `relu` takes 10 us, but 40 us in step 7 of rank 1.
pub fn ring(folder: &Path, first_us: i64, gemm_us: i64) -> Result<()> {
    fs::create_dir(folder)?;
    let step_us = gemm_us + 700;
    for rank in 0..4 {
        let mut export = Export::create(&folder.join(format!("{rank}.sqlite")))?;
        export.on_thread(100 + rank, 100 + rank).host("node1").gpu(rank).on_stream(rank, 7);
        export.mpi_rank(rank, 4).mpi_call(0..1000, "MPI_Init");
        let message = |from: i64, peer| Message { peer, tag: 1, bytes: 1024 * (from + 1) };
        let (left, right) = ((rank + 3) % 4, (rank + 1) % 4);
        for step in 0..10 {
            let at = |us: i64| (first_us + step * step_us + us) * 1000;
            let done = 100 + gemm_us + if rank == 2 { 200 } else { 0 };
            let relu_us = if (rank, step) == (1, 7) { 40 } else { 10 };
            export.range(at(0)..at(step_us), "step").range(at(5)..at(85), "forward");
            export.cuda_call(at(10)..at(20), "cudaLaunchKernel", 3 * step + 1);
            export.cuda_call(at(30)..at(40), "cudaLaunchKernel", 3 * step + 2);
            export.kernel(at(100)..at(done), "gemm", 3 * step + 1).with("gridX", 64);
            export.kernel(at(done)..at(done + relu_us), "relu", 3 * step + 2);
            export.cuda_call(at(100)..at(done + 50), "cudaDeviceSynchronize", 3 * step + 3);
            export.mpi_p2p(at(done + 50)..at(done + 60), "MPI_Send", message(rank, right));
            let received = if rank == 3 { done + 270 } else { done + 70 };
            export.mpi_p2p(at(done + 60)..at(received), "MPI_Recv", message(left, left));
            export.mpi_collective(at(received)..at(gemm_us + 400), "MPI_Allreduce", 8);
            for (us, leaf) in [(1, "solve"), (2, "solve"), (3, "solve"), (4, "write")] {
                export.cpu_sample(at(us), 0, &[leaf, "main"]);
            }
        }
        export.finish()?;
    }
    Ok(())
}

/// What a timeline easily draws wrongly, in three files. Times are in nanoseconds.
pub fn awkward(jobs: &Path) -> Result<()> {
    let mut overlap = Export::create(&jobs.join("overlap.sqlite"))?;
    overlap.gpu(0).kernel(0..10, "first", 1).kernel(8..20, "second", 2);
    overlap.finish()?;

    let mut unclosed = Export::create(&jobs.join("unclosed.sqlite"))?;
    for depth in 0..50 {
        unclosed.unclosed_range(100 * depth, &format!("open {depth}"));
    }
    unclosed.gpu(0).cuda_call(6000..7000, "cudaLaunchKernel", 1).kernel(8000..10_000, "work", 1);
    unclosed.finish()?;

    let mut empty = Export::create(&jobs.join("zero-length.sqlite"))?;
    empty.gpu(0).kernel(0..500, "before", 1);
    empty.kernel(1000..1000, "nothing", 2).kernel(1000..2000, "something", 3);
    Ok(empty.finish()?)
}

/// 10 s of kernels of 100 us, back to back. One of 2 ms starts at 3 s, and none runs in the 2 ms
/// from 7 s on: each is a fraction of a pixel when the whole run is in view.
pub fn rare(file: &Path) -> Result<()> {
    const MS: i64 = 1_000_000;
    let mut export = Export::create(file)?;
    export.gpu(0);
    let mut time = 0;
    while time < 10_000 * MS {
        let (name, ns) = if time == 3000 * MS { ("rare", 2 * MS) } else { ("usual", MS / 10) };
        export.kernel(time..time + ns, name, 1 + time / (MS / 10));
        time += ns;
        if time == 7000 * MS {
            time += 2 * MS;
        }
    }
    Ok(export.finish()?)
}
