//! OpenSHMEM. Its calls are logged as MPI's are, with processing elements as ranks.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};

use rustc_hash::FxHashMap;
use wakeline_probe::loaded::Object;
use wakeline_probe::{Event, Kind, Name, define, lock};

use crate::call::{Call, Function, Word};
use crate::redirect::{self, Plan};
use crate::row::{self, Class, Entry, Row};

/// Numbers are places of arguments, not counting a context.
#[derive(Clone, Copy, PartialEq)]
enum Shape {
    Init,
    Plain,
    Test,
    /// The target follows the count.
    Block {
        count: usize,
    },
    /// One element. The target follows the address and this many values.
    Element {
        values: usize,
    },
    Everyone,
    /// Its active set comes first.
    Barrier,
    Collective {
        pattern: Pattern,
        count: usize,
        set: usize,
    },
}

#[derive(Clone, Copy, PartialEq)]
enum Pattern {
    Broadcast,
    /// Each gives an amount of its own.
    Collect,
    Gather,
    AllToAll,
    Reduce,
}

use Shape::*;

const fn among(pattern: Pattern, count: usize, set: usize) -> Shape {
    Collective { pattern, count, set }
}

/// Without `shmem_`, a context, a type, a size in bits, `atomic_` and `_nbi`.
const CALLS: &[(Shape, &str)] = &[
    (Init, "init init_thread start_pes"),
    (Plain, "finalize global_exit malloc calloc realloc align free fence quiet"),
    (Plain, "wait wait_until set_lock clear_lock test_lock"),
    (Test, "test"),
    (Block { count: 2 }, "put get putmem getmem"),
    (Block { count: 4 }, "iput iget"),
    (Element { values: 0 }, "g fetch inc finc fetch_inc"),
    (
        Element { values: 1 },
        "p set swap add fadd fetch_add and or xor fetch_and fetch_or fetch_xor",
    ),
    (Element { values: 2 }, "cswap compare_swap"),
    (Everyone, "barrier_all sync_all"),
    (Barrier, "barrier sync"),
    (among(Pattern::Broadcast, 2, 4), "broadcast"),
    (among(Pattern::Collect, 2, 3), "collect"),
    (among(Pattern::Gather, 2, 3), "fcollect"),
    (among(Pattern::AllToAll, 2, 3), "alltoall"),
    (among(Pattern::AllToAll, 4, 5), "alltoalls"),
    (
        among(Pattern::Reduce, 2, 3),
        "and_to_all or_to_all xor_to_all min_to_all max_to_all sum_to_all prod_to_all",
    ),
];

const TYPES: [(i64, &str); 5] = [
    (1, "char schar uchar int8 uint8"),
    (2, "short ushort int16 uint16"),
    (4, "int uint int32 uint32 float"),
    (8, "long ulong longlong ulonglong int64 uint64 size ptrdiff double complexf"),
    (16, "longdouble complexd"),
];

#[derive(Clone, Copy)]
struct Routine {
    shape: Shape,
    element_bytes: i64,
    /// 1 if a context comes first.
    first: usize,
    /// Its values are passed and returned as real numbers, not in words.
    is_real: bool,
}

fn routine(symbol: &str) -> Option<Routine> {
    let name = symbol.strip_prefix("shmem_").or((symbol == "start_pes").then_some(symbol))?;
    let (first, name) = name.strip_prefix("ctx_").map_or((0, name), |rest| (1, rest));
    let typed = name
        .split_once('_')
        .and_then(|(kind, rest)| Some((kind, redirect::find(&TYPES, kind)?, rest)));
    let (kind, bytes, name) = typed.unwrap_or(("", 1, name));
    let (is_immediate, name) = name.strip_suffix("_nbi").map_or((false, name), |rest| (true, rest));
    let name = name.strip_prefix("atomic_").unwrap_or(name);
    let (name, bits) = name.split_at(name.trim_end_matches(|it: char| it.is_ascii_digit()).len());
    let shape = match redirect::find(CALLS, name)? {
        // A `long double` is passed as no other value is.
        Element { .. } if kind == "longdouble" => return None,
        // Version 1.5 adds atomics that do not block, and collectives of teams, with other arguments.
        Element { .. } if is_immediate => Plain,
        Collective { pattern, .. } if pattern != Pattern::Reduce && bits.is_empty() => Plain,
        shape => shape,
    };
    let is_real = matches!((shape, kind), (Element { .. }, "float" | "double"));
    Some(Routine {
        shape,
        element_bytes: bits.parse().map_or(bytes, |bits: i64| bits / 8),
        first,
        is_real,
    })
}

