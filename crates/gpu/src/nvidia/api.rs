//! Safe calls into NVML. Each symbol is paired with its own record, and any may be missing.

#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use bytemuck::Zeroable;

use super::records::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Code(pub u32);

impl Code {
    pub const NOT_SUPPORTED: Self = Self(3);
    pub const NOT_FOUND: Self = Self(6);
    pub const TOO_SMALL: Self = Self(7);
    pub const NO_DRIVER: Self = Self(9);
    pub const NO_FUNCTION: Self = Self(13);
    pub const LOST: Self = Self(15);
    pub const WRONG_RECORD: Self = Self(25);
    pub const UNKNOWN: Self = Self(999);
}

pub type Result<T> = std::result::Result<T, Code>;

/// A pointer that NVML gave us, and that only NVML follows.
pub type Handle = usize;

/// More entries than this in a list mean that the driver and we disagree.
const MAX_LIST_LEN: usize = 1 << 16;

/// Declares each function as a method. `&mut T` stands for a pointer to one `T`.
macro_rules! functions {
    ($($visible:vis $method:ident $symbol:literal ($($name:ident: $type:ty),*);)*) => {
        pub struct Nvml {
            $($method: Option<unsafe extern "C" fn($($type),*) -> u32>,)*
        }

        impl Nvml {
            fn resolve(library: *mut c_void) -> Self {
                // SAFETY: the library is open, and each symbol has the declared type or is null.
                Self { $($method: unsafe {
                    let address = libc::dlsym(library, concat!("nvml", $symbol, "\0").as_ptr().cast());
                    std::mem::transmute::<*mut c_void, Option<unsafe extern "C" fn($($type),*) -> u32>>(address)
                },)* }
            }

            $($visible fn $method(&self, $($name: $type),*) -> Result<()> {
                // SAFETY: references are valid for their records. The functions that take a buffer
                // are private, and this file gives them its true length.
                match unsafe { self.$method.ok_or(Code::NO_FUNCTION)?($($name),*) } {
                    0 => Ok(()),
                    code => Err(Code(code)),
                }
            })*
        }
    };
}

