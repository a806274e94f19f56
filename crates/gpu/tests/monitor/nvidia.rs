//! The readings of a healthy NVIDIA GPU.

use crate::support::*;

fn second_gpu() -> Device {
    Device {
        index: 1,
        vendor: Vendor::Nvidia,
        name: text("Stand-in GPU"),
        uuid: text("GPU-00000001-0000-0000-0000-000000000000"),
        pci_bus_id: text("0000:1b:00.0"),
        driver_version: text("580.65.06"),
        utilization_percent: Some(81),
        memory_utilization_percent: Some(41),
        encoder_percent: Some(4),
        decoder_percent: Some(6),
        memory_used_bytes: Some(21_000 * MIB),
        memory_total_bytes: Some(81_920 * MIB),
        sm_clock_mhz: Some(1401),
        sm_clock_max_mhz: Some(1980),
        memory_clock_mhz: Some(2501),
        memory_clock_max_mhz: Some(2619),
        throttle_reasons: Some(vec!["power cap".into()]),
        power_watts: Some(301.5),
        power_limit_watts: Some(700.0),
        energy_joules: Some(0.0),
        temperature_celsius: Some(61.0),
        temperature_limit_celsius: Some(89.0),
        fan_percent: Some(31),
        pcie_generation: Some(5),
        pcie_width: Some(16),
        ecc_corrected_errors: Some(7),
        ecc_uncorrected_errors: Some(2),
        xid_errors: Some(Vec::new()),
        processes: [(51, 101, 2), (53, 103, 4)]
            .map(|(pid, mib, percent)| Process {
                pid,
                memory_used_bytes: Some(mib * MIB),
                utilization_percent: Some(percent),
                encoder_percent: Some(0),
                decoder_percent: Some(0),
                idle: Some(false),
                ..Process::default()
            })
            .into(),
        ..Device::default()
    }
}

fn machine(driver: Driver) -> Machine {
    let mut machine = Machine { driver, ..Machine::generated(2, &[50, 51, 52, 53]) };
    machine.gpus[1].set("ecc_corrected", 7).set("ecc_uncorrected", 2).set("clock_reasons", 4);
    machine
}

#[test]
fn every_reading_arrives_in_its_unit() {
    let sample = Rig::with(&machine(Driver::Current)).sample();
    assert_eq!((sample.devices.len(), &sample.devices[1]), (2, &second_gpu()));
    assert_eq!((sample.simulated, sample.notes.len()), (false, 0));
}

#[test]
fn an_old_driver_gives_the_same_but_counts_reserved_memory() {
    let expected = Device { memory_used_bytes: Some(21_512 * MIB), ..second_gpu() };
    assert_eq!(Rig::with(&machine(Driver::Old)).sample().devices[1], expected);
}

#[test]
fn what_is_not_supported_is_unknown() {
    let mut guest = Node::default();
    guest.set("virtualization", 2).fail("processes", code::NOT_SUPPORTED);
    let rig = Rig::with(&Machine { gpus: vec![guest], ..Machine::default() });
    let virtualization = Some(Virtualization::VgpuGuest);
    let expected = Device {
        vendor: Vendor::Nvidia,
        virtualization,
        processes_unknown: true,
        ..Device::default()
    };
    assert_eq!(Pair::take(&mut rig.monitor(), || ()).second.devices, [expected]);
}

#[test]
fn rates_come_with_the_second_sample() {
    let mut machine = Machine::generated(1, &[]);
    let rig = Rig::with(&machine);
    machine.gpus[0].set("nvlink_tx", 5_000).set("nvlink_rx", 900_000).set("energy", 9_012_500);
    let pair = Pair::take(&mut rig.monitor(), || rig.update(&machine));
    let (first, second) = (&pair.first.devices[0], &pair.second.devices[0]);
    assert_eq!((first.pcie_rx_bytes_per_second, first.nvlink_rx_bytes_per_second), (None, None));
    assert_eq!(
        (second.pcie_tx_bytes_per_second, second.pcie_rx_bytes_per_second),
        (Some(1000 << 10), Some(2000 << 10))
    );
    pair.has_rate(second.nvlink_tx_bytes_per_second.unwrap() as f64, 5_000.0 * 1024.0);
    pair.has_rate(second.nvlink_rx_bytes_per_second.unwrap() as f64, 900_000.0 * 1024.0);
    assert_eq!(second.energy_joules, Some(12.5));
}

