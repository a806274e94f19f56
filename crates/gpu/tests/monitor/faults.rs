//! Whatever the driver does, the samples keep coming and stay true.

use crate::support::*;

fn statuses(sample: &Sample) -> Vec<Status> {
    each(sample, |gpu| gpu.status)
}

#[test]
fn with_no_gpu_the_notes_say_what_was_looked_for() {
    let notes = Rig::new().sample().notes.join("\n");
    assert!(notes.contains("libnvidia-ml.so.1") && notes.contains("sys/class/drm"), "{notes}");
}

#[test]
fn a_mismatch_is_told_also_beside_other_gpus_and_a_missing_driver_is_not() {
    for (code, words, is_always_told) in [
        (code::VERSION_MISMATCH, "different versions", true),
        (code::NO_DRIVER, "not loaded", false),
    ] {
        let mut machine = Machine::generated(1, &[]);
        machine.system.fail("init", code);
        let rig = Rig::with(&machine);
        assert!(rig.sample().notes.concat().contains(words));
        rig.card(0, "amdgpu", "0000:03:00.0");
        let sample = rig.sample();
        assert_eq!(each(&sample, |gpu| gpu.vendor), [Vendor::Amd]);
        assert_eq!(sample.notes.concat().contains(words), is_always_told);
    }
}

#[test]
fn a_refused_handle_marks_one_gpu_and_the_others_keep_their_numbers() {
    let mut machine = Machine::generated(4, &[]);
    machine.gpus[1].fail("handle", code::UNKNOWN);
    let rig = Rig::with(&machine);
    let mut monitor = rig.monitor();
    let sample = monitor.sample(PATIENT);
    assert_eq!(
        each(&sample, |gpu| (gpu.index, gpu.utilization_percent)),
        [(0, Some(80)), (1, None), (2, Some(82)), (3, Some(83))]
    );
    assert_eq!(statuses(&sample), [Status::Ok, Status::Failed, Status::Ok, Status::Ok]);
    assert!(sample.devices[1].problem.as_ref().unwrap().contains("unknown error"));

    rig.update(&Machine::generated(4, &[]));
    assert_eq!(statuses(&monitor.sample(PATIENT)), [Status::Ok; 4]);
}

#[test]
fn a_lost_gpu_keeps_its_name_and_tells_its_errors_but_has_no_readings() {
    let mut machine = Machine::generated(2, &[50]);
    let rig = Rig::with(&machine);
    let mut monitor = rig.monitor();
    monitor.sample(PATIENT);
    machine.gpus[0].fail("all", code::GPU_LOST).xids = vec![13, 79, 13, 4000];
    rig.update(&machine);
    monitor.sample(PATIENT);
    let sample = monitor.sample(PATIENT);
    assert_eq!(statuses(&sample), [Status::Failed, Status::Ok]);
    let lost = &sample.devices[0];
    assert_eq!(
        (&lost.name, lost.power_watts, lost.memory_used_bytes),
        (&text("Stand-in GPU"), None, None)
    );
    assert!(lost.processes_unknown && lost.problem.as_ref().unwrap().contains("lost"));
    let xids: Vec<_> = lost
        .xid_errors
        .iter()
        .flatten()
        .map(|xid| (xid.code, xid.count, xid.meaning.is_some()))
        .collect();
    assert_eq!(xids, [(13, 2, true), (79, 1, true), (4000, 1, false)]);
    assert_eq!(sample.devices[1].xid_errors, Some(Vec::new()));
}

#[test]
fn a_call_that_hangs_holds_up_only_its_gpu_until_it_returns() {
    let mut machine = Machine::generated(2, &[]);
    let rig = Rig::with(&machine);
    let mut monitor = rig.monitor();
    monitor.sample(PATIENT);
    machine.gpus[0].hang("power");
    machine.gpus[1].set("gpu_util", 5);
    rig.update(&machine);
    let sample =
        until(&mut monitor, |sample| statuses(sample) == [Status::Unresponsive, Status::Ok]);
    assert_eq!(each(&sample, |gpu| gpu.utilization_percent), [None, Some(5)]);
    assert_eq!(sample.devices[0].name, text("Stand-in GPU"));
    // This would never return if it waited for the same call again.
    assert_eq!(monitor.sample(PATIENT * 1000).devices[0].status, Status::Unresponsive);

    machine.gpus[0].set("power", 1000);
    rig.update(&machine);
    until(&mut monitor, |sample| sample.devices[0].power_watts == Some(1.0));
}

#[test]
fn a_start_that_hangs_leaves_the_other_vendors_live() {
    let mut machine = Machine::generated(1, &[]);
    machine.system.hang("init");
    let rig = Rig::with(&machine);
    rig.card(0, "amdgpu", "0000:03:00.0");
    let mut monitor = rig.monitor();
    let sample = until(&mut monitor, |sample| statuses(sample) == [Status::Ok]);
    assert_eq!(sample.notes, ["NVIDIA's driver has not answered yet"]);

    rig.update(&Machine::generated(1, &[]));
    let sample = until(&mut monitor, |sample| statuses(sample) == [Status::Ok; 2]);
    assert_eq!(
        each(&sample, |gpu| (gpu.index, gpu.vendor)),
        [(0, Vendor::Amd), (1, Vendor::Nvidia)]
    );
    assert!(sample.notes.is_empty());
}

#[test]
fn a_counter_that_wraps_gives_no_absurd_rate() {
    let mut machine = Machine::generated(1, &[]);
    machine.gpus[0].set("nvlink_tx", u64::MAX - 99).set("nvlink_rx", u32::MAX);
    let rig = Rig::with(&machine);
    machine.gpus[0].set("nvlink_tx", 900).set("nvlink_rx", 5).set("energy", 1);
    let pair = Pair::take(&mut rig.monitor(), || rig.update(&machine));
    let gpu = &pair.second.devices[0];
    pair.has_rate(gpu.nvlink_tx_bytes_per_second.unwrap() as f64, 1000.0 * 1024.0);
    assert_eq!((gpu.nvlink_rx_bytes_per_second, gpu.energy_joules), (None, Some(0.0)));
}

#[test]
fn records_of_another_length_are_noticed_and_an_older_call_is_used() {
    let pids = [1184, 1190, 2000, 2001, 16040];
    let mut machine = Machine::generated(1, &pids);
    machine.gpus[0].set("wide_records", 1);
    let listed = each_process(&Rig::with(&machine).sample(), |process| {
        (process.pid, process.memory_used_bytes.unwrap() / MIB)
    });
    assert_eq!(listed, pids.into_iter().zip(100..).collect::<Vec<_>>());
}

#[test]
fn impossible_pids_are_never_shown() {
    let machine = Machine::generated(1, &[1184, 0, u32::MAX, u32::MAX, 16040]);
    assert_eq!(each_process(&Rig::with(&machine).sample(), |process| process.pid), [1184, 16040]);
}

#[test]
fn a_list_longer_than_the_first_guess_is_read_whole() {
    let pids: Vec<_> = (1000..2000).collect();
    let sample = Rig::with(&Machine::generated(1, &pids)).sample();
    assert_eq!(each_process(&sample, |process| process.pid), pids);
    assert_eq!(sample.devices[0].processes[999].utilization_percent, Some(5));
}
