//! CUDA, through CUPTI. The driver loads us while it starts.
//!
//! Calls are logged by callbacks as they happen. What the GPUs did comes later, in buffers that a
//! thread of ours asks for.

mod abi;
mod activity;
mod calls;
mod cupti;
mod devices;
mod gaps;
mod places;
mod rivals;
mod search;
mod switch;

use std::cell::Cell;
use std::ffi::c_int;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Mutex, Once, OnceLock};
use std::time::{Duration, Instant};

use cupti::{Cupti, Driver};
use switch::Switch;
use wakeline_probe::{lock, setting, traces, unobserved, warn};

use crate::launches::Launches;
use crate::support::{self, property};

/// As `cuptiGetVersion` numbers CUDA 11.8 and 14.
const OLDEST: u32 = 18;
const FIRST_UNKNOWN: u32 = 140_000;
/// How soon we notice that the recorder has started or stopped capture.
const TICK: Duration = Duration::from_millis(10);

struct Tracer {
    cupti: Cupti,
    switch: Switch,
    launches: Launches,
    gaps: gaps::Gaps,
    /// Whether the program has a context, so that its devices are worth naming.
    has_context: AtomicBool,
    /// Whether the program is exiting. Our thread holds this while it is in CUPTI.
    has_ended: Mutex<bool>,
}

static TRACER: OnceLock<Tracer> = OnceLock::new();
/// A child of `fork` cannot use its parent's CUDA, and has copies of its buffers and locks.
static IS_CHILD: AtomicBool = AtomicBool::new(false);

thread_local! {
    static IS_INSIDE: Cell<bool> = const { Cell::new(false) };
}

fn tracer() -> Option<&'static Tracer> {
    TRACER.get().filter(|_| !IS_CHILD.load(SeqCst))
}

/// Does nothing on a thread that is in here already: it makes calls of our own, or a signal's
/// handler has interrupted it.
fn inside(work: impl FnOnce(&'static Tracer)) {
    if let Some(tracer) = tracer()
        && !IS_INSIDE.replace(true)
    {
        work(tracer);
        IS_INSIDE.set(false);
    }
}

/// The driver goes on whatever becomes of us.
#[unsafe(no_mangle)]
extern "C" fn InitializeInjection() -> c_int {
    static HAS_TRIED: AtomicBool = AtomicBool::new(false);
    if traces("cuda") && !HAS_TRIED.swap(true, SeqCst) {
        unobserved(start).unwrap_or_else(|cause| warn(&format!("CUDA is not traced: {cause}")));
    }
    1
}

fn start() -> Result<(), String> {
    let driver = Driver::held().and_then(|driver| driver.cuda());
    if let Some((major, minor)) = driver {
        property("CUDA version of the driver", &format!("{major}.{minor}"));
    }
    let (library, path) = search::find(driver.map(|(major, _)| major))?;
    let remedy = "name the CUPTI of the program's CUDA, 11.8 or later, with --cupti";
    let cupti =
        Cupti::find(library).map_err(|missing| format!("{path:?} lacks {missing}; {remedy}"))?;
    let refusal = |error| format!("{path:?} does not start with this driver ({error}); {remedy}");
    let (mut version, mut subscriber) = (0, 0);
    // SAFETY: here and below, CUPTI gets locals, and functions that are never unloaded.
    cupti.check(unsafe { (cupti.version)(&mut version) }).map_err(refusal)?;
    property("CUPTI version", &version.to_string());
    if version < OLDEST {
        return Err(format!("{path:?} is too old; {remedy}"));
    }
    match unsafe { (cupti.subscribe)(&mut subscriber, Some(calls::on_callback), 0) } {
        abi::SECOND_SUBSCRIBER | abi::LIMIT_REACHED => return Err(rivals::holder()),
        result => cupti.check(result).map_err(refusal)?,
    }
    let has_records = match version {
        FIRST_UNKNOWN.. => Err("its records are newer than this wakeline".into()),
        _ => activity::register(&cupti),
    };
    if let Err(cause) = &has_records {
        warn(&format!("only CUDA's calls are traced, and no GPU work, with {path:?}: {cause}"));
    }
    let tracer = TRACER.get_or_init(|| Tracer {
        cupti,
        switch: Switch::new(subscriber, has_records.is_ok()),
        launches: Launches::new(),
        gaps: gaps::Gaps::default(),
        has_context: false.into(),
        has_ended: false.into(),
    });
    unsafe { libc::pthread_atfork(None, None, Some(in_child)) };
    inside(|tracer| tracer.switch.begin(&tracer.cupti));
    rivals::watch(&tracer.cupti);
    // Last, so that it runs before the handlers that CUPTI has registered.
    unsafe { libc::atexit(at_exit) };
    if let Err(error) = support::spawn("wakeline-cuda", || inside(Tracer::attend)) {
        warn(&format!(
            "GPU work is collected only as buffers fill, as no thread could be started: {error}"
        ));
    }
    Ok(())
}

extern "C" fn in_child() {
    IS_CHILD.store(true, SeqCst);
}

/// It does not wait for the GPU, where a kernel may hang.
extern "C" fn at_exit() {
    unobserved(|| {
        inside(|tracer| {
            *lock(&tracer.has_ended) = true;
            tracer.flush(abi::FORCED);
            tracer.describe_devices();
        });
    });
}

impl Tracer {
    fn attend(&'static self) {
        let milliseconds = setting("cuda-flush-interval").and_then(|text| text.parse().ok());
        let interval = milliseconds.filter(|&count| count > 0).map(Duration::from_millis);
        let mut flushed = Instant::now();
        loop {
            std::thread::sleep(interval.map_or(TICK, |interval| interval.min(TICK)));
            let has_ended = lock(&self.has_ended);
            if *has_ended {
                return;
            }
            let has_stopped = self.switch.follow(&self.cupti);
            self.describe_devices();
            if has_stopped || interval.is_some_and(|interval| flushed.elapsed() >= interval) {
                self.flush(0);
                flushed = Instant::now();
            }
        }
    }

    /// Unless it is forced, a buffer stays with CUPTI while any of its work is unfinished.
    fn flush(&self, flags: u32) {
        if self.switch.has_records() {
            // SAFETY: the buffers' callbacks are registered.
            unsafe { (self.cupti.flush)(flags) };
            activity::count_dropped(&self.cupti, 0, 0);
        }
    }

    fn describe_devices(&self) {
        static ONCE: Once = Once::new();
        if self.has_context.load(SeqCst) {
            ONCE.call_once(devices::describe);
        }
    }
}