functions! {
    init "Init_v2" ();
    count "DeviceGetCount_v2" (count: &mut u32);
    driver_version_into "SystemGetDriverVersion" (text: *mut u8, len: u32);
    pub handle "DeviceGetHandleByIndex_v2" (index: u32, device: &mut Handle);
    name_into "DeviceGetName" (device: Handle, text: *mut u8, len: u32);
    uuid_into "DeviceGetUUID" (device: Handle, text: *mut u8, len: u32);
    pub pci_v3 "DeviceGetPciInfo_v3" (device: Handle, pci: &mut Pci);
    pub pci_v2 "DeviceGetPciInfo_v2" (device: Handle, pci: &mut Pci);
    pub virtualization "DeviceGetVirtualizationMode" (device: Handle, mode: &mut u32);
    pub utilization "DeviceGetUtilizationRates" (device: Handle, rates: &mut Utilization);
    pub encoder "DeviceGetEncoderUtilization" (device: Handle, percent: &mut u32, period_us: &mut u32);
    pub decoder "DeviceGetDecoderUtilization" (device: Handle, percent: &mut u32, period_us: &mut u32);
    memory_v1 "DeviceGetMemoryInfo" (device: Handle, memory: &mut Memory);
    memory_v2 "DeviceGetMemoryInfo_v2" (device: Handle, memory: &mut MemoryV2);
    pub clock "DeviceGetClockInfo" (device: Handle, kind: u32, mhz: &mut u32);
    pub max_clock "DeviceGetMaxClockInfo" (device: Handle, kind: u32, mhz: &mut u32);
    pub event_reasons "DeviceGetCurrentClocksEventReasons" (device: Handle, bits: &mut u64);
    pub throttle_reasons "DeviceGetCurrentClocksThrottleReasons" (device: Handle, bits: &mut u64);
    pub power "DeviceGetPowerUsage" (device: Handle, milliwatts: &mut u32);
    pub enforced_limit "DeviceGetEnforcedPowerLimit" (device: Handle, milliwatts: &mut u32);
    pub power_limit "DeviceGetPowerManagementLimit" (device: Handle, milliwatts: &mut u32);
    pub energy "DeviceGetTotalEnergyConsumption" (device: Handle, millijoules: &mut u64);
    temperature_v1 "DeviceGetTemperature" (device: Handle, sensor: u32, celsius: &mut u32);
    temperature_v "DeviceGetTemperatureV" (device: Handle, temperature: &mut Temperature);
    pub threshold "DeviceGetTemperatureThreshold" (device: Handle, kind: u32, celsius: &mut u32);
    pub fan "DeviceGetFanSpeed" (device: Handle, percent: &mut u32);
    pub pcie_generation "DeviceGetCurrPcieLinkGeneration" (device: Handle, generation: &mut u32);
    pub pcie_width "DeviceGetCurrPcieLinkWidth" (device: Handle, lanes: &mut u32);
    pub pcie_rate "DeviceGetPcieThroughput" (device: Handle, direction: u32, kilobytes: &mut u32);
    pub ecc "DeviceGetTotalEccErrors" (device: Handle, kind: u32, period: u32, count: &mut u64);
    fields_into "DeviceGetFieldValues" (device: Handle, count: i32, fields: *mut Field);
    pub new_event_set "EventSetCreate" (set: &mut Handle);
    pub register "DeviceRegisterEvents" (device: Handle, kinds: u64, set: Handle);
    pub next_event "EventSetWait_v2" (set: Handle, event: &mut Event, timeout_ms: u32);
    compute_v3 "DeviceGetComputeRunningProcesses_v3" (device: Handle, count: &mut u32, list: *mut ProcessV2);
    compute_v2 "DeviceGetComputeRunningProcesses_v2" (device: Handle, count: &mut u32, list: *mut ProcessV2);
    compute_v1 "DeviceGetComputeRunningProcesses" (device: Handle, count: &mut u32, list: *mut ProcessV1);
    graphics_v3 "DeviceGetGraphicsRunningProcesses_v3" (device: Handle, count: &mut u32, list: *mut ProcessV2);
    graphics_v2 "DeviceGetGraphicsRunningProcesses_v2" (device: Handle, count: &mut u32, list: *mut ProcessV2);
    graphics_v1 "DeviceGetGraphicsRunningProcesses" (device: Handle, count: &mut u32, list: *mut ProcessV1);
    mps_v3 "DeviceGetMPSComputeRunningProcesses_v3" (device: Handle, count: &mut u32, list: *mut ProcessV2);
    mps_v2 "DeviceGetMPSComputeRunningProcesses_v2" (device: Handle, count: &mut u32, list: *mut ProcessV2);
    mps_v1 "DeviceGetMPSComputeRunningProcesses" (device: Handle, count: &mut u32, list: *mut ProcessV1);
    process_use_into "DeviceGetProcessUtilization" (device: Handle, list: *mut ProcessUse, count: &mut u32, after_us: u64);
    pub mig_mode "DeviceGetMigMode" (device: Handle, current: &mut u32, pending: &mut u32);
    pub mig_slots "DeviceGetMaxMigDeviceCount" (device: Handle, count: &mut u32);
    pub mig_handle "DeviceGetMigDeviceHandleByIndex" (device: Handle, index: u32, instance: &mut Handle);
    pub gpu_instance "DeviceGetGpuInstanceId" (device: Handle, id: &mut u32);
    pub compute_instance "DeviceGetComputeInstanceId" (device: Handle, id: &mut u32);
    vgpus_into "DeviceGetActiveVgpus" (device: Handle, count: &mut u32, list: *mut u32);
    vgpu_use_into "DeviceGetVgpuUtilization" (device: Handle, after_us: u64, value_type: &mut u32, count: &mut u32, list: *mut VgpuUse);
    vgpu_uuid_into "VgpuInstanceGetUUID" (vgpu: u32, text: *mut u8, len: u32);
    vgpu_vm_into "VgpuInstanceGetVmID" (vgpu: u32, text: *mut u8, len: u32, kind: &mut u32);
    pub vgpu_memory "VgpuInstanceGetFbUsage" (vgpu: u32, bytes: &mut u64);
    pub vgpu_type "VgpuInstanceGetType" (vgpu: u32, kind: &mut u32);
    vgpu_type_name_into "VgpuTypeGetName" (kind: u32, text: *mut u8, len: &mut u32);
    pub vgpu_type_memory "VgpuTypeGetFramebufferSize" (kind: u32, bytes: &mut u64);
    pub gpm_support "GpmQueryDeviceSupport" (device: Handle, support: &mut GpmSupport);
    pub gpm_new "GpmSampleAlloc" (sample: &mut Handle);
    pub gpm_free "GpmSampleFree" (sample: Handle);
    pub gpm_take "GpmSampleGet" (device: Handle, sample: Handle);
    pub gpm_take_mig "GpmMigSampleGet" (device: Handle, gpu_instance: u32, sample: Handle);
    pub gpm_metrics "GpmMetricsGet" (request: &mut GpmRequest);
}

