//! The readings that have a full scale, and so can be a gauge or a line in a plot.

use serde::{Deserialize, Serialize};
use wakeline_gpu::Device;

use crate::units::{self, known, percent};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Metric {
    Utilization,
    Memory,
    MemoryUtilization,
    Encoder,
    Decoder,
    Clock,
    MemoryClock,
    Power,
    Temperature,
    Fan,
    Load,
    Tensor,
}

use Metric::*;

impl Metric {
    pub const ALL: [Self; 12] = [
        Utilization,
        Memory,
        MemoryUtilization,
        Encoder,
        Decoder,
        Clock,
        MemoryClock,
        Power,
        Temperature,
        Fan,
        Load,
        Tensor,
    ];

    pub fn label(self) -> &'static str {
        self.words().0
    }

    pub fn about(self) -> &'static str {
        self.words().1
    }

    fn words(self) -> (&'static str, &'static str) {
        match self {
            Utilization => ("SM", "time in which any kernel ran"),
            Memory => ("FB", "memory in use"),
            MemoryUtilization => ("MC", "time in which memory was read or written"),
            Encoder => ("EN", "encoder"),
            Decoder => ("DE", "decoder"),
            Clock => ("CL", "GPU clock"),
            MemoryClock => ("ML", "memory clock"),
            Power => ("PW", "power"),
            Temperature => ("TP", "temperature"),
            Fan => ("FN", "fan"),
            Load => ("LD", "SM weighted by power"),
            Tensor => ("TC", "tensor cores"),
        }
    }

    /// From 0 to 1. `None` if the reading or its full scale is unknown.
    pub fn share(self, device: &Device) -> Option<f64> {
        let whole = |value: Option<u32>| value.map(f64::from);
        let (value, scale) = match self {
            Utilization => (whole(device.utilization_percent)?, 100.0),
            Memory => (device.memory_used_bytes? as f64, device.memory_total_bytes? as f64),
            MemoryUtilization => (whole(device.memory_utilization_percent)?, 100.0),
            Encoder => (whole(device.encoder_percent)?, 100.0),
            Decoder => (whole(device.decoder_percent)?, 100.0),
            Clock => (whole(device.sm_clock_mhz)?, whole(device.sm_clock_max_mhz)?),
            MemoryClock => (whole(device.memory_clock_mhz)?, whole(device.memory_clock_max_mhz)?),
            Power => (device.power_watts?, device.power_limit_watts?),
            Temperature => {
                (device.temperature_celsius?, device.temperature_limit_celsius.unwrap_or(100.0))
            }
            Fan => (whole(device.fan_percent)?, 100.0),
            Load => (Utilization.share(device)? * Power.share(device)?, 1.0),
            Tensor => (device.tensor_active_percent?, 100.0),
        };
        (scale > 0.0).then(|| (value / scale).clamp(0.0, 1.0))
    }

    /// The reading alone, for a column. A `+` marks one that leaves something out.
    pub fn brief(self, device: &Device, fahrenheit: bool) -> String {
        let more = |is_partial| if is_partial { "+" } else { "" };
        match self {
            Utilization => known(device.utilization_percent, |value| {
                format!("{value}%{}", more(device.utilization_is_partial))
            }),
            Memory => known(device.memory_used_bytes, |used| {
                units::bytes(used) + more(device.memory_is_process_sum)
            }),
            MemoryUtilization => percent(device.memory_utilization_percent),
            Encoder => percent(device.encoder_percent),
            Decoder => percent(device.decoder_percent),
            Clock => known(device.sm_clock_mhz, |mhz| format!("{mhz}MHz")),
            MemoryClock => known(device.memory_clock_mhz, |mhz| format!("{mhz}MHz")),
            Power => known(device.power_watts, |watts| format!("{watts:.0}W")),
            Temperature => known(device.temperature_celsius, |celsius| {
                let (value, unit) = units::degrees(celsius, fahrenheit);
                format!("{value:.0}°{unit}")
            }),
            Fan => match (device.fan_percent, device.fan_rpm) {
                (None, Some(rpm)) => format!("{rpm}rpm"),
                (share, _) => percent(share),
            },
            Load | Tensor => known(self.share(device), |share| format!("{:.0}%", share * 100.0)),
        }
    }

    /// With its limit, where that says something.
    pub fn full(self, device: &Device, fahrenheit: bool) -> String {
        match (self, device.power_watts, device.power_limit_watts) {
            (Memory, ..) if !device.memory_is_process_sum => {
                units::memory(device.memory_used_bytes, device.memory_total_bytes)
            }
            (Power, Some(watts), Some(limit)) => format!("{watts:.0}/{limit:.0} W"),
            (Clock, ..) => known(device.sm_clock_mhz, |mhz| format!("{mhz} MHz")),
            _ => self.brief(device, fahrenheit),
        }
    }
}
