//! The types and values of each kind of event. Both the census and the writer go through here.

use wakeline_model::detail::{
    Allocation, Attribute, CudaEvent, Graph, Kernel, Mpi, MpiClass, OpenAcc, Transfer, Value,
    recorded_openmp,
};
use wakeline_model::{Flags, Kind, NameId, Record};

use super::fixed_values::{EXTRAE_OPENMP, MEMORY_KINDS, UNKNOWN_KIND};
use super::types::{Fixed, Form, Slot};

/// Paraver shows a value exactly only below this.
pub const EXACT: u64 = 1 << 53;

pub trait Sink {
    /// A value that has a label. What `key` means depends on the slot's list.
    fn labelled(&mut self, slot: Slot, key: u64);
    fn number(&mut self, slot: Slot, number: u64);
    /// A value that no type can hold.
    fn unwritable(&mut self) {}
    fn state(&mut self, _number: u32, _name: NameId) {}

    #[inline(always)]
    fn name(&mut self, fixed: Fixed, name: NameId) {
        self.labelled(Slot::Fixed(fixed), name.0.into());
    }

    #[inline(always)]
    fn amount(&mut self, fixed: Fixed, amount: impl Into<u64>) {
        match amount.into() {
            amount @ ..EXACT => self.number(Slot::Fixed(fixed), amount),
            _ => self.unwritable(),
        }
    }

    #[inline(always)]
    fn maybe(&mut self, fixed: Fixed, amount: Option<u64>) {
        if let Some(amount) = amount {
            self.amount(fixed, amount);
        }
    }
}

#[inline(always)]
pub fn describe(record: Record<'_>, sink: &mut impl Sink) {
    use Fixed as F;
    let event = record.event;
    describe_kind(record, sink);
    if event.has(Flags::UNFINISHED) {
        sink.amount(F::Unfinished, true);
    }
}

