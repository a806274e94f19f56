//! NVML's codes in words.

use std::fmt;

use super::api::Code;

impl fmt::Display for Code {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self.0 {
            4 => "no permission to use the GPU",
            8 => "the GPU's power cables are not attached properly",
            9 => "the library is there, but the driver is not loaded",
            13 => "the driver's library is too old",
            15 => "the GPU is lost: it has fallen off the bus",
            16 => "the GPU needs a reset",
            17 => "the operating system blocks access to the GPU",
            18 => "the driver and its library have different versions; after an update, reboot or reload the driver",
            999 => "the driver reports an unknown error",
            code => return write!(out, "the driver reports error {code}"),
        })
    }
}

pub fn throttle_reasons(bits: u64) -> Vec<String> {
    const IDLE: u64 = 0x1;
    const HARDWARE_SLOWDOWN: u64 = 0x8;
    const ITS_CAUSES: u64 = 0x40 | 0x80;
    let bits = bits & !IDLE & if bits & ITS_CAUSES == 0 { !0 } else { !HARDWARE_SLOWDOWN };
    let word = |bit: u64| {
        let known = match bit {
            0x2 => "application clocks",
            0x4 => "power cap",
            0x8 => "hardware slowdown",
            0x10 => "sync boost",
            0x20 => "thermal limit",
            0x40 => "hardware thermal slowdown",
            0x80 => "power brake",
            0x100 => "display clocks",
            0x200 => "board limit",
            0x400 => "reliability limit",
            _ => return format!("reason {bit:#x}"),
        };
        known.into()
    };
    (0..64).map(|shift| 1 << shift).filter(|bit| bits & bit != 0).map(word).collect()
}

/// The codes that jobs meet most.
pub fn xid(code: u64) -> Option<&'static str> {
    Some(match code {
        13 => "graphics engine exception",
        31 => "GPU memory page fault",
        43 => "GPU stopped processing",
        45 => "clean-up after an earlier error",
        48 => "double-bit ECC error",
        63 => "memory row remapped or page retired",
        64 => "memory remapping failed",
        74 => "NVLink error",
        79 => "GPU has fallen off the bus",
        92 => "high rate of single-bit ECC errors",
        94 => "contained ECC error",
        95 => "uncontained ECC error",
        119 => "GSP firmware timed out",
        120 => "GSP firmware error",
        _ => return None,
    })
}
