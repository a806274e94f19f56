//! The readings of a device as counters.

use wakeline_gpu::{Device, Instance, InstanceKind, Status};
use wakeline_model::detail::{Attribute, Value, words};
use wakeline_model::{Collector, Event, Kind, Loss, Place, ProcessKey};

type Metric<T> = (&'static str, fn(&T) -> Option<Value>);

/// A metric's place in this list gives its Paraver type, so new ones go to the end.
const OF_DEVICE: &[Metric<Device>] = &[
    ("GPU Utilization [%]", |gpu| whole(gpu.utilization_percent)),
    ("Memory Utilization [%]", |gpu| whole(gpu.memory_utilization_percent)),
    ("Encoder Utilization [%]", |gpu| whole(gpu.encoder_percent)),
    ("Decoder Utilization [%]", |gpu| whole(gpu.decoder_percent)),
    ("SMs Active [%]", |gpu| real(gpu.sm_active_percent)),
    ("SM Occupancy [%]", |gpu| real(gpu.sm_occupancy_percent)),
    ("Tensor Active [%]", |gpu| real(gpu.tensor_active_percent)),
    ("DRAM Bandwidth [%]", |gpu| real(gpu.dram_active_percent)),
    ("Memory Used [B]", |gpu| whole(gpu.memory_used_bytes.filter(|_| !gpu.memory_is_process_sum))),
    ("Memory Used by Processes [B]", |gpu| {
        whole(gpu.memory_used_bytes.filter(|_| gpu.memory_is_process_sum))
    }),
    ("SM Clock [MHz]", |gpu| whole(gpu.sm_clock_mhz)),
    ("Memory Clock [MHz]", |gpu| whole(gpu.memory_clock_mhz)),
    ("Throttled [%]", |gpu| {
        whole(gpu.throttle_reasons.as_ref().map(|reasons| if reasons.is_empty() { 0 } else { 100 }))
    }),
    ("Power [W]", |gpu| real(gpu.power_watts)),
    ("Energy [J]", |gpu| real(gpu.energy_joules)),
    ("Temperature [C]", |gpu| real(gpu.temperature_celsius)),
    ("Fan [%]", |gpu| whole(gpu.fan_percent)),
    ("Fan [RPM]", |gpu| whole(gpu.fan_rpm)),
    ("PCIe RX [B/s]", |gpu| whole(gpu.pcie_rx_bytes_per_second)),
    ("PCIe TX [B/s]", |gpu| whole(gpu.pcie_tx_bytes_per_second)),
    ("NVLink RX [B/s]", |gpu| whole(gpu.nvlink_rx_bytes_per_second)),
    ("NVLink TX [B/s]", |gpu| whole(gpu.nvlink_tx_bytes_per_second)),
    ("ECC Errors Corrected", |gpu| whole(gpu.ecc_corrected_errors)),
    ("ECC Errors Uncorrected", |gpu| whole(gpu.ecc_uncorrected_errors)),
    ("Xid Errors", |gpu| {
        whole(
            gpu.xid_errors
                .as_ref()
                .map(|all| all.iter().fold(0, |sum, xid| xid.count.saturating_add(sum))),
        )
    }),
    ("Processes", |gpu| whole((!gpu.processes_unknown).then_some(gpu.processes.len()))),
];

const OF_INSTANCE: &[Metric<Instance>] = &[
    ("GPU Utilization [%]", |part| whole(part.utilization_percent)),
    ("SMs Active [%]", |part| real(part.sm_active_percent)),
    ("Tensor Active [%]", |part| real(part.tensor_active_percent)),
    ("Memory Used [B]", |part| whole(part.memory_used_bytes)),
];

fn whole<T: TryInto<i64> + Copy>(value: Option<T>) -> Option<Value> {
    value.map(|value| Value::Integer(value.try_into().unwrap_or(i64::MAX)))
}

fn real(value: Option<f64>) -> Option<Value> {
    value.map(Value::Real)
}

pub fn push(device: &Device, time: i64, out: &mut Collector<'_>) {
    out.tally.add(Loss::SilentGpus, (device.status != Status::Ok).into());
    out.tally.add(Loss::ProcessReadings, device.processes.len() as u64);
    let mut push = |id: u32, name: &str, value: Value| {
        let name = out.name(name.as_bytes());
        let track = out.track(ProcessKey::NO_PID, Place::GpuMetrics { gpu: device.index });
        out.push(
            Event::new(Kind::GpuMetric, track, name, (time, time), id),
            words(&Attribute::new(name, value)),
        );
    };
    for (id, (name, read)) in (0..).zip(OF_DEVICE) {
        read(device).into_iter().for_each(|value| push(id, name, value));
    }
    for instance in &device.instances {
        let kind = if instance.kind == InstanceKind::Mig { "MIG" } else { "vGPU" };
        for (name, read) in OF_INSTANCE {
            read(instance).into_iter().for_each(|value| {
                push(u32::MAX, &format!("{kind} {} {name}", instance.index), value)
            });
        }
    }
}
