use super::*;

const GENERIC: &str = "ncclDevKernel_Generic(ncclDevComm*, channelMasks, ncclWork*)";

/// Of a million floats. `id` differs between ranks, as external ids do.
fn all_reduce(ranks: &str, id: i64, (start, end): (i64, i64)) -> [Value; 3] {
    let about = json!({"Collective name": "allreduce", "In msg nelems": 1_000_000, "dtype": "Float",
        "Group size": 2, "Process Group Name": "1", "Process Group Ranks": ranks,
        "External id": id});
    let [call, mut kernel] = launched(GENERIC, (id, start - 5), (start, end));
    kernel["args"].as_object_mut().unwrap().extend(about.as_object().unwrap().clone());
    [span("cpu_op", "record_param_comms", (start - 6, start - 3), about), call, kernel]
}

fn explained(sandbox: &Sandbox, line: &str) -> Value {
    serde_json::from_str(&sandbox.run(&format!("{line} --format json")).exits(0).stdout).unwrap()
}

#[test]
fn collectives_are_matched_by_group_and_order() {
    let sandbox = Sandbox::new();
    for rank in 0..4 {
        // The groups end together, so only their ranks tell them apart.
        let (group, late) =
            (["[0, 1]", "[2, 3]"][rank as usize / 2], [0, 300, 0, 0][rank as usize]);
        let step = |at: i64| all_reduce(group, 87 + 4 * rank + at, (at + late, at + 500));
        let events = [1000, 2000, 3000].into_iter().flat_map(step).collect();
        sandbox.write(&format!("job/{}.json", 9 - rank), rank_trace((rank, 4), events));
    }
    let totals = &explained(&sandbox, "stragglers job")["communication"]["collectives"];
    assert_eq!(["matched", "inferred", "wait_ns"].map(|key| &totals[key]), [6, 0, 900_000]);
    let sums = sandbox.stats("-r nccl_op_sum job").pick("Instances,Volume (MB),Operation");
    assert_eq!(sums, ["12,48.000,AllReduce"]);
    // Each rank sees its GPU as number 0.
    assert_eq!(sandbox.info("job")["hosts"][0]["devices"].as_array().unwrap().len(), 4);
}

#[test]
fn gloo_collectives_show_who_is_waited_for() {
    let sandbox = Sandbox::new();
    let input = json!({"Input Dims": [[250, 1000]], "Input type": ["float"]});
    for rank in 0..2 {
        let step = |at: i64| {
            span("user_annotation", "gloo:all_reduce", (at + rank * 200, at + 500), input.clone())
        };
        let events = [1000, 2000].map(step).into();
        sandbox.write(&format!("job/{rank}.json"), rank_trace((rank, 2), events));
    }
    let found = explained(&sandbox, "stragglers job");
    assert_eq!(found["communication"]["collectives"]["wait_ns"], 400_000);
    assert_eq!(sandbox.stats("-r mpi_op_sum job").pick("Volume (MB)"), ["4.000"]);
    sandbox.run("efficiency job").exits(0).says(&["gloo", "threads"]);
}

#[test]
fn operators_of_nccl_without_gpu_events_leave_the_overlap_unknown() {
    let operator = span("user_annotation", "nccl:all_reduce", (10, 20), json!({}));
    let sandbox = with_trace(trace([operator]));
    let outcome = sandbox.run("efficiency a.json").exits(0);
    outcome.prints(&["no GPU work was recorded"]);
    let line = outcome.stdout.lines().find(|line| line.contains("hidden by compute"));
    assert!(line.unwrap().ends_with("n/a"));
}