/// The value that `call` writes.
pub fn get<T: Plain>(call: impl FnOnce(&mut T) -> Result<()>) -> Result<T> {
    let mut value = T::zeroed();
    call(&mut value).map(|()| value)
}

fn text(call: impl FnOnce(*mut u8, u32) -> Result<()>) -> Option<String> {
    let mut bytes = [0; 96];
    call(bytes.as_mut_ptr(), bytes.len() as u32).ok()?;
    let text = bytes.split(|&byte| byte == 0).next().filter(|text| !text.is_empty())?;
    Some(String::from_utf8_lossy(text).into_owned())
}

/// A list can grow between the call that gives its length and the one that fills it.
fn list<T: Plain>(mut call: impl FnMut(&mut u32, *mut T) -> Result<()>) -> Result<Vec<T>> {
    let mut room = 128;
    for _ in 0..4 {
        // Twice the room, so that a driver with longer records cannot write past the end.
        let (mut items, mut count) = (vec![T::zeroed(); 2 * room], room as u32);
        match call(&mut count, items.as_mut_ptr()) {
            Ok(()) => {
                items.truncate(room.min(count as usize));
                return Ok(items);
            }
            Err(Code::TOO_SMALL) => room = (2 * room.max(count as usize)).min(MAX_LIST_LEN),
            Err(code) => return Err(code),
        }
    }
    Err(Code::TOO_SMALL)
}

#[derive(Clone, Copy)]
pub enum Clients {
    Compute,
    Graphics,
    Mps,
}

impl Nvml {
    /// The library is never closed, as a thread may hang in it.
    pub fn load(path: &Path) -> std::result::Result<Self, String> {
        let path = CString::new(path.as_os_str().as_bytes()).map_err(|error| error.to_string())?;
        // SAFETY: `path` is a C string, and after a failure so is what `dlerror` gives this thread.
        unsafe {
            let library = libc::dlopen(path.as_ptr(), libc::RTLD_LAZY | libc::RTLD_LOCAL);
            if library.is_null() {
                return Err(CStr::from_ptr(libc::dlerror()).to_string_lossy().into_owned());
            }
            Ok(Self::resolve(library))
        }
    }

    /// Gives the number of devices.
    pub fn start(&self) -> Result<u32> {
        self.init()?;
        get(|count| self.count(count))
    }

    pub fn driver_version(&self) -> Option<String> {
        text(|text, len| self.driver_version_into(text, len))
    }

    pub fn name(&self, device: Handle) -> Option<String> {
        text(|text, len| self.name_into(device, text, len))
    }

