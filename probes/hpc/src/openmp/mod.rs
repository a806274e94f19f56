//! OpenMP: LLVM's runtime and its relatives through OMPT, and GCC's through its entry points.

pub mod gomp;
mod ompt;
mod places;
mod thread;

use wakeline_probe::{Event, Kind, Name, Value, name};

/// What a span is. Tasks and synchronisations have OMPT's numbers for their kinds.
#[derive(Clone, Copy, PartialEq)]
enum Construct {
    Parallel,
    /// A thread's part of a parallel region.
    ImplicitTask,
    Task,
    Barrier,
    ImplicitBarrier,
    TaskWait,
    TaskGroup,
    Loop,
    Sections,
    Single,
    Masked,
    Waiting(Mutex),
    Holding(Mutex),
    /// With its device and its bytes, where they are known.
    Target(Option<i32>, Option<usize>),
}

#[derive(Clone, Copy, PartialEq)]
enum Mutex {
    Lock = 1,
    Critical = 5,
    Ordered = 7,
}

impl Construct {
    /// An index into `wakeline_model::detail::OPENMP_CONSTRUCTS`, the kind, and the usual name.
    fn about(self) -> (u8, u8, Name) {
        use {Construct::*, Mutex::*};
        match self {
            Parallel => (0, 28, name!("parallel")),
            ImplicitTask => (1, 2, name!("implicit task")),
            Task => (1, 4, name!("task")),
            Barrier => (2, 1, name!("barrier")),
            ImplicitBarrier => (2, 2, name!("implicit barrier")),
            TaskWait => (2, 5, name!("taskwait")),
            TaskGroup => (2, 6, name!("taskgroup wait")),
            Loop => (15, 1, name!("loop")),
            Sections => (15, 2, name!("sections")),
            Single => (15, 3, name!("single")),
            Masked => (5, 0, name!("masked")),
            Waiting(Lock) => (10, Lock as u8, name!("lock wait")),
            Waiting(Critical) => (10, Critical as u8, name!("critical wait")),
            Waiting(Ordered) => (10, Ordered as u8, name!("ordered wait")),
            Holding(Lock) => (11, Lock as u8, name!("lock")),
            Holding(Critical) => (11, Critical as u8, name!("critical")),
            Holding(Ordered) => (11, Ordered as u8, name!("ordered")),
            Target(..) => (0, 0, name!("target")),
        }
    }

    fn log<T>(self, name: Option<Name>, log: impl FnOnce(Event<'_>) -> T) -> T {
        let (construct, kind, usual) = self.about();
        let name = name.unwrap_or(usual);
        let Self::Target(device, bytes) = self else {
            return log(Event::named(Kind::OpenMp, name, &[construct.into(), kind.into()]));
        };
        let [domain, device_key, bytes_key] =
            [name!("OpenMP target"), name!("device"), name!("bytes")].map(Value::from);
        let values = [domain, Value::Unknown, device_key, device.into(), bytes_key, bytes.into()];
        log(Event::named(Kind::Range, name, &values))
    }
}
