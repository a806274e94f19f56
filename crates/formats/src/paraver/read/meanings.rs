//! What each event type stands for.
//!
//! Extrae and nsys2prv give some numbers different meanings, so a type's label has a say too.

use wakeline_model::detail::{AccClass, MpiClass, OPENMP_CONSTRUCTS};
use wakeline_model::{Kind, KindSet};

use super::super::fixed_values::EXTRAE_OPENMP;
use super::super::types::{Fixed, Form};

/// A type whose value tells more about another on its line. It is a [`Fixed`] or a constant here.
pub type Field = u8;
pub const INSTRUCTIONS: Field = Fixed::ALL.len() as Field;
pub const CYCLES: Field = INSTRUCTIONS + 1;
/// Extrae marks the root of a collective on the root's own line.
pub const IS_ROOT: Field = INSTRUCTIONS + 2;
pub const PAYLOAD: Field = INSTRUCTIONS + 3;
pub const NO_FIELD: Field = INSTRUCTIONS + 4;

#[derive(Clone, Debug, PartialEq)]
pub enum Meaning {
    /// Nothing that the model has a kind for.
    Foreign,
    /// It follows from the others.
    Derived,
    Field(Field),
    /// Of the NVTX range or mark on its line.
    Payload {
        key: String,
        form: Form,
    },
    Span(Span),
    /// A value other than 0 is an event without length.
    Instant(Kind),
    Sample {
        kind: Kind,
        id: u32,
        name: String,
        form: Form,
    },
}

