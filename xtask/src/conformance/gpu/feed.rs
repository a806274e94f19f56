//! Turns what `nvidia-smi` printed back into what NVML must have told it.

use wakeline_nvml_stand_in::{Client, Machine, Node, code};

use crate::gpu::smi::{self, FIELDS, Gpu};

/// By the beginning of their names.
const REASON_BITS: [(&str, u64); 10] = [
    ("gpu_idle", 0x1),
    ("idle", 0x1),
    ("applications", 0x2),
    ("sw_power", 0x4),
    ("hw_slowdown", 0x8),
    ("sync", 0x10),
    ("sw_thermal", 0x20),
    ("hw_thermal", 0x40),
    ("hw_power", 0x80),
    ("display", 0x100),
];

pub fn machine(gpus: &[Gpu]) -> Machine {
    Machine { gpus: gpus.iter().map(node).collect(), ..Machine::generated(0, &[]) }
}

fn bytes(gpu: &Gpu, paths: &str) -> Option<u64> {
    gpu.number(paths).map(|mib| (mib as u64) << 20)
}

fn instance_ids(of: &Gpu) -> Option<(u32, u32)> {
    Some((of.number("gpu_instance_id")? as u32, of.number("compute_instance_id")? as u32))
}

fn node(gpu: &Gpu) -> Node {
    let mut node = Node::default();
    for (key, paths) in [("name", smi::NAME), ("uuid", smi::UUID), ("bus_id", smi::BUS)] {
        gpu.text(paths).map(|text| node.set(key, text));
    }
    for field in FIELDS {
        match (gpu.number(field.paths), gpu.text(field.paths)) {
            (Some(number), _) => _ = node.set(field.key, (number * field.units.1).round()),
            (_, Some("GPU is lost")) => _ = node.fail(field.key, code::GPU_LOST),
            (_, Some("Insufficient Permissions")) => _ = node.fail(field.key, code::NO_PERMISSION),
            _ => {}
        }
    }
    node.set("memory_reserved", bytes(gpu, "fb_memory_usage/reserved").unwrap_or(0));
    if let Some(reasons) = gpu.clock_reasons() {
        let is_active =
            |(start, _): &&(&str, u64)| reasons.iter().any(|reason| reason.starts_with(start));
        node.set(
            "clock_reasons",
            REASON_BITS.iter().filter(is_active).map(|(_, bit)| bit).sum::<u64>(),
        );
    }
    node.migs = (0..).zip(gpu.migs()).map(|(slot, mig)| mig_node(slot, &mig)).collect();
    node.set("mig_mode", u8::from(!node.migs.is_empty()));
    for process in gpu.processes() {
        let pid = process.number(smi::PID).unwrap_or(0.0) as u32;
        let (memory_bytes, instance) =
            (bytes(&process, smi::PROCESS_MEMORY).unwrap_or(u64::MAX), instance_ids(&process));
        let kinds = process.text("type process_id/type").unwrap_or("C").split('+');
        node.clients.extend(kinds.map(|kind| Client {
            pid,
            is_graphics: kind == "G",
            memory_bytes,
            instance,
            percents: [0; 3],
        }));
    }
    node
}

fn mig_node(slot: u32, mig: &Gpu) -> Node {
    let (mut node, (gpu_instance, compute_instance)) =
        (Node::default(), instance_ids(mig).unwrap_or_default());
    node.set("slot", slot)
        .set("gpu_instance", gpu_instance)
        .set("compute_instance", compute_instance);
    for (_, key, paths) in smi::MIG_MEMORY {
        bytes(mig, paths).map(|bytes| node.set(key, bytes));
    }
    node
}
