//! What nvitop and gpustat show on the same library.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;
use serde_json::Value;
use wakeline_nvml_stand_in::StandIn;

use crate::gpu::compare::{Comparison, list};
use crate::{gpu, peers};

const MIB: f64 = 1_048_576.0;

/// Our name, theirs, and how many of our units make one of theirs.
type Field = (&'static str, &'static str, f64);

const NVITOP: &[Field] = &[
    ("utilization_percent", "gpu_utilization", 1.0),
    ("memory_utilization_percent", "memory_utilization", 1.0),
    ("encoder_percent", "encoder_utilization", 1.0),
    ("decoder_percent", "decoder_utilization", 1.0),
    ("memory_used_bytes", "memory_used", 1.0),
    ("memory_total_bytes", "memory_total", 1.0),
    ("sm_clock_mhz", "sm_clock", 1.0),
    ("sm_clock_max_mhz", "max_sm_clock", 1.0),
    ("memory_clock_mhz", "memory_clock", 1.0),
    ("power_watts", "power_usage", 0.001),
    ("power_limit_watts", "power_limit", 0.001),
    ("temperature_celsius", "temperature", 1.0),
    ("fan_percent", "fan_speed", 1.0),
    ("pcie_tx_bytes_per_second", "pcie_tx_throughput", 1024.0),
    ("pcie_rx_bytes_per_second", "pcie_rx_throughput", 1024.0),
    ("ecc_uncorrected_errors", "total_volatile_uncorrected_ecc_errors", 1.0),
];

const GPUSTAT: &[Field] = &[
    ("utilization_percent", "utilization.gpu", 1.0),
    ("encoder_percent", "utilization.enc", 1.0),
    ("decoder_percent", "utilization.dec", 1.0),
    ("memory_used_bytes", "memory.used", MIB),
    ("memory_total_bytes", "memory.total", MIB),
    ("power_watts", "power.draw", 1.0),
    ("power_limit_watts", "enforced.power.limit", 1.0),
    ("temperature_celsius", "temperature.gpu", 1.0),
    ("fan_percent", "fan.speed", 1.0),
];

/// nvitop prints no JSON, so its library is asked for the methods named on the command line.
const NVITOP_SCRIPT: &str = r#"
import json, sys
from nvitop import Device
def describe(device: Device) -> dict[str, object]:
    processes = [
        {"pid": pid, "gpu_memory": process.gpu_memory()}
        for pid, process in device.processes().items()
    ]
    return {"processes": processes} | {name: getattr(device, name)() for name in sys.argv[1:]}
print(json.dumps({"gpus": [describe(device) for device in Device.all()]}))
"#;

pub struct Monitors {
    /// One that has nvitop.
    python: PathBuf,
    gpustat: PathBuf,
}

impl Monitors {
    pub fn install() -> Result<Self> {
        let python = peers::nvitop()?.with_file_name("python");
        Ok(Self { python, gpustat: peers::gpustat()? })
    }

    pub fn nvitop(&self, ours: &Value, stand_in: &StandIn) -> Result<Comparison> {
        let mut command = Command::new(&self.python);
        command
            .args(["-c", NVITOP_SCRIPT, "name", "uuid"])
            .args(NVITOP.iter().map(|field| field.1));
        let theirs = gpu::sample(command.env("LD_LIBRARY_PATH", stand_in.folder()))?;
        Ok(compare(ours, &theirs, NVITOP, ("gpu_memory", 1.0)))
    }

    pub fn gpustat(&self, ours: &Value, stand_in: &StandIn) -> Result<Comparison> {
        let theirs = gpu::sample(
            Command::new(&self.gpustat).arg("--json").env("LD_LIBRARY_PATH", stand_in.folder()),
        )?;
        Ok(compare(ours, &theirs, GPUSTAT, ("gpu_memory_usage", MIB)))
    }
}

fn compare(
    ours: &Value,
    theirs: &Value,
    fields: &[Field],
    (memory, memory_unit): (&str, f64),
) -> Comparison {
    let mut out = Comparison::default();
    let ours: Vec<_> =
        list(&ours["devices"]).iter().filter(|device| device["vendor"] == "nvidia").collect();
    let theirs = list(&theirs["gpus"]);
    out.note(ours.len() == theirs.len(), || {
        format!("we list {} GPUs, they list {}", ours.len(), theirs.len())
    });
    // Both show whole units.
    let whole =
        |value: &Value, unit: f64| value.as_f64().map(|value| (value / unit + 1e-6).floor());
    for (index, (ours, theirs)) in
        ours.into_iter().zip(theirs).enumerate().filter(|(_, (ours, _))| ours["status"] == "ok")
    {
        for name in ["name", "uuid"] {
            out.note(ours[name] == theirs[name], || {
                format!("GPU {index}: {} is not {}", ours[name], theirs[name])
            });
        }
        for &(name, their_name, unit) in fields {
            out.between(
                &format!("GPU {index}, {name}"),
                whole(&ours[name], unit),
                [theirs[their_name].as_f64(); 2],
                0.0,
            );
        }
        let processes = |device: &Value, memory: &str, unit: f64| {
            let describe =
                |process: &Value| format!("{} {:?}", process["pid"], whole(&process[memory], unit));
            list(&device["processes"]).iter().map(describe).collect::<BTreeSet<_>>()
        };
        let (own, listed) =
            (processes(ours, "memory_used_bytes", memory_unit), processes(theirs, memory, 1.0));
        out.note(own == listed, || {
            format!("GPU {index}: we have the processes {own:?}, they have {listed:?}")
        });
    }
    out
}
