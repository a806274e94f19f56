//! Turns CUPTI's buffers into events, with the numbers that Nsight Systems exports.

use std::ptr::null;

use wakeline_probe::{Event, Kind, Name, Value, intern, lose, monotonic_ns, span_ns, unobserved};

use super::abi::*;
use super::cupti::Cupti;
use super::{Tracer, tracer};
use crate::launches::DROPPED;
use crate::objects;
use crate::support::text;

/// About a thousand kernels. One that hangs holds back all the others in its buffer.
const BUFFER_BYTES: usize = 256 << 10;
/// The kinds of copy that stand for migrations.
const MIGRATIONS: [(u32, u8); 3] = [(TO_DEVICE, 11), (TO_HOST, 12), (TO_PEER, 13)];

pub fn register(cupti: &Cupti) -> Result<(), String> {
    extern "C" fn clock() -> u64 {
        monotonic_ns()
    }
    // SAFETY: the functions are never unloaded.
    unsafe {
        cupti.check((cupti.set_clock)(Some(clock)))?;
        cupti.check((cupti.set_buffers)(Some(on_request), Some(on_buffer)))
    }
}

/// Without memory, CUPTI drops records and counts them.
extern "C" fn on_request(buffer: &mut *mut u8, size: &mut usize, most_records: &mut usize) {
    // SAFETY: it only allocates.
    *buffer = unsafe { libc::malloc(BUFFER_BYTES) }.cast();
    (*size, *most_records) = (if buffer.is_null() { 0 } else { BUFFER_BYTES }, 0);
}

extern "C" fn on_buffer(context: usize, stream: u32, buffer: *mut u8, _: usize, filled: usize) {
    let Some(tracer) = tracer() else { return };
    let mut record = Record(null());
    // SAFETY: the buffer is one of ours, which CUPTI has filled that far and is done with.
    unobserved(|| unsafe {
        while filled > 0 && (tracer.cupti.next_record)(buffer, filled, &mut record) == 0 {
            tracer.add(record);
        }
        libc::free(buffer.cast());
        count_dropped(&tracer.cupti, context, stream);
    });
}

pub fn count_dropped(cupti: &Cupti, context: usize, stream: u32) {
    let mut count = 0;
    // SAFETY: it fills in the number.
    unsafe { (cupti.dropped)(context, stream, &mut count) };
    lose(DROPPED, count as i64);
}

/// Exports count the kinds from 0, and have the unknown one last.
fn memory_kind(kind: impl Into<u32>) -> Value {
    let kind = kind.into();
    (if (PAGEABLE..=MANAGED_STATIC).contains(&kind) { kind - PAGEABLE } else { MANAGED_STATIC })
        .into()
}

impl Tracer {
    fn add(&self, record: Record) {
        /// Logs work on a stream.
        macro_rules! work {
            ($kind:ident, $name:expr, $it:ident, $($value:expr),*) => {{
                let values = values![$it.device(), $it.context(), $it.stream(), $it.correlation(), $($value),*];
                self.log(Event::named(Kind::$kind, $name, values), $it.correlation(), ($it.start(), $it.end()));
            }};
        }
        macro_rules! copy {
            ($it:ident) => {{
                let (from, to) = (memory_kind($it.source()), memory_kind($it.destination()));
                work!(Copy, Name::EMPTY, $it, $it.node(), $it.bytes(), $it.direction(), from, to)
            }};
        }
        match record.kind() {
            KERNEL => {
                let it = Kernel(record.0);
                // SAFETY: CUPTI keeps its names until the record has been read.
                let name = intern(unsafe { text(it.name()) });
                work!(
                    Kernel,
                    name,
                    it,
                    it.node(),
                    it.grid_x(),
                    it.grid_y(),
                    it.grid_z(),
                    it.block_x(),
                    it.block_y(),
                    it.block_z(),
                    it.static_shared(),
                    it.dynamic_shared(),
                    it.local(),
                    it.registers()
                );
            }
            COPY => {
                let it = Memcpy(record.0);
                copy!(it);
            }
            PEER_COPY => {
                let it = PeerCopy(record.0);
                copy!(it);
            }
            MEMSET => {
                let it = Memset(record.0);
                work!(Memset, Name::EMPTY, it, it.node(), it.bytes(), 0, memory_kind(it.memory()));
            }
            GRAPH => {
                // CUPTI gives one number, that of the graph as it was launched.
                let it = Graph(record.0);
                work!(Graph, Name::EMPTY, it, it.graph(), it.graph());
            }
            SYNC => {
                let it = Wait(record.0);
                let id = it.correlation();
                self.log(
                    Event::named(Kind::Sync, Name::EMPTY, values![id]),
                    id,
                    (it.start(), it.end()),
                );
            }
            MEMORY => self.add_allocation(Memory(record.0)),
            UNIFIED => self.add_unified(Unified(record.0)),
            _ => {}
        }
    }

    fn add_allocation(&self, it: Memory) {
        if ![PAGEABLE, PINNED].contains(&it.memory()) {
            let values = values![it.device(), it.address(), it.bytes(), it.operation() == RELEASE];
            self.log(
                Event::named(Kind::Allocation, Name::EMPTY, values),
                it.correlation(),
                (it.time(), it.time()),
            );
        }
    }

    fn add_unified(&self, it: Unified) {
        let (counter, instant) = (it.counter(), (it.start(), it.start()));
        if let Some(&(_, direction)) = MIGRATIONS.iter().find(|(known, _)| *known == counter) {
            let device = if counter == TO_DEVICE { it.destination() } else { it.source() };
            let managed = memory_kind(MANAGED);
            let values =
                values![device, 0, 0, 0, 0, it.value(), direction, managed, managed, it.address()];
            self.log(Event::named(Kind::Copy, Name::EMPTY, values), 0, (it.start(), it.end()));
        } else if counter == GPU_FAULT {
            let values = values![it.source(), it.address(), it.value()];
            self.log(Event::named(Kind::PageFault, Name::EMPTY, values), 0, instant);
        } else if counter == CPU_FAULT {
            let values = values![Value::Unknown, it.address(), 1];
            self.log(Event::named(Kind::PageFault, instruction(it.value()), values), 0, instant);
        }
    }

    fn log(&self, event: Event<'_>, id: u32, (start, end): (u64, u64)) {
        let is_awaited = self.launches.is_awaited(id);
        if !is_awaited && id != 0 && self.gaps.hold(id) {
            return;
        }
        // It has not ended, or the GPU had no room for its times. A launch is counted already.
        if start == 0 || end < start {
            return lose(DROPPED, (!is_awaited).into());
        }
        span_ns(event, (start, end));
        if is_awaited && !matches!(event.kind, Kind::Sync | Kind::Allocation) {
            self.launches.settle(id);
        }
    }
}

/// As a file and an offset. `dladdr` would wait for a thread that loads a library, which may itself
/// be waiting for CUPTI.
fn instruction(address: u64) -> Name {
    let mut name = format!("{address:#x}");
    objects::each(|object| {
        if object.holds(address as usize) {
            name = format!("{}+{:#x}", objects::shown(object.path()), address - object.0.dlpi_addr);
        }
    });
    intern(name.as_bytes())
}
