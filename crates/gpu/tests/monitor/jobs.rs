//! Inside a Slurm job.

use crate::support::*;

fn in_job(machine: &Machine, variables: &str) -> Rig {
    let mut rig = Rig::with(machine);
    let pairs = variables.split(' ').filter_map(|pair| pair.split_once('='));
    rig.options.environment = pairs.map(|(name, value)| (name.into(), value.into())).collect();
    rig.card(0, "i915", "0000:00:02.0");
    rig
}

fn shown(gpus: usize, variables: &str) -> (Vec<u32>, Option<String>) {
    let sample = in_job(&Machine::generated(gpus, &[]), variables).sample();
    (each(&sample, |gpu| gpu.index), sample.job)
}

#[test]
fn only_the_gpus_of_the_job_are_shown() {
    let job = |variables: &str| shown(4, &format!("SLURM_JOB_ID=77 {variables}"));
    assert_eq!(job("SLURM_JOB_GPUS=1,3 CUDA_VISIBLE_DEVICES=0,1"), (vec![1, 3], text("77")));
    assert_eq!(job("SLURM_JOB_GPUS=1,3 SLURM_STEP_GPUS=2").0, [2]);
    assert_eq!(job("SLURM_JOB_GPUS=1 CUDA_VISIBLE_DEVICES=GPU-00000002").0, [2]);
    assert_eq!(job("CUDA_VISIBLE_DEVICES=3").0, [3]);
}

#[test]
fn a_cgroup_that_hides_the_other_gpus_has_done_the_choosing() {
    assert_eq!(shown(2, "SLURM_JOB_ID=77 SLURM_JOB_GPUS=1,6"), (vec![0, 1], text("77")));
}

#[test]
fn a_mig_instance_stands_for_its_gpu() {
    let mut machine = Machine::generated(1, &[]);
    machine.gpus.extend(crate::instances::divided().gpus);
    let sample = in_job(&machine, "SLURM_JOB_ID=77 CUDA_VISIBLE_DEVICES=MIG-4").sample();
    assert_eq!(each(&sample, |gpu| gpu.index), [1]);
}

#[test]
fn a_gpu_of_the_job_that_answers_late_is_not_lost_from_view() {
    let mut machine = Machine::generated(3, &[]);
    machine.gpus[2].hang("name");
    let rig = in_job(&machine, "SLURM_JOB_ID=77 CUDA_VISIBLE_DEVICES=GPU-00000000,GPU-00000002");
    let mut monitor = rig.monitor();
    let nvidia = |sample: &Sample| {
        let devices = sample.devices.iter().filter(|gpu| gpu.vendor == Vendor::Nvidia);
        devices.map(|gpu| gpu.status).collect::<Vec<_>>()
    };
    until(&mut monitor, |sample| nvidia(sample) == [Status::Ok, Status::Unresponsive]);
    rig.update(&Machine::generated(3, &[]));
    until(&mut monitor, |sample| nvidia(sample) == [Status::Ok; 2]);
}

#[test]
fn all_are_shown_outside_a_job_on_request_or_if_none_is_the_jobs() {
    assert_eq!(shown(2, "CUDA_VISIBLE_DEVICES=1"), (vec![0, 1, 2], None));
    let mut rig = in_job(&Machine::generated(2, &[]), "SLURM_JOB_ID=77 SLURM_JOB_GPUS=1");
    rig.options.all_devices = true;
    assert_eq!(rig.sample().devices.len(), 3);
    let sample =
        in_job(&Machine::generated(2, &[]), "SLURM_JOB_ID=77 CUDA_VISIBLE_DEVICES=NoDevFiles")
            .sample();
    assert_eq!((sample.devices.len(), sample.job), (3, None));
    assert!(sample.notes[0].contains("job 77"));
}

#[test]
fn a_mixed_machine_numbers_nvidia_first_and_the_rest_by_bus() {
    let rig = Rig::with(&Machine::generated(1, &[]));
    for (card, driver, bus) in [
        (0, "amdgpu", "83"),
        (1, "nvidia", "1a"),
        (2, "xe", "03"),
        (3, "ast", "02"),
        (4, "nouveau", "05"),
    ] {
        rig.card(card, driver, &format!("0000:{bus}:00.0"));
    }
    let sample = rig.sample();
    assert_eq!(
        each(&sample, |gpu| (gpu.index, gpu.vendor)),
        [(0, Vendor::Nvidia), (1, Vendor::Intel), (2, Vendor::Amd)]
    );
    assert!(
        matches!(&sample.notes[..], [note] if note.contains("0000:05:00.0") && note.contains("nouveau"))
    );
}
