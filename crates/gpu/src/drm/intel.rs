//! The files that only i915 and xe have.

use super::sysfs::Folder;
use crate::Device;

const REASONS: [(&str, &[&str]); 3] = [
    ("power cap", &["pl1", "pl2", "pl4"]),
    ("current limit", &["vr_tdc"]),
    ("thermal limit", &["thermal", "prochot", "ratl", "vr_thermalert"]),
];

pub fn add(card: &Folder, device: &mut Device) {
    let xe = card.below("device/tile0/gt0/freq0");
    device.sm_clock_mhz = card.number("gt_cur_freq_mhz").or_else(|| xe.number("cur_freq"));
    device.sm_clock_max_mhz = (device.sm_clock_max_mhz)
        .or_else(|| card.number("gt_RP0_freq_mhz"))
        .or_else(|| xe.number("rp0_freq"));
    let flag = |name: &str| {
        let i915 = card.number::<u8>(&format!("gt/gt0/throttle_reason_{name}"));
        i915.or_else(|| xe.number(&format!("throttle/reason_{name}")))
    };
    device.throttle_reasons = flag("pl1").map(|_| {
        let active =
            REASONS.iter().filter(|(_, names)| names.iter().any(|name| flag(name) == Some(1)));
        active.map(|&(words, _)| words.into()).collect()
    });
}
