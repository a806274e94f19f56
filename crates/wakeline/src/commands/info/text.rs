//! `info` for people.

use wakeline_engine::Run;
use wakeline_model::text::{grouped, one_line};
use wakeline_model::{Extent, Job};

use crate::{summary, words};

pub fn render(run: &Run, extent: &Extent) -> String {
    let job = &run.job;
    let began = job.start_utc_ns.and_then(|ns| jiff::Timestamp::from_nanosecond(ns.into()).ok());
    let began = began.map(|time| time.strftime("%Y-%m-%d %H:%M:%S UTC").to_string());
    let span = (!extent.is_empty()).then(|| {
        let [first, last, length] =
            [extent.first, extent.last, extent.last - extent.first].map(words::duration);
        format!("{length}, from {first} to {last}")
    });
    let mut text = format!(
        "{}\nalignment: {}\ntime 0:    {}\ntime span: {}\n",
        summary::shape(job),
        summary::alignment(job),
        or_unknown(began.as_deref()),
        or_unknown(span.as_deref()),
    );
    let diagnostics = summary::diagnostics(job);
    let diagnostics = diagnostics
        .iter()
        .map(|(said, ranks)| format!("  {}", summary::diagnostic_line(said, ranks)));
    let sections = [
        ("Ranks", ranks(job)),
        ("Devices in use", devices(job)),
        ("Events", events(extent)),
        (
            match summary::is_paraver(job) {
                true => "Other event types, which `convert` copies as they are",
                false if summary::has_records(job) => "Records that are not read",
                false => "Tables that are not converted",
            },
            summary::unread(run).map(|table| format!("  {table}\n")).collect(),
        ),
        ("From the profiler", diagnostics.collect()),
        (
            "Notes",
            summary::notes(run).lines().map(|line| line.replacen("note:", " ", 1) + "\n").collect(),
        ),
    ];
    for (title, body) in sections.iter().filter(|(_, body)| !body.is_empty()) {
        text += &format!("\n{title}\n{body}");
    }
    text
}

fn or_unknown(text: Option<&str>) -> String {
    text.map_or("n/a".into(), |text| one_line(text).into_owned())
}

fn with_head<const N: usize>(head: [&str; N], rows: impl Iterator<Item = [String; N]>) -> String {
    let rows: Vec<_> = [head.map(String::from)].into_iter().chain(rows).map(Vec::from).collect();
    if rows.len() > 1 { words::table(&rows) } else { String::new() }
}

fn ranks(job: &Job) -> String {
    let rows = job.ranks.iter().map(|rank| {
        let about = &job.sources[rank.source];
        [
            rank.number.to_string(),
            or_unknown(Some(&job.host_label(rank.host))),
            or_unknown(rank.pid.map(|pid| pid.to_string()).as_deref()),
            or_unknown(
                Some(words::ranges(&rank.devices)).filter(|list| !list.is_empty()).as_deref(),
            ),
            format!("+{}", grouped(job.clocks[rank.source].offset_ns)),
            or_unknown(about.exporter_version.as_deref()),
            words::path(&about.path),
        ]
    });
    with_head(["rank", "host", "pid", "GPUs", "offset (ns)", "exporter", "file"], rows)
}

fn devices(job: &Job) -> String {
    let rows = job.hosts.iter().enumerate().flat_map(|(index, host)| {
        host.devices.iter().map(move |device| {
            let (name, uuid) = (device.gpu.name.as_deref(), device.gpu.uuid.as_deref());
            let host = or_unknown(Some(&job.host_label(index)));
            [host, device.number.to_string(), or_unknown(name), or_unknown(uuid)]
        })
    });
    with_head(["host", "GPU", "name", "UUID"], rows)
}

fn events(extent: &Extent) -> String {
    let kinds = super::COUNTED.iter().filter(|&kind| extent.count(kind) > 0);
    let text: String = kinds
        .map(|kind| format!("  {:15}{:>14}\n", kind.key(), grouped(extent.count(kind))))
        .collect();
    if text.is_empty() { "  none were recorded\n".into() } else { text }
}
