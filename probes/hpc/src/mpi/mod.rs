//! MPI, in any of the binary interfaces of [`abi`].

mod abi;
mod clocks;
mod collectives;
mod communicators;
mod completion;
mod meeting;
mod messages;
mod remote;
mod requests;
mod shared;
mod table;

use std::sync::OnceLock;

use abi::{Abi, Functions, Library};
use communicators::{Communicator, Communicators};
use requests::Requests;
use shared::Shared;
use table::Shape;
use wakeline_probe::loaded::Object;
use wakeline_probe::{Event, Kind, define, intern, unobserved, warn};

use crate::call::{Call, Function, Word};
use crate::redirect::{self, Plan};
use crate::row::{self, Entry, Row};

/// Set by `MPI_Init`. Until then, all calls pass through.
static MPI: OnceLock<Mpi> = OnceLock::new();

struct Mpi {
    library: &'static Library,
    abi: Abi,
    real: Functions,
    world: Communicator,
    communicators: Shared<Communicators>,
    requests: Shared<Requests>,
    /// Messages that a probe has taken, and that are not received yet.
    probed: Shared<Requests>,
}

/// A call, with what tells how to read it.
struct Traced<'a> {
    mpi: &'a Mpi,
    call: &'a mut Call,
    has_large_counts: bool,
}

fn is_success(result: Word) -> bool {
    result.int() == 0
}

/// What a function writes to its second argument.
fn ask<T: Default>(function: Function, about: Word) -> T {
    let mut answer = T::default();
    function.call([about, Word::to(&mut answer)]);
    answer
}

