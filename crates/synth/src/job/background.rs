//! What goes on beside the training: the loader thread and the sampled counters.

use super::plan::{Step, noise};
use super::rank::{LOADER_DOMAIN, Rank};

const BATCH_FILE_BYTES: i64 = 4 << 20;

impl Rank {
    pub fn load_next_batch(&mut self, step: Step) {
        let start = step.start + 300;
        let cpu = 8 * self.local + 1;
        let read_us = 1_800 + noise(self.rank, step.index, 900);
        let decode = start + read_us + 100;
        let done = decode + 3_100;

        self.export.on_thread(self.pid, self.pid + 1);
        self.export.start_end_range(self.at(start)..self.at(done), "prefetch");
        self.export.with("domainId", LOADER_DOMAIN);
        self.export.os_call(self.span(start + 20, read_us), "read");
        self.export.file_access(self.span(start + 20, read_us), 0, 3, BATCH_FILE_BYTES);
        self.export.running(self.at(decode - 90)..self.at(done + 30), cpu);
        self.export.openmp(self.span(decode, 3_000), "PARALLEL", 28, "OpenMP Parallel");
        self.export.with("parallelId", step.index + 1);
        self.export.openmp(self.span(decode + 10, 2_980), "TASK", 31, "OpenMP Implicit Task");
        self.export.with("parallelId", step.index + 1).with("kind", 2);
        self.export.openmp(self.span(decode + 2_800, 180), "SYNC_REGION", 30, "OpenMP Barrier");
        self.export.with("parallelId", step.index + 1).with("kind", 2);
        self.export.cpu_sample(self.at(decode + 900), cpu, &["decode_image", "load_batch"]);
        self.export.os_call(self.at(done + 20)..self.at(step.end), "pthread_cond_wait");
        self.export.on_thread(self.pid, self.pid);
    }

    pub fn name_counters(&mut self) {
        self.export.gpu_metric_name(self.local, 0, "SMs Active [Throughput %]");
        self.export.gpu_metric_name(self.local, 1, "DRAM Read Bandwidth [Throughput %]");
        if self.samples_the_host() {
            self.export.nic(0, "mlx5_0").nic_metric_name(0, "Bytes sent", "bytes/ms");
            self.export.counted_cpu(0).cpu_counter_name(0, "Instructions retired");
            self.export.cpu_counter_name(1, "Instructions per cycle");
        }
    }

    pub fn sample_counters(&mut self, step: Step) {
        let phases = [
            (step.start, 2, 4),
            (step.start + 1_000, 88, 45),
            (step.reduced - 1_300, 14, 20),
            (step.reduced + 20, 55, 70),
        ];
        for (time, active, reading) in phases {
            let wobble = noise(self.rank, time, 6);
            self.export.gpu_metric(self.at(time), self.local, 0, active + wobble);
            self.export.gpu_metric(self.at(time), self.local, 1, reading + wobble);
        }
        if self.samples_the_host() {
            let burst = step.reduced - 1_300;
            self.export.nic_metric(self.at(step.start)..self.at(burst), 0, 0, 0);
            self.export.nic_metric(self.at(burst)..self.at(step.end), 0, 0, 22_000_000);
            let whole = self.at(step.start)..self.at(step.end);
            let millions = 30 + noise(step.index, self.rank, 8);
            self.export.cpu_counter(whole.clone(), 0, 0, millions * 1_000_000);
            self.export.cpu_metric(whole, 0, 1, millions as f64 / 32.0);
        }
    }

    /// The host's counters would be the same in each of its reports, so only one has them.
    fn samples_the_host(&self) -> bool {
        self.local == 0
    }
}