#[inline(always)]
fn describe_kind(record: Record<'_>, sink: &mut impl Sink) {
    use Fixed as F;
    let event = record.event;
    let (name, tag) = (event.name, event.tag);
    match event.kind() {
        Kind::Kernel => {
            let kernel = record.detail::<Kernel>();
            if event.has(Flags::COMMUNICATION) {
                sink.name(F::NcclKernel, name);
            } else {
                sink.name(F::Kernel, name);
            }
            sink.amount(F::GridX, kernel.grid[0]);
            sink.amount(F::GridY, kernel.grid[1]);
            sink.amount(F::GridZ, kernel.grid[2]);
            sink.amount(F::BlockX, kernel.block[0]);
            sink.amount(F::BlockY, kernel.block[1]);
            sink.amount(F::BlockZ, kernel.block[2]);
            sink.amount(F::StaticShared, kernel.static_shared_bytes);
            sink.amount(F::DynamicShared, kernel.dynamic_shared_bytes);
            sink.amount(F::LocalMemory, kernel.local_bytes);
            sink.amount(F::Registers, kernel.registers);
            sink.amount(F::Correlation, tag);
            sink.name(F::KernelName, kernel.full_name);
            sink.maybe(F::GraphNode, Some(kernel.graph_node).filter(|&node| node != 0));
        }
        Kind::Memcpy | Kind::Memset => {
            let transfer = record.detail::<Transfer>();
            sink.name(F::Transfer, name);
            sink.maybe(F::TransferBytes, transfer.size());
            sink.amount(F::Correlation, tag);
            sink.maybe(F::GraphNode, Some(transfer.graph_node).filter(|&node| node != 0));
            let ends =
                [(F::SourceMemory, transfer.source), (F::DestinationMemory, transfer.destination)];
            for (fixed, memory) in
                ends.into_iter().filter(|end| usize::from(end.1) < MEMORY_KINDS.len())
            {
                sink.labelled(Slot::Fixed(fixed), u64::from(memory) + 1);
            }
        }
        Kind::Graph => {
            let graph = record.detail::<Graph>();
            sink.name(F::Graph, name);
            sink.amount(F::GraphId, graph.graph);
            sink.amount(F::GraphExec, graph.exec);
            sink.amount(F::Correlation, tag);
        }
        Kind::CudaApi => {
            sink.name(F::Call, name);
            sink.amount(F::Correlation, tag);
            sink.maybe(F::CallResult, record.words.first().copied());
        }
        Kind::CudaEvent => {
            let cuda_event = record.detail::<CudaEvent>();
            sink.amount(F::EventId, cuda_event.id);
            sink.amount(F::EventDevice, cuda_event.device);
            sink.amount(F::EventStream, cuda_event.stream);
            sink.amount(F::EventContext, cuda_event.context);
            sink.maybe(F::EventResult, cuda_event.result.unsigned());
        }
        Kind::Allocation => {
            let fixed = if event.has(Flags::RELEASE) { F::Release } else { F::Allocation };
            sink.amount(fixed, record.detail::<Allocation>().bytes);
        }
        Kind::MemoryInUse => sink.amount(F::MemoryInUse, record.number()),
        Kind::PushPop | Kind::StartEnd | Kind::Mark => nvtx(record, sink),
        Kind::Mpi => mpi(record, sink),
        Kind::OpenAcc => openacc(record, sink),
        Kind::OpenMp
            if let Some(kind) = recorded_openmp(record.number())
                && let Some(&(_, fixed, value)) =
                    EXTRAE_OPENMP.iter().find(|row| row.0 == (tag, kind)) =>
        {
            value.into_iter().for_each(|value| sink.labelled(Slot::Fixed(fixed), value));
            sink.name(if value.is_some() { F::OmpName } else { fixed }, name);
        }
        Kind::OpenMp => match [F::OmpParallel, F::OmpTask, F::OmpSync].get(tag as usize) {
            Some(&fixed) => {
                let kind = Some(record.number() & 0x7FFF_FFFF).filter(|&kind| kind != 0);
                sink.labelled(Slot::Fixed(fixed), kind.unwrap_or(UNKNOWN_KIND));
                if name != NameId::EMPTY {
                    sink.name(F::OmpName, name);
                }
            }
            None => sink.labelled(Slot::OpenMp(tag), name.0.into()),
        },
        Kind::Sync => sink.name(F::Sync, name),
        Kind::GraphCreation => sink.name(F::GraphCreation, name),
        Kind::Cublas => sink.name(F::Cublas, name),
        Kind::Cudnn => sink.name(F::Cudnn, name),
        kind @ (Kind::OsRuntime | Kind::Pthread) => {
            sink.name(if kind == Kind::Pthread { F::Pthread } else { F::OsRuntime }, name);
            sink.maybe(F::OsLevel, (tag != 0).then_some(tag.into()));
        }
        Kind::Overhead => sink.name(F::Overhead, name),
        Kind::Sched => sink.amount(F::Running, u64::from(tag) + 1),
        kind @ (Kind::GpuMetric | Kind::NicMetric | Kind::CpuCounter) => {
            value(record.detail(), |form| Slot::Counter { kind, name, form }, sink);
        }
        Kind::State => sink.state(tag, name),
        Kind::Foreign => {
            for &[number, value] in record.words.as_chunks().0 {
                match i64::try_from(value) {
                    Ok(_) => sink.number(Slot::Foreign(number as u32), value),
                    Err(_) => sink.unwritable(),
                }
            }
        }
        Kind::SchedOut | Kind::Link | Kind::Reading | Kind::CallPath => {}
        Kind::CpuFault | Kind::GpuFault | Kind::Sample | Kind::Frame | Kind::FileAccess => {}
    }
}

#[inline(always)]
fn nvtx(record: Record<'_>, sink: &mut impl Sink) {
    let (kind, domain, name) = (record.event.kind(), record.event.tag, record.event.name);
    let in_domain = u64::from(domain) << 32 | u64::from(name.0);
    match kind {
        Kind::PushPop => sink.labelled(Slot::Ranges(domain), name.0.into()),
        Kind::Mark => sink.labelled(Slot::Fixed(Fixed::Mark), in_domain),
        _ => {
            sink.name(Fixed::StartEnd, name);
            if domain != 0 {
                sink.labelled(Slot::Fixed(Fixed::StartEndDomain), u64::from(domain) << 32);
            }
        }
    }
    if record.event.has(Flags::CHANGES_THREAD) {
        sink.amount(Fixed::ChangesThread, true);
    }
    for field in record.details::<Attribute>() {
        value(field, |form| Slot::Field { domain, kind, key: field.key, form }, sink);
    }
}

