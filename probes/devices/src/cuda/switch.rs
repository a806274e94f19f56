//! Has CUPTI trace only while capture is on.
//!
//! Whoever first sees that capture has started turns tracing on, so that the next launch is in it.
//! Only our own thread turns it off, so that the program never waits for that.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::SeqCst};
use std::sync::{Mutex, OnceLock};

use wakeline_probe::{lock, setting, warn};

use super::abi::*;
use super::cupti::Cupti;
use crate::support::is_capturing;

pub struct Switch {
    subscriber: usize,
    is_on: AtomicBool,
    /// Whether CUPTI's buffers come to us.
    has_records: AtomicBool,
    has_driver: AtomicBool,
    /// How often the callbacks were turned off. A call that was under way then is not seen to end.
    pub interruptions: AtomicU32,
    unified_refusal: OnceLock<String>,
    /// The kinds of records that were asked for. It is held during every change.
    kinds: Mutex<Vec<u32>>,
}

fn is_set(key: &str) -> bool {
    setting(key).is_some()
}

impl Switch {
    pub fn new(subscriber: usize, has_records: bool) -> Self {
        let (is_on, has_driver, interruptions, unified_refusal, kinds) = Default::default();
        Self {
            subscriber,
            is_on,
            has_records: has_records.into(),
            has_driver,
            interruptions,
            unified_refusal,
            kinds,
        }
    }

    pub fn is_on(&self) -> bool {
        self.is_on.load(SeqCst)
    }

    pub fn has_records(&self) -> bool {
        self.has_records.load(SeqCst)
    }

    pub fn begin(&self, cupti: &Cupti) {
        for id in [INIT_FINISHED, CONTEXT_CREATED, NODE_CREATED] {
            // SAFETY: here and below, CUPTI gets its own handle, numbers, and an array with its length.
            unsafe { (cupti.enable_callback)(1, self.subscriber, RESOURCE, id) };
        }
        self.set_callbacks(cupti, false);
        self.follow(cupti);
    }

    /// Gives whether it turned tracing off.
    pub fn follow(&self, cupti: &Cupti) -> bool {
        if is_capturing() {
            self.turn_on(cupti);
            return false;
        }
        let mut kinds = lock(&self.kinds);
        // A thread that launches from here on finds it off, and waits for the lock to turn it on.
        if !self.is_on.swap(false, SeqCst) {
            return false;
        } else if is_capturing() {
            self.is_on.store(true, SeqCst);
            return false;
        }
        kinds.drain(..).for_each(|kind| _ = unsafe { (cupti.disable)(kind) });
        self.set_callbacks(cupti, false);
        true
    }

    pub fn turn_on(&self, cupti: &Cupti) {
        let mut kinds = lock(&self.kinds);
        if !self.is_on() {
            self.set_callbacks(cupti, true);
            let wanted = [
                (KERNEL, "kernels", true),
                (COPY, "copies", true),
                (PEER_COPY, "copies between GPUs", true),
                (MEMSET, "memsets", true),
                (SYNC, "waits", true),
                (GRAPH, "whole graphs", setting("cuda-graph-trace") != Some("node")),
                (MEMORY, "memory use", is_set("cuda-memory-usage")),
            ];
            for (kind, what, _) in wanted.into_iter().filter(|kind| kind.2 && self.has_records()) {
                match cupti.check(unsafe { (cupti.enable)(kind) }) {
                    Ok(()) => kinds.push(kind),
                    Err(error) => warn(&format!("CUPTI refuses to trace {what}: {error}")),
                }
            }
            self.is_on.store(true, SeqCst);
        }
        self.add_unified(cupti, &mut kinds);
    }

    /// CUPTI may hold locks of its own in this callback, so it waits for none of ours.
    pub fn driver_has_started(&self, cupti: &Cupti) {
        self.has_driver.store(true, SeqCst);
        if let Ok(mut kinds) = self.kinds.try_lock() {
            self.add_unified(cupti, &mut kinds);
        }
    }

    /// Leaves the records to another user of CUPTI.
    pub fn give_up_records(&self, cupti: &Cupti) {
        let mut kinds = lock(&self.kinds);
        self.has_records.store(false, SeqCst);
        kinds.drain(..).for_each(|kind| _ = unsafe { (cupti.disable)(kind) });
    }

    /// Many machines cannot trace it, which matters only to programs that use it.
    pub fn tell_of_unified(&self) {
        self.unified_refusal.get().into_iter().for_each(|sentence| warn(sentence));
    }

    fn add_unified(&self, cupti: &Cupti, kinds: &mut Vec<u32>) {
        if kinds.contains(&UNIFIED)
            || !(self.is_on() && self.has_records() && self.has_driver.load(SeqCst))
        {
            return;
        }
        kinds.push(UNIFIED);
        let faults =
            [(CPU_FAULT, "cuda-um-cpu-page-faults"), (GPU_FAULT, "cuda-um-gpu-page-faults")];
        let faults: Vec<_> = faults
            .into_iter()
            .filter_map(|(counter, key)| is_set(key).then_some(counter))
            .collect();
        let counters = [TO_DEVICE, TO_HOST, TO_PEER].iter().chain(&faults);
        let mut counters: Vec<_> = counters.map(|&counter| [ALL_DEVICES, counter, 0, 1]).collect();
        let enabled = cupti
            .check(unsafe {
                (cupti.configure_unified)(counters.as_mut_ptr(), counters.len() as u32)
            })
            .and_then(|()| cupti.check(unsafe { (cupti.enable)(UNIFIED) }));
        if let Err(error) = enabled {
            _ = self.unified_refusal.set(format!("CUPTI refuses to trace unified memory: {error}"));
            if !faults.is_empty() {
                self.tell_of_unified();
            }
        }
    }

    fn set_callbacks(&self, cupti: &Cupti, is_on: bool) {
        // The program starts a capture range at any moment, and its very next call belongs to it.
        let is_on = is_on || is_set("trigger");
        for domain in [RUNTIME, DRIVER] {
            let result = unsafe { (cupti.enable_domain)(is_on.into(), self.subscriber, domain) };
            cupti
                .check(result)
                .unwrap_or_else(|error| warn(&format!("CUPTI refuses to trace calls: {error}")));
        }
        self.interruptions.fetch_add((!is_on).into(), SeqCst);
    }
}
