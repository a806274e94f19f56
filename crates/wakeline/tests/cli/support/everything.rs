//! Random jobs with every kind of event that an export can hold.

use proptest::collection::vec;
use proptest::prelude::*;

use super::*;

/// What it is, its lane, its start, its length, and a number for its other fields.
pub type Item = (u8, i64, i64, i64, i64);

const NAMES: [&str; 4] = ["a", "ncclDevKernel_AllReduce", "pthread_join", "é \"b\",\n"];

/// A short axis makes crossing, nested, touching and empty spans common.
pub fn ranks() -> impl Strategy<Value = Vec<Vec<Item>>> {
    vec(vec((0..30u8, 0..2i64, -3..25i64, 0..20i64, 0..4i64), 60..160), 1..4)
}

impl Sandbox {
    /// Writes them into the folder `job`, on two hosts.
    pub fn everything(&self, ranks: &[Vec<Item>]) -> &Self {
        for (rank, items) in (0..).zip(ranks) {
            self.export(&format!("job/{rank}.sqlite"), |e| {
                e.host(["n0", "n1"][rank as usize % 2]).session_start(DEFAULT_EPOCH_NS + 3 * rank);
                e.gpu(0).gpu(1).mpi_rank(rank, ranks.len() as i64).process_name("app");
                e.thread_name("main").domain(1, "mine").category(1, "first").file(0..9, 1, "/a");
                e.gpu_metric_name(0, 1, "SM Active").nic(0, "mlx5").nic_metric_name(1, "Sent", "B");
                e.counted_cpu(0).cpu_counter_name(1, "cycles").kernel(0..50, "always", 0);
                (1..).zip(items).for_each(|(row, &item)| add(e, item, 1 + row % 24));
            });
        }
        self
    }
}

fn add(e: &mut Export, (what, lane, start, length, n): Item, id: i64) {
    let (span, name) = (start..start + length, NAMES[n as usize]);
    e.on_thread(100, 100 + lane).on_stream(lane, 7 + n % 2);
    match what {
        0 | 1 => e.kernel(span, name, id).with("gridX", n + 1).with("graphNodeId", n),
        2 => e.memcpy(span, 1 + n, 1 << (10 * n), id),
        3 => e.memset(span, 8 * n, id),
        4 => e.migration(span, 4096),
        5 => e.graph(span, n + 1, n + 2, id),
        6 | 7 => e.cuda_call(span, name, id).with("returnValue", n % 2),
        8 => e.cuda_call(span.clone(), "cudaStreamSynchronize", id + 50).sync(span, 3, id + 50),
        9 => e.cuda_event(n + 1, id),
        10 => e.allocation(start, 4096 * n, 64).release(start + length, 4096 * n, 64),
        11 => e.range(span, name).with("int64Value", id).with("category", n),
        12 => {
            e.range(span, name).with("domainId", n).with("jsonText", r#"{"a":{"b":1.5},"c":"d"}"#)
        }
        13 => e.start_end_range(span, name).with("doubleValue", n as f64),
        14 => e.mark(start, name),
        15 => e.unclosed_range(start, name),
        16 => e.os_call(span, name).with("nestingLevel", n % 2),
        17 => e.running(span, n),
        18 => e.mpi_p2p(span, ["MPI_Send", "MPI_Recv"][lane as usize], message(n % 2, 0, 8)),
        19 => e.mpi_wait(span, "MPI_Waitall", &[1, 2]),
        20 => e.mpi_collective(span, "MPI_Allreduce", n),
        21 => e.cublas(span.clone(), name).cudnn(span, name),
        22 => e.overhead(span, name).graph_creation(start, n),
        23 => e.openacc(span, ["DATA", "LAUNCH"][lane as usize], n, name),
        24 => e.openmp(span, ["PARALLEL", "SYNC_REGION"][lane as usize], n, name),
        25 => e.gpu_metric(start, 0, n, length).nic_metric(span, 0, 1, length),
        26 => e.cpu_counter(span.clone(), 0, 1, length).cpu_metric(span, 0, 2, n as f64 / 3.0),
        27 => e.cpu_page_fault(start, 4096 * n, name).gpu_page_faults(span, 4096 * n, n),
        28 => e.cpu_sample(start, n, &NAMES[..n as usize]),
        _ => e.file_access(span, 1, 1 + n, length),
    };
}
