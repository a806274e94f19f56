//! MIG instances and virtual GPUs.

use crate::support::*;

fn mig(slot: u32, (gpu_instance, compute_instance): (u32, u32)) -> Node {
    let mut mig = Node::default();
    mig.set("slot", slot)
        .set("gpu_instance", gpu_instance)
        .set("compute_instance", compute_instance);
    mig.set("name", "Stand-in GPU MIG 1g.10gb").set("uuid", format!("MIG-{slot}"));
    mig.set("memory_total", 1000).set("memory_used", 10 + slot).set("gpm_sm", gpu_instance * 10);
    mig
}

pub fn divided() -> Machine {
    let mut machine = Machine::generated(1, &[50, 51, 52]);
    let gpu = machine.gpus[0].set("mig_mode", 1).unset("gpu_util").unset("process_util");
    let ids = [(2, 0), (2, 1), (5, 0)];
    gpu.migs = [0, 1, 4].into_iter().zip(ids).map(|(slot, ids)| mig(slot, ids)).collect();
    gpu.clients
        .iter_mut()
        .zip(ids.into_iter().rev())
        .for_each(|(client, ids)| client.instance = Some(ids));
    machine
}

fn placed(sample: &Sample) -> Vec<(u32, Option<u32>)> {
    each_process(sample, |process| (process.pid, process.instance))
}

#[test]
fn mig_instances_have_their_memory_and_their_processes() {
    let sample = Rig::with(&divided()).sample();
    let gpu = &sample.devices[0];
    let last = Instance {
        index: 4,
        name: text("MIG 1g.10gb"),
        uuid: text("MIG-4"),
        memory_used_bytes: Some(14),
        memory_total_bytes: Some(1000),
        ..Instance::default()
    };
    assert_eq!((gpu.instances.len(), &gpu.instances[2], gpu.utilization_percent), (3, &last, None));
    assert_eq!(placed(&sample), [(50, Some(4)), (51, Some(1)), (52, Some(0))]);
    assert_eq!(each_process(&sample, |process| process.idle), [None; 3]);
}

#[test]
fn without_privileges_the_instances_list_the_processes() {
    let mut machine = divided();
    machine.gpus[0].fail("processes", code::NO_PERMISSION).fail("memory_used", code::NO_PERMISSION);
    let sample = Rig::with(&machine).sample();
    assert_eq!(placed(&sample), [(50, Some(4)), (51, Some(1)), (52, Some(0))]);
    assert_eq!(each(&sample, |gpu| (gpu.status, gpu.memory_used_bytes)), [(Status::Ok, None)]);
}

#[test]
fn instances_come_and_go_and_have_the_activity_of_their_gpu_instance() {
    let mut machine = divided();
    machine.gpus[0].set("gpm", 1);
    let rig = Rig::with(&machine);
    machine.gpus[0].migs[2] = mig(6, (7, 0));
    let sample = Pair::take(&mut rig.monitor(), || rig.update(&machine)).second;
    let seen: Vec<_> =
        sample.devices[0].instances.iter().map(|mig| (mig.index, mig.sm_active_percent)).collect();
    assert_eq!(seen, [(0, Some(20.0)), (1, Some(20.0)), (6, None)]);
}

#[test]
fn a_hypervisor_lists_its_virtual_gpus() {
    let mut machine = Machine::generated(1, &[]);
    let vgpu = |number: u64| {
        let mut vgpu = Node::default();
        vgpu.set("name", "GRID 4Q")
            .set("uuid", number)
            .set("vm", format!("vm{number}"))
            .set("gpu_util", 10 + number);
        vgpu.set("memory_used", number * MIB).set("memory_total", 4096 * MIB);
        vgpu
    };
    machine.gpus[0].set("virtualization", 3).vgpus = vec![vgpu(1), vgpu(2)];
    let gpu = Rig::with(&machine).sample().devices.remove(0);
    let second = Instance {
        kind: InstanceKind::Vgpu,
        index: 1,
        name: text("GRID 4Q"),
        uuid: text("2"),
        vm: text("vm2"),
        utilization_percent: Some(12),
        memory_used_bytes: Some(2 * MIB),
        memory_total_bytes: Some(4096 * MIB),
        ..Instance::default()
    };
    assert_eq!(
        (gpu.virtualization, &gpu.instances[1..]),
        (Some(Virtualization::VgpuHost), &[second][..])
    );
}
