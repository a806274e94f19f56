//! The events to which the PyTorch profiler gives a meaning of its own.

use bytemuck::Zeroable;
use rustc_hash::FxHashMap;
use wakeline_model::detail::{
    Allocation, Attribute, Graph, Kernel, MEMORY_KINDS, Maybe, Transfer, Value as Reading, Wait,
    words,
};
use wakeline_model::{Event, Flags, Kind, NameId, Place};

use super::events::Reader;
use super::fields::{Category, Common, Fields};
use crate::json::Value;
use crate::staged::Launch;

/// The first of `detail::COPY_KINDS`, as the profiler spells them.
pub const DIRECTIONS: [&str; 11] =
    ["", "HtoD", "DtoH", "HtoA", "AtoH", "AtoA", "AtoD", "DtoA", "DtoD", "HtoH", "PtoP"];

#[derive(Default)]
pub struct PyTorch {
    /// By a list as it is written: its name on one line.
    lists: FxHashMap<Box<[u8]>, NameId>,
    /// Whether an operator has described a collective. Older versions describe none.
    pub describes_collectives: bool,
}

impl Reader {
    /// `false` if it is an event like any other.
    #[inline]
    pub fn add_of_pytorch(&mut self, event: &Fields<'_>, span: (i64, i64)) -> bool {
        let Common { correlation, stream, .. } = event.common;
        match (event.phase, event.category) {
            (b'X', Category::Operator | Category::Annotation) => self.operator(event, span),
            (b'X', Category::Python) => {
                let range = self.range(Kind::PushPop, event, span);
                self.stage.push(range, &[]);
            }
            (b'X', Category::Call) if correlation.is_some() => self.call(event, span),
            (b'X', Category::Kernel | Category::Copy | Category::Set)
                if correlation.or(stream).is_some() =>
            {
                self.work(event, span);
            }
            (b'X', Category::Wait) => {
                let pid = self.processes.of_work(event, &mut self.stage);
                let name = self.stage.name(Wait::LABELS[Wait::Unknown as usize].as_bytes());
                let track = self.stage.track(pid, Place::UnknownThread);
                let wait = Event::new(Kind::Sync, track, name, span, correlation.unwrap_or(0));
                self.stage.push(wait, &[]);
            }
            (b'X', Category::Overhead) if event.pid.integer() == Some(-1) => {
                let track = self.stage.track(0, Place::Thread { tid: 0 });
                let name = self.stage.name(&event.name.text());
                self.stage.push(Event::new(Kind::Overhead, track, name, span, 0), &[]);
            }
            (b'X', Category::Projection) => self.stage.leave_unread("gpu_user_annotation", 1),
            (b'X', Category::Capture) if event.name.bare().starts_with(b"PyTorch Profiler") => {
                // Its start is of no use, as it includes a warm-up in which nothing is recorded.
                self.stage.description.duration_ns = Some(span.1);
            }
            (b'i', _) if event.name.bare() == b"[memory]" => return self.allocation(event, span),
            // They repeat the ends of the capture, in processes of their own.
            (b'i', _) => {
                let names: [&[u8]; 2] =
                    [b"Iteration Start: PyTorch Profiler", b"Record Window End"];
                return names.contains(&event.name.bare());
            }
            _ => return false,
        }
        true
    }

    fn operator(&mut self, event: &Fields<'_>, span: (i64, i64)) {
        let range = self.range(Kind::PushPop, event, span);
        self.processes.note_host(self.stage.tracks[range.track.0 as usize].0, false);
        if self.collective(event, range) {
            return;
        }
        for (key, list) in [("Input Dims", event.common.shapes), ("Input type", event.common.types)]
        {
            if let Some(text) = self.list(list) {
                let key = self.stage.name(key.as_bytes());
                self.attributes.push(Attribute::new(key, Reading::Text(text)));
            }
        }
        self.stage.push(range, bytemuck::cast_slice(&self.attributes));
    }

    /// The same however the file is indented.
    fn list(&mut self, list: Value<'_>) -> Option<NameId> {
        if matches!(list.0, b"" | b"[]") {
            return None;
        } else if let Some(&name) = self.pytorch.lists.get(list.0) {
            return Some(name);
        }
        let (mut text, mut in_string) = (Vec::new(), false);
        for &byte in list.0 {
            in_string ^= byte == b'"';
            text.extend(
                (byte != b'"' && (in_string || !byte.is_ascii_whitespace())).then_some(byte),
            );
        }
        let name = self.stage.argument(&text)?;
        if self.pytorch.lists.len() >= 1 << 14 {
            self.pytorch.lists.clear();
        }
        self.pytorch.lists.extend((list.0.len() < 1024).then(|| (list.0.into(), name)));
        Some(name)
    }

