//! i915 and xe.

use crate::support::*;

const BUS: &str = "0000:03:00.0";

#[test]
fn i915_has_the_sum_of_its_clients_and_power_from_energy() {
    let rig = Rig::new();
    let pci = rig.card(0, "i915", BUS);
    rig.fill(
        &pci,
        "
        drm/card0/gt_cur_freq_mhz 1800
        drm/card0/gt_RP0_freq_mhz 2400
        drm/card0/gt/gt0/throttle_reason_pl1 0
        drm/card0/gt/gt0/throttle_reason_prochot 1
        hwmon/hwmon2/power1_max 190000000
        hwmon/hwmon2/energy1_input 5000000",
    );
    let write = |ms: u64| {
        let memory = "total-system0: 9 MiB\ntotal-local0: 8 MiB\nresident-local0: 3 MiB";
        rig.client(
            (50, 3),
            0,
            &format!("client-id: 1\nengine-render: {} ns\n{memory}", 30_000_000 * ms),
        );
        let video = format!("engine-video: {} ns\nengine-capacity-video: 2", 80_000_000 * ms);
        rig.client(
            (51, 3),
            0,
            &format!(
                "client-id: 2\nengine-render: {} ns\n{video}\nresident-system0: 1024",
                20_000_000 * ms
            ),
        );
    };
    write(1);
    let pair = Pair::take(&mut rig.monitor(), || {
        write(2);
        rig.fill(&pci, "hwmon/hwmon2/energy1_input 25000000");
    });
    assert_eq!(each(&pair.first, |gpu| (gpu.utilization_percent, gpu.power_watts)), [(None, None)]);
    let gpu = &pair.second.devices[0];
    pair.has_rate(gpu.utilization_percent.unwrap().into(), 5.0);
    pair.has_rate(gpu.decoder_percent.unwrap().into(), 4.0);
    pair.has_rate(gpu.power_watts.unwrap(), 20.0);
    assert_eq!((gpu.energy_joules, gpu.power_limit_watts), (Some(20.0), Some(190.0)));
    assert_eq!((gpu.sm_clock_mhz, gpu.sm_clock_max_mhz), (Some(1800), Some(2400)));
    assert_eq!(
        (gpu.memory_used_bytes, gpu.memory_is_process_sum, gpu.memory_total_bytes),
        (Some(3 * MIB + 1024), true, None)
    );
    assert_eq!(
        (&gpu.throttle_reasons, gpu.utilization_is_partial),
        (&Some(vec!["thermal limit".into()]), false)
    );
}

#[test]
fn xe_counts_cycles_and_a_step_back_is_made_up_first() {
    let rig = Rig::new();
    let pci = rig.card(0, "xe", BUS);
    rig.fill(&pci, "tile0/gt0/freq0/cur_freq 2850\ntile0/gt0/freq0/throttle/reason_pl1 1\nhwmon/hwmon0/temp2_input 48000");
    let write = |cycles: u64, total: u64| {
        let keys = format!(
            "client-id: 1\ncycles-ccs: {cycles}\ntotal-cycles-ccs: {total}\nengine-capacity-ccs: 4\ntotal-vram0: 5 MiB"
        );
        rig.client((50, 3), 0, &keys);
    };
    write(1000, 10_000);
    let mut monitor = rig.monitor();
    let mut after =
        |cycles, total| Pair::take(&mut monitor, || write(cycles, total)).second.devices.remove(0);
    let gpu = after(4000, 11_000);
    assert_eq!(
        (gpu.utilization_percent, gpu.sm_clock_mhz, gpu.temperature_celsius),
        (Some(75), Some(2850), Some(48.0))
    );
    assert_eq!(
        (gpu.processes[0].kind, gpu.memory_used_bytes),
        (ProcessKind::Compute, Some(5 * MIB))
    );
    assert_eq!(gpu.throttle_reasons, Some(vec!["power cap".into()]));
    assert_eq!(after(3000, 12_000).utilization_percent, Some(0));
    assert_eq!(after(4400, 13_000).utilization_percent, Some(10));
}

#[test]
fn processes_that_cannot_be_seen_make_the_figure_partial() {
    let rig = Rig::new();
    rig.card(0, "i915", BUS);
    std::fs::remove_dir_all(rig.place("proc/1")).unwrap();
    assert!(rig.sample().devices[0].utilization_is_partial);
}

#[test]
fn a_kernel_without_statistics_gives_unknown_and_not_zero() {
    let rig = Rig::new();
    rig.card(0, "i915", BUS);
    rig.client((50, 3), 0, "");
    let gpu = Pair::take(&mut rig.monitor(), || ()).second.devices.remove(0);
    assert_eq!(
        (gpu.utilization_percent, gpu.memory_used_bytes, gpu.processes_unknown),
        (None, None, true)
    );
}
