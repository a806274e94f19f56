//! HIP and ROCTx, through rocprofiler-sdk. All comes by callbacks, so a kill loses only what has
//! not finished.

mod abi;
mod host;
mod work;

use std::collections::BTreeMap;
use std::ffi::c_char;
use std::sync::OnceLock;

use abi::*;
use wakeline_probe::{Event, Kind, define, intern, keeping_errno, traces, warn};

use crate::objects::{self, file_name};
use crate::support::{Library, text};

/// As the SDK numbers its versions 0.4, of ROCm 6.2, to 1.
const VERSIONS: std::ops::Range<u32> = 400..20_000;
/// Of an agent, as far as we read it.
const AGENT_BYTES: usize = 272;

/// It is passed by value. Version 1 has put a word after `external`.
#[repr(C)]
pub struct Passed {
    context_and_thread: [u64; 2],
    correlation: u64,
    external: u64,
    rest: [u64; 4],
}

#[derive(Clone, Copy)]
struct Record {
    correlation: u32,
    kind: u32,
    operation: u32,
    phase: u32,
    payload: *const u8,
}

type OnAgents = extern "C" fn(u32, *const Agent, usize, &mut BTreeMap<u64, u32>) -> u32;

functions! {
    struct Sdk {
        create = "rocprofiler_create_context"(&mut u64);
        subscribe = "rocprofiler_configure_callback_tracing_service"(u64, u32, usize, usize, extern "C" fn(Passed, &mut u64), usize);
        start = "rocprofiler_start_context"(u64);
        name = "rocprofiler_query_callback_tracing_kind_operation_name"(u32, u32, &mut *const c_char, &mut u64);
        agents = "rocprofiler_query_available_agents"(u32, OnAgents, usize, &mut BTreeMap<u64, u32>);
    }
}

struct Tracer {
    sdk: Sdk,
    /// By agent, its place among the host's GPUs.
    gpus: BTreeMap<u64, u32>,
    /// The SDK's clock also counts the time that the machine has slept.
    slept_ns: u64,
}

static TRACER: OnceLock<Tracer> = OnceLock::new();

#[repr(C)]
struct Tool {
    size: usize,
    initialize: extern "C" fn() -> i32,
    finalize: Option<extern "C" fn()>,
    data: usize,
}

#[unsafe(no_mangle)]
extern "C" fn rocprofiler_configure(version: u32) -> Option<&'static Tool> {
    static TOOL: Tool = Tool { size: size_of::<Tool>(), initialize, finalize: None, data: 0 };
    if traces("hip") && !VERSIONS.contains(&version) {
        let (major, minor) = (version / 10_000, version / 100 % 100);
        warn(&format!(
            "HIP is not traced: rocprofiler-sdk {major}.{minor} is none of 0.4 to 1, from ROCm 6.2 to 7"
        ));
    }
    (traces("hip") && VERSIONS.contains(&version)).then_some(&TOOL)
}

extern "C" fn initialize() -> i32 {
    start().map_err(|cause| warn(&format!("HIP is not traced: {cause}"))).map_or(-1, |()| 0)
}

fn start() -> Result<(), String> {
    let path = objects::paths()
        .into_iter()
        .find(|path| file_name(path).starts_with("librocprofiler-sdk.so"));
    let library =
        path.and_then(|path| Library::held(&path)).ok_or("librocprofiler-sdk.so is not loaded")?;
    let sdk = Sdk::find(library).map_err(|missing| format!("rocprofiler-sdk lacks {missing}"))?;
    let check = |status| {
        (status == 0).then_some(()).ok_or(format!("rocprofiler-sdk refuses with status {status}"))
    };
    let (mut context, mut gpus) = (0, BTreeMap::new());
    // SAFETY: the SDK gets locals, and functions that are never unloaded.
    unsafe {
        check((sdk.agents)(1, on_agents, AGENT_BYTES, &mut gpus))?;
        check((sdk.create)(&mut context))?;
        for kind in [CALLS, MARKERS, MARKER_NAMES, CODE, KERNELS, COPIES] {
            check((sdk.subscribe)(context, kind, 0, 0, on_record, 0))?;
        }
        let tracer = TRACER.get_or_init(|| Tracer { sdk, gpus, slept_ns: work::slept_ns() });
        check((tracer.sdk.start)(context))
    }
}

extern "C" fn on_agents(
    _: u32,
    agents: *const Agent,
    count: usize,
    gpus: &mut BTreeMap<u64, u32>,
) -> u32 {
    // SAFETY: the SDK's array, and its strings.
    let all = (0..count).map(|at| unsafe { agents.add(at).read() });
    for (ordinal, agent) in (0u32..).zip(all.filter(|agent| agent.kind() == GPU)) {
        gpus.insert(agent.id(), ordinal);
        let place = agent.location();
        let bus = format!(
            "{:04x}:{:02x}:{:02x}.{}",
            agent.domain(),
            place >> 8 & 255,
            place >> 3 & 31,
            place & 7
        );
        let values = [ordinal.into(), None::<u32>.into(), intern(bus.as_bytes()).into()];
        define(Event::with_text(Kind::Gpu, unsafe { text(agent.name()) }, &values));
    }
    0
}

/// `kept` lasts from a call's entry to its exit, and from a launch to the end of its work.
extern "C" fn on_record(passed: Passed, kept: &mut u64) {
    let Some(tracer) = TRACER.get() else { return };
    // The version's number does not tell builds between releases apart. But where the newer layout
    // has the kind, the older has the phase, which is less than any of our kinds.
    let rest = &passed.rest[usize::from(passed.rest[1] as u32 >= CALLS)..];
    let (kind, operation, phase) = (rest[0] as u32, (rest[0] >> 32) as u32, rest[1] as u32);
    let payload = rest[2] as *const u8;
    let record = Record { correlation: passed.correlation as u32, kind, operation, phase, payload };
    keeping_errno(|| match kind {
        CALLS => tracer.call(record),
        MARKERS | MARKER_NAMES => tracer.marker(record),
        CODE if operation == KERNEL_SYMBOL => work::register(record),
        KERNELS => tracer.kernel(record, kept),
        COPIES => tracer.copy(record, kept),
        _ => {}
    });
}
