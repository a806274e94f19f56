//! Opens a ring for each CPU, within the memory that this user may lock.
//!
//! The events are the recorder's own, and off. The program inherits them, and its `exec` turns them
//! on, so no instruction, thread or child is missed.

use std::io;

use rustix::process::{Resource, getrlimit};
use wakeline_pool::perf::{Attributes, EXCLUDE_HYPERVISOR, EXCLUDE_KERNEL, SOFTWARE};

use super::{Backtrace, Sampling};
use crate::Job;
use crate::perf::{self, Ring};

const CPU_CLOCK: u64 = 0;
const DUMMY: u64 = 9;
/// Disabled, inherit, comm, enable_on_exec, task, watermark, sample_id_all, comm_exec, use_clockid.
const FOLLOWS: u64 =
    1 | 1 << 1 | 1 << 9 | 1 << 12 | 1 << 13 | 1 << 14 | 1 << 18 | 1 << 24 | 1 << 25;
/// mmap, mmap2.
const MAPPINGS: u64 = 1 << 8 | 1 << 23;
const SWITCHES: u64 = 1 << 26;
/// Ids, time, CPU, user registers, user stack.
const SAMPLE_FIELDS: u64 = 1 << 1 | 1 << 2 | 1 << 7 | 1 << 12 | 1 << 13;
const REGISTERS: u64 = if cfg!(target_arch = "x86_64") { 0b111 << 6 } else { 0b1111 << 29 };

const MAX_STACK_BYTES: usize = 32 << 10;
const MIN_RING_BYTES: usize = 16 << 10;
const USUAL_RING_BYTES: usize = 512 << 10;
/// Of all rings. Clearing them delays the program's start.
const MAX_BYTES: usize = 32 << 20;

pub struct Rings {
    pub all: Vec<Ring>,
    /// How much of a stack is copied on the CPUs that the program is bound to.
    pub stack_bytes: usize,
    pub sees_kernel: bool,
}

/// A ring holds 80 ms of samples, as a busy node may keep its reader waiting.
fn samples_per_ring(sampling: Sampling) -> usize {
    (sampling.hz.unwrap_or(0) as usize * 2 / 25).max(16)
}

fn stack_bytes(sampling: Sampling, ring_bytes: usize) -> usize {
    match sampling.backtrace {
        Backtrace::None => 0,
        _ => (ring_bytes / samples_per_ring(sampling)).clamp(1024, MAX_STACK_BYTES) & !7,
    }
}

/// A process has its own limit, and the ranks on a node share their user's allowance.
fn lockable_bytes(job: Option<Job>, cpus: usize) -> usize {
    let allowance = std::fs::read_to_string("/proc/sys/kernel/perf_event_mlock_kb");
    let allowance = allowance.ok().and_then(|text| text.trim().parse().ok()).unwrap_or(516usize);
    let ranks = job.map_or(1, |job| job.size.map_or(cpus, |size| size as usize)).clamp(1, cpus);
    let own = getrlimit(Resource::Memlock).current.unwrap_or(u64::MAX) as usize;
    own.saturating_add((allowance << 10).saturating_mul(cpus) / ranks).min(MAX_BYTES)
}

fn attributes(sampling: Sampling, ring_bytes: usize, sees_kernel: bool) -> Attributes {
    let when = |is_wanted: bool, bits: u64| if is_wanted { bits } else { 0 };
    Attributes {
        class: SOFTWARE,
        config: if sampling.hz.is_some() { CPU_CLOCK } else { DUMMY },
        period: sampling.period_ns().unwrap_or(1),
        sample_fields: SAMPLE_FIELDS,
        flags: FOLLOWS
            | EXCLUDE_HYPERVISOR
            | when(!sees_kernel, EXCLUDE_KERNEL)
            | when(sampling.hz.is_some(), MAPPINGS)
            | when(sampling.has_switches, SWITCHES),
        wakeup_bytes: ring_bytes as u32 / 4,
        registers: REGISTERS,
        stack_bytes: stack_bytes(sampling, ring_bytes) as u32,
        clock: libc::CLOCK_MONOTONIC,
        ..Attributes::default()
    }
}

pub fn open(sampling: Sampling, job: Option<Job>) -> io::Result<Rings> {
    let try_out = |sees_kernel| perf::open(&attributes(sampling, 0, sees_kernel), None).map(drop);
    let sees_kernel = try_out(true).is_ok() || try_out(false).map(|()| false)?;

    let ((bound, allowed), page) = (perf::cpus(), perf::page_bytes());
    let least = MIN_RING_BYTES.max(page);
    let others = allowed.len().saturating_sub(bound.len()) * (least + page);
    let room = lockable_bytes(job, allowed.len().max(1)).saturating_sub(others);
    let room = (room / bound.len().max(1)).saturating_sub(page);
    let wanted = match sampling.hz {
        Some(_) if sampling.backtrace != Backtrace::None => {
            (samples_per_ring(sampling) * MAX_STACK_BYTES).next_power_of_two()
        }
        _ => USUAL_RING_BYTES,
    };
    let mut bytes = 1 << wanted.min(room).max(least).ilog2();
    loop {
        let ring = |cpu: &u32| {
            let bytes = if bound.contains(cpu) { bytes } else { least };
            Ring::map(perf::open(&attributes(sampling, bytes, sees_kernel), Some(*cpu))?, bytes)
        };
        match allowed.iter().map(ring).collect() {
            Ok(all) => {
                return Ok(Rings { all, stack_bytes: stack_bytes(sampling, bytes), sees_kernel });
            }
            // Other programs of this user may hold the allowance.
            Err(_) if bytes > least => bytes /= 2,
            Err(error) if error.raw_os_error() == Some(libc::EPERM) => {
                return Err(io::Error::other("too little memory may be locked, see `ulimit -l`"));
            }
            Err(error) => return Err(error),
        }
    }
}
