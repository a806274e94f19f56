//! What GPUs do.

use wakeline_model::detail::{
    Allocation, COPY_KINDS, Fault, Graph, Kernel, KernelNames, Transfer, Wait, words,
};
use wakeline_model::{Flags, Kind, NameId, Place};
use wakeline_wire::Kind as Stored;

use super::{Chunk, Raw, amount, event, word};

/// Copies of these kinds are unified-memory migrations.
const MIGRATIONS: std::ops::RangeInclusive<u16> = 11..=13;

impl Chunk<'_, '_, '_> {
    pub fn work(&mut self, raw: &Raw<'_>, stored: Stored, span: (i64, i64)) {
        let [ordinal, context, stream, correlation] = [0, 1, 2, 3].map(|at| word(raw, at));
        let (place, graph_node) =
            (Place::Stream { ordinal, context, stream }, raw.integer(4).unwrap_or(0) as u64);
        if stored == Stored::Kernel {
            let (symbol, mangled_name) = (self.symbol(raw.name), self.name(raw.name));
            let event = event(Kind::Kernel, symbol.short, span, correlation)
                .flagged(Flags::COMMUNICATION, symbol.communicates);
            if !self.out.wants_shapes {
                return self.push(
                    raw,
                    place,
                    event,
                    words(&KernelNames { full: symbol.full, mangled: mangled_name }),
                );
            }
            let kernel = Kernel {
                grid: [5, 6, 7].map(|at| word(raw, at)),
                block: [8, 9, 10].map(|at| word(raw, at)),
                static_shared_bytes: word(raw, 11),
                dynamic_shared_bytes: word(raw, 12),
                local_bytes: amount(raw, 13),
                graph_node,
                registers: word(raw, 14),
                full_name: symbol.full,
                mangled_name,
                green_context: 0,
            };
            return self.push(raw, place, event, words(&kernel));
        } else if stored == Stored::Graph {
            let graph = Graph { graph: amount(raw, 4), exec: amount(raw, 5) };
            let name = self.out.name(format!("Graph Exec {}", graph.exec).as_bytes());
            return self.push(
                raw,
                place,
                event(Kind::Graph, name, span, correlation),
                words(&graph),
            );
        }
        let copy_kind =
            Some(amount(raw, 6)).filter(|&kind| kind < COPY_KINDS.len() as u64).unwrap_or(0) as u16;
        let [source, destination] = [7, 8]
            .map(|at| raw.integer(at).and_then(|kind| kind.try_into().ok()).unwrap_or(u8::MAX));
        let (bytes, address) = (amount(raw, 5), raw.integer(9).into());
        let transfer = Transfer {
            bytes,
            graph_node,
            address,
            green_context: 0,
            copy_kind,
            source,
            destination,
        };
        let (kind, name) = match stored {
            Stored::Memset => (Kind::Memset, self.out.name(b"CUDA memset")),
            _ => (
                Kind::Memcpy,
                self.out.name(
                    &[b"CUDA memcpy ", COPY_KINDS[usize::from(copy_kind)].as_bytes()].concat(),
                ),
            ),
        };
        let place =
            if MIGRATIONS.contains(&copy_kind) { Place::Migrations { ordinal } } else { place };
        self.push(raw, place, event(kind, name, span, correlation), words(&transfer));
    }

    pub fn beside_work(&mut self, raw: &Raw<'_>, stored: Stored, span: (i64, i64)) {
        let (ordinal, instant) = (word(raw, 0), (span.0, span.0));
        if stored == Stored::Sync {
            let name = self.out.name(Wait::LABELS[Wait::Unknown as usize].as_bytes());
            self.push(raw, Place::UnknownThread, event(Kind::Sync, name, span, word(raw, 0)), &[]);
        } else if stored == Stored::Allocation {
            let allocation =
                Allocation { bytes: amount(raw, 2), address: raw.integer(1).unwrap_or(0) as u64 };
            let event = event(Kind::Allocation, NameId::EMPTY, instant, 0)
                .flagged(Flags::RELEASE, word(raw, 3) == 1);
            self.push(raw, Place::DeviceMemory { ordinal }, event, words(&allocation));
        } else {
            let (kind, place) = match raw.integer(0) {
                Some(_) => (Kind::GpuFault, Place::Migrations { ordinal }),
                None => (Kind::CpuFault, Place::UnknownThread),
            };
            let (name, fault) = (
                self.name(raw.name),
                Fault { address: raw.integer(1).into(), count: amount(raw, 2).max(1) },
            );
            self.push(raw, place, event(kind, name, instant, 0), words(&fault));
        }
    }
}
