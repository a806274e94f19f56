//! What the library is to answer.

use std::collections::BTreeMap;
use std::io::Write;

use crate::Driver;

/// NVML's errors.
pub mod code {
    pub const NOT_SUPPORTED: u32 = 3;
    pub const NO_PERMISSION: u32 = 4;
    pub const NO_DRIVER: u32 = 9;
    pub const GPU_LOST: u32 = 15;
    pub const VERSION_MISMATCH: u32 = 18;
    pub const UNKNOWN: u32 = 999;
}

const MIB: u64 = 1 << 20;

#[derive(Clone, Debug, Default)]
pub struct Machine {
    pub driver: Driver,
    /// Has the keys `init` and `driver_version`.
    pub system: Node,
    pub gpus: Vec<Node>,
}

/// A GPU, a MIG instance or a virtual GPU. `c/state.h` lists the keys, whose values are in NVML's
/// units. A key that is not set is "not supported".
#[derive(Clone, Debug, Default)]
pub struct Node {
    values: BTreeMap<&'static str, Vec<u8>>,
    pub clients: Vec<Client>,
    /// Each has a `slot`.
    pub migs: Vec<Node>,
    pub vgpus: Vec<Node>,
    /// Each is delivered once.
    pub xids: Vec<u64>,
}

/// A process on a GPU.
#[derive(Clone, Copy, Debug, Default)]
pub struct Client {
    pub pid: u32,
    pub is_graphics: bool,
    /// All ones if it is unknown.
    pub memory_bytes: u64,
    /// The ids of its GPU instance and its compute instance.
    pub instance: Option<(u32, u32)>,
    /// Of the SMs, the encoder and the decoder.
    pub percents: [u32; 3],
}

impl Node {
    pub fn set(&mut self, key: &'static str, value: impl ToString) -> &mut Self {
        self.set_bytes(key, value.to_string().as_bytes())
    }

    pub fn set_bytes(&mut self, key: &'static str, value: &[u8]) -> &mut Self {
        self.values.insert(key, value.into());
        self
    }

    pub fn unset(&mut self, key: &str) -> &mut Self {
        self.values.remove(key);
        self
    }

    /// The key `all` stands for every call but the one for the `handle`.
    pub fn fail(&mut self, key: &'static str, code: u32) -> &mut Self {
        self.set(key, format!("!{code}"))
    }

    /// Until an update gives the key another value.
    pub fn hang(&mut self, key: &'static str) -> &mut Self {
        self.set(key, "!hang")
    }

    fn write(&self, section: &str, out: &mut Vec<u8>) -> std::io::Result<()> {
        writeln!(out, "[{section}]")?;
        for (key, value) in &self.values {
            out.extend([key.as_bytes(), b" ", value, b"\n"].concat());
        }
        for &Client {
            pid,
            is_graphics,
            memory_bytes,
            instance,
            percents: [sm, encoder, decoder],
        } in &self.clients
        {
            let (graphics, (gpu, compute)) =
                (u8::from(is_graphics), instance.unwrap_or((u32::MAX, u32::MAX)));
            writeln!(
                out,
                "client {pid} {graphics} {memory_bytes} {gpu} {compute} {sm} {encoder} {decoder}"
            )?;
        }
        self.xids.iter().try_for_each(|xid| writeln!(out, "xid {xid}"))?;
        self.migs.iter().try_for_each(|mig| mig.write("mig", out))?;
        self.vgpus.iter().try_for_each(|vgpu| vgpu.write("vgpu", out))
    }
}

impl Machine {
    /// Busy GPUs whose readings all differ, with these processes dealt out to them in turn.
    pub fn generated(gpus: usize, pids: &[u32]) -> Self {
        let mut machine =
            Self { gpus: (0..gpus as u64).map(generated_gpu).collect(), ..Self::default() };
        machine.system.set("driver_version", "580.65.06");
        for (index, &pid) in pids.iter().enumerate() {
            let (memory_bytes, percents) =
                ((100 + index as u64) * MIB, [1 + index as u32 % 5, 0, 0]);
            machine.gpus[index % gpus].clients.push(Client {
                pid,
                memory_bytes,
                percents,
                ..Client::default()
            });
        }
        machine
    }

    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        let mut out = Vec::new();
        let written = self.system.write("system", &mut out);
        written
            .and_then(|()| self.gpus.iter().try_for_each(|gpu| gpu.write("gpu", &mut out)))
            .expect("memory can be written");
        out
    }
}

fn generated_gpu(index: u64) -> Node {
    let mut gpu = Node::default();
    gpu.set("name", "Stand-in GPU")
        .set("uuid", format!("GPU-{index:08x}-0000-0000-0000-000000000000"));
    gpu.set("bus_id", format!("00000000:{:02X}:00.0", 0x1a + index));
    let numbers = [
        ("virtualization", 0),
        ("gpu_util", 80 + index % 20),
        ("memory_util", 40 + index),
        ("encoder_util", 3 + index),
        ("decoder_util", 5 + index),
        ("memory_total", 81_920 * MIB),
        ("memory_reserved", 512 * MIB),
        ("memory_used", (20_000 + 1000 * index) * MIB),
        ("sm_clock", 1400 + index),
        ("sm_clock_max", 1980),
        ("memory_clock", 2500 + index),
        ("memory_clock_max", 2619),
        ("clock_reasons", 0),
        ("power", 300_500 + 1000 * index),
        ("power_limit", 700_000),
        ("energy", 9_000_000),
        ("temperature", 60 + index),
        ("temperature_slowdown", 89),
        ("fan", 30 + index),
        ("pcie_generation", 5),
        ("pcie_width", 16),
        ("pcie_tx", 1000 + index),
        ("pcie_rx", 2000 + index),
        ("nvlink_tx", 0),
        ("nvlink_rx", 0),
        ("ecc_corrected", 0),
        ("ecc_uncorrected", 0),
        ("events", 1),
        ("process_util", 1),
    ];
    numbers.into_iter().for_each(|(key, value)| _ = gpu.set(key, value));
    gpu
}
