//! The records that NVML fills. The tests check their layout against a library that is compiled
//! from NVIDIA's header.

/// Any bytes are a valid value of it.
pub trait Plain: bytemuck::Zeroable + Copy {}

macro_rules! records {
    ($($(#[$doc:meta])* $name:ident { $($field:ident: $type:ty),* $(,)? })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, bytemuck::Zeroable)]
        #[repr(C)]
        pub struct $name { $(pub $field: $type),* }
        impl Plain for $name {}
    )*};
}

impl Plain for u32 {}
impl Plain for u64 {}
impl Plain for usize {}

records! {
    Utilization { gpu: u32, memory: u32 }
    Memory { total: u64, free: u64, used: u64 }
    MemoryV2 { version: u32, total: u64, reserved: u64, free: u64, used: u64 }
    Temperature { version: u32, sensor: u32, celsius: i32 }
    Pci { old_text: [u8; 16], domain: u32, bus: u32, device: u32, ids: [u32; 2], text: [u8; 32] }
    ProcessV1 { pid: u32, memory: u64 }
    ProcessV2 { pid: u32, memory: u64, gpu_instance: u32, compute_instance: u32 }
    ProcessUse { pid: u32, time_us: u64, sm: u32, memory: u32, encoder: u32, decoder: u32 }
    /// Each value is a union, of which only the first four bytes are set.
    VgpuUse { vgpu: u32, time_us: u64, values: [[u32; 2]; 4] }
    Field { id: u32, scope: u32, time_us: i64, latency_us: i64, value_type: u32, code: u32, value: u64 }
    Event { device: usize, kind: u64, data: u64, gpu_instance: u32, compute_instance: u32 }
    GpmSupport { version: u32, is_supported: u32 }
    GpmMetric { id: u32, code: u32, value: f64, names: [usize; 3] }
    /// The array grows with each release, and has 477 entries in 13.5.
    GpmRequest { version: u32, count: u32, samples: [usize; 2], metrics: [GpmMetric; 1024] }
}

/// What a versioned record holds in its first field.
pub const fn version<T>(number: u32) -> u32 {
    size_of::<T>() as u32 | number << 24
}
