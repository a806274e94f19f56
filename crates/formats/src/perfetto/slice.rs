//! An event's category, name and arguments, in the PyTorch profiler's words where it has them.

use std::borrow::Cow;

use wakeline_model::detail::{
    Allocation, Attribute, Graph, Kernel, MEMORY_KINDS, Mpi, OPENMP_CONSTRUCTS, OpenAcc, Transfer,
    Value,
};
use wakeline_model::{Event, Flags, Kind, NameId, Record, RowKind};

use super::Writer;
use super::lanes::Lane;
use crate::chrome::DIRECTIONS;

#[derive(Clone, Copy)]
pub enum Argument<'a> {
    Integer(i64),
    Real(f64),
    Text(&'a str),
    Triple([u32; 3]),
}

/// `None` if its name is made up here.
#[inline]
pub fn own_name(record: Record<'_>) -> Option<NameId> {
    let name = match record.event.kind() {
        Kind::Kernel => record.detail::<Kernel>().full_name,
        Kind::OpenAcc => record.detail::<OpenAcc>().source,
        Kind::Memcpy | Kind::Memset => return None,
        _ => record.event.name,
    };
    Some(name).filter(|&name| name != NameId::EMPTY)
}

impl<'a> Writer<'a> {
    pub(super) fn name(&self, record: Record<'_>) -> Cow<'a, str> {
        let (event, memory) = (record.event, |kind: u8| MEMORY_KINDS.get(usize::from(kind)));
        if let Some(name) = own_name(record) {
            return self.names.text(name).into();
        }
        match event.kind() {
            Kind::Memset => match memory(record.detail::<Transfer>().source) {
                Some(memory) => format!("Memset ({memory})").into(),
                None => "Memset".into(),
            },
            Kind::Memcpy => {
                let &Transfer { copy_kind, source, destination, .. } = record.detail();
                // The profiler has no words of its own for migrations.
                let index = [(11, 1), (12, 2), (13, 8)].iter().find(|it| it.0 == copy_kind);
                let direction = DIRECTIONS.get(index.map_or(copy_kind, |it| it.1) as usize);
                let ends = [source, destination].map(|end| memory(end).unwrap_or(&"?"));
                format!("Memcpy {} ({} -> {})", direction.unwrap_or(&""), ends[0], ends[1]).into()
            }
            Kind::OpenMp => (*OPENMP_CONSTRUCTS.get(event.tag as usize).unwrap_or(&"")).into(),
            Kind::Sched => format!("CPU {}", event.tag).into(),
            Kind::Allocation if event.has(Flags::RELEASE) => "Release".into(),
            Kind::Allocation => "Allocation".into(),
            Kind::CudaEvent => "CUDA event".into(),
            _ => "".into(),
        }
    }

    pub(super) fn category(&self, event: &Event) -> &'a str {
        match event.kind() {
            // The profiler has no other word for computing, so an argument tells the two apart.
            Kind::Kernel | Kind::Graph => "kernel",
            Kind::Memcpy => "gpu_memcpy",
            Kind::Memset => "gpu_memset",
            Kind::CudaApi => "cuda_runtime",
            Kind::Sync => "cuda_sync",
            Kind::Mpi => "MPI",
            Kind::PushPop | Kind::StartEnd | Kind::Mark => {
                self.timeline.domains[event.tag as usize].name()
            }
            kind => kind.key(),
        }
    }

    #[inline]
    pub(super) fn arguments(
        &self,
        (record, lane): (Record<'_>, &Lane),
        mut add: impl FnMut(&str, Argument<'_>),
    ) {
        let event = record.event;
        let mut number = |key, value: Option<i64>| value.map(|it| add(key, Argument::Integer(it)));
        number("unfinished", event.has(Flags::UNFINISHED).then_some(1));
        if event.kind() == Kind::CudaApi || event.kind() == Kind::Sync {
            number("correlation", Some(event.tag.into()));
        } else if lane.kind == Kind::Kernel {
            let (device, stream, context) = match lane.row(self.timeline).kind {
                RowKind::Stream { device, stream, context, .. } => (device, stream, context),
                RowKind::Migrations { device, .. } => (device, 0, 0),
                _ => (0, 0, 0),
            };
            let keys = ["device", "stream", "context", "correlation"];
            for (key, value) in keys.into_iter().zip([device, stream, context, event.tag]) {
                number(key, Some(value.into()));
            }
        }
        match event.kind() {
            Kind::Kernel => {
                let kernel = record.detail::<Kernel>();
                if kernel.block != [0; 3] {
                    let shared = [kernel.static_shared_bytes, kernel.dynamic_shared_bytes];
                    number("shared memory", Some(shared.map(i64::from).iter().sum()));
                    number(
                        "registers per thread",
                        Some(kernel.registers.into()).filter(|&n| n > 0),
                    );
                    add("grid", Argument::Triple(kernel.grid));
                    add("block", Argument::Triple(kernel.block));
                }
            }
            Kind::Graph => {
                let Graph { graph, exec } = *record.detail();
                number("whole graph", Some(graph as i64));
                number("graph exec", Some(exec as i64));
            }
            Kind::Memcpy | Kind::Memset => {
                number("bytes", record.detail::<Transfer>().bytes.try_into().ok());
            }
            Kind::Allocation => {
                _ = number("bytes", record.detail::<Allocation>().bytes.try_into().ok())
            }
            Kind::Mpi => {
                let Mpi { peer, tag, bytes, received_bytes, communicator, .. } = *record.detail();
                let keys = ["peer", "tag", "bytes", "received bytes", "communicator"];
                for (key, value) in
                    keys.into_iter().zip([peer, tag, bytes, received_bytes, communicator])
                {
                    number(key, value.get());
                }
            }
            Kind::PushPop | Kind::StartEnd | Kind::Mark => {
                for field in record.details::<Attribute>() {
                    add(self.names.text(field.key), self.argument(field));
                }
            }
            _ => {}
        }
    }

    pub(super) fn reading(&self, counter: Record<'_>) -> Argument<'a> {
        match counter.event.kind() {
            Kind::MemoryInUse => Argument::Integer(counter.number() as i64),
            _ => self.argument(counter.detail()),
        }
    }

    fn argument(&self, attribute: &Attribute) -> Argument<'a> {
        match attribute.value() {
            Value::Integer(integer) => Argument::Integer(integer),
            Value::Category(category) => Argument::Integer(category.into()),
            Value::Real(real) => Argument::Real(real),
            Value::Text(name) => Argument::Text(self.names.text(name)),
        }
    }
}
