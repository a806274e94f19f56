//! Logs the calls of the runtime and the driver. What one of them calls in turn is part of it.

use std::cell::Cell;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::SeqCst;

use wakeline_probe::{Call, Name, intern, is_on, keeping_errno, setting, trigger, unobserved};

use super::abi::*;
use super::{Tracer, inside};
use crate::calls;
use crate::support::text;

/// These only read a variable, and frameworks call them many times for each launch.
const TRIVIAL: [&str; 14] = [
    "cudaGetDevice",
    "cudaGetDeviceCount",
    "cudaGetLastError",
    "cudaPeekAtLastError",
    "cudaGetErrorName",
    "cudaGetErrorString",
    "cudaDeviceGetAttribute",
    "__cudaPushCallConfiguration",
    "__cudaPopCallConfiguration",
    "cuCtxGetCurrent",
    "cuCtxGetDevice",
    "cuDeviceGet",
    "cuDeviceGetAttribute",
    "cuDevicePrimaryCtxGetState",
];
const MAX_FUNCTIONS: usize = 2048;

#[derive(Clone, Copy)]
struct Function {
    name: Name,
    is_logged: bool,
    has_status: bool,
    launches: bool,
    is_unified: bool,
}

/// The outermost call that a thread is in.
#[derive(Clone, Copy)]
struct Open {
    /// Domain, function and correlation id.
    identity: [u32; 3],
    interruptions: u32,
    call: Option<Call>,
    is_awaited: bool,
    /// Whether it only added a node to a graph that is being captured.
    is_captured: bool,
}

thread_local! {
    static OPEN: Cell<Option<Open>> = const { Cell::new(None) };
}

pub extern "C" fn on_callback(_: usize, domain: u32, id: u32, data: Callback) {
    keeping_errno(|| {
        inside(|tracer| match (domain, id) {
            (DRIVER | RUNTIME, _) if data.site() == ENTER => tracer.enter(domain, id, data),
            (DRIVER | RUNTIME, _) => tracer.leave(domain, id, data),
            (RESOURCE, NODE_CREATED) => {
                OPEN.set(OPEN.get().map(|open| Open { is_captured: true, ..open }))
            }
            (RESOURCE, INIT_FINISHED | CONTEXT_CREATED) => {
                tracer.has_context.fetch_or(id == CONTEXT_CREATED, SeqCst);
                unobserved(|| tracer.switch.driver_has_started(&tracer.cupti));
            }
            _ => {}
        });
    });
}

impl Tracer {
    fn enter(&self, domain: u32, id: u32, data: Callback) {
        let interruptions = self.switch.interruptions.load(SeqCst);
        if OPEN.get().is_some_and(|open| open.interruptions == interruptions) {
            return;
        }
        match (domain, id) {
            (DRIVER, DRIVER_START) | (RUNTIME, RUNTIME_START) => trigger("cudaProfilerApi", true),
            // The program may be ended as soon as capture is.
            (DRIVER, DRIVER_STOP) | (RUNTIME, RUNTIME_STOP) => {
                unobserved(|| self.flush(0));
                trigger("cudaProfilerApi", false);
            }
            (RUNTIME, RUNTIME_RESET) => unobserved(|| self.flush(0)),
            _ => {}
        }
        let (correlation, is_on) = (data.correlation(), is_on());
        let identity = [domain, id, correlation];
        let mut open =
            Open { identity, interruptions, call: None, is_awaited: false, is_captured: false };
        self.gaps.note(correlation, is_on);
        if is_on {
            if !self.switch.is_on() {
                unobserved(|| self.switch.turn_on(&self.cupti));
            }
            let function = self.function(domain, id, data);
            if function.is_unified {
                self.switch.tell_of_unified();
            }
            open.is_awaited = function.launches && self.switch.has_records();
            if open.is_awaited {
                self.launches.expect(correlation);
            }
            open.call = function
                .is_logged
                .then(|| calls::enter(function.name, correlation, function.launches));
        }
        OPEN.set(Some(open));
    }

    fn leave(&self, domain: u32, id: u32, data: Callback) {
        let correlation = data.correlation();
        let Some(open) = OPEN.get().filter(|open| open.identity == [domain, id, correlation])
        else {
            return;
        };
        OPEN.set(None);
        let Some(call) = open.call else { return };
        // SAFETY: on exit, it points to what the function returns.
        let result = unsafe { data.result().as_ref() }.copied();
        call.leave(&[
            correlation.into(),
            result.filter(|_| self.function(domain, id, data).has_status).into(),
        ]);
        if open.is_awaited && (open.is_captured || result != Some(0)) {
            self.launches.settle(correlation);
        }
    }

    fn function(&self, domain: u32, id: u32, data: Callback) -> Function {
        static KNOWN: [[OnceLock<Function>; MAX_FUNCTIONS]; 2] =
            [const { [const { OnceLock::new() }; MAX_FUNCTIONS] }; 2];
        let describe = || {
            let mut versioned = std::ptr::null();
            // SAFETY: both are constant strings, or null.
            let (versioned, plain) = unsafe {
                (self.cupti.callback_name)(domain, id, &mut versioned);
                (text(versioned), str::from_utf8(text(data.name())).unwrap_or_default())
            };
            Function {
                // Nsight Systems has `cudaMalloc_v3020` too.
                name: intern(if versioned.is_empty() { plain.as_bytes() } else { versioned }),
                is_logged: !TRIVIAL.contains(&plain) || setting("cuda-trace-all-apis").is_some(),
                has_status: !["cudaGetError", "cudaCreateChannelDesc"]
                    .iter()
                    .any(|start| plain.starts_with(start)),
                launches: calls::launches(plain),
                is_unified: plain.ends_with("llocManaged"),
            }
        };
        let known = KNOWN[usize::from(domain == RUNTIME)].get(id as usize);
        known.map_or_else(describe, |known| *known.get_or_init(describe))
    }
}