impl Meaning {
    /// Those that its events may have.
    pub fn kinds(&self) -> KindSet {
        match *self {
            Meaning::Span(Span { kind: Kind::Memcpy, .. }) => {
                KindSet::of(&[Kind::Memcpy, Kind::Memset])
            }
            Meaning::Span(Span { kind, .. }) | Meaning::Instant(kind) => {
                KindSet::sharing_a_batch_with(kind)
            }
            Meaning::Sample { .. } => {
                KindSet::of(&[Kind::GpuMetric, Kind::NicMetric, Kind::CpuCounter])
            }
            _ => KindSet::NONE,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Span {
    pub kind: Kind,
    /// The event's tag, where the type decides it.
    pub tag: u32,
    /// Of NVTX ranges; empty for the default one.
    pub domain: String,
    /// Otherwise a value ends the span before it, as in Extrae's traces.
    pub nests: bool,
    /// nsys2prv 0.6 writes a mark as a range that never ends.
    pub has_marks: bool,
}

fn span(kind: Kind, tag: u32, nests: bool) -> Meaning {
    Meaning::Span(Span { kind, tag, domain: String::new(), nests, has_marks: false })
}

pub fn extrae(number: u32) -> Meaning {
    let field = |fixed: Fixed| Meaning::Field(fixed as Field);
    let construct = |name| {
        let index = OPENMP_CONSTRUCTS.iter().position(|known| *known == name);
        span(Kind::OpenMp, index.expect("it is a construct") as u32, true)
    };
    // HIP's types are numbered as CUDA's.
    match if number / 100 == 635_000 { number - 500_000 } else { number } {
        50000001 => span(Kind::Mpi, MpiClass::PointToPoint as u32, false),
        50000002 => span(Kind::Mpi, MpiClass::Collective as u32, false),
        50000003..=50000005 => span(Kind::Mpi, MpiClass::Other as u32, false),
        50100001 => field(Fixed::SentBytes),
        50100002 => field(Fixed::ReceivedBytes),
        50100003 => Meaning::Field(IS_ROOT),
        50100004 => field(Fixed::Communicator),
        42000050 => Meaning::Field(INSTRUCTIONS),
        42000059 => Meaning::Field(CYCLES),
        60000001 => construct("Parallel"),
        60000002 => construct("Workshare"),
        60000005 => construct("Sync region"),
        60000023 => construct("Task"),
        61000000 => span(Kind::Pthread, 0, false),
        63000000 => span(Kind::CudaApi, 0, false),
        63000001 => span(Kind::Memcpy, 0, false),
        63000004 => field(Fixed::TransferBytes),
        63000006 => span(Kind::Kernel, 0, false),
        63000011 => field(Fixed::GridX),
        63000012 => field(Fixed::BlockX),
        63000013 => field(Fixed::DynamicShared),
        _ => Meaning::Foreign,
    }
}

/// A type that we or nsys2prv wrote.
pub fn converted(
    number: u32,
    label: &str,
    has_labels: bool,
    (is_ours, has_nccl): (bool, bool),
) -> Option<Meaning> {
    let is_it = |fixed: &&Fixed| (fixed.about().0, fixed.about().1) == (number, label);
    if let Some(&fixed) = Fixed::ALL.iter().find(is_it) {
        // Extrae has these labels too.
        let is_extraes = !is_ours && EXTRAE_OPENMP.iter().any(|row| row.1 == fixed);
        return (!is_extraes).then(|| of_fixed(fixed, is_ours));
    }
    let ranges = |domain: &str, has_marks| {
        let domain = if domain.eq_ignore_ascii_case("default") { "" } else { domain }.into();
        Meaning::Span(Span { kind: Kind::PushPop, tag: 0, domain, nests: true, has_marks })
    };
    let (name, form) = Form::of_label(label, has_labels);
    let payload = |key: &str| Meaning::Payload { key: key.into(), form };
    let sample = |kind, id| Meaning::Sample { kind, id, name: name.into(), form };
    let styles = ["NVTX pushpop ranges ", "NVTX startend ranges ", "NVTX marks "];
    let styled = styles.iter().find_map(|style| name.strip_prefix(style));
    let is_construct = |known: &&str| Some(&*known.to_lowercase()) == label.strip_prefix("OpenMP ");
    Some(match number {
        _ if let Some((_, key)) = styled.and_then(|rest| rest.split_once(" domain ")) => {
            payload(key)
        }
        _ if let Some(domain) = styled.and_then(|rest| rest.strip_suffix(" domain")) => {
            ranges(domain, false)
        }
        _ if let Some(domain @ ("NCCL" | "neSmiK")) = label.strip_suffix(" regions") => {
            ranges(domain, !is_ours)
        }
        _ if let Some(rest) = label.strip_prefix("NVTX ").filter(|l| l.ends_with(" category")) => {
            ranges(rest.split_once(" domain ")?.0, true)
        }
        9501..9600 if has_nccl => payload(name.strip_prefix("NCCL ").unwrap_or(name)),
        67_000_000.. if is_ours && let Some(key) = name.strip_prefix("NCCL ") => payload(key),
        60_000_100..60_000_115 if is_ours => {
            span(Kind::OpenMp, OPENMP_CONSTRUCTS.iter().position(is_construct)? as u32, true)
        }
        9400..9500 => sample(Kind::GpuMetric, number - 9400),
        9500..9600 => sample(Kind::NicMetric, number - 9500),
        66_600_000..66_800_000 => sample(Kind::CpuCounter, number - 66_600_000),
        67_000_000..67_100_000 if is_ours => sample(Kind::CpuCounter, number),
        _ => return None,
    })
}

fn of_fixed(fixed: Fixed, is_ours: bool) -> Meaning {
    use Fixed as F;
    let (kind, tag) = match fixed {
        // Extrae has the same labels.
        F::MpiPointToPoint | F::MpiCollective | F::MpiOther | F::MpiOneSided | F::MpiIo => {
            let Meaning::Span(span) = extrae(fixed.about().0) else { unreachable!("it is a call") };
            return Meaning::Span(Span { nests: is_ours, ..span });
        }
        F::Call => (Kind::CudaApi, 0),
        F::Kernel | F::NcclKernel => (Kind::Kernel, 0),
        F::Transfer => (Kind::Memcpy, 0),
        F::Graph => (Kind::Graph, 0),
        F::GraphCreation => (Kind::GraphCreation, 0),
        F::Sync => (Kind::Sync, 0),
        F::Cublas => (Kind::Cublas, 0),
        F::Cudnn => (Kind::Cudnn, 0),
        F::StartEnd => (Kind::StartEnd, 0),
        F::AccOther => (Kind::OpenAcc, AccClass::Other as u32),
        F::AccData => (Kind::OpenAcc, AccClass::Data as u32),
        F::AccLaunch => (Kind::OpenAcc, AccClass::Launch as u32),
        _ if let Some(&((construct, _), ..)) = EXTRAE_OPENMP.iter().find(|row| row.1 == fixed) => {
            (Kind::OpenMp, construct)
        }
        F::OmpParallel => (Kind::OpenMp, 0),
        F::OmpTask => (Kind::OpenMp, 1),
        F::OmpSync => (Kind::OpenMp, 2),
        F::OsRuntime => (Kind::OsRuntime, 0),
        F::Pthread => (Kind::Pthread, 0),
        F::Overhead => (Kind::Overhead, 0),
        F::Mark => return Meaning::Instant(Kind::Mark),
        F::EventId => return Meaning::Instant(Kind::CudaEvent),
        F::Allocation | F::Release => return Meaning::Instant(Kind::Allocation),
        F::Running => return Meaning::Instant(Kind::Sched),
        F::MemoryInUse | F::Origin => return Meaning::Derived,
        _ => return Meaning::Field(fixed as Field),
    };
    span(kind, tag, true)
}
