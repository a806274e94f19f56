//! The MIG instances of a GPU, and its virtual GPUs on a hypervisor.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use super::activity::Activity;
use super::api::{Handle, Nvml, get};
use super::processes::recently_us;
use crate::{Device, Instance, InstanceKind};

const MAX_SLOTS: u32 = 64;

/// What ties a process to a MIG instance.
pub struct Slice {
    pub index: u32,
    pub handle: Handle,
    /// The ids of its GPU instance and its compute instance.
    pub ids: Option<(u32, u32)>,
}

#[derive(Default)]
pub struct Mig {
    is_monitored: Option<bool>,
    /// By GPU instance.
    activities: BTreeMap<u32, Option<Activity>>,
}

impl Mig {
    /// Instances come and go, and their handles with them, so they are looked up each time.
    pub fn read(
        &mut self,
        nvml: &Arc<Nvml>,
        gpu: Handle,
        device: &mut Device,
        now: Instant,
    ) -> Vec<Slice> {
        let is_monitored =
            *self.is_monitored.get_or_insert_with(|| Activity::is_offered(nvml, gpu));
        let mut slices = Vec::new();
        for index in 0..get(|count| nvml.mig_slots(gpu, count)).unwrap_or(0).min(MAX_SLOTS) {
            let Ok(handle) = get(|handle| nvml.mig_handle(gpu, index, handle)) else { continue };
            let gpu_instance = get(|id| nvml.gpu_instance(handle, id)).ok();
            let (memory_used_bytes, memory_total_bytes) = nvml.memory(handle).ok().unzip();
            // The name begins with that of the whole GPU.
            let name = nvml.name(handle).map(|name| name[name.find("MIG ").unwrap_or(0)..].into());
            let mut instance = Instance {
                index,
                name,
                uuid: nvml.uuid(handle),
                memory_used_bytes,
                memory_total_bytes,
                ..Instance::default()
            };
            if let Some(id) = gpu_instance.filter(|_| is_monitored)
                && let Some(activity) =
                    self.activities.entry(id).or_insert_with(|| Activity::new(nvml.clone()))
            {
                activity
                    .update(now, |snapshot| nvml.gpm_take_mig(gpu, id, snapshot))
                    .fill_instance(&mut instance);
            }
            device.instances.push(instance);
            let ids = gpu_instance.zip(get(|id| nvml.compute_instance(handle, id)).ok());
            slices.push(Slice { index, handle, ids });
        }
        self.activities
            .retain(|&id, _| slices.iter().any(|slice| slice.ids.is_some_and(|ids| ids.0 == id)));
        slices
    }
}

/// Numbered from `first`.
pub fn vgpus(nvml: &Nvml, gpu: Handle, first: u32) -> Vec<Instance> {
    let usage = nvml.vgpu_use(gpu, recently_us()).unwrap_or_default();
    let describe = |(index, vgpu)| {
        let kind = get(|kind| nvml.vgpu_type(vgpu, kind)).ok();
        let latest = usage.iter().filter(|used| used.vgpu == vgpu).max_by_key(|used| used.time_us);
        Instance {
            kind: InstanceKind::Vgpu,
            index,
            name: kind.and_then(|kind| nvml.vgpu_type_name(kind)),
            uuid: nvml.vgpu_uuid(vgpu),
            vm: nvml.vgpu_vm(vgpu),
            utilization_percent: latest.map(|used| used.values[0][0]),
            memory_used_bytes: get(|bytes| nvml.vgpu_memory(vgpu, bytes)).ok(),
            memory_total_bytes: kind
                .and_then(|kind| get(|bytes| nvml.vgpu_type_memory(kind, bytes)).ok()),
            ..Instance::default()
        }
    };
    (first..).zip(nvml.vgpus(gpu).unwrap_or_default()).map(describe).collect()
}
