//! Made-up devices that run a made-up training job.

use std::time::Duration;

use crate::sample::now_unix_ns;
use crate::{Device, Process, Sample, Vendor};

const MIB: u64 = 1 << 20;
/// Every so many seconds the job stops to write a checkpoint.
const CYCLE_S: f64 = 40.0;
const CHECKPOINT_S: f64 = 6.0;

pub struct Demo {
    devices: u32,
    start_unix_ns: i64,
}

impl Demo {
    pub fn new(devices: u32) -> Self {
        Self { devices, start_unix_ns: now_unix_ns() }
    }

    pub fn sample(&self) -> Sample {
        self.sample_at(Duration::from_nanos(
            (now_unix_ns() - self.start_unix_ns).try_into().unwrap_or(0),
        ))
    }

    /// The same `elapsed` always gives the same readings.
    pub fn sample_at(&self, elapsed: Duration) -> Sample {
        Sample {
            host: "demo".into(),
            time_unix_ns: self.start_unix_ns + elapsed.as_nanos() as i64,
            simulated: true,
            job: None,
            devices: (0..self.devices).map(|index| device(index, elapsed.as_secs_f64())).collect(),
            notes: Vec::new(),
        }
    }
}

fn device(index: u32, seconds: f64) -> Device {
    let (runs_hot, forgotten) = (index % 4 == 2, index % 4 == 3);
    let ripple = (seconds * 0.9 + f64::from(index) * 1.7).sin();
    let checkpointing = seconds % CYCLE_S >= CYCLE_S - CHECKPOINT_S;
    let load = match (forgotten, checkpointing) {
        (true, _) => 0.0,
        (_, true) => 0.06 + 0.04 * ripple,
        _ => 0.92 + 0.06 * ripple,
    };
    let percent = |share: f64| (load * share * 100.0).round();
    let rate = |bytes_per_second: f64| Some((load * bytes_per_second) as u64);
    let throttled = runs_hot && !checkpointing;
    let process = process(index, forgotten, percent(1.0) as u32);
    Device {
        index,
        vendor: Vendor::Other,
        name: Some("Simulated GPU 80GB".into()),
        uuid: Some(format!("GPU-00000000-0000-0000-0000-{index:012x}")),
        pci_bus_id: Some(format!("0000:{:02x}:00.0", 0x10 + index)),
        utilization_percent: Some(percent(1.0) as u32),
        memory_utilization_percent: Some(percent(0.55) as u32),
        encoder_percent: Some(0),
        decoder_percent: Some(if index == 1 { percent(0.3) as u32 } else { 0 }),
        sm_active_percent: Some(percent(0.8)),
        sm_occupancy_percent: Some(percent(0.35)),
        tensor_active_percent: Some(percent(0.5)),
        dram_active_percent: Some(percent(0.4)),
        memory_used_bytes: process.memory_used_bytes,
        memory_total_bytes: Some(81_920 * MIB),
        sm_clock_mhz: Some(if forgotten { 345 } else { 1980 - 480 * u32::from(throttled) }),
        sm_clock_max_mhz: Some(1980),
        memory_clock_mhz: Some(2619),
        memory_clock_max_mhz: Some(2619),
        throttle_reasons: Some(throttled.then(|| "thermal limit".into()).into_iter().collect()),
        power_watts: Some(70.0 + percent(5.8)),
        power_limit_watts: Some(700.0),
        energy_joules: Some((seconds * if forgotten { 70.0 } else { 530.0 }).round()),
        temperature_celsius: Some(34.0 + percent(if runs_hot { 0.54 } else { 0.36 })),
        temperature_limit_celsius: Some(89.0),
        fan_percent: Some(30 + percent(0.5) as u32),
        pcie_generation: Some(5),
        pcie_width: Some(16),
        pcie_rx_bytes_per_second: rate(2e9),
        pcie_tx_bytes_per_second: rate(if checkpointing { 150e9 } else { 0.2e9 }),
        nvlink_rx_bytes_per_second: rate(110e9),
        nvlink_tx_bytes_per_second: rate(108e9),
        ecc_corrected_errors: Some(2 * u64::from(runs_hot)),
        ecc_uncorrected_errors: Some(0),
        xid_errors: Some(Vec::new()),
        processes: vec![process],
        ..Device::default()
    }
}

fn process(index: u32, forgotten: bool, utilization_percent: u32) -> Process {
    let command = match forgotten {
        true => "python -m ipykernel_launcher".into(),
        false => format!("python train.py --local-rank {index}"),
    };
    Process {
        pid: 41_000 + index,
        utilization_percent: Some(utilization_percent),
        encoder_percent: Some(0),
        decoder_percent: Some(0),
        memory_used_bytes: Some(
            if forgotten { 21_500 } else { 68_200 + 150 * u64::from(index) } * MIB,
        ),
        idle: Some(forgotten),
        user: Some("demo".into()),
        command: Some(command),
        cpu_percent: Some(if forgotten { 0 } else { 100 + utilization_percent / 3 }),
        host_memory_bytes: Some(if forgotten { 2_100 } else { 9_400 } * MIB),
        job: (!forgotten).then(|| "1234".into()),
        container: forgotten.then(|| "0123456789ab".into()),
        ..Process::default()
    }
}
