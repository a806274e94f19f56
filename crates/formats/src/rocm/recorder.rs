//! What rocprofv3's records mean, whichever of its formats they come in.

use std::collections::BTreeMap;
use std::path::Path;

use bytemuck::Zeroable;
use rustc_hash::FxHashMap;
use wakeline_model::detail::{
    Allocation, Attribute, COPY_KINDS, Kernel, Maybe, Transfer, Value, words,
};
use wakeline_model::{Event, Flags, Gpu, Kind, Loss, NameId, Place, ProcessKey, Result};

use crate::staged::{Room, Stage, Staged};

/// Until it is known, a pid is this plus the thread's id.
const BY_THREAD: u32 = 1 << 31;
/// Of one dispatch. A GPU has a few hundred.
const MAX_COUNTERS: usize = 1024;

/// As rocprofv3 writes one: `0x00007ffb26354000`.
pub fn address(text: &[u8]) -> Option<u64> {
    u64::from_str_radix(str::from_utf8(text.strip_prefix(b"0x")?).ok()?, 16).ok()
}

/// What all records have. Their readers fill in what they can.
#[derive(Clone, Copy, Default)]
pub struct Head {
    pub pid: Option<u32>,
    pub tid: u32,
    pub correlation: u32,
    pub start: Option<i64>,
    pub end: Option<i64>,
}

#[derive(Clone, Copy, Default)]
pub struct Dispatch {
    pub agent: u32,
    pub queue: u32,
    pub stream: u32,
    /// In work-items, not in workgroups.
    pub grid: [u32; 3],
    pub workgroup: [u32; 3],
    pub shared_bytes: u32,
    pub registers: u32,
}

#[derive(Clone, Copy, Default)]
pub struct MemoryCopy {
    pub source: u32,
    pub destination: u32,
    pub stream: u32,
    pub bytes: Option<u64>,
}

#[derive(Clone, Copy)]
pub struct MemoryUse {
    pub head: Head,
    pub agent: u32,
    pub address: u64,
    pub bytes: u64,
    pub is_release: bool,
}

pub struct Recorder {
    pub stage: Stage,
    /// By tid.
    pids: BTreeMap<u32, u32>,
    /// A release names no agent, and may be written first, so these wait for the end.
    allocations: Vec<MemoryUse>,
    /// The dispatch whose counters are being summed: its agent, its start, and the sums by name.
    counters: (u32, i64, Vec<(NameId, f64)>),
    metric_ids: FxHashMap<NameId, u32>,
}

impl Recorder {
    pub fn new(path: &Path, scratch: &Path) -> Result<Self> {
        let mut stage = Stage::new(path, "rocprofv3", scratch)?;
        stage.description.exporter_version = Some("rocprofv3".into());
        let (pids, allocations, counters, metric_ids) = Default::default();
        Ok(Self { stage, pids, allocations, counters, metric_ids })
    }

    /// A GPU is known by its place among all agents of its host, CPUs too.
    pub fn gpu(&mut self, id: u32, name: Option<String>) {
        self.stage.description.gpus.push(Gpu { id, name, ..Gpu::default() });
    }

    fn event(&mut self, kind: Kind, head: Head, place: Place) -> Option<Event> {
        let span = self.stage.span(head.start, head.end)?;
        let pid = head.pid.filter(|&pid| pid < BY_THREAD).unwrap_or(BY_THREAD | head.tid);
        Some(Event::new(kind, self.stage.track(pid, place), NameId::EMPTY, span, head.correlation))
    }

    /// `domain` is as `HIP_RUNTIME_API`. A marker has a `message` besides its `function`.
    pub fn call(&mut self, head: Head, domain: &[u8], function: &[u8], message: Option<&[u8]>) {
        let (kind, domain): (_, &[u8]) = match domain {
            _ if domain.starts_with(b"HIP_") => (Kind::CudaApi, b""),
            _ if domain.starts_with(b"RCCL") => (Kind::PushPop, b"NCCL"),
            _ if !domain.starts_with(b"MARKER_CORE") => (Kind::PushPop, domain),
            _ if head.start == head.end => (Kind::Mark, b""),
            _ if matches!(function, b"roctxProcessRangeA" | b"roctxRangeStartA") => {
                (Kind::StartEnd, b"")
            }
            _ => (Kind::PushPop, b""),
        };
        if let Some(pid) = head.pid.filter(|&pid| pid < BY_THREAD) {
            self.pids.insert(head.tid, pid);
        }
        let Some(mut event) = self.event(kind, head, Place::Thread { tid: head.tid }) else {
            return;
        };
        event.name = self.stage.name(message.unwrap_or(function));
        if kind != Kind::CudaApi {
            event.tag = self.stage.name(domain).0;
        }
        self.stage.push(event, &[]);
    }

    pub fn kernel(&mut self, head: Head, name: Option<&[u8]>, dispatch: Dispatch) {
        let Dispatch { agent, queue, stream, grid, workgroup, .. } = dispatch;
        // The context holds the queue for now, in case no stream turns out to be known.
        let context = if stream == 0 { queue } else { 0 };
        let place = Place::Stream { ordinal: agent, context, stream };
        let Some(event) = self.event(Kind::Kernel, head, place) else { return };
        let kernel = Kernel {
            grid: std::array::from_fn(|axis| grid[axis].div_ceil(workgroup[axis].max(1))),
            block: workgroup,
            static_shared_bytes: dispatch.shared_bytes,
            registers: dispatch.registers,
            ..Kernel::zeroed()
        };
        self.stage.tally.add(Loss::MissingName, u64::from(name.is_none()));
        self.stage.push_kernel(event, name.unwrap_or_default(), kernel);
    }