    fn call(&mut self, event: &Fields<'_>, span: (i64, i64)) {
        let Common { correlation, grid, block, shared_bytes, bytes, .. } = event.common;
        let ((pid, track), text) = (self.thread(event), event.name.text());
        let name = self.stage.name(&text);
        let call = Event::new(Kind::CudaApi, track, name, span, correlation.unwrap_or(0));
        self.processes.note_call(pid, &call);
        self.stage.push(call, &[]);
        // With ROCm 6, only the call has these.
        if block != [0; 3] || bytes.is_some() {
            let (shared_bytes, bytes) = (shared_bytes.into(), bytes.unwrap_or(0));
            self.stage.push_launch(call, &Launch { grid, block, shared_bytes, bytes });
        }
    }

    fn work(&mut self, event: &Fields<'_>, span: (i64, i64)) {
        let Common { device, context, stream, grid, block, registers, .. } = event.common;
        let pid = self.processes.of_work(event, &mut self.stage);
        let ordinal = device.or(event.pid.word()).unwrap_or(0);
        let stream = stream.or(event.tid.word()).unwrap_or(0);
        let track = self.stage.track(pid, Place::Stream { ordinal, context, stream });
        let tag = event.common.correlation.unwrap_or(0);
        let (work, name) =
            (|kind| Event::new(kind, track, NameId::EMPTY, span, tag), event.name.text());
        match event.category {
            Category::Kernel if event.common.is_whole_graph => {
                let ids = event.args.pick(["whole graph", "graph exec"]);
                let [graph, exec] = ids.map(|id| id.integer().unwrap_or(0) as u64);
                let run = Event::new(Kind::Graph, track, self.stage.name(&name), span, tag);
                self.stage.push(run, words(&Graph { graph, exec }));
            }
            Category::Kernel => {
                // The profiler gives the sum of both kinds of shared memory.
                let dynamic_shared_bytes = event.common.shared_bytes;
                let kernel =
                    Kernel { grid, block, registers, dynamic_shared_bytes, ..Kernel::zeroed() };
                if !(event.common.is_collective && self.generic(event, work(Kind::Kernel), kernel))
                {
                    self.stage.push_kernel(work(Kind::Kernel), &name, kernel);
                }
            }
            category => {
                let kind = if category == Category::Set { Kind::Memset } else { Kind::Memcpy };
                self.stage.push_transfer(work(kind), transfer(&name, event.common.bytes));
            }
        }
    }

    /// Those of the host's memory stay marks.
    fn allocation(&mut self, event: &Fields<'_>, span: (i64, i64)) -> bool {
        let [bytes, address, device] = event.args.pick(["Bytes", "Addr", "Device Id"]);
        let Some((bytes, ordinal)) = bytes.integer().zip(device.word()) else { return false };
        let pid = self.processes.pid(event.pid, &mut self.stage);
        let track = self.stage.track(pid, Place::DeviceMemory { ordinal });
        let address = address.integer().unwrap_or(0) as u64;
        let change = Event::new(Kind::Allocation, track, NameId::EMPTY, span, 0);
        let detail = Allocation { bytes: bytes.unsigned_abs(), address };
        self.stage.push(change.flagged(Flags::RELEASE, bytes < 0), words(&detail));
        true
    }
}

/// From a name such as `Memcpy HtoD (Pageable -> Device)` or `Memset (Device)`.
fn transfer(name: &[u8], bytes: Option<u64>) -> Transfer {
    let mut parts = name.split(|byte| b"(>)".contains(byte));
    let direction = parts.next().and_then(|head| head.split(|&byte| byte == b' ').nth(1));
    let copy_kind =
        DIRECTIONS.iter().position(|known| Some(known.as_bytes()) == direction).unwrap_or(0);
    let [source, destination] = [(); 2].map(|()| {
        let part = parts.next().unwrap_or_default();
        let part = part.strip_suffix(b"-").unwrap_or(part).trim_ascii();
        let known = MEMORY_KINDS.iter().position(|kind| kind.as_bytes().eq_ignore_ascii_case(part));
        known.map_or(u8::MAX, |index| index as u8)
    });
    let (bytes, copy_kind) = (bytes.unwrap_or(Transfer::NO_SIZE), copy_kind as u16);
    Transfer {
        bytes,
        address: Maybe::UNKNOWN,
        copy_kind,
        source,
        destination,
        ..Zeroable::zeroed()
    }
}
