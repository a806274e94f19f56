//! The options that say how CUDA is traced.

use std::path::PathBuf;

use clap::ValueHint;
use wakeline_model::{Error, Result};
use wakeline_record::Options;

const FLUSH_INTERVAL_MS: u32 = 100;

#[derive(clap::Args)]
#[group(id = "cuda")]
#[command(next_help_heading = "CUDA")]
pub struct Args {
    /// Show each launch of a graph whole, or its kernels and copies [default: graph]
    #[arg(long, value_enum, value_name = "UNIT", ignore_case = true)]
    cuda_graph_trace: Option<GraphUnit>,
    /// Record allocations of device memory
    #[arg(long)]
    cuda_memory_usage: Option<bool>,
    /// Record the CPU's page faults in unified memory
    #[arg(long)]
    cuda_um_cpu_page_faults: Option<bool>,
    /// Record the GPUs' page faults in unified memory
    #[arg(long)]
    cuda_um_gpu_page_faults: Option<bool>,
    /// Also record calls that only read a variable, such as cudaGetDevice
    #[arg(long)]
    cuda_trace_all_apis: Option<bool>,
    /// Collect finished GPU work this often, which is about what a crash loses; 0 waits for full
    /// buffers [default: 100]
    #[arg(long, value_name = "MILLISECONDS", value_parser = |text: &str| crate::options::values::time_in::<u32>(text, 1_000_000))]
    cuda_flush_interval: Option<u32>,
    /// The libcupti.so to load, unless the program has one
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    cupti: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum GraphUnit {
    #[value(alias = "graph:host-only")]
    Graph,
    #[value(alias = "node:host-only")]
    Node,
}

impl Args {
    pub fn apply(&self, options: &mut Options) -> Result<()> {
        let switches = [
            ("cuda-memory-usage", self.cuda_memory_usage),
            ("cuda-um-cpu-page-faults", self.cuda_um_cpu_page_faults),
            ("cuda-um-gpu-page-faults", self.cuda_um_gpu_page_faults),
            ("cuda-trace-all-apis", self.cuda_trace_all_apis),
        ];
        let on = switches.into_iter().filter(|&(_, value)| value == Some(true));
        let mut given: Vec<_> = on.map(|(flag, _)| (flag, "true".into())).collect();
        let by_node = self.cuda_graph_trace == Some(GraphUnit::Node);
        given.extend(by_node.then(|| ("cuda-graph-trace", "node".into())));
        given.extend(self.cuda_flush_interval.map(|ms| ("cuda-flush-interval", ms.to_string())));
        if let Some(path) = &self.cupti {
            let whole = std::path::absolute(path).ok().filter(|path| path.is_file());
            let whole = whole.and_then(|path| path.into_os_string().into_string().ok());
            let refusal = || {
                Error::usage(
                    format!("--cupti {path:?} is no file"),
                    "name a libcupti.so, by a path in UTF-8",
                )
            };
            given.push(("cupti", whole.ok_or_else(refusal)?));
        }
        if options.runtimes.iter().all(|runtime| runtime.name != "cuda") {
            let unused = given
                .iter()
                .map(|(flag, _)| format!("--{flag} does nothing without cuda in --trace"));
            options.warnings.extend(unused);
            return Ok(());
        }
        let usual = self.cuda_flush_interval.is_none();
        given.extend(usual.then(|| ("cuda-flush-interval", FLUSH_INTERVAL_MS.to_string())));
        options.settings.extend(given);
        Ok(())
    }
}