    /// `direction` is as `MEMORY_COPY_HOST_TO_DEVICE`.
    pub fn copy(&mut self, head: Head, direction: &[u8], copy: MemoryCopy) {
        let is_it = |known: &&str| {
            let spelled = known.bytes().map(|byte| if byte == b'-' { b'_' } else { byte });
            let own = direction.strip_prefix(b"MEMORY_COPY_").unwrap_or(direction);
            spelled.map(|byte| byte.to_ascii_uppercase()).eq(own.iter().copied())
        };
        let copy_kind = COPY_KINDS.iter().position(is_it).unwrap_or(0);
        let ordinal = match COPY_KINDS[copy_kind] {
            "Host-to-Host" => return self.stage.leave_unread("copies from host to host", 1),
            "Host-to-Device" => copy.destination,
            _ => copy.source,
        };
        let place = Place::Stream { ordinal, context: 0, stream: copy.stream };
        let Some(event) = self.event(Kind::Memcpy, head, place) else { return };
        let transfer = Transfer {
            bytes: copy.bytes.unwrap_or(Transfer::NO_SIZE),
            address: Maybe::UNKNOWN,
            copy_kind: copy_kind as u16,
            source: u8::MAX,
            destination: u8::MAX,
            ..Transfer::zeroed()
        };
        self.stage.push_transfer(event, transfer);
    }

    pub fn memory(&mut self, change: MemoryUse) {
        self.allocations.push(change);
    }

    fn place_allocations(&mut self) {
        let (mut all, mut agents) = (std::mem::take(&mut self.allocations), BTreeMap::new());
        // Memory is in use from the end of the call that takes it to the start of its release.
        let time = |it: &MemoryUse| if it.is_release { it.head.start } else { it.head.end };
        all.sort_by_key(time);
        for it in all {
            let key = (it.head.pid, it.address);
            let agent = if it.is_release { agents.remove(&key) } else { Some(it.agent) };
            agents.extend((!it.is_release).then_some((key, it.agent)));
            let gpus = &self.stage.description.gpus;
            match agent {
                None => self.stage.lose(Loss::UnknownRelease),
                Some(agent) if !gpus.is_empty() && gpus.iter().all(|gpu| gpu.id != agent) => {
                    self.stage.leave_unread("allocations of host memory", 1);
                }
                Some(ordinal) => {
                    let head = Head { start: time(&it), end: time(&it), correlation: 0, ..it.head };
                    let place = Place::DeviceMemory { ordinal };
                    let Some(event) = self.event(Kind::Allocation, head, place) else { continue };
                    let detail = Allocation { bytes: it.bytes, address: it.address };
                    self.stage.push(event.flagged(Flags::RELEASE, it.is_release), words(&detail));
                }
            }
        }
    }

    /// A counter of the dispatch that began at `start`. Its values for several units of the GPU
    /// are summed, and all of a dispatch must follow each other.
    pub fn counter(&mut self, (agent, start): (u32, Option<i64>), name: &[u8], value: Option<f64>) {
        let (Some(start), Some(value)) = (start, value) else {
            return self.stage.lose(if start.is_none() { Loss::Untimed } else { Loss::NoValue });
        };
        if (agent, start) != (self.counters.0, self.counters.1)
            || self.counters.2.len() > MAX_COUNTERS
        {
            self.push_counters();
            (self.counters.0, self.counters.1) = (agent, start);
        }
        let (name, sums) = (self.stage.name(name), &mut self.counters.2);
        match sums.iter_mut().find(|(known, _)| *known == name) {
            Some((_, sum)) => *sum += value,
            None => sums.push((name, value)),
        }
    }

    fn push_counters(&mut self) {
        let (gpu, start, sums) = &mut self.counters;
        for (name, sum) in sums.drain(..) {
            let next = self.metric_ids.len() as u32;
            let id = *self.metric_ids.entry(name).or_insert(next);
            let track = self.stage.track(ProcessKey::NO_PID, Place::GpuMetrics { gpu: *gpu });
            let event = Event::new(Kind::GpuMetric, track, name, (*start, *start), id);
            self.stage.push(event, words(&Attribute::new(name, Value::Real(sum))));
        }
    }

    /// `own_pid` is for GPU work that neither names its process nor has a thread with calls.
    pub fn finish(mut self, own_pid: Option<u32>, room: Room) -> Result<Staged> {
        self.place_allocations();
        self.push_counters();
        let tracks = self.stage.tracks.iter_mut();
        let tracks: Vec<_> =
            tracks.filter(|it| !matches!(it.1, Place::GpuMetrics { .. })).collect();
        let threads = tracks.iter().filter_map(|(pid, _)| pid.checked_sub(BY_THREAD + 1));
        let first_thread = threads.min().map(|tid| tid + 1);
        let usual = self.pids.values().min().copied().or(own_pid).or(first_thread).unwrap_or(0);
        // Without HIP's calls, rocprofv3 knows the hardware's queues only.
        let has_streams = tracks.iter().any(|it| matches!(it.1, Place::Stream { stream: 1.., .. }));
        for (pid, place) in tracks {
            if let Some(tid) = pid.checked_sub(BY_THREAD) {
                *pid = self.pids.get(&tid).copied().unwrap_or(usual);
            }
            if let Place::Stream { context, stream, .. } = place {
                let queue = std::mem::take(context);
                *stream = if has_streams { *stream } else { queue };
            }
        }
        self.stage.finish(0, false, room)
    }
}
