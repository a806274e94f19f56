//! GCC's runtime, which has no interface for tools.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use wakeline_probe::loaded::Object;
use wakeline_probe::{Name, lock, warn};

use super::thread::{self, begin, end};
use super::{Construct, Mutex, places};
use crate::call::{Call, Function, Hook, Word};
use crate::redirect::{self, Plan};
use crate::stubs;

#[derive(Clone, Copy)]
enum Shape {
    /// With the work that its threads begin in.
    Parallel(Option<Construct>),
    /// The runtime reads the first word of its data.
    ParallelWithReductions,
    Task,
    Begin(Construct),
    End {
        waits: bool,
    },
    Around(Construct),
    Acquire(Mutex),
    Try,
    Release,
    /// With its name.
    Target(&'static str),
}

use Construct::{Barrier, ImplicitBarrier, Loop, Sections, TaskGroup, TaskWait};
use Shape::*;

/// The first that fits counts. A `*` stands for any text.
const CALLS: &[(Shape, &str)] = &[
    (Parallel(None), "GOMP_parallel"),
    (ParallelWithReductions, "GOMP_parallel_reductions"),
    (Parallel(Some(Sections)), "GOMP_parallel_sections"),
    (Parallel(Some(Loop)), "GOMP_parallel_loop_*dynamic GOMP_parallel_loop_*guided"),
    (Parallel(Some(Loop)), "GOMP_parallel_loop_*runtime GOMP_parallel_loop_static"),
    (Task, "GOMP_task GOMP_taskloop GOMP_taskloop_ull"),
    (Begin(Loop), "GOMP_loop_*start"),
    (Begin(Sections), "GOMP_sections_start GOMP_sections2_start"),
    (End { waits: false }, "GOMP_loop_end_nowait GOMP_sections_end_nowait"),
    (End { waits: true }, "GOMP_loop_end* GOMP_sections_end*"),
    (Around(Barrier), "GOMP_barrier* GOMP_single_copy_*"),
    (Around(TaskWait), "GOMP_taskwait GOMP_taskwait_depend"),
    (Around(TaskGroup), "GOMP_taskgroup_end"),
    (Acquire(Mutex::Critical), "GOMP_critical_*start"),
    (Acquire(Mutex::Ordered), "GOMP_ordered_start"),
    (Acquire(Mutex::Lock), "omp_set_*lock omp_set_*lock_"),
    (Try, "omp_test_*lock omp_test_*lock_"),
    (Release, "GOMP_critical_*end GOMP_ordered_end omp_unset_*lock omp_unset_*lock_"),
    (Target("target"), "GOMP_target GOMP_target_ext"),
    (Target("target data"), "GOMP_target_data* GOMP_target_end_data GOMP_target_enter_exit_data"),
    (Target("target update"), "GOMP_target_update*"),
];

pub fn attach(library: Object) {
    // LLVM's runtime has these entry points too.
    if library.find(b"__kmpc_fork_call").is_some() {
        return;
    }
    redirect::library("OpenMP", library, |symbol| {
        let fits = |pattern: &str| match pattern.split_once('*') {
            Some((head, tail)) => {
                symbol.strip_prefix(head).is_some_and(|rest| rest.ends_with(tail))
            }
            None => pattern == symbol,
        };
        let &(shape, _) = CALLS.iter().find(|(_, patterns)| patterns.split(' ').any(fits))?;
        // Those without an argument are about the one lock of their kind.
        let only_lock =
            ["GOMP_critical_start", "GOMP_critical_end", "GOMP_ordered_start", "GOMP_ordered_end"];
        let lock = only_lock.iter().position(|&name| name == symbol).map(|at| at / 2);
        let name = if let Target(name) = shape { name } else { symbol };
        Some(Plan {
            name,
            gives_real: false,
            handler: Box::new(move |call| handle(shape, lock, call)),
        })
    });
}

fn around(construct: Construct, name: Option<Name>, call: &Call) -> Word {
    begin(construct, name);
    let result = call.forward();
    end(construct);
    result
}

fn handle(shape: Shape, only_lock: Option<usize>, call: &mut Call) -> Word {
    let lock = only_lock.unwrap_or(call.words[0].0);
    match shape {
        Parallel(work) => return parallel(call, work, Word::NULL),
        ParallelWithReductions => return parallel(call, None, call.words[1].at(0)),
        Around(construct) => return around(construct, None, call),
        Target(_) => return around(Construct::Target(None, None), Some(call.hook.name), call),
        Task => call.words[0] = task(call.words[0]),
        Begin(work) => begin(work, None),
        End { waits } => {
            thread::with(|thread| thread.end(|open| open == Loop || open == Sections));
            if waits {
                return around(ImplicitBarrier, None, call);
            }
        }
        Acquire(mutex) => begin(Construct::Waiting(mutex), None),
        Release => _ = thread::with(|thread| thread.release(lock)),
        Try => {}
    }
    let result = call.forward();
    match shape {
        Acquire(mutex) => _ = thread::with(|thread| thread.acquire(mutex, lock)),
        Try if result.int() != 0 => _ = thread::with(|thread| thread.acquire(Mutex::Lock, lock)),
        _ => {}
    }
    result
}

/// What a region's threads get in place of its data.
#[repr(C)]
struct Body {
    first_word: Word,
    function: Function,
    data: Word,
    name: Option<Name>,
    work: Option<Construct>,
    primary: libc::pthread_t,
}

fn this_thread() -> libc::pthread_t {
    // SAFETY: it has no arguments.
    unsafe { libc::pthread_self() }
}

fn parallel(call: &mut Call, work: Option<Construct>, first_word: Word) -> Word {
    extern "C-unwind" fn run(body: &Body) {
        begin(Construct::ImplicitTask, body.name);
        body.work.into_iter().for_each(|work| begin(work, None));
        body.function.call([body.data]);
        end(Construct::ImplicitTask);
        // It ends with the region. Where the other threads leave it, nothing of ours runs.
        if this_thread() == body.primary {
            begin(ImplicitBarrier, None);
        }
    }
    let [function, data, ..] = call.words;
    let name = thread::with(|thread| thread.name_of(function.0));
    let mut body = Body {
        first_word,
        function: Function(function.0),
        data,
        name,
        work,
        primary: this_thread(),
    };
    (call.words[0], call.words[1]) = (Word(run as *const () as usize), Word::to(&mut body));
    around(Construct::Parallel, None, call)
}

/// The runtime copies a task's data and writes to it, so each function gets a stub instead.
fn task(function: Word) -> Word {
    static STUBS: LazyLock<std::sync::Mutex<FxHashMap<Word, Word>>> =
        LazyLock::new(Default::default);
    let known = lock(&STUBS).get(&function).copied();
    known.unwrap_or_else(|| {
        let handler =
            Box::new(|call: &mut Call| around(Construct::Task, Some(call.hook.name), call));
        let hook = Hook {
            function: Function(function.0),
            name: places::name_of(function.0),
            gives_real: false,
            handler,
        };
        *lock(&STUBS).entry(function).or_insert_with(|| {
            stubs::give(hook).map(Word).unwrap_or_else(|| {
                warn("the program has too many kinds of OpenMP tasks, and some are not traced");
                function
            })
        })
    })
}
