//! The numbers of a device that CSV and Prometheus give. Their names are a promise.

use wakeline_gpu::Device;

pub struct Reading {
    /// As in JSON.
    pub field: &'static str,
    /// Prometheus asks for base units, and for `_total` on what only grows.
    pub metric: &'static str,
    /// From the field's unit to the metric's.
    pub factor: f64,
    pub about: &'static str,
    pub value: fn(&Device) -> Option<f64>,
}

macro_rules! readings {
    ($($field:ident, $metric:literal, $factor:literal, $about:literal;)*) => {
        &[$(Reading {
            field: stringify!($field),
            metric: $metric,
            factor: $factor,
            about: $about,
            value: |device| device.$field.map(|value| value as f64),
        }),*]
    };
}

#[allow(clippy::unnecessary_cast, reason = "the fields are of several types")]
pub const READINGS: &[Reading] = readings! {
    utilization_percent, "utilization_ratio", 0.01, "Share of time in which any kernel ran";
    memory_used_bytes, "memory_used_bytes", 1.0, "Memory in use";
    memory_total_bytes, "memory_total_bytes", 1.0, "Memory in all";
    memory_utilization_percent, "memory_utilization_ratio", 0.01, "Share of time in which memory was read or written";
    encoder_percent, "encoder_ratio", 0.01, "Use of the video encoder";
    decoder_percent, "decoder_ratio", 0.01, "Use of the video decoder";
    sm_active_percent, "sm_active_ratio", 0.01, "Share of multiprocessors that were busy";
    sm_occupancy_percent, "sm_occupancy_ratio", 0.01, "Resident warps, of the most possible";
    tensor_active_percent, "tensor_active_ratio", 0.01, "Use of the tensor cores";
    dram_active_percent, "dram_active_ratio", 0.01, "Use of the memory's bandwidth";
    sm_clock_mhz, "sm_clock_hertz", 1e6, "GPU clock";
    sm_clock_max_mhz, "sm_clock_max_hertz", 1e6, "Highest GPU clock";
    memory_clock_mhz, "memory_clock_hertz", 1e6, "Memory clock";
    memory_clock_max_mhz, "memory_clock_max_hertz", 1e6, "Highest memory clock";
    power_watts, "power_watts", 1.0, "Power drawn";
    power_limit_watts, "power_limit_watts", 1.0, "Power limit";
    energy_joules, "energy_joules_total", 1.0, "Energy used since the monitor started";
    temperature_celsius, "temperature_celsius", 1.0, "Temperature";
    temperature_limit_celsius, "temperature_limit_celsius", 1.0, "Temperature at which it slows down";
    fan_percent, "fan_ratio", 0.01, "Fan speed, of its nominal highest";
    fan_rpm, "fan_rpm", 1.0, "Fan speed";
    pcie_generation, "pcie_generation", 1.0, "Current PCIe generation";
    pcie_width, "pcie_lanes", 1.0, "Current PCIe width";
    pcie_rx_bytes_per_second, "pcie_rx_bytes_per_second", 1.0, "Received over PCIe";
    pcie_tx_bytes_per_second, "pcie_tx_bytes_per_second", 1.0, "Sent over PCIe";
    nvlink_rx_bytes_per_second, "nvlink_rx_bytes_per_second", 1.0, "Received over NVLink";
    nvlink_tx_bytes_per_second, "nvlink_tx_bytes_per_second", 1.0, "Sent over NVLink";
    ecc_corrected_errors, "ecc_corrected_errors_total", 1.0, "Since the driver was loaded";
    ecc_uncorrected_errors, "ecc_uncorrected_errors_total", 1.0, "Since the driver was loaded";
};
