//! `info` for programs. Fields are only ever added; what is unknown is `null`.

use serde_json::{Map, Value, json};
use wakeline_engine::Run;
use wakeline_model::{Device, Error, Extent, Job, KindSet, Rank, RankOrder, Severity};

use crate::summary;

pub fn value(run: &Run, extent: &Extent) -> Value {
    let job = &run.job;
    let mut events: Map<_, _> =
        super::COUNTED.iter().map(|kind| (kind.key().into(), extent.count(kind).into())).collect();
    events.insert(
        "nvtx".into(),
        KindSet::NVTX.iter().map(|kind| extent.count(kind)).sum::<u64>().into(),
    );
    let device = |Device { number, gpu, .. }: &Device| json!({"number": number, "name": gpu.name, "uuid": gpu.uuid, "bus": gpu.bus});
    let hosts = job.hosts.iter().map(|host| {
        json!({"name": host.name, "devices": host.devices.iter().map(device).collect::<Value>()})
    });
    let diagnostics = summary::diagnostics(job).into_iter().map(|((severity, text), ranks)| {
        let severity = if severity == Severity::Error { "error" } else { "warning" };
        json!({"severity": severity, "text": text, "ranks": ranks})
    });
    let skipped = run.account.skipped.iter().map(|error| match error {
        Error::Input { path, cause, .. } => json!({"file": path.to_string_lossy(), "cause": cause}),
        other => json!({"file": null, "cause": other.to_string()}),
    });
    let timed = |time: i64| (!extent.is_empty()).then_some(time);
    json!({
        "ranks": job.ranks.iter().map(|each| rank(job, each)).collect::<Value>(),
        "hosts": hosts.collect::<Value>(),
        "rank_order": match job.rank_order {
            RankOrder::Mpi => "mpi",
            RankOrder::Tasks => "tasks",
            RankOrder::Variable(name) | RankOrder::ReportsByVariable(name) => name,
            RankOrder::Mixed => "mixed",
            RankOrder::Files => "files",
        },
        "alignment": job.alignment.key(),
        "origin_utc_ns": job.start_utc_ns,
        "start_ns": timed(extent.first),
        "end_ns": timed(extent.last),
        "events": events,
        "unread_tables": run.unread.iter().map(|(name, rows)| json!({"name": name, "rows": rows})).collect::<Value>(),
        "diagnostics": diagnostics.collect::<Value>(),
        "notes": run.tally.iter().map(|(loss, count)| (loss.key(), count)).collect::<Value>(),
        "warnings": run.account.warnings,
        "skipped": skipped.collect::<Value>(),
    })
}

fn rank(job: &Job, rank: &Rank) -> Value {
    let (about, clock) = (&job.sources[rank.source], job.clocks[rank.source]);
    let host = rank.host;
    json!({
        "rank": rank.number,
        "pid": rank.pid,
        "host": job.hosts[host].name,
        "host_index": host,
        "devices": rank.devices,
        "file": about.path.to_string_lossy(),
        "offset_ns": clock.offset_ns,
        "alignment": clock.method.key(),
        "exporter_version": about.exporter_version,
        "schema_version": about.schema_version,
    })
}
