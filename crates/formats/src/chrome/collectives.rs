//! PyTorch's collectives, in the forms that the analyses know from NCCL's own ranges and from MPI.

use wakeline_model::detail::{Attribute, Kernel, Mpi, MpiClass, Value as Reading, words};
use wakeline_model::{Event, Flags, Kind};

use super::events::Reader;
use super::fields::Fields;
use super::vocabulary::{element_bytes, group_id, operation};

impl Reader {
    /// `true` if it stands in the place of the operator's `range`.
    #[inline]
    pub fn collective(&mut self, event: &Fields<'_>, range: Event) -> bool {
        let name = event.name.bare();
        if event.common.is_collective {
            self.pytorch.describes_collectives = true;
            self.described(event, range);
        } else if let Some(name) = name.strip_prefix(b"nccl:") {
            if let Some((name, bytes)) = operation(name).zip(input_bytes(event))
                && !self.pytorch.describes_collectives
            {
                self.nccl_range(range, name, &[("Message size", bytes)]);
            }
        } else if let Some(name) = name.strip_prefix(b"gloo:")
            && operation(name).is_some_and(|name| !matches!(name, "Send" | "Recv"))
        {
            let (span, class) = ((range.start, range.end), MpiClass::Collective as u32);
            let call = Mpi { bytes: input_bytes(event).into(), ..Mpi::UNKNOWN };
            self.stage
                .push(Event::new(Kind::Mpi, range.track, range.name, span, class), words(&call));
            return true;
        }
        false
    }

    fn described(&mut self, event: &Fields<'_>, range: Event) {
        let [name, sent, received, dtype, size, group, old_group, ranks] = event.args.pick([
            "Collective name",
            "In msg nelems",
            "Out msg nelems",
            "dtype",
            "Group size",
            "Process Group Name",
            "Process Group ID",
            "Process Group Ranks",
        ]);
        // A barrier is an all-reduce with a record of its own, and one rank alone runs no kernel.
        let name =
            operation(name.bare()).filter(|&name| name != "Barrier" && size.word() != Some(1));
        let Some(name) = name else { return };
        // NCCL counts one rank's share.
        let elements = if matches!(name, "ReduceScatter" | "Recv") { received } else { sent };
        let each = element_bytes(dtype.bare());
        let Some(bytes) = elements.integer().zip(each).and_then(|(n, each)| n.checked_mul(each))
        else {
            return;
        };
        let group = if group.is_absent() { old_group } else { group };
        let id = group_id(group.bare(), ranks.bare());
        let fields = [("Message size", bytes), ("Communicator ID", id)];
        self.nccl_range(range, name, &fields[..if group.is_absent() { 1 } else { 2 }]);
    }

    fn nccl_range(&mut self, mut range: Event, operation: &str, fields: &[(&str, i64)]) {
        let stage = &mut self.stage;
        (range.name, range.tag) =
            (stage.name(format!("nccl{operation}").as_bytes()), stage.name(b"NCCL").0);
        let attribute = |&(key, number): &(&str, i64)| {
            Attribute::new(stage.name(key.as_bytes()), Reading::Integer(number))
        };
        let attributes: Vec<_> = fields.iter().map(attribute).collect();
        stage.push(range, bytemuck::cast_slice(&attributes));
    }

    /// RCCL has one kernel for everything. Its short name then gets the operation, where NCCL's
    /// kernels have it. `false` for any other kernel.
    pub fn generic(&mut self, event: &Fields<'_>, mut work: Event, mut kernel: Kernel) -> bool {
        let name = event.name.text();
        let has = |part: &[u8]| memchr::memmem::find(&name, part).is_some();
        let operation = match operation(event.args.get("Collective name").bare()) {
            _ if !has(b"Kernel_Generic") && !has(b"rccl_main_kernel") => return false,
            Some("Send" | "Recv" | "AlltoAll" | "Gather" | "Scatter") => "SendRecv",
            Some("Barrier") => "AllReduce",
            Some(operation) => operation,
            None => return false,
        };
        kernel.full_name = self.stage.name(&name);
        work.name = self.stage.name(format!("ncclDevKernel_{operation}_Generic").as_bytes());
        self.stage.push(work.flagged(Flags::COMMUNICATION, true), words(&kernel));
        true
    }
}

/// Of its first input, if shapes were recorded.
fn input_bytes(event: &Fields<'_>) -> Option<i64> {
    let (shapes, types) = (event.common.shapes.list(), event.common.types.list());
    let (sizes, each) = (shapes.first()?.list(), element_bytes(types.first()?.bare())?);
    sizes.iter().try_fold(each, |bytes, size| bytes.checked_mul(size.word()?.into()))
}
