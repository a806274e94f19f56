//! The members of a trace other than its events. They may come before those or after.

use wakeline_model::words::size;
use wakeline_model::{Description, Gpu};

use crate::json::{Fault, Parsed, Value};

/// Those by which a document is known again after damage.
const MEMBERS: [&str; 8] = [
    "\"traceEvents\"",
    "\"baseTimeNanoseconds\"",
    "\"distributedInfo\"",
    "\"deviceProperties\"",
    "\"displayTimeUnit\"",
    "\"traceName\"",
    "\"host_name\"",
    "\"schemaVersion\"",
];

pub fn begins_member(text: &[u8]) -> Parsed<bool> {
    let any = |holds: &dyn Fn(&[u8]) -> bool| MEMBERS.iter().any(|key| holds(key.as_bytes()));
    if any(&|key| key.len() > text.len() && key.starts_with(text)) {
        return Err(Fault::Incomplete);
    }
    Ok(any(&|key| text.starts_with(key)))
}

#[derive(Default)]
pub struct Header {
    pub base_ns: i64,
    pub has_events: bool,
}

impl Header {
    pub fn add(&mut self, key: &[u8], value: Value<'_>, about: &mut Description) {
        let mut fact = |label, text: Option<String>| about.facts.extend(text.map(|it| (label, it)));
        let cuda =
            || value.word().map(|number| format!("{}.{}", number / 1000, number % 1000 / 10));
        match key {
            b"baseTimeNanoseconds" => self.base_ns = value.integer().unwrap_or(0),
            b"host_name" => about.host = value.string(),
            b"schemaVersion" => about.schema_version = value.string(),
            b"cuda_driver_version" => fact("CUDA version of the driver", cuda()),
            b"cuda_runtime_version" => fact("CUDA runtime", cuda()),
            b"hip_runtime_version" => fact("HIP runtime", value.string()),
            b"distributedInfo" => {
                let keys = ["rank", "world_size", "backend", "nccl_version"];
                let [rank, size, backend, nccl] = value.pick(keys);
                fact("NCCL version", nccl.string());
                about.rank_variables = Vec::from_iter(rank.word().map(|n| ("distributedInfo", n)));
                about.world_size = size.word();
                about.owns_gpus = backend.bare().windows(4).any(|part| part == b"nccl");
            }
            b"deviceProperties" => value.items(|device| {
                let keys = ["id", "name", "uuid", "numSms", "totalGlobalMem"];
                let [id, name, uuid, processors, memory] = device.pick(keys);
                let memory = memory.integer().map(|bytes| size(bytes as u64));
                let facts = [("GPU multiprocessors", processors.string()), ("GPU memory", memory)];
                about.facts.extend(facts.into_iter().filter_map(|(label, it)| Some((label, it?))));
                let gpu = |id| Gpu { id, name: name.string(), uuid: uuid.string(), bus: None };
                about.gpus.extend(id.word().map(gpu));
            }),
            _ => {}
        }
    }
}
