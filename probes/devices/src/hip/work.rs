//! Kernels and copies, with the numbers that the reader of rocprofv3's files gives them.

use std::collections::BTreeMap;
use std::sync::Mutex;

use wakeline_probe::{Event, Kind, Name, Value, intern, is_on, lock, lose, monotonic_ns, span_ns};

use super::abi::*;
use super::{Record, Tracer};
use crate::launches::{DROPPED, UNDELIVERED};
use crate::support::text;

/// By id: the name, and the registers.
static KERNELS: Mutex<BTreeMap<u64, (Name, u32)>> = Mutex::new(BTreeMap::new());

pub fn slept_ns() -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is valid.
    unsafe { libc::clock_gettime(libc::CLOCK_BOOTTIME, &mut time) };
    (time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64).saturating_sub(monotonic_ns())
}

/// A kernel is not forgotten when it is unloaded, as word of its end may still be on its way.
pub fn register(record: Record) {
    if record.phase == ENTER {
        let symbol = Symbol(record.payload);
        // SAFETY: the SDK's string.
        let name = unsafe { text(symbol.name()) };
        // The symbol is that of the kernel's descriptor.
        let name = intern(name.strip_suffix(b".kd").unwrap_or(name));
        lock(&KERNELS).insert(symbol.id(), (name, symbol.registers()));
    }
}

impl Tracer {
    pub fn kernel(&self, record: Record, is_wanted: &mut u64) {
        if (record.operation, record.phase) == (ENQUEUE, ENTER) {
            *is_wanted = is_on().into();
            lose(UNDELIVERED, *is_wanted as i64);
        }
        if record.operation != COMPLETE || *is_wanted == 0 {
            return;
        }
        let it = Dispatch(record.payload);
        let (name, registers) = lock(&KERNELS).get(&it.kernel()).copied().unzip();
        let (threads, workgroup) = (it.grid(), it.workgroup());
        let grid: [_; 3] =
            std::array::from_fn(|axis| threads[axis].div_ceil(workgroup[axis].max(1)));
        let values = values![
            self.gpus.get(&it.agent()).copied(),
            0,
            it.queue(),
            record.correlation,
            0,
            grid[0],
            grid[1],
            grid[2],
            workgroup[0],
            workgroup[1],
            workgroup[2],
            it.shared_bytes(),
            Value::Unknown,
            Value::Unknown,
            registers
        ];
        self.log(
            Event::named(Kind::Kernel, name.unwrap_or_default(), values),
            it.start(),
            it.end(),
        );
        lose(UNDELIVERED, -1);
    }

    pub fn copy(&self, record: Record, is_wanted: &mut u64) {
        let it = Transfer(record.payload);
        if record.phase == ENTER {
            *is_wanted = is_on().into();
        } else if *is_wanted != 0 {
            let (direction, agent) = match record.operation {
                TO_DEVICE => (1, it.destination()),
                TO_HOST => (2, it.source()),
                ON_DEVICE => (8, it.source()),
                // No GPU has a part in it.
                _ => return,
            };
            let bytes = (it.size() >= 48).then(|| it.bytes());
            lose("no_size", bytes.is_none().into());
            let values = values![
                self.gpus.get(&agent).copied(),
                0,
                0,
                record.correlation,
                0,
                bytes,
                direction
            ];
            self.log(Event::named(Kind::Copy, Name::EMPTY, values), it.start(), it.end());
        }
    }

    fn log(&self, event: Event<'_>, start: u64, end: u64) {
        match self.slept_ns < start && start <= end {
            true => span_ns(event, (start - self.slept_ns, end - self.slept_ns)),
            false => lose(DROPPED, 1),
        }
    }
}
