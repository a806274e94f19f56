//! A thread's block, and the writing of one record.

use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, compiler_fence};

use wakeline_pool::{Cursor, Entry, Label, MAX_VALUES, Name, Op, Owner, Value};
use wakeline_probe::sys::Waiting;
use wakeline_probe::{Event, Kind, keeping_errno};

use crate::counters::Counters;
use crate::lanes::Lanes;
use crate::{gate, process};

/// It begins as all zero.
#[repr(C)]
pub struct Thread {
    /// Set while `state` is in use, which a signal handler must then leave alone.
    is_busy: AtomicBool,
    is_hidden: AtomicBool,
    was_hidden: AtomicBool,
    state: State,
}

wakeline_probe::thread_memory!(wakeline_thread: Thread);

pub struct State {
    pub cursor: Cursor,
    /// 0 until the recorder has been told of the thread.
    tid: u32,
    waiting: Waiting,
    pub lanes: Lanes,
    counters: Counters,
}

#[inline(always)]
pub fn is_hidden() -> &'static AtomicBool {
    // SAFETY: it lasts as long as the thread, and no caller hands it to another.
    unsafe { &(*wakeline_thread()).is_hidden }
}

/// `None` in a signal handler that has interrupted us.
#[inline(always)]
pub fn with<T>(act: impl FnOnce(&mut State) -> T) -> Option<T> {
    let thread = wakeline_thread();
    // SAFETY: only this thread gets here, and the flag keeps it from doing so twice at once.
    unsafe {
        let is_busy = &(*thread).is_busy;
        if is_busy.load(Relaxed) {
            return None;
        }
        is_busy.store(true, Relaxed);
        compiler_fence(SeqCst);
        let outcome = act(&mut (*thread).state);
        compiler_fence(SeqCst);
        is_busy.store(false, Relaxed);
        Some(outcome)
    }
}

#[cold]
pub fn count_interruption() {
    process::pool().map(|pool| pool.header().interrupted.fetch_add(1, Relaxed));
}

#[inline(always)]
pub fn log(op: Op, event: &Event<'_>, time: u64, argument: u64) {
    with(|state| _ = state.log(op, event, time, argument)).unwrap_or_else(count_interruption);
}

pub fn define(event: Event<'_>) {
    let time = process::now();
    log(Op::Span, &event, time, time);
}

impl State {
    /// Gives whether it was logged.
    #[inline(always)]
    pub fn log(&mut self, op: Op, event: &Event<'_>, time: u64, argument: u64) -> bool {
        let Event { kind, label, values } = *event;
        let values = &values[..values.len().min(MAX_VALUES)];
        let entry = || Entry { op, kind: kind as u8, time, argument, label, values };
        (label.fits() && self.cursor.append(&entry())) || self.log_slowly(entry())
    }

    #[cold]
    #[inline(never)]
    fn log_slowly(&mut self, mut entry: Entry<'_>) -> bool {
        let Some(pool) = process::pool() else { return false };
        if let (Label::Text(text), false) = (entry.label, entry.label.fits()) {
            entry.label = Label::Name(pool.intern(text));
        }
        let is_vital = Kind::of(entry.kind).is_some_and(Kind::is_definition);
        let is_logged = self.cursor.append(&entry)
            || keeping_errno(|| self.renew(is_vital)) && self.cursor.append(&entry);
        // With room to spare, this is a child between `vfork` and `exec`.
        if !is_logged && !pool.has_room() {
            pool.header().dropped.fetch_add(1, Relaxed);
        }
        is_logged
    }

    fn renew(&mut self, is_vital: bool) -> bool {
        let Some(pool) = process::pool() else { return false };
        if !is_vital && !pool.has_room() {
            // If every thread kept its full block, none would ever come free.
            self.cursor.seal();
            return false;
        }
        // After `vfork`, this is the memory of a thread of the parent.
        if !process::is_own() || gate::has_ended() {
            return false;
        }
        let is_new = self.tid == 0;
        // SAFETY: it has no arguments.
        let tid = if is_new { unsafe { libc::syscall(libc::SYS_gettid) as u32 } } else { self.tid };
        if !self.cursor.renew(pool, Owner { tid, ..process::owner() }) {
            return false;
        }
        self.cursor.show_wait(self.waiting.name, self.waiting.start);
        if is_new {
            self.tid = tid;
            process::call_at_thread_exit();
            self.tell_name();
        }
        true
    }

    /// Goes before the record of a push or a pop at that time.
    #[cold]
    #[inline(never)]
    pub fn log_counters(&mut self, op: Op, time: u64) {
        let (Some(pool), mut values) = (process::pool(), [Value::Unknown; _]) else { return };
        let len = keeping_errno(|| self.counters.read(pool, &mut values).len());
        if len > 0 && pool.has_room() {
            let event = Event::named(Kind::Readings, Name::EMPTY, &values[..len]);
            self.log(Op::Span, &event, time, time - u64::from(op == Op::Pop));
        }
    }

    fn tell_name(&mut self) {
        let mut name = [0u8; 16];
        // SAFETY: the kernel writes 16 bytes at most.
        unsafe { libc::syscall(libc::SYS_prctl, libc::PR_GET_NAME, &mut name) };
        let name = name.split(|&byte| byte == 0).next().unwrap_or_default();
        let time = process::now();
        self.log(Op::Span, &Event::with_text(Kind::ThreadName, name, &[]), time, time);
    }

    #[inline(always)]
    pub fn wait(&mut self, waiting: Waiting) -> Waiting {
        if !self.cursor.has_block() {
            keeping_errno(|| self.renew(false));
        }
        self.cursor.show_wait(waiting.name, waiting.start);
        std::mem::replace(&mut self.waiting, waiting)
    }

    /// Later destructors may log again, which begins the thread anew.
    pub fn end(&mut self) {
        if self.tid != 0 {
            self.tell_name();
            let event = Event::named(Kind::ThreadName, Name::EMPTY, &[]);
            self.log(Op::ThreadEnd, &event, process::now(), 0);
        }
        self.cursor.seal();
        (self.tid, self.waiting) = (0, Waiting::default());
        self.lanes.free();
        self.counters.close();
    }
}

/// Other libraries' handlers can run in the child before ours, while it still has the parent's block.
pub extern "C" fn before_fork() {
    // SAFETY: as in `is_hidden`.
    unsafe { &(*wakeline_thread()).was_hidden }.store(is_hidden().swap(true, Relaxed), Relaxed);
}

pub extern "C" fn after_fork() {
    // SAFETY: as in `is_hidden`.
    is_hidden().store(unsafe { &(*wakeline_thread()).was_hidden }.load(Relaxed), Relaxed);
}

/// The block is the parent's, and stays so.
pub fn forget_in_child() {
    // SAFETY: the child has this thread alone, and is not inside `with` unless a handler forked.
    let state = unsafe { &mut (*wakeline_thread()).state };
    (state.cursor, state.tid, state.waiting) = Default::default();
    // They count the parent's thread.
    keeping_errno(|| state.counters.close());
}
