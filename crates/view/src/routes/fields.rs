//! An event's detail in words.

use bytemuck::Pod;
use wakeline_model::detail::{
    Attribute, COPY_KINDS, FILE_OPERATIONS, Fault, Graph, Kernel, MEMORY_KINDS, Maybe, Mpi,
    OPENMP_CONSTRUCTS, OpenAcc, Transfer, Value,
};
use wakeline_model::text::grouped;
use wakeline_model::words::size;
use wakeline_model::{Family, Flags, Kind, NameId};

use super::scope::{listed, short};
use crate::build::Function;
use crate::index::Index;
use crate::index::items::Entry;

const MAX_VALUE_CHARS: usize = 20_000;
const MAX_FIELDS: usize = 200;

pub type Fields = Vec<(String, String)>;

pub fn bytes(count: u64) -> String {
    if count < 1000 { size(count) } else { format!("{} ({} B)", size(count), grouped(count)) }
}

fn all<T: Pod>(detail: &[u64]) -> &[T] {
    bytemuck::try_cast_slice(detail).unwrap_or_default()
}

struct Sheet<'a> {
    index: &'a Index,
    fields: Fields,
}

impl Sheet<'_> {
    fn add(&mut self, label: &str, value: impl ToString) {
        self.fields
            .push((short(label, 200).into(), short(&value.to_string(), MAX_VALUE_CHARS).into()));
    }

    fn maybe(&mut self, label: &str, value: Option<impl ToString>) {
        value.into_iter().for_each(|value| self.add(label, value));
    }

    fn name(&mut self, label: &str, name: NameId) {
        self.maybe(label, (name != NameId::EMPTY).then(|| self.index.name(name)));
    }

    fn kernel(&mut self, entry: &Entry, kernel: &Kernel) {
        if kernel.full_name != entry.name {
            self.name("Full name", kernel.full_name);
        }
        // A source that has no shapes leaves them 0.
        let shape =
            |[x, y, z]: [u32; 3]| if x == 0 { "n/a".into() } else { format!("{x} × {y} × {z}") };
        self.add("Grid", shape(kernel.grid));
        self.add("Block", shape(kernel.block));
        if kernel.registers > 0 {
            self.add("Registers per thread", kernel.registers);
            self.add("Static shared memory", bytes(kernel.static_shared_bytes.into()));
            self.add("Dynamic shared memory", bytes(kernel.dynamic_shared_bytes.into()));
        }
        self.maybe("Local memory", (kernel.local_bytes > 0).then(|| bytes(kernel.local_bytes)));
        self.maybe("Graph node", (kernel.graph_node > 0).then_some(kernel.graph_node));
    }

    fn transfer(&mut self, entry: &Entry, copy: &Transfer) {
        self.add("Size", copy.size().map_or("n/a".into(), bytes));
        let is_timed =
            copy.size() > Some(0) && entry.ns() > 0 && !entry.flags.has(Flags::UNFINISHED);
        self.maybe(
            "Throughput",
            is_timed.then(|| format!("{:.3} GB/s", copy.bytes as f64 / entry.ns() as f64)),
        );
        if entry.kind() == Kind::Memcpy {
            self.maybe("Direction", COPY_KINDS.get(usize::from(copy.copy_kind)));
            self.maybe("Source", MEMORY_KINDS.get(usize::from(copy.source)));
        }
        self.maybe("Destination", MEMORY_KINDS.get(usize::from(copy.destination)));
        self.address(copy.address);
    }

    fn address(&mut self, address: Maybe) {
        self.maybe("Address", address.get().map(|address| format!("{address:#x}")));
    }

    fn mpi(&mut self, row: &Mpi) {
        let or_any = |number: Maybe| {
            number.get().map(|n| if n < 0 { "any or none".into() } else { n.to_string() })
        };
        self.maybe("Peer or root", or_any(row.peer));
        self.maybe("Tag", or_any(row.tag));
        self.maybe("Size", row.bytes.unsigned().map(bytes));
        self.maybe("Received", row.received_bytes.unsigned().map(bytes));
        self.maybe("Communicator", row.communicator.get().map(|handle| format!("{handle:#x}")));
        self.maybe("Request", row.request.get().map(|handle| format!("{handle:#x}")));
    }

    fn attribute(&mut self, attribute: &Attribute) {
        let key =
            Some(self.index.name(attribute.key)).filter(|key| !key.is_empty()).unwrap_or("Value");
        match attribute.value() {
            Value::Integer(value) => self.add(key, value),
            Value::Real(value) => self.add(key, value),
            Value::Text(name) => self.add(key, self.index.name(name)),
            Value::Category(number) => self.add(key, number),
        }
    }
}

pub fn of(index: &Index, entry: &Entry, detail: &[u64]) -> Fields {
    let mut sheet = Sheet { index, fields: Vec::new() };
    let (kind, tag, number) = (entry.kind(), entry.tag as usize, detail.first().copied());
    if listed(index.name(entry.name)).len() < index.name(entry.name).len() {
        sheet.name("Name", entry.name);
    }
    match kind {
        Kind::Kernel => all(detail).iter().for_each(|kernel| sheet.kernel(entry, kernel)),
        Kind::Memcpy | Kind::Memset => {
            all(detail).iter().for_each(|copy| sheet.transfer(entry, copy))
        }
        Kind::Graph => sheet.maybe("Graph", all::<Graph>(detail).first().map(|it| it.graph)),
        Kind::CudaApi => sheet.maybe("Error code", number),
        Kind::Mpi => {
            sheet.maybe("Requests", (tag > 1).then_some(tag));
            all(detail).iter().for_each(|row| sheet.mpi(row));
        }
        Kind::PushPop | Kind::StartEnd | Kind::Mark | Kind::Foreign => {
            all(detail).iter().for_each(|attribute| sheet.attribute(attribute));
        }
        Kind::OpenAcc => all(detail).iter().for_each(|acc: &OpenAcc| {
            sheet.name("Source", acc.source);
            sheet.name("Function", acc.function);
            sheet.maybe("Size", acc.bytes.unsigned().map(bytes));
        }),
        Kind::OpenMp => sheet.maybe("Construct", OPENMP_CONSTRUCTS.get(tag)),
        Kind::Sched => sheet.add("CPU", tag),
        Kind::CpuFault | Kind::GpuFault => all(detail).iter().for_each(|fault: &Fault| {
            sheet.add("Faults", fault.count);
            sheet.address(fault.address);
        }),
        Kind::FileAccess => {
            sheet.maybe("Operation", FILE_OPERATIONS.get(tag));
            sheet.maybe("Size", number.filter(|&count| count > 0).map(bytes));
        }
        Kind::Sample => {
            for (depth, Function { name, module }) in all(detail).iter().enumerate() {
                sheet.add(
                    &format!("Frame {depth}"),
                    format!("{} in {}", index.name(*name), index.name(*module)),
                );
            }
        }
        _ => {}
    }
    if tag != 0 && (kind == Kind::CudaApi || kind.family() == Family::Gpu) {
        sheet.add("Correlation id", tag);
    }
    let more = sheet.fields.drain(MAX_FIELDS.min(sheet.fields.len())..).count();
    sheet.maybe("Further fields", (more > 0).then_some(more));
    sheet.fields
}
