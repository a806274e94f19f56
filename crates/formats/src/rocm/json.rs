//! The JSON of one process, or of several. Its records refer to tables of names and agents.

use std::path::Path;

use rustc_hash::FxHashMap;
use wakeline_model::{Loss, Result};

use super::recorder::{Dispatch, Head, MemoryCopy, MemoryUse, Recorder, address};
use crate::json::{Halt, Stream, Value, Walked};
use crate::staged::{Input, Staged};

pub const ROOT: &str = "rocprofiler-sdk-tool";
const READ: [&[u8]; 7] = [
    b"kernel_dispatch",
    b"memory_copy",
    b"memory_allocation",
    b"hip_api",
    b"hsa_api",
    b"marker_api",
    b"rccl_api",
];

#[derive(Default)]
struct Tables {
    pid: Option<u32>,
    /// By handle: the number that the CSV files have.
    agents: FxHashMap<i64, u32>,
    /// By id: the name, and the registers.
    kernels: FxHashMap<i64, (Vec<u8>, u32)>,
    /// By kind: its name, and those of its operations.
    kinds: Vec<(Vec<u8>, Vec<Vec<u8>>)>,
    /// By correlation id.
    messages: FxHashMap<i64, Vec<u8>>,
    /// Whether the records came before these, as when a tool has sorted the members.
    are_late: bool,
}

pub fn open(input: &Input<'_>, scratch: &Path) -> Result<(Staged, Vec<String>)> {
    let (mut out, mut processes) = (Recorder::new(input.path, scratch)?, Vec::<Tables>::new());
    let mut warnings = Vec::new();
    for is_second in [false, true] {
        let (mut stream, mut index) = (Stream::open(input, input.room.piece_bytes)?, 0);
        let walked = stream.members(|stream, key| {
            if key != ROOT.as_bytes() {
                return stream.ignore().map(drop);
            }
            stream.items(|stream| {
                index += 1;
                processes.resize_with(processes.len().max(index), Tables::default);
                stream.members(|stream, key| {
                    processes[index - 1].member(stream, key, is_second, &mut out)
                })
            })
        });
        let (path, at) = (input.path, stream.offset);
        let damage = match walked {
            Err(Halt::Error(error)) => return Err(error),
            Err(Halt::Damage) if !is_second => {
                out.stage.lose(Loss::Damaged);
                processes.resize_with(index.max(1), Tables::default);
                let tables = &mut processes[index.max(1) - 1];
                stream.salvage(|item| tables.salvage(item, &mut out))?;
                Some(format!(
                    "{path:?} is cut short or damaged at byte {at}; what is sound was read"
                ))
            }
            _ => None,
        };
        warnings.extend(stream.finish()?.filter(|_| !is_second).or(damage));
        if !processes.iter().any(|tables| tables.are_late) {
            break;
        }
    }
    Ok((out.finish(None, input.room)?, warnings))
}

impl Tables {
    fn member(
        &mut self,
        stream: &mut Stream<'_>,
        key: &[u8],
        is_second: bool,
        out: &mut Recorder,
    ) -> Walked {
        match key {
            b"buffer_records" => {
                self.are_late |= !is_second && (self.kinds.is_empty() || self.kernels.is_empty());
                if self.are_late != is_second {
                    return stream.ignore().map(drop);
                }
                stream.members(|stream, key| match READ.contains(&key) {
                    true => stream.items(|stream| {
                        stream.value(|record| _ = self.record(record, out))?;
                        Ok(out.stage.check()?)
                    }),
                    false => unread(stream, key, out),
                })
            }
            _ if is_second => stream.ignore().map(drop),
            b"callback_records" => stream.members(|stream, key| unread(stream, key, out)),
            b"metadata" => stream.value(|about| {
                let [pid, node, end] = about.pick(["pid", "node", "fini_time"]);
                self.pid = pid.word();
                out.stage.description.host = node.get("hostname").string();
                out.stage.description.duration_ns = end.integer();
            }),
            b"agents" => stream.items(|stream| stream.value(|agent| self.agent(agent, out))),
            b"kernel_symbols" => stream.items(|stream| stream.value(|it| _ = self.symbol(it))),
            b"strings" => stream.members(|stream, key| match key {
                b"buffer_records" => stream.items(|stream| stream.value(|it| self.kind(it))),
                b"marker_api" => stream.items(|stream| {
                    stream.value(|entry| {
                        let [id, text] = entry.pick(["key", "value"]);
                        self.messages.extend(id.integer().map(|id| (id, text.text().into())));
                    })
                }),
                _ => stream.ignore().map(drop),
            }),
            _ => stream.ignore().map(drop),
        }
    }

    fn salvage(&mut self, item: Value<'_>, out: &mut Recorder) -> bool {
        self.symbol(item) || self.record(item, out)
    }

