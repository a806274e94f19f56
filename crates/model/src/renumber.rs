//! Where the details of events hold ids.

use bytemuck::Pod;

use crate::detail::{Attribute, CallPath, Frame, Kernel, KernelNames, Link, OpenAcc, Value};
use crate::{Kind, NameId, TrackId};

/// Replaces each name and each track in the detail of an event of this kind.
#[inline]
pub fn renumber(
    kind: Kind,
    detail: &mut [u64],
    name: impl Fn(NameId) -> NameId,
    track: impl Fn(TrackId) -> TrackId,
) {
    fn each<T: Pod>(detail: &mut [u64], change: impl FnMut(&mut T)) {
        bytemuck::cast_slice_mut(detail).iter_mut().for_each(change);
    }
    let both = |a: &mut NameId, b: &mut NameId| (*a, *b) = (name(*a), name(*b));
    match kind {
        Kind::Kernel if detail.len() == 1 => {
            each(detail, |it: &mut KernelNames| both(&mut it.full, &mut it.mangled));
        }
        Kind::Kernel => {
            each(detail, |it: &mut Kernel| both(&mut it.full_name, &mut it.mangled_name))
        }
        Kind::PushPop
        | Kind::StartEnd
        | Kind::Mark
        | Kind::GpuMetric
        | Kind::NicMetric
        | Kind::CpuCounter => each(detail, |it: &mut Attribute| {
            let value = match it.value() {
                Value::Text(text) => Value::Text(name(text)),
                number => number,
            };
            *it = Attribute::new(name(it.key), value);
        }),
        Kind::OpenAcc => each(detail, |it: &mut OpenAcc| both(&mut it.source, &mut it.function)),
        Kind::Link => each(detail, |it: &mut Link| it.receiver = track(it.receiver)),
        Kind::Frame => each(detail, |it: &mut Frame| it.module = name(it.module)),
        Kind::CallPath => each(detail, |it: &mut CallPath| it.class = name(it.class)),
        // No wildcard, so that a new kind has to be thought about.
        Kind::Memcpy
        | Kind::Memset
        | Kind::Graph
        | Kind::CudaApi
        | Kind::Sync
        | Kind::CudaEvent
        | Kind::GraphCreation
        | Kind::Allocation
        | Kind::Mpi
        | Kind::OpenMp
        | Kind::Cublas
        | Kind::Cudnn
        | Kind::OsRuntime
        | Kind::Pthread
        | Kind::Sched
        | Kind::SchedOut
        | Kind::Overhead
        | Kind::MemoryInUse
        | Kind::CpuFault
        | Kind::GpuFault
        | Kind::Sample
        | Kind::FileAccess
        | Kind::State
        | Kind::Reading
        | Kind::Foreign => {}
    }
}
