//! ROCm's processes, whose work does not show in the statistics of DRM clients.

use super::sysfs::{Folder, value_of};
use crate::processes::{Host, is_pid};
use crate::{Process, ProcessKind};

pub struct Kfd {
    processes: Folder,
    /// One for each partition of the card.
    gpu_ids: Vec<String>,
}

impl Kfd {
    pub fn new(host: &Host, bus: &str) -> Self {
        let root = Folder(host.path("sys/class/kfd/kfd"));
        let nodes = root.below("topology/nodes");
        let id_if_ours = |name: String| {
            let node = nodes.below(&name);
            let properties = node.text("properties")?;
            let number = |key| value_of(&properties, key)?.parse::<u32>().ok();
            let (domain, location) = (number("domain ").unwrap_or(0), number("location_id ")?);
            // The last three bits tell partitions apart.
            let slot =
                format!("{domain:04x}:{:02x}:{:02x}.", location >> 8, (location >> 3) & 0x1f);
            node.text("gpu_id").filter(|id| id != "0" && bus.starts_with(&slot))
        };
        Self {
            processes: root.below("proc"),
            gpu_ids: nodes.names().into_iter().filter_map(id_if_ours).collect(),
        }
    }

    pub fn add(&self, processes: &mut Vec<Process>) {
        for pid in self
            .processes
            .names()
            .iter()
            .filter_map(|name| name.parse().ok())
            .filter(|&pid| is_pid(pid))
        {
            let folder = self.processes.below(&pid.to_string());
            let sum = |file: fn(&String) -> String| {
                self.gpu_ids
                    .iter()
                    .filter_map(|id| folder.number(&file(id)))
                    .fold(0, u64::saturating_add)
            };
            // A process has these files for every GPU, also for those that it does not use.
            let bytes = sum(|id| format!("vram_{id}"));
            if bytes == 0 {
                continue;
            }
            let index =
                processes.iter().position(|process| process.pid == pid).unwrap_or_else(|| {
                    processes.push(Process { pid, ..Process::default() });
                    processes.len() - 1
                });
            let process = &mut processes[index];
            process.memory_used_bytes = process.memory_used_bytes.max(Some(bytes));
            process.utilization_percent =
                process.utilization_percent.filter(|&percent| percent > 0);
            let draws =
                process.kind != ProcessKind::Compute && process.utilization_percent.is_some();
            process.kind = if draws { ProcessKind::Both } else { ProcessKind::Compute };
            // A snapshot can show that it works, but not that it does not.
            process.idle = (sum(|id| format!("stats_{id}/cu_occupancy")) > 0).then_some(false);
        }
        processes.sort_by_key(|process| process.pid);
    }
}