pub fn attach(object: Object) {
    let own =
        |(_, name, function): (_, &'static str, _)| Some((name.strip_prefix("PMPI_")?, function));
    let functions = redirect::functions(object).filter_map(own).collect();
    let library: &Library = Box::leak(Box::new(Library { object, functions }));
    redirect::library("MPI", object, |symbol| {
        let name = symbol.strip_prefix('P').unwrap_or(symbol);
        let (name, has_large_counts) =
            name.strip_suffix("_c").map_or((name, false), |name| (name, true));
        let shape = table::shape(name.strip_prefix("MPI_")?)?;
        let handler = move |call: &mut Call| match (shape, MPI.get()) {
            (Shape::SessionInit, known) => {
                // A session has a level of threading of its own.
                shared::expect_threads();
                if known.is_none() {
                    warn(
                        "MPI is traced from MPI_Init on, and the program began a session before that",
                    );
                }
                call.forward()
            }
            (_, Some(mpi)) if std::ptr::eq(mpi.library, library) => {
                call.if_outermost(|call| Traced { mpi, call, has_large_counts }.handle(shape))
            }
            (Shape::Init, None) => init(library, call),
            (Shape::Init, Some(_)) => {
                warn("the program has started a second MPI library, which is not traced");
                call.forward()
            }
            _ => call.forward(),
        };
        Some(Plan { name, gives_real: false, handler: Box::new(handler) })
    });
}

fn init(library: &'static Library, call: &mut Call) -> Word {
    let (version, known) = unobserved(|| {
        let version = library.version();
        let known = library.abi(&version).zip(Functions::of(library));
        (intern(version.as_bytes()), known.ok_or(version))
    });
    let (abi, real) = match known {
        Ok(known) => known,
        Err(version) => {
            warn(&format!(
                "MPI is not traced: the library {version:?} has none of the binary interfaces \
                 of Open MPI, MPICH and MPI 5"
            ));
            drop(version);
            return call.forward();
        }
    };
    define(Event::with_text(Kind::Property, b"MPI library", &[version.into()]));
    // OpenSHMEM starts MPI within a call of its own.
    let mut entry = None;
    let meeting = unobserved(meeting::Meeting::announce);
    let result = call.if_outermost(|call| {
        entry = Some(Entry::new(call, &Row::default()));
        call.forward()
    });
    unobserved(|| {
        let mpi = is_success(result).then(|| MPI.get_or_init(|| Mpi::new(library, abi, real)));
        mpi.zip(meeting).into_iter().for_each(|(mpi, meeting)| clocks::begin(mpi, &meeting));
    });
    entry.iter_mut().for_each(Entry::end);
    result
}

impl Mpi {
    fn new(library: &'static Library, abi: Abi, real: Functions) -> Self {
        let (rank, size) = (ask(real.Comm_rank, abi.world), ask(real.Comm_size, abi.world));
        row::define_rank(rank, size);
        let mut level = abi.most_threads;
        real.Query_thread.call([Word::to(&mut level)]);
        (level >= abi.most_threads).then(shared::expect_threads);
        Self {
            world: Communicator::within(row::WORLD, rank, size),
            communicators: Shared::new(Communicators::new(abi.own)),
            requests: Shared::default(),
            probed: Shared::default(),
            library,
            abi,
            real,
        }
    }

    /// A type that goes with a count of 0 may be anything, so it is never asked about.
    #[inline]
    fn bytes(&self, count: i64, datatype: Word) -> i64 {
        let datatype = self.abi.handle(datatype);
        if count <= 0 || [Word::NULL, self.abi.no_type].contains(&datatype) {
            return 0;
        }
        count.saturating_mul(ask::<i64>(self.real.Type_size_x, datatype).max(0))
    }
}

impl Traced<'_> {
    #[inline]
    fn count(&self, at: usize) -> i64 {
        let word = self.call.words[at];
        if self.has_large_counts { word.0 as i64 } else { word.int().into() }
    }

    /// Of a count and the type that follows it.
    #[inline]
    fn bytes(&self, count: usize) -> i64 {
        self.mpi.bytes(self.count(count), self.call.words[count + 1])
    }

    /// The handle that an argument points to. Null is the library's to complain about.
    #[inline]
    fn pointed(&self, at: usize) -> Word {
        let place = self.call.words[at];
        if place == Word::NULL { place } else { self.mpi.abi.handle_at(place, 0) }
    }

    fn plain(&self) -> Word {
        row::log(self.call, &Row::default())
    }

    #[inline]
    fn handle(mut self, shape: Shape) -> Word {
        match shape {
            Shape::Init | Shape::SessionInit | Shape::Plain => self.plain(),
            Shape::Send(mode) => self.send(mode),
            Shape::Receive(mode) => self.receive(mode),
            Shape::Exchange(mode, source) => self.exchange(mode, source),
            Shape::Probe { polls, takes } => self.probe(polls, takes),
            Shape::ReceiveProbed(mode) => self.receive_probed(mode),
            Shape::Start(which) => self.start(which),
            Shape::Wait(which) => self.complete(which, false),
            Shape::Test(which) => self.complete(which, true),
            Shape::Cancel => self.cancel(),
            Shape::FreeRequest => self.free_request(),
            Shape::Collective(kind, mode, of_neighbours) => {
                self.collective(kind, mode, of_neighbours)
            }
            Shape::NewCommunicator { has_parent, new } => self.new_communicator(has_parent, new),
            Shape::CopyCommunicator { new } => self.copy_communicator(new),
            Shape::FreeCommunicator => self.free_communicator(),
            Shape::NewWindow { communicator, new } => self.new_window(communicator, new),
            Shape::FreeWindow => self.free_window(),
            Shape::Access { count, target, window } => {
                self.access(Some(self.bytes(count)), target, window)
            }
            Shape::GetAccumulate => self.get_accumulate(),
            Shape::Atomic { datatype, target } => {
                self.access(Some(self.mpi.bytes(1, self.call.words[datatype])), target, 6)
            }
            Shape::Target { target, window } => self.access(None, target, window),
            Shape::File { count } => {
                row::log(self.call, &Row { bytes: Some(self.bytes(count)), ..Row::default() })
            }
        }
    }
}
