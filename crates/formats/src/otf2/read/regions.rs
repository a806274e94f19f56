//! The kind of event that each region stands for.

use wakeline_model::detail::{KernelNames, MpiClass, OPENMP_CONSTRUCTS};
use wakeline_model::mpi::Operation;
use wakeline_model::text::{is_communication, short_kernel_name};
use wakeline_model::{Family, Kind, NameId, Names};

use super::super::codes::{paradigm, role};
use super::super::own;
use super::by_id::ById;
use super::definitions::{Definitions, Region};

#[derive(Clone, Copy)]
pub struct Meaning {
    /// On a thread.
    pub kind: Kind,
    /// `None` if it is no work of the device, such as Score-P's `COMPUTE IDLE`.
    pub on_stream: Option<Kind>,
    pub name: NameId,
    /// Of a range, an index into [`Regions::domains`].
    pub tag: u32,
    pub operation: Operation,
    /// Whether a thread that is in it, and in none below it, does the program's own work.
    pub is_useful: bool,
    pub line: u32,
    pub short_name: NameId,
    pub kernel: KernelNames,
    pub is_communication: bool,
}

pub struct Regions {
    pub all: ById<Meaning>,
    pub undefined: Meaning,
    /// Their names; that of the default domain is empty.
    pub domains: Vec<NameId>,
}

impl Regions {
    pub fn new(definitions: &Definitions, names: &mut Names) -> Self {
        // Some tracers give all their regions one paradigm.
        let marks_mpi = definitions.regions.iter().any(|(_, own)| own.paradigm == paradigm::MPI);
        let mut domains = Vec::new();
        let mut meaning = |region: &Region, text: &str| {
            let is_mpi = region.paradigm == paradigm::MPI || !marks_mpi && text.starts_with("MPI_");
            let is_it = |kind: &Kind| {
                definitions.is_ours && kind.key() == definitions.text(region.description)
            };
            let own = Kind::ALL.iter().copied().find(is_it).filter(|&kind| own::is_region(kind));
            let text =
                if is_mpi && own.is_none() { text.trim_end().trim_end_matches("()") } else { text };
            let operation = Operation::of_call(text);
            let (kind, mut tag, is_useful) = match own {
                Some(kind) => (kind, 0, false),
                None if is_mpi => (Kind::Mpi, mpi_class(operation, region.role) as u32, false),
                None => on_thread(region),
            };
            if kind.family() == Family::Ranges {
                let name = names
                    .intern(own.map_or(domain(region.paradigm), |_| definitions.text(region.file)));
                tag = domains.iter().position(|&known| known == name).unwrap_or_else(|| {
                    domains.push(name);
                    domains.len() - 1
                }) as u32;
            }
            let mangled = Some(definitions.text(region.mangled)).filter(|text| !text.is_empty());
            let [name, short_name, mangled] =
                [text, short(text), mangled.unwrap_or(text)].map(|text| names.intern(text));
            Meaning {
                kind,
                on_stream: on_stream(region),
                name,
                tag,
                operation,
                is_useful,
                line: region.line,
                short_name,
                kernel: KernelNames { full: name, mangled },
                is_communication: is_communication(short(text).as_bytes()),
            }
        };
        let all = definitions.regions.map(|region| meaning(region, definitions.text(region.name)));
        let none = u32::MAX;
        let blank = Region {
            name: none,
            description: none,
            file: none,
            mangled: none,
            line: 0,
            role: 0,
            paradigm: 0,
        };
        let undefined = meaning(&blank, "(undefined region)");
        Self { all, undefined, domains }
    }
}

pub fn mpi_class(operation: Operation, role: u8) -> MpiClass {
    match (operation, role) {
        (Operation::Start | Operation::Wait | Operation::Test, _) => MpiClass::StartWait,
        (Operation::Other, role::BARRIER | role::ONE_TO_ALL..role::OTHER_COLLECTIVE) => {
            MpiClass::Collective
        }
        (Operation::Other, _) => MpiClass::Other,
        _ => MpiClass::PointToPoint,
    }
}

/// The kind, its tag, and whether it is useful.
fn on_thread(region: &Region) -> (Kind, u32, bool) {
    match (region.paradigm, region.role) {
        (paradigm::CUDA | paradigm::HIP | paradigm::OPENCL, _) => (Kind::CudaApi, 0, false),
        (paradigm::OPENMP, role) => {
            let (construct, is_useful) = match role {
                role::PARALLEL => ("Parallel", true),
                role::TASK | role::UNTIED_TASK => ("Task", true),
                role::MASTER => ("Master", true),
                role::CRITICAL_BLOCK => ("Critical section", true),
                role::BARRIER | role::IMPLICIT_BARRIER | role::TASK_WAIT => ("Sync region", false),
                role::CRITICAL | role::ORDERED | role::WRAPPER => ("Mutex wait", false),
                role::TASK_CREATE => ("Task create", false),
                role::FLUSH => ("Flush", false),
                _ => ("Workshare", true),
            };
            let index = OPENMP_CONSTRUCTS.iter().position(|&known| known == construct);
            (Kind::OpenMp, index.expect("it is listed") as u32, is_useful)
        }
        (paradigm::OPENACC, _) => (Kind::OpenAcc, 0, false),
        (paradigm::PTHREAD, _) => (Kind::Pthread, 0, false),
        (paradigm::MEASUREMENT, _) => (Kind::Overhead, 0, true),
        (_, role::FILE_IO | role::FILE_METADATA) => (Kind::OsRuntime, 0, true),
        _ => (Kind::PushPop, 0, true),
    }
}

fn on_stream(region: &Region) -> Option<Kind> {
    match (region.paradigm, region.role) {
        (paradigm::MEASUREMENT, _) | (_, role::ARTIFICIAL) => None,
        (_, role::DATA_TRANSFER) => Some(Kind::Memcpy),
        _ => Some(Kind::Kernel),
    }
}

fn domain(paradigm: u8) -> &'static str {
    match paradigm {
        paradigm::USER => "User",
        paradigm::COMPILER | paradigm::SAMPLING => "Function",
        paradigm::SHMEM => "SHMEM",
        paradigm::KOKKOS => "Kokkos",
        paradigm::OPENMP_TARGET => "OpenMP target",
        _ => "Region",
    }
}

fn short(name: &str) -> &str {
    str::from_utf8(short_kernel_name(name.as_bytes())).unwrap_or(name)
}