#[test]
fn performance_monitoring_gives_activity_and_traffic() {
    let mut machine = Machine::generated(1, &[]);
    let gpu = machine.gpus[0]
        .set("gpm", 1)
        .set("gpm_sm", 71.26)
        .set("gpm_occupancy", 30)
        .set("gpm_tensor", 55.5);
    gpu.set("gpm_dram", "nan")
        .set("gpm_pcie_rx", 1)
        .set("gpm_pcie_tx", 2)
        .set("gpm_nvlink_rx", 3)
        .set("gpm_nvlink_tx", 4.5);
    let rig = Rig::with(&machine);
    let Pair { first, second, .. } = Pair::take(&mut rig.monitor(), || ());
    assert_eq!(first.devices[0].sm_active_percent, None);
    let gpu = &second.devices[0];
    let activity = [
        gpu.sm_active_percent,
        gpu.sm_occupancy_percent,
        gpu.tensor_active_percent,
        gpu.dram_active_percent,
    ];
    assert_eq!(activity, [Some(71.3), Some(30.0), Some(55.5), None]);
    let traffic = [
        gpu.pcie_rx_bytes_per_second,
        gpu.pcie_tx_bytes_per_second,
        gpu.nvlink_rx_bytes_per_second,
        gpu.nvlink_tx_bytes_per_second,
    ];
    assert_eq!(traffic, [MIB, 2 * MIB, 3 * MIB, 9 * MIB / 2].map(Some));
}

#[test]
fn throttle_reasons_are_words_and_being_idle_is_none() {
    let mut machine = Machine::generated(4, &[]);
    machine
        .gpus
        .iter_mut()
        .zip([0x1, 0x8, 0x8 | 0x40 | 0x20, 0x8002])
        .for_each(|(gpu, bits)| _ = gpu.set("clock_reasons", bits));
    let reasons =
        each(&Rig::with(&machine).sample(), |gpu| gpu.throttle_reasons.clone().unwrap().join(", "));
    assert_eq!(
        reasons,
        [
            "",
            "hardware slowdown",
            "thermal limit, hardware thermal slowdown",
            "application clocks, reason 0x8000"
        ]
    );
}

#[test]
fn unified_memory_is_the_sum_over_processes() {
    let mut machine = Machine::generated(3, &[]);
    machine.gpus.iter_mut().for_each(|gpu| _ = gpu.unset("memory_used"));
    let client = |pid, memory_bytes| Client { pid, memory_bytes, ..Client::default() };
    machine.gpus[1].clients =
        vec![client(7, 100), client(8, 20), Client { is_graphics: true, ..client(8, 20) }];
    machine.gpus[2].clients = vec![client(7, 100), client(9, u64::MAX)];
    let rig = Rig::with(&machine);
    let sample =
        rig.write("proc/meminfo", "MemTotal: 125829120 kB\nMemAvailable: 94371840 kB\n").sample();
    let memory = each(&sample, |gpu| (gpu.memory_used_bytes, gpu.memory_is_process_sum));
    assert_eq!(memory, [(Some(0), true), (Some(120), true), (None, false)]);
    assert_eq!(sample.devices[1].processes[1].kind, ProcessKind::Both);
}

#[test]
fn a_name_that_is_not_utf8_gets_a_replacement_character() {
    let mut machine = Machine::generated(1, &[]);
    machine.gpus[0].set_bytes("name", b"\xf8GPU");
    let sample = Rig::with(&machine).sample();
    assert_eq!(sample.devices[0].name, text("\u{fffd}GPU"));
    assert_eq!(
        serde_json::from_str::<Sample>(&serde_json::to_string(&sample).unwrap()).unwrap(),
        sample
    );
}

#[test]
fn the_calls_of_a_refresh_do_not_grow_with_the_processes() {
    let rig = Rig::with(&Machine::generated(8, &(1000..1200).collect::<Vec<_>>()));
    let (mut monitor, calls) = (rig.monitor(), || rig.nvml.as_ref().unwrap().calls().unwrap());
    monitor.sample(PATIENT);
    let before = calls();
    assert_eq!(each(&monitor.sample(PATIENT), |gpu| gpu.processes.len()), [25; 8]);
    assert!((8 * 15..=8 * 26).contains(&(calls() - before)), "{}", calls() - before);
}
