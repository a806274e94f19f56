//! Other users of CUPTI in the process, such as PyTorch's profiler.
//!
//! CUPTI refuses a second subscriber. But it lets anyone replace the clock and the taker of its
//! buffers, without a word to the first, so we watch for that.

use std::path::PathBuf;
use std::sync::OnceLock;

use wakeline_probe::{unobserved, warn};

use super::cupti::{Clock, Cupti, OnBuffer, OnCall, OnRequest};
use super::{abi, inside};
use crate::objects::{self, Slot};
use crate::support::Library;

const WATCHED: [&str; 3] =
    ["cuptiSubscribe", "cuptiActivityRegisterCallbacks", "cuptiActivityRegisterTimestampCallback"];

/// CUPTI's own functions, and the names of the objects that call them.
static RIVALS: OnceLock<(&Cupti, String)> = OnceLock::new();

/// Each with an index into [`WATCHED`].
fn slots() -> Vec<(PathBuf, usize, Slot)> {
    let mut found = Vec::new();
    objects::each(|object| {
        object.imports(|name, slot| {
            let index = WATCHED.iter().position(|watched| watched.as_bytes() == name);
            found.extend(index.map(|index| (object.path().into(), index, slot)));
        });
    });
    found
}

fn names(slots: &[(PathBuf, usize, Slot)]) -> String {
    let mut names: Vec<_> = slots.iter().map(|(path, ..)| objects::shown(path)).collect();
    names.dedup();
    names.join(" or ")
}

/// Why we were refused.
pub fn holder() -> String {
    let who = match &*names(&slots()) {
        "" => "another profiler or a debugger".into(),
        names => format!("the profiler in {names}"),
    };
    format!(
        "{who} holds CUPTI, which serves one tool at a time; turn that one off to get CUDA's calls and GPU work"
    )
}

pub fn watch(cupti: &'static Cupti) {
    let slots = slots();
    RIVALS.get_or_init(|| (cupti, names(&slots)));
    let real = [cupti.subscribe as usize, cupti.set_buffers as usize, cupti.set_clock as usize];
    let ours = [subscribe as *const (), set_buffers as *const (), set_clock as *const ()];
    for (path, index, slot) in slots {
        // This waits until the object is relocated, and keeps it loaded.
        let Some(object) = Library::held(&path) else { continue };
        // SAFETY: each of ours has the type of the function that it passes the call on to.
        unsafe {
            if object.get(WATCHED[index]) == Some(real[index]) {
                slot.set(ours[index] as usize);
            }
        }
    }
}

extern "C" fn subscribe(handle: *mut usize, callback: Option<OnCall>, data: usize) -> u32 {
    let (cupti, who) = RIVALS.wait();
    // SAFETY: here and below, the caller's arguments.
    let result = unsafe { (cupti.subscribe)(handle, callback, data) };
    if result != 0 {
        warn(&format!(
            "wakeline holds CUPTI, which serves one tool at a time, so the profiler in {who} was refused \
             and may show no GPU work; leave cuda out of --trace to let it run"
        ));
    }
    result
}

extern "C" fn set_buffers(request: Option<OnRequest>, done: Option<OnBuffer>) -> u32 {
    unsafe { (hand_over().set_buffers)(request, done) }
}

extern "C" fn set_clock(clock: Option<Clock>) -> u32 {
    unsafe { (hand_over().set_clock)(clock) }
}

/// Takes what is ours while it still has our times.
fn hand_over() -> &'static Cupti {
    let (cupti, who) = RIVALS.wait();
    unobserved(|| {
        inside(|tracer| {
            if tracer.switch.has_records() {
                tracer.switch.give_up_records(cupti);
                unsafe { (cupti.flush)(abi::FORCED) };
                warn(&format!(
                    "the profiler in {who} took over CUPTI's records, so from then on CUDA's calls are \
                     recorded but no GPU work; turn that profiler off to get both"
                ));
            }
        });
    });
    cupti
}