struct Shmem {
    /// Ask for this element's number, and for how many there are.
    questions: [Function; 2],
    world: OnceLock<[i32; 2]>,
    /// The numbers of active sets.
    sets: Mutex<FxHashMap<[i32; 3], u32>>,
}

pub fn attach(library: Object) {
    let function = |name: &str| library.find(name.as_bytes()).map(Function);
    let Some((own, all)) = function("shmem_my_pe").zip(function("shmem_n_pes")) else { return };
    let shmem: &Shmem = Box::leak(Box::new(Shmem {
        questions: [own, all],
        world: OnceLock::new(),
        sets: Mutex::default(),
    }));
    redirect::library("OpenSHMEM", library, |name| {
        let routine = routine(name)?;
        let handler = move |call: &mut Call| call.if_outermost(|call| shmem.handle(routine, call));
        Some(Plan { name, gives_real: routine.is_real, handler: Box::new(handler) })
    });
}

impl Shmem {
    fn handle(&self, routine: Routine, call: &Call) -> Word {
        let words = &call.words[routine.first..];
        let to = |target: usize, count: i64| Row {
            communicator: Some(row::WORLD),
            peer: Some(words[target].int()),
            bytes: Some(count.saturating_mul(routine.element_bytes)),
            ..Row::default()
        };
        let row = match routine.shape {
            Init => {
                let result = row::log(call, &Row::default());
                self.world.get_or_init(|| {
                    let [rank, size] = self.questions.map(|function| function.call([]).int());
                    row::define_rank(rank, size);
                    [rank, size]
                });
                return result;
            }
            Test => {
                let mut entry = Entry::poll(call, Class::Other);
                let result = call.forward();
                (result.int() != 0).then(|| entry.add(&Row::default()));
                entry.end();
                return result;
            }
            Plain => Row::default(),
            Block { count } => to(count + 1, words[count].0 as i64),
            Element { values } => to(if routine.is_real { 1 } else { 1 + values }, 1),
            Everyone => Row { communicator: Some(row::WORLD), ..Row::of(Class::Collective) },
            Barrier => Row {
                communicator: self.set(words).map(|(number, _)| number),
                ..Row::of(Class::Collective)
            },
            Collective { pattern, count, set } => {
                let count = if pattern == Pattern::Reduce {
                    words[count].int().into()
                } else {
                    words[count].0 as i64
                };
                let (own, known) =
                    (count.saturating_mul(routine.element_bytes), self.set(&words[set..]));
                let (all, root) = (own.saturating_mul(words[set + 2].int().into()), words[3].int());
                let (peer, sent, received) = match pattern {
                    Pattern::Broadcast if known.is_some_and(|(_, rank)| rank == root) => {
                        (Some(root), own, Some(0))
                    }
                    Pattern::Broadcast => (Some(root), 0, Some(own)),
                    Pattern::Collect => (None, own, None),
                    Pattern::Gather => (None, own, Some(all)),
                    Pattern::AllToAll => (None, all, Some(all)),
                    Pattern::Reduce => (None, own, Some(own)),
                };
                let communicator = known.map(|(number, _)| number);
                Row {
                    communicator,
                    peer,
                    bytes: Some(sent),
                    received,
                    ..Row::of(Class::Collective)
                }
            }
        };
        row::log(call, &row)
    }

    /// The number of an active set as a communicator, and this element's rank in it.
    fn set(&self, words: &[Word]) -> Option<(u32, i32)> {
        /// Far above the numbers of MPI's communicators.
        static NEXT: AtomicU32 = AtomicU32::new(1 << 31);
        let (&[own, all], set @ [start, log_stride, size]) =
            (self.world.get()?, [0, 1, 2].map(|at| words[at].int()));
        if size == all {
            return Some((row::WORLD, own));
        }
        let rank = own.checked_sub(start)?.checked_shr(log_stride as u32)?;
        let number = *lock(&self.sets).entry(set).or_insert_with(|| {
            let (number, identity) =
                (NEXT.fetch_add(1, Relaxed), i64::from(start) << 8 | i64::from(log_stride));
            let values = [number.into(), rank.into(), size.into(), identity.into(), size.into()];
            define(Event::named(Kind::Communicator, Name::EMPTY, &values));
            number
        });
        Some((number, rank))
    }
}
