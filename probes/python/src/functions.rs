//! Logs calls of Python functions, for `sys.monitoring` and, up to 3.11, as the profile function.
//!
//! A function is named once, and its code object keeps the answer. So its entry and its exit agree
//! whatever its module does to `__name__`, and a reloaded module's functions are named anew.
#![allow(unsafe_op_in_unsafe_fn)]

use std::ffi::{CStr, c_int};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use wakeline_probe::{Event, Kind, Lane, Name, Value, intern, name};

use crate::capi::{self, Object, is_none, none, shared};

/// What a code object keeps: one of these, or its name above `FIRST_NAME`.
const UNSEEN: usize = 0;
const LEFT_OUT: usize = 1;
const FIRST_NAME: usize = 2;

const CALL: c_int = 0;
const RETURN: c_int = 3;
const C_CALL: c_int = 4;

struct Tracer {
    lane: Lane,
    domain: [Value; 1],
    /// Python's function from a code object to its name, or to `None`.
    describe: usize,
    /// `sys.monitoring.DISABLE`.
    disable: usize,
    slot: isize,
    get: unsafe extern "C" fn(Object, isize, &mut usize) -> c_int,
    set: unsafe extern "C" fn(Object, isize, usize) -> c_int,
}

static TRACER: OnceLock<Tracer> = OnceLock::new();
static WAS_CALLED: AtomicBool = AtomicBool::new(false);

/// These were renamed in 3.12.
unsafe fn find<F>(names: [&CStr; 2]) -> Option<F> {
    let addresses = names.into_iter().map(|name| libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()));
    addresses
        .into_iter()
        .find(|address| !address.is_null())
        .map(|address| std::mem::transmute_copy(&address))
}

/// `prepare(describe, disable)` raises if it was called before, as by another interpreter.
pub unsafe fn prepare(arguments: &[Object]) -> Option<Object> {
    let &[describe, disable] = arguments else { return None };
    let request: unsafe extern "C" fn(usize) -> isize =
        find([c"PyUnstable_Eval_RequestCodeExtraIndex", c"_PyEval_RequestCodeExtraIndex"])?;
    let tracer = Tracer {
        lane: Lane::named(name!("Python calls")),
        domain: [name!("Python").into()],
        describe: shared(describe) as usize,
        disable: shared(disable) as usize,
        slot: Some(request(0)).filter(|&slot| slot >= 0)?,
        get: find([c"PyUnstable_Code_GetExtra", c"_PyCode_GetExtra"])?,
        set: find([c"PyUnstable_Code_SetExtra", c"_PyCode_SetExtra"])?,
    };
    TRACER.set(tracer).ok().map(|()| none())
}

impl Tracer {
    #[inline(always)]
    unsafe fn known(&self, code: Object) -> usize {
        let mut known = UNSEEN;
        (self.get)(code, self.slot, &mut known);
        known
    }

    /// An exception other than our own lack of stack is a signal handler's, and the program's to get.
    #[cold]
    unsafe fn learn(&self, code: Object) -> Option<usize> {
        let answer = capi::PyObject_CallFunctionObjArgs(
            self.describe as Object,
            code,
            std::ptr::null::<u8>(),
        );
        let known = if answer.is_null() {
            (capi::PyErr_ExceptionMatches(capi::PyExc_RecursionError) != 0).then_some(LEFT_OUT)?
        } else {
            let name = (!is_none(answer)).then(|| capi::text(answer).map(intern)).flatten();
            capi::Py_DecRef(answer);
            name.map_or(LEFT_OUT, |name| name.0 as usize + FIRST_NAME)
        };
        capi::PyErr_Clear();
        ((self.set)(code, self.slot, known) == 0).then_some(known)
    }

    /// These two give whether the function is traced.
    #[inline(always)]
    unsafe fn enter(&self, code: Object) -> Option<bool> {
        let known =
            Some(self.known(code)).filter(|&known| known != UNSEEN).or_else(|| self.learn(code))?;
        let name = known.checked_sub(FIRST_NAME).map(|name| Name(name as u32));
        Some(
            name.map(|name| self.lane.push(Event::named(Kind::Range, name, &self.domain)))
                .is_some(),
        )
    }

    #[inline(always)]
    unsafe fn leave(&self, code: Object) -> bool {
        (self.known(code) >= FIRST_NAME).then(|| self.lane.pop(&[])).is_some()
    }

    unsafe fn answer(&self, goes_on: bool) -> Object {
        if goes_on { none() } else { shared(self.disable as Object) }
    }
}

/// `enter(code, ...)`. Only some events of `sys.monitoring` can be turned off for one function.
#[inline(always)]
pub unsafe fn enter<const CAN_DISABLE: bool>(arguments: &[Object]) -> Option<Object> {
    let tracer = TRACER.get()?;
    Some(tracer.answer(tracer.enter(*arguments.first()?)? || !CAN_DISABLE))
}

/// `leave(code, ...)`
#[inline(always)]
pub unsafe fn leave<const CAN_DISABLE: bool>(arguments: &[Object]) -> Option<Object> {
    let (tracer, code) = (TRACER.get()?, *arguments.first()?);
    Some(tracer.answer(tracer.leave(code) || !CAN_DISABLE || tracer.known(code) == UNSEEN))
}

unsafe extern "C-unwind" fn on_event(_: Object, frame: Object, event: c_int, _: Object) -> c_int {
    let Some(tracer) = TRACER.get().filter(|_| event == CALL || event == RETURN) else {
        WAS_CALLED.store(event == C_CALL, Relaxed);
        return 0;
    };
    let code = capi::PyFrame_GetCode(frame);
    let outcome = if event == CALL { tracer.enter(code) } else { Some(tracer.leave(code)) };
    capi::Py_DecRef(code);
    if outcome.is_some() { 0 } else { -1 }
}

/// `profile()` becomes this thread's profile function.
pub unsafe fn profile(_: &[Object]) -> Option<Object> {
    capi::PyEval_SetProfile(Some(on_event), std::ptr::null_mut());
    Some(none())
}

/// `is_profiling()` tells whether that function has seen this very call.
pub unsafe fn is_profiling(_: &[Object]) -> Option<Object> {
    Some(capi::PyLong_FromLongLong(WAS_CALLED.swap(false, Relaxed).into()))
}