    fn agent(&mut self, agent: Value<'_>, out: &mut Recorder) {
        const GPU: u32 = 2;
        let [id, number, kind, name] =
            agent.pick(["id", "logical_node_id", "type", "product_name"]);
        let Some((handle, number)) = id.get("handle").integer().zip(number.word()) else { return };
        self.agents.insert(handle, number);
        if kind.word() == Some(GPU) {
            out.gpu(number, name.string());
        }
    }

    fn kind(&mut self, kind: Value<'_>) {
        let [name, operations] = kind.pick(["kind", "operations"]);
        let operations = operations.list().iter().map(|name| name.text().into()).collect();
        self.kinds.push((name.text().into(), operations));
    }

    /// These two give whether it is one.
    fn symbol(&mut self, symbol: Value<'_>) -> bool {
        let [id, formatted, mangled, vector, accumulating] = symbol.pick([
            "kernel_id",
            "formatted_kernel_name",
            "kernel_name",
            "arch_vgpr_count",
            "accum_vgpr_count",
        ]);
        let name = if formatted.bare().is_empty() { mangled } else { formatted };
        let Some(id) = id.integer().filter(|_| !name.is_absent()) else { return false };
        let registers = vector.word().unwrap_or(0).saturating_add(accumulating.word().unwrap_or(0));
        self.kernels.insert(id, (name.text().into(), registers));
        true
    }

    fn record(&self, record: Value<'_>, out: &mut Recorder) -> bool {
        #[rustfmt::skip]
        let [kind, operation, tid, id, start, end, stream, dispatch, from, to, bytes] = record.pick([
            "kind", "operation", "thread_id", "correlation_id", "start_timestamp", "end_timestamp",
            "stream_id", "dispatch_info", "src_agent_id", "dst_agent_id", "bytes",
        ]);
        if kind.is_absent() || start.is_absent() {
            return false;
        }
        let id = id.get("internal").integer().unwrap_or(0);
        let (tid, start, end) = (tid.word().unwrap_or(0), start.integer(), end.integer());
        let head = Head { pid: self.pid, tid, correlation: id as u32, start, end };
        let stream = handle(stream) as u32;
        if !dispatch.is_absent() {
            self.kernel(head, dispatch, stream, out);
            return true;
        }
        let Some((domain, operations)) = kind.word().and_then(|at| self.kinds.get(at as usize))
        else {
            out.stage.leave_unread("records of an unknown kind", 1);
            return true;
        };
        let function = operation.word().and_then(|at| operations.get(at as usize));
        out.stage.tally.add(Loss::MissingName, u64::from(function.is_none()));
        let function = function.map_or(&[][..], |name| name);
        if domain == b"MEMORY_COPY" {
            let (source, destination) = (self.number(from), self.number(to));
            let bytes = bytes.integer().and_then(|bytes| bytes.try_into().ok());
            out.copy(head, function, MemoryCopy { source, destination, stream, bytes });
        } else if domain == b"MEMORY_ALLOCATION" {
            let [agent, place, bytes] = record.pick(["agent_id", "address", "allocation_size"]);
            let address =
                address(place.bare()).or(place.integer().map(|it| it as u64)).unwrap_or(0);
            let (agent, bytes) = (self.number(agent), bytes.integer().unwrap_or(0).max(0) as u64);
            out.memory(MemoryUse {
                head,
                agent,
                address,
                bytes,
                is_release: function.ends_with(b"FREE"),
            });
        } else {
            let message = self.messages.get(&id).filter(|_| domain.starts_with(b"MARKER_CORE"));
            out.call(head, domain, function, message.map(|text| &text[..]));
        }
        true
    }

    fn kernel(&self, head: Head, dispatch: Value<'_>, stream: u32, out: &mut Recorder) {
        let [agent, queue, kernel, shared, workgroup, grid] = dispatch.pick([
            "agent_id",
            "queue_id",
            "kernel_id",
            "group_segment_size",
            "workgroup_size",
            "grid_size",
        ]);
        let triple =
            |sizes: Value<'_>| sizes.pick(["x", "y", "z"]).map(|it| it.word().unwrap_or(0));
        let symbol = kernel.integer().and_then(|id| self.kernels.get(&id));
        let dispatch = Dispatch {
            agent: self.number(agent),
            queue: handle(queue) as u32,
            stream,
            grid: triple(grid),
            workgroup: triple(workgroup),
            shared_bytes: shared.word().unwrap_or(0),
            registers: symbol.map_or(0, |&(_, registers)| registers),
        };
        out.kernel(head, symbol.map(|(name, _)| &name[..]), dispatch);
    }

    fn number(&self, agent: Value<'_>) -> u32 {
        self.agents.get(&handle(agent)).copied().unwrap_or(handle(agent) as u32)
    }
}

fn handle(id: Value<'_>) -> i64 {
    id.get("handle").integer().unwrap_or(0)
}

fn unread(stream: &mut Stream<'_>, key: &[u8], out: &mut Recorder) -> Walked {
    stream.ignore().map(|count| out.stage.leave_unread(&String::from_utf8_lossy(key), count))
}
