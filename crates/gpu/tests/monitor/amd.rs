//! amdgpu and KFD.

use crate::support::*;

const BUS: &str = "0000:83:00.0";

fn radeon() -> (Rig, String) {
    let rig = Rig::new();
    let pci = rig.card(1, "amdgpu", BUS);
    rig.fill(
        &pci,
        "
        vendor 0x1002
        device 0x744c
        unique_id 6a0f3c9d12e4b857
        power/runtime_status active
        gpu_busy_percent 93
        mem_busy_percent 41
        mem_info_vram_total 25753026560
        mem_info_vram_used 1073741824
        current_link_speed 16.0 GT/s PCIe
        current_link_width 8
        hwmon/hwmon3/temp1_input 61500
        hwmon/hwmon3/temp1_crit 100000
        hwmon/hwmon3/power1_average 212000000
        hwmon/hwmon3/power1_cap 303000000
        hwmon/hwmon3/freq1_input 2304000000
        hwmon/hwmon3/freq2_input 1249000000
        hwmon/hwmon3/pwm1 102
        hwmon/hwmon3/fan1_input 1450",
    );
    (rig, pci)
}

/// `gpu_metrics` in a layout, with these bits of `indep_throttle_status` at its end.
fn metrics(len: u8, layout: [u8; 2], bits: u64) -> Vec<u8> {
    let mut table = vec![len, 0, layout[0], layout[1]];
    table.resize(usize::from(len) - 8, 0xff);
    [table, bits.to_le_bytes().into()].concat()
}

#[test]
fn every_reading_arrives_in_its_unit() {
    let (rig, pci) = radeon();
    let file = |name: &str, bytes: &[u8]| _ = rig.write(&format!("{pci}/{name}"), bytes);
    file("pp_dpm_sclk", b"S: 19Mhz\n0: 500Mhz\n1: 2304Mhz *\n2: 2482Mhz\n");
    file("pp_dpm_mclk", b"0: 96Mhz\n1: 1249Mhz *\n");
    file("ras/umc_err_count", b"ue: 1\nce: 20\n");
    file("ras/gfx_err_count", b"ue: 0\nce: 3\n");
    file("gpu_metrics", &metrics(120, [1, 3], 1 | 1 << 36));
    rig.write(
        "usr/share/misc/pci.ids",
        "1001  Other\n\t744c  Wrong\n1002  AMD\n# note\n\t744c  Navi 31\n1003  Next\n",
    );
    let expected = Device {
        vendor: Vendor::Amd,
        name: text("AMD Navi 31"),
        uuid: text("GPU-6a0f3c9d12e4b857"),
        pci_bus_id: text(BUS),
        utilization_percent: Some(93),
        memory_utilization_percent: Some(41),
        memory_used_bytes: Some(1024 * MIB),
        memory_total_bytes: Some(24_560 * MIB),
        sm_clock_mhz: Some(2304),
        sm_clock_max_mhz: Some(2482),
        memory_clock_mhz: Some(1249),
        memory_clock_max_mhz: Some(1249),
        throttle_reasons: Some(vec!["power cap".into(), "thermal limit".into()]),
        power_watts: Some(212.0),
        power_limit_watts: Some(303.0),
        energy_joules: Some(0.0),
        temperature_celsius: Some(61.5),
        temperature_limit_celsius: Some(100.0),
        fan_percent: Some(40),
        fan_rpm: Some(1450),
        pcie_generation: Some(4),
        pcie_width: Some(8),
        ecc_corrected_errors: Some(23),
        ecc_uncorrected_errors: Some(1),
        ..Device::default()
    };
    assert_eq!(rig.sample().devices, [expected]);
}

#[test]
fn files_that_are_missing_or_odd_are_unknown() {
    let rig = Rig::new();
    let pci = rig.card(0, "amdgpu", BUS);
    rig.fill(&pci, "vendor 0x1002\ndevice 0x1234\ngpu_busy_percent -1\ncurrent_link_speed Unknown\ncurrent_link_width 255\nmem_info_vram_used/is_a_folder 1");
    let expected = Device {
        vendor: Vendor::Amd,
        name: text("AMD GPU 1002:1234"),
        pci_bus_id: text(BUS),
        ..Device::default()
    };
    for table in
        [metrics(120, [1, 3], u64::MAX), metrics(120, [1, 4], 1), metrics(64, [1, 3], 1), vec![1]]
    {
        assert_eq!(
            rig.write(&format!("{pci}/gpu_metrics"), table).sample().devices,
            std::slice::from_ref(&expected)
        );
    }
    let sample = rig.write(&format!("{pci}/gpu_metrics"), metrics(128, [2, 2], 1 << 16)).sample();
    assert_eq!(sample.devices[0].throttle_reasons, Some(vec!["current limit".into()]));
}