    pub fn uuid(&self, device: Handle) -> Option<String> {
        text(|text, len| self.uuid_into(device, text, len))
    }

    /// Used and total. Only the older call counts what the driver reserves as used.
    pub fn memory(&self, device: Handle) -> Result<(u64, u64)> {
        let mut memory = MemoryV2 { version: version::<MemoryV2>(2), ..Zeroable::zeroed() };
        match self.memory_v2(device, &mut memory) {
            Err(Code::NO_FUNCTION | Code::WRONG_RECORD | Code::NOT_SUPPORTED) => {
                get(|memory| self.memory_v1(device, memory))
                    .map(|memory| (memory.used, memory.total))
            }
            other => other.map(|()| (memory.used, memory.total)),
        }
    }

    pub fn temperature(&self, device: Handle) -> Result<f64> {
        let mut record = Temperature { version: version::<Temperature>(1), sensor: 0, celsius: 0 };
        (self.temperature_v(device, &mut record).map(|()| record.celsius.into()))
            .or_else(|_| get(|celsius| self.temperature_v1(device, 0, celsius)).map(f64::from))
    }

    /// 64-bit counters, summed over all links.
    pub fn counters<const N: usize>(&self, device: Handle, ids: [u32; N]) -> [Option<u64>; N] {
        let mut fields = ids.map(|id| Field { id, scope: u32::MAX, ..Zeroable::zeroed() });
        let is_read = self.fields_into(device, N as i32, fields.as_mut_ptr()).is_ok();
        fields.map(|field| match (is_read, field.code, field.value_type) {
            (true, 0, 1) => Some(field.value & u64::from(u32::MAX)),
            (true, 0, 2..=4) => Some(field.value),
            _ => None,
        })
    }

    pub fn processes(
        &self,
        device: Handle,
        clients: Clients,
        version: u32,
    ) -> Result<Vec<ProcessV2>> {
        if version > 1 {
            return list(|count, items| match (clients, version) {
                (Clients::Compute, 2) => self.compute_v2(device, count, items),
                (Clients::Compute, _) => self.compute_v3(device, count, items),
                (Clients::Graphics, 2) => self.graphics_v2(device, count, items),
                (Clients::Graphics, _) => self.graphics_v3(device, count, items),
                (Clients::Mps, 2) => self.mps_v2(device, count, items),
                (Clients::Mps, _) => self.mps_v3(device, count, items),
            });
        }
        let old = list(|count, items| match clients {
            Clients::Compute => self.compute_v1(device, count, items),
            Clients::Graphics => self.graphics_v1(device, count, items),
            Clients::Mps => self.mps_v1(device, count, items),
        });
        let widen = |ProcessV1 { pid, memory }| ProcessV2 {
            pid,
            memory,
            gpu_instance: u32::MAX,
            compute_instance: u32::MAX,
        };
        Ok(old?.into_iter().map(widen).collect())
    }

    pub fn process_use(&self, device: Handle, after_us: u64) -> Result<Vec<ProcessUse>> {
        list(|count, items| self.process_use_into(device, items, count, after_us))
    }

    pub fn vgpus(&self, device: Handle) -> Result<Vec<u32>> {
        list(|count, items| self.vgpus_into(device, count, items))
    }

    pub fn vgpu_use(&self, device: Handle, after_us: u64) -> Result<Vec<VgpuUse>> {
        list(|count, items| self.vgpu_use_into(device, after_us, &mut 0, count, items))
    }

    pub fn vgpu_uuid(&self, vgpu: u32) -> Option<String> {
        text(|text, len| self.vgpu_uuid_into(vgpu, text, len))
    }

    pub fn vgpu_vm(&self, vgpu: u32) -> Option<String> {
        text(|text, len| self.vgpu_vm_into(vgpu, text, len, &mut 0))
    }

    pub fn vgpu_type_name(&self, kind: u32) -> Option<String> {
        text(|text, mut len| self.vgpu_type_name_into(kind, text, &mut len))
    }
}
