//! One rank's report: its machine, its clock, and what it does before and after the steps.

use super::plan::{INIT_END_US, Plan, RANKS_PER_HOST, noise};
use crate::{DEFAULT_EPOCH_NS, Export, Span};

pub const COMPUTE_STREAM: i64 = 7;
pub const NCCL_STREAM: i64 = 20;
pub const NCCL_DOMAIN: i64 = 1;
pub const LOADER_DOMAIN: i64 = 2;
pub const HEAP: i64 = 0x7F00_0000_0000;
const WEIGHT_BYTES: i64 = 3 << 30;

pub struct Rank {
    pub export: Export,
    pub plan: Plan,
    pub rank: i64,
    /// The rank's place on its host, which is also its GPU.
    pub local: i64,
    /// Repeats from host to host, as it does in containers.
    pub pid: i64,
    session_start_us: i64,
    correlation: i64,
}

impl Rank {
    pub fn new(export: Export, plan: Plan, rank: i64) -> Self {
        let local = rank % RANKS_PER_HOST;
        let session_start_us = if rank == 0 { 0 } else { 1_000 + noise(rank, -1, 12_000) };
        let pid = 4_100 + 20 * local;
        Self { export, plan, rank, local, pid, session_start_us, correlation: 0 }
    }

    pub fn write(mut self) -> rusqlite::Result<()> {
        self.describe();
        self.name_counters();
        self.start_up();
        for step in self.plan.steps() {
            self.train(step);
            self.load_next_batch(step);
            self.sample_counters(step);
        }
        self.shut_down();
        self.export.finish()
    }

    /// A time of the plan on this report's clock.
    pub fn at(&self, plan_us: i64) -> i64 {
        (plan_us - self.session_start_us) * 1_000
    }

    pub fn span(&self, start_us: i64, length_us: i64) -> Span {
        self.at(start_us)..self.at(start_us + length_us)
    }

    /// Records a CUDA call and gives its correlation id.
    pub fn call(&mut self, start_us: i64, length_us: i64, name: &str) -> i64 {
        self.correlation += 1;
        self.export.cuda_call(self.span(start_us, length_us), name, self.correlation);
        self.correlation
    }

    fn describe(&mut self) {
        let host = self.rank / RANKS_PER_HOST;
        // Wall clocks of hosts disagree a little, which alignment has to undo.
        let clock_error_us = if host == 0 { 0 } else { 100 + noise(host, -2, 700) };
        let export = &mut self.export;
        export.session_start(DEFAULT_EPOCH_NS + (self.session_start_us + clock_error_us) * 1_000);
        export.host(&format!("synthetic{:02}", host + 1));
        export.environment(&[
            ("OMPI_COMM_WORLD_RANK", &self.rank.to_string()),
            ("OMPI_COMM_WORLD_SIZE", &self.plan.ranks.to_string()),
            ("OMPI_COMM_WORLD_LOCAL_RANK", &self.local.to_string()),
        ]);
        export.on_thread(self.pid, self.pid + 1).thread_name("loader");
        export.on_thread(self.pid, self.pid).thread_name("train").process_name("train");
        for gpu in 0..RANKS_PER_HOST {
            export.gpu(gpu).cuda_device(gpu, gpu);
        }
        export.on_stream(self.local, COMPUTE_STREAM).cuda_context();
        export.mpi_rank(self.rank, self.plan.ranks);
        export.domain(NCCL_DOMAIN, "NCCL").domain(LOADER_DOMAIN, "loader");
        export.diagnostic(1, "This report is synthetic: no program was profiled.");
    }

    fn start_up(&mut self) {
        let (begin, ready) = (self.session_start_us, INIT_END_US);
        self.export.overhead(self.span(begin + 50, 900), "Profiler start-up");
        self.export.mpi_call(self.at(begin + 1_000)..self.at(ready), "MPI_Init");
        self.export.range(self.span(ready + 10, 2_900), "set-up");
        self.call(ready + 20, 600, "cudaMalloc_v3020");
        self.export.allocation(self.at(ready + 600), HEAP, WEIGHT_BYTES);
        self.export.mpi_collective(self.span(ready + 700, 1_200), "MPI_Bcast", 1 << 20);
        self.export.with("rootRank", 0);
        self.call(ready + 2_000, 300, "cudaGraphInstantiate_v12000");
        self.export.graph_creation(self.at(ready + 2_100), 1);
        self.export.os_call(self.span(ready + 2_400, 90), "pthread_create");
        let open = self.at(ready + 2_600)..self.at(self.plan.last_step_end());
        self.export.file(open, 0, &format!("/data/shard-{:04}.bin", self.rank));
    }

    fn shut_down(&mut self) {
        let end = self.plan.last_step_end();
        self.export.os_call(self.span(end + 30, 60), "pthread_join");
        self.call(end + 100, 300, "cudaFree_v3020");
        self.export.release(self.at(end + 380), HEAP, WEIGHT_BYTES);
        self.export.mpi_call(self.span(end + 500, 1_500), "MPI_Finalize");
        self.export.session_length(self.at(end + 2_100));
    }
}