#[test]
fn energy_is_power_over_time() {
    let (rig, pci) = radeon();
    let pair = Pair::take(&mut rig.monitor(), || {
        _ = rig.fill(&pci, "hwmon/hwmon3/power1_average 100000000")
    });
    pair.has_sum(pair.second.devices[0].energy_joules.unwrap(), 156.0);
}

#[test]
fn a_sleeping_card_is_left_alone_and_a_removed_one_is_marked() {
    let (rig, pci) = radeon();
    let mut monitor = rig.monitor();
    let mut state =
        || each(&monitor.sample(PATIENT), |gpu| (gpu.status, gpu.power_watts, gpu.name.is_some()));
    rig.fill(&pci, "power/runtime_status suspended");
    assert_eq!(state(), [(Status::Asleep, None, true)]);
    rig.fill(&pci, "power/runtime_status active");
    assert_eq!(state(), [(Status::Ok, Some(212.0), true)]);
    std::fs::remove_dir_all(rig.place(&pci)).unwrap();
    assert_eq!(state(), [(Status::Failed, None, true)]);
}

#[test]
fn two_descriptors_of_one_client_count_once() {
    let (rig, _) = radeon();
    let write = |more: &str| {
        let keys = |id| {
            format!(
                "driver: amdgpu\npdev: {BUS}\nclient-id: {id}\nmemory-vram: 2048 KiB\nmemory-gtt: 9 MiB\n{more}"
            )
        };
        rig.client((50, 3), 1, &keys(7))
            .client((50, 4), 1, &keys(7))
            .client((51, 3), 1, &keys(7))
            .client((50, 5), 1, &keys(8));
    };
    write("engine-gfx: 1000 ns");
    rig.process(50, "game").process(51, "forked").client((52, 3), 0, "client-id: 9");
    let pair = Pair::take(&mut rig.monitor(), || {
        write("engine-gfx: 40001000 ns\nengine-enc: 10000000 ns")
    });
    assert_eq!(each_process(&pair.first, |process| process.utilization_percent), [None]);
    let seen = each_process(&pair.second, |process| {
        (process.pid, process.kind, process.memory_used_bytes, process.identity.is_some())
    });
    assert_eq!(seen, [(50, ProcessKind::Graphics, Some(4 * MIB), true)]);
    let gpu = &pair.second.devices[0];
    pair.has_rate(gpu.processes[0].utilization_percent.unwrap().into(), 2.0 * 0.04 * 100.0);
    pair.has_rate(gpu.encoder_percent.unwrap().into(), 2.0 * 0.01 * 100.0);
    assert_eq!((gpu.utilization_percent, gpu.decoder_percent), (Some(93), Some(0)));
}

#[test]
fn rocm_processes_come_from_kfd_and_are_never_called_idle() {
    let (mut rig, _) = radeon();
    rig.options.idle_after = std::time::Duration::ZERO;
    let kfd = "sys/class/kfd/kfd";
    for (node, id, location) in [(0, 0, 0), (1, 111, 0x8300), (2, 222, 0x8301), (3, 333, 0x8400)] {
        rig.write(&format!("{kfd}/topology/nodes/{node}/gpu_id"), format!("{id}\n"));
        rig.write(
            &format!("{kfd}/topology/nodes/{node}/properties"),
            format!("simd_count 4\nlocation_id {location}\ndomain 0\n"),
        );
    }
    rig.fill(
        &format!("{kfd}/proc"),
        "
        50/vram_111 5000000
        50/vram_222 1000000
        50/stats_111/cu_occupancy 0
        51/vram_111 70
        51/stats_111/cu_occupancy 38
        52/vram_111 0
        52/vram_333 999",
    );
    rig.process(50, "train").client((50, 3), 1, "client-id: 7\nmemory-vram: 4 KiB");
    let sample = Pair::take(&mut rig.monitor(), || ()).second;
    let seen = each_process(&sample, |process| {
        (process.pid, process.memory_used_bytes, process.utilization_percent, process.idle)
    });
    assert_eq!(seen, [(50, Some(6_000_000), None, None), (51, Some(70), None, Some(false))]);
    assert_eq!(each_process(&sample, |process| process.kind), [ProcessKind::Compute; 2]);
}
