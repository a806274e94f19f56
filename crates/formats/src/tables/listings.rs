//! The tables that describe a job, and hold no events.

use wakeline_model::{Job, Rank};

use super::Type::{Integer, Text};
use super::{Heading, Legend, Seat, Spot, Value};

pub struct Listing {
    pub name: &'static str,
    pub about: &'static str,
    pub headings: &'static [Heading],
    pub rows: for<'a> fn(&'a Job, &'a Legend) -> Vec<Vec<Value<'a>>>,
}

const HOST: Heading = ("host", Text, "Its host's name");
const HOST_INDEX: Heading = ("host_index", Integer, "Tells hosts apart, also those without a name");
const DEVICE: Heading = ("device", Integer, "The GPU's number on its host");

pub const LISTINGS: [Listing; 3] = [
    Listing {
        name: "ranks",
        about: "The job's ranks",
        headings: &[
            ("rank", Integer, "Its number"),
            ("pid", Integer, "Its process"),
            ("process", Text, "That process's name"),
            HOST,
            HOST_INDEX,
            ("source", Integer, "Its input's number"),
            ("file", Text, "That input"),
            ("offset_ns", Integer, "What was added to that input's own times"),
            ("origin_utc_ns", Integer, "The time of day at `start_ns` 0, since 1970"),
        ],
        rows: |job, _| job.ranks.iter().map(|each| rank(job, each)).collect(),
    },
    Listing {
        name: "gpus",
        about: "The GPUs that were used",
        headings: &[
            HOST,
            HOST_INDEX,
            DEVICE,
            ("name", Text, "Its model"),
            ("uuid", Text, "Without the prefix `GPU-`"),
            ("bus", Text, "Its PCI address"),
        ],
        rows: gpus,
    },
    Listing {
        name: "tracks",
        about: "The threads, streams and counters on which events lie",
        headings: &[
            ("track", Integer, "Its number"),
            ("rank", Integer, "The rank; for a helper process, the one that it is shown with"),
            ("pid", Integer, "The process"),
            (
                "kind",
                Text,
                "`thread`, `unknown_thread`, `stream`, `migrations`, `device_memory`, `gpu_metrics` or `counters`",
            ),
            ("name", Text, "Of a thread, or of what counters measure"),
            ("tid", Integer, "The thread"),
            DEVICE,
            ("context", Integer, "The stream's context"),
            ("stream", Integer, "The stream"),
        ],
        rows: |_, legend| legend.seats().map(track).collect(),
    },
];

fn rank<'a>(job: &'a Job, rank: &Rank) -> Vec<Value<'a>> {
    let about = &job.sources[rank.source];
    vec![
        Value::Integer(rank.number.into()),
        Value::integer(rank.pid),
        Value::text(rank.pid.and_then(|pid| about.process_names.get(&pid)).map(String::as_str)),
        Value::text(job.hosts[rank.host].name.as_deref()),
        Value::Integer(rank.host as i64),
        Value::Integer(rank.source as i64),
        Value::Text(about.path.to_string_lossy()),
        Value::Integer(job.clocks[rank.source].offset_ns),
        Value::integer(job.start_utc_ns),
    ]
}

fn gpus<'a>(job: &'a Job, _: &Legend) -> Vec<Vec<Value<'a>>> {
    let mut rows = Vec::new();
    for (index, host) in (0..).zip(&job.hosts) {
        for device in &host.devices {
            let number = Value::Integer(device.number.into());
            let mut row = vec![Value::text(host.name.as_deref()), Value::Integer(index), number];
            let texts = [&device.gpu.name, &device.gpu.uuid, &device.gpu.bus];
            row.extend(texts.map(|text| Value::text(text.as_deref())));
            rows.push(row);
        }
    }
    rows
}

fn track(seat: &Seat) -> Vec<Value<'_>> {
    let (kind, name) = match &seat.spot {
        Spot::Thread { name, .. } => ("thread", name.as_deref()),
        Spot::UnknownThread => ("unknown_thread", None),
        Spot::Stream { .. } => ("stream", None),
        Spot::Migrations { .. } => ("migrations", None),
        Spot::DeviceMemory { .. } => ("device_memory", None),
        Spot::GpuMetrics { .. } => ("gpu_metrics", None),
        Spot::Counters { label } => ("counters", Some(label.as_str())),
    };
    let (context, stream) = seat.stream().unzip();
    let who = [Some(seat.number), Some(seat.rank), seat.pid()].map(Value::integer);
    let place = [seat.tid(), seat.device, context, stream].map(Value::integer);
    [&who[..], &[Some(kind), name].map(Value::text), &place].concat()
}