#[inline(always)]
fn value(attribute: &Attribute, slot: impl Fn(Form) -> Slot, sink: &mut impl Sink) {
    let (is_real, number) = match attribute.value() {
        Value::Text(name) => return sink.labelled(slot(Form::Text), name.0.into()),
        Value::Category(category) => (false, category.into()),
        Value::Integer(integer) => (false, integer),
        Value::Real(real) => match (real * Form::REAL_SCALE).round() {
            scaled if scaled.abs() < EXACT as f64 => (true, scaled as i64),
            _ => (false, if real.is_nan() { i64::MAX } else { real.round() as i64 }),
        },
    };
    if number.unsigned_abs() >= EXACT {
        return sink.unwritable();
    }
    sink.number(slot(Form::Number { is_real, is_negated: number < 0 }), number.unsigned_abs());
}

#[inline(always)]
fn mpi(record: Record<'_>, sink: &mut impl Sink) {
    const POINT_TO_POINT: u32 = MpiClass::PointToPoint as u32;
    const START_WAIT: u32 = MpiClass::StartWait as u32;
    const COLLECTIVE: u32 = MpiClass::Collective as u32;
    let (call, name) = (record.detail::<Mpi>(), record.event.name.0.into());
    match record.event.tag {
        POINT_TO_POINT | START_WAIT => sink.labelled(Slot::Mpi(Fixed::MpiPointToPoint), name),
        COLLECTIVE => {
            sink.labelled(Slot::Mpi(Fixed::MpiCollective), name);
            sink.maybe(Fixed::SentBytes, call.bytes.unsigned());
            sink.maybe(Fixed::ReceivedBytes, call.received_bytes.unsigned());
            sink.maybe(Fixed::Root, call.peer.unsigned().map(|root| root + 1));
            sink.maybe(Fixed::Communicator, call.communicator.unsigned());
            return request(call, sink);
        }
        _ => sink.labelled(Slot::Mpi(Fixed::MpiOther), name),
    }
    envelopes(record.details(), sink);
}

/// A handle is an address or a 32-bit code, so its low bits tell it from the others.
#[inline(always)]
fn request(call: &Mpi, sink: &mut impl Sink) {
    let id =
        |handle: i64| Some(handle as u64 % (EXACT / 2)).filter(|&id| id > 0).unwrap_or(EXACT / 2);
    sink.maybe(Fixed::Request, call.request.get().map(id));
}

/// The rows of one call, one after the other.
#[inline(always)]
pub fn envelopes(rows: &[Mpi], sink: &mut impl Sink) {
    for row in rows {
        request(row, sink);
        let peer = (row.peer, Fixed::MessagePeer, Fixed::NegativePeer);
        for (number, plain, negated) in [peer, (row.tag, Fixed::MessageTag, Fixed::NegativeTag)] {
            match number.get() {
                Some(number @ 0..) => sink.amount(plain, number as u64 + 1),
                negative => sink.maybe(negated, negative.map(i64::unsigned_abs)),
            }
        }
        sink.maybe(Fixed::MessageBytes, row.bytes.unsigned());
        sink.maybe(Fixed::MessageCommunicator, row.communicator.unsigned());
    }
}

#[inline(always)]
fn openacc(record: Record<'_>, sink: &mut impl Sink) {
    use Fixed as F;
    // In the order of `AccClass`.
    let [kind, source, function] = [
        [F::AccOther, F::AccOtherSource, F::AccOtherFunction],
        [F::AccData, F::AccDataSource, F::AccDataFunction],
        [F::AccLaunch, F::AccLaunchSource, F::AccLaunchFunction],
    ][record.event.tag as usize];
    let region = record.detail::<OpenAcc>();
    sink.labelled(Slot::Fixed(kind), u64::from(region.event_kind) + 1);
    sink.name(source, region.source);
    sink.name(function, region.function);
    sink.maybe(F::AccBytes, region.bytes.unsigned());
}
