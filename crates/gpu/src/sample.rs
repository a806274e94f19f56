//! What a machine's GPUs were doing at one moment.
//!
//! The field names are those of the JSON stream and of recordings, so they are a promise. `None`
//! is a reading that the device does not offer or that failed. Missing fields read as `None` and
//! unknown ones are ignored, so that versions can read each other's samples.

use serde::{Deserialize, Serialize};

use crate::Identity;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Sample {
    pub host: String,
    /// Wall-clock time since 1970.
    pub time_unix_ns: i64,
    /// The devices are made up.
    pub simulated: bool,
    /// Set when only the devices of this Slurm job are listed.
    pub job: Option<String>,
    pub devices: Vec<Device>,
    /// What is wrong or left out, one sentence each. With no devices: all that was looked for.
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Device {
    /// Unique on its host. NVIDIA devices come first, numbered as `nvidia-smi` does,
    /// unless their driver was slow to start.
    pub index: u32,
    pub vendor: Vendor,
    pub name: Option<String>,
    pub uuid: Option<String>,
    /// As in `0000:3b:00.0`.
    pub pci_bus_id: Option<String>,
    pub driver_version: Option<String>,
    /// `None` on bare metal.
    pub virtualization: Option<Virtualization>,
    pub status: Status,
    /// Why the status is not `Ok`.
    pub problem: Option<String>,

    /// The share of time in which any kernel ran.
    pub utilization_percent: Option<u32>,
    /// The utilisation leaves out other users' processes, which cannot be read.
    pub utilization_is_partial: bool,
    /// The share of time in which memory was read or written.
    pub memory_utilization_percent: Option<u32>,
    pub encoder_percent: Option<u32>,
    pub decoder_percent: Option<u32>,
    /// The share of multiprocessors that were busy.
    pub sm_active_percent: Option<f64>,
    pub sm_occupancy_percent: Option<f64>,
    pub tensor_active_percent: Option<f64>,
    /// The share of the memory's bandwidth that was used.
    pub dram_active_percent: Option<f64>,

    pub memory_used_bytes: Option<u64>,
    pub memory_total_bytes: Option<u64>,
    /// The device does not tell its memory use, so `memory_used_bytes` is the sum over processes.
    pub memory_is_process_sum: bool,

    pub sm_clock_mhz: Option<u32>,
    pub sm_clock_max_mhz: Option<u32>,
    pub memory_clock_mhz: Option<u32>,
    pub memory_clock_max_mhz: Option<u32>,
    /// What holds the clocks down, in words. Being idle is not among them.
    pub throttle_reasons: Option<Vec<String>>,

    pub power_watts: Option<f64>,
    pub power_limit_watts: Option<f64>,
    /// Used since the monitor started.
    pub energy_joules: Option<f64>,
    pub temperature_celsius: Option<f64>,
    /// Where the device starts to slow down.
    pub temperature_limit_celsius: Option<f64>,
    /// May exceed 100.
    pub fan_percent: Option<u32>,
    pub fan_rpm: Option<u32>,

    pub pcie_generation: Option<u32>,
    pub pcie_width: Option<u32>,
    pub pcie_rx_bytes_per_second: Option<u64>,
    pub pcie_tx_bytes_per_second: Option<u64>,
    pub nvlink_rx_bytes_per_second: Option<u64>,
    pub nvlink_tx_bytes_per_second: Option<u64>,

    /// Since the driver was loaded.
    pub ecc_corrected_errors: Option<u64>,
    pub ecc_uncorrected_errors: Option<u64>,
    /// Since the monitor started, one entry for each code.
    pub xid_errors: Option<Vec<Xid>>,

    /// The MIG instances or virtual GPUs that the device is divided into.
    pub instances: Vec<Instance>,
    pub processes: Vec<Process>,
    /// The processes could not be listed, so an empty list does not mean that there are none.
    pub processes_unknown: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Vendor {
    Nvidia,
    Amd,
    Intel,
    #[default]
    #[serde(other)]
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Virtualization {
    Passthrough,
    VgpuGuest,
    VgpuHost,
    #[serde(other)]
    Other,
}

/// A device that is not `Ok` keeps its name and limits, and has no readings.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    #[default]
    Ok,
    /// Powered down, and left so: reading its sensors would wake it.
    Asleep,
    /// A call to the driver has not returned.
    Unresponsive,
    /// The device is lost, or the driver refuses it.
    #[serde(other)]
    Failed,
}

/// An error that the NVIDIA driver reported.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Xid {
    pub code: u64,
    pub meaning: Option<String>,
    pub count: u64,
    pub last_time_unix_ns: i64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Instance {
    pub kind: InstanceKind,
    /// Unique on its device.
    pub index: u32,
    /// The profile, as in `MIG 3g.20gb`.
    pub name: Option<String>,
    pub uuid: Option<String>,
    /// The virtual machine that a virtual GPU belongs to.
    pub vm: Option<String>,
    pub utilization_percent: Option<u32>,
    pub sm_active_percent: Option<f64>,
    pub tensor_active_percent: Option<f64>,
    pub memory_used_bytes: Option<u64>,
    pub memory_total_bytes: Option<u64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum InstanceKind {
    #[default]
    Mig,
    Vgpu,
}

/// One process on one device.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Process {
    /// As the driver gives it. In a container that may be the host's number for the process;
    /// the user, the command and the other facts from `/proc` are then `None`.
    pub pid: u32,
    pub kind: ProcessKind,
    /// The [`Instance::index`] that it runs on.
    pub instance: Option<u32>,
    pub utilization_percent: Option<u32>,
    pub encoder_percent: Option<u32>,
    pub decoder_percent: Option<u32>,
    pub memory_used_bytes: Option<u64>,
    /// Whether it holds memory but has done no work for 30 seconds.
    pub idle: Option<bool>,

    pub user: Option<String>,
    pub command: Option<String>,
    /// 100 is one core.
    pub cpu_percent: Option<u32>,
    pub host_memory_bytes: Option<u64>,
    /// The Slurm job.
    pub job: Option<String>,
    /// The first 12 digits of the container's id.
    pub container: Option<String>,
    /// Never stored or sent, so that a replayed or remote process cannot be signalled here.
    #[serde(skip)]
    pub identity: Option<Identity>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ProcessKind {
    #[default]
    Compute,
    Graphics,
    /// Compute and graphics.
    Both,
}

impl Device {
    /// The same device with only what does not change, and why there is no more.
    pub(crate) fn without_readings(&self, status: Status, problem: impl Into<String>) -> Self {
        Self {
            index: self.index,
            vendor: self.vendor,
            name: self.name.clone(),
            uuid: self.uuid.clone(),
            pci_bus_id: self.pci_bus_id.clone(),
            driver_version: self.driver_version.clone(),
            virtualization: self.virtualization,
            status,
            problem: Some(problem.into()),
            memory_total_bytes: self.memory_total_bytes,
            sm_clock_max_mhz: self.sm_clock_max_mhz,
            memory_clock_max_mhz: self.memory_clock_max_mhz,
            power_limit_watts: self.power_limit_watts,
            temperature_limit_celsius: self.temperature_limit_celsius,
            xid_errors: self.xid_errors.clone(),
            processes_unknown: true,
            ..Self::default()
        }
    }
}

/// From libc, as the probes have it, so that all parts of a recording name one host.
#[allow(unsafe_code)]
pub fn host_name() -> String {
    let mut name = [0u8; 65];
    // SAFETY: the length is the buffer's.
    unsafe { libc::gethostname(name.as_mut_ptr().cast(), name.len()) };
    std::ffi::CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into()
}

pub(crate) fn now_unix_ns() -> i64 {
    let since_1970 = std::time::UNIX_EPOCH.elapsed().unwrap_or_default();
    since_1970.as_nanos().try_into().unwrap_or(i64::MAX)
}
