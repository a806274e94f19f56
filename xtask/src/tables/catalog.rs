//! Every report and rule, with the arguments that are checked.

use anyhow::Result;

use super::queries::Queries;

const PLAIN_REPORTS: &str = "
    cuda_api_sum cuda_api_trace cuda_gpu_mem_size_sum cuda_gpu_mem_time_sum mpi_event_sum
    mpi_event_trace mpi_msg_size_sum nvtx_sum nvtx_gpu_proj_sum nvtx_gpu_proj_trace
    nvtx_pushpop_sum nvtx_pushpop_trace nvtx_startend_sum openacc_sum openmp_sum osrt_sum um_sum
    um_sum:rows=3 um_sum:rows=-1 um_total_sum um_cpu_page_faults_sum nccl_op_sum mpi_op_sum
    nccl_bandwidth_sum mpi_bandwidth_sum gpu_metric_nvtx_sum cpu_sample_sum file_io_sum
    gpu_metric_sum";
const WITH_KERNEL_NAMES: &str = "nvtx_kern_sum gpu_metric_kern_sum";
const WITH_RANGE_NAMES: &str = "
    cuda_api_gpu_sum cuda_gpu_kern_gb_sum cuda_gpu_kern_sum cuda_gpu_sum cuda_gpu_trace
    cuda_kern_exec_sum cuda_kern_exec_trace";

/// Each rule as its defaults, and with thresholds that find something in short runs.
const RULES: &[(&str, &str, &str)] = &[
    ("cuda_memcpy_async", "", ""),
    ("cuda_memcpy_sync", "", ""),
    ("cuda_memset_sync", "", ""),
    ("cuda_api_sync", "", ""),
    ("gpu_gaps", ":gap=500", ":gap=0.02"),
    ("gpu_time_util", ":threshold=50:chunks=30", ":threshold=90:chunks=200"),
    ("launch_bound", ":kernel=20:gap=200:count=20", ":kernel=50:gap=1000:count=3"),
    ("alloc_in_loop", ":count=3", ":count=1"),
    ("copy_no_overlap", "", ""),
    ("io_starved", ":gap=1:threshold=50", ":gap=0.01:threshold=1"),
];

/// What follows `-r`, such as `um_sum:rows=3`.
#[derive(Clone)]
pub struct Request(pub String);

pub fn reports() -> Vec<Request> {
    let with = |names: &'static str, endings: &'static [&'static str]| {
        let each = move |name| endings.iter().map(move |end| Request(format!("{name}{end}")));
        names.split_whitespace().flat_map(each)
    };
    with(PLAIN_REPORTS, &[""])
        .chain(with(WITH_KERNEL_NAMES, &["", ":base", ":mangled"]))
        .chain(with(WITH_RANGE_NAMES, &["", ":base", ":mangled"]))
        .chain(with(WITH_RANGE_NAMES, &[":nvtx-name", ":nvtx-name:base", ":nvtx-name:mangled"]))
        .collect()
}

/// Every rule, then `findings`, each with `ending` after its arguments.
pub fn rules(small_thresholds: bool, ending: &str) -> Vec<Request> {
    let rules = RULES.iter().map(|&(name, _, small)| (name, small)).chain([("findings", "")]);
    let request = |(name, small)| {
        Request(format!("{name}{}{ending}", if small_thresholds { small } else { "" }))
    };
    rules.map(request).collect()
}

impl Request {
    pub fn name(&self) -> &str {
        self.0.split(':').next().unwrap_or_default()
    }

    /// The file that `-o BASE -f csv` gives.
    pub fn file_name(&self, base: &str) -> String {
        format!("{base}_{}.csv", self.0.replace(':', "_"))
    }

    /// How many rows are shown at most.
    pub fn limit(&self) -> usize {
        let is_rule = self.name() == "findings" || RULES.iter().any(|rule| rule.0 == self.name());
        match self.0.split(':').find_map(|argument| argument.strip_prefix("rows=")) {
            Some(rows) => rows.parse().unwrap_or(usize::MAX),
            None if is_rule => 50,
            None if self.name() == "um_sum" => 10,
            None => usize::MAX,
        }
    }

    /// The query for all rows, whatever the limit.
    pub fn sql(&self, queries: &Queries) -> Result<String> {
        let mut sql =
            queries.get(self.name()).or_else(|error| match self.name().split_once('_') {
                Some((library @ ("mpi" | "nccl"), rest)) => {
                    Ok(queries.get(rest)?.replace("$LIBRARY", library))
                }
                _ => Err(error),
            })?;
        let defaults = RULES.iter().find(|rule| rule.0 == self.name()).map_or("", |rule| rule.1);
        for argument in self.0.split(':').chain(defaults.split(':')) {
            if let Some((name, value)) = argument.split_once('=') {
                sql = sql.replace(&format!("${name}"), value);
            }
        }
        let has = |flag| self.0.split(':').any(|argument| argument == flag);
        let chosen = ["base", "mangled"].into_iter().find(|&flag| has(flag)).unwrap_or("NULL");
        let range = if has("nvtx-name") { "ifnull(nvtx || '/', '') || " } else { "" };
        Ok(sql.replace("$NAME", &format!("{range}ifnull({chosen}, demangled)")))
    }
}

/// The value of `-r` that asks for all of these.
pub fn list(requests: &[Request]) -> String {
    requests.iter().map(|request| request.0.as_str()).collect::<Vec<_>>().join(",")
}
