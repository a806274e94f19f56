//! The `.pmf` that nsys2prv 0.6 writes beside a trace. Of the captured environment it holds only
//! the variables that name the Slurm job.

use serde_json::{Value, json};
use wakeline_engine::output::Output;
use wakeline_engine::paraver::{Converted, Files};
use wakeline_formats::paraver::{Style, row_label};
use wakeline_model::{KindSet, RowKind};

use super::Args;

const UNKNOWN: &str = "no data";

/// Each key's variable is `SLURM_` and the key in capitals, but for `job_cpus_on_node`.
const SLURM_KEYS: [&str; 15] = [
    "job_name",
    "job_id",
    "job_nodelist",
    "job_partition",
    "job_qos",
    "job_gpus",
    "job_cpus_on_node",
    "job_start_time",
    "job_end_time",
    "nnodes",
    "ntasks",
    "nprocs",
    "cpus_per_task",
    "ntasks_per_node",
    "threads_per_core",
];

pub fn render(
    args: &Args,
    description: Option<String>,
    converted: &Converted,
    style: &Style,
    files: &Files,
) -> String {
    let job = &converted.run.job;
    let first = &job.sources[job.ranks[0].source];
    let slurm = SLURM_KEYS.map(|key| {
        let variable = format!("SLURM_{}", key.replace("job_cpus", "cpus").to_uppercase());
        (key, first.job_variables.get(variable.as_str()).map_or(UNKNOWN, String::as_str))
    });
    let captured = job.start_utc_ns.and_then(|ns| jiff::Timestamp::from_nanosecond(ns.into()).ok());
    let kinds = KindSet::TIMELINE.iter().filter(|&kind| converted.counts[kind as usize] > 0);
    let name = |file: &Output| file.path().to_string_lossy().into_owned();
    let (threads, streams) = tables(converted, style);
    let whole = json!({
        "_format": {"name": "traceMetadata", "version": "0.1.0"},
        "user_metadata": {"user_description": description, "user_labels": args.label},
        "execution_metadata": {
            "capture_time": captured.map_or(UNKNOWN.into(), |time| time.to_string()),
            "pwd": UNKNOWN,
            "loaded_modules": UNKNOWN,
            "running_command": UNKNOWN,
            "nsys_metadata": {
                "nsys_version": first.exporter_version.as_deref().unwrap_or(UNKNOWN),
                "sqlite_version": first.schema_version.as_deref().unwrap_or(UNKNOWN),
                "profiled_events": UNKNOWN,
            },
            "slurm_metadata": slurm.into_iter().collect::<Value>(),
        },
        "translation_metadata": {
            "trace_files": {
                "paraver_file": name(&files.prv),
                "configuration_file": name(&files.pcf),
                "row_file": name(&files.row),
                "metadata_file": Files::name(&args.output, ".pmf").to_string_lossy(),
            },
            "nsys2prv_version": concat!("wakeline ", env!("CARGO_PKG_VERSION")),
            "translation_time": jiff::Timestamp::now().to_string(),
            "flags": std::env::args_os().skip(1).map(|arg| arg.to_string_lossy().into_owned()).collect::<Value>(),
            "events": kinds.map(|kind| kind.key()).collect::<Value>(),
            "input_reports": job.sources.iter().map(|about| about.path.to_string_lossy()).collect::<Value>(),
            "paraver_object_model": {"thread_table": threads, "stream_table": streams},
        },
    });
    format!("{whole:#}\n")
}

fn tables(Converted { run, timeline, .. }: &Converted, style: &Style) -> (Vec<Value>, Vec<Value>) {
    let (job, mut threads, mut streams) = (&run.job, Vec::new(), Vec::new());
    for (number, task) in timeline.tasks.iter().enumerate() {
        let rank = &job.ranks[task.rank];
        let (host, report) =
            (&job.hosts[rank.host], job.sources[rank.source].path.to_string_lossy());
        for (index, row) in task.rows.iter().enumerate() {
            let label = row_label(job, (number, task), index, style);
            let mut entry = json!({
                "task": number + 1, "thread": index + 1, "row_name": label,
                "Pid": row.helper.or(rank.pid), "report": report,
            });
            match row.kind {
                RowKind::Thread { tid, .. } => {
                    (entry["hostname"], entry["Tid"], entry["device"]) =
                        (json!(host.name), json!(tid), json!(rank.devices));
                    threads.push(entry);
                }
                RowKind::Stream { device, stream, .. } => {
                    let model = host
                        .devices
                        .iter()
                        .find(|known| known.number == device)
                        .map(|known| &known.gpu.name);
                    (entry["Device"], entry["deviceid"], entry["Strm"]) =
                        (json!(model), json!(device), json!(stream));
                    streams.push(entry);
                }
                _ => {}
            }
        }
    }
    (threads, streams)
}
