use serde_json::json;

use super::{PCF, PRV, ROW, example, of_ranks, trace};
use crate::support::*;

const CALLS: &str = "a.prv -r mpi_event_trace";

#[test]
fn tasks_are_ranks_and_nodes_are_hosts() {
    let info = example().info("a.prv");
    assert_eq!(of_ranks(&info, "rank"), json!([0, 1]));
    assert_eq!(of_ranks(&info, "host"), json!(["alpha", "beta"]));
    assert_eq!(["mpi", "state", "link"].map(|kind| &info["events"][kind]), [4, 4, 1]);
    assert_eq!((&info["notes"], &info["warnings"]), (&json!({}), &json!([])));
    assert_eq!(info["unread_tables"][0], json!({"name": "type 123 Phase", "rows": 2}));
}

#[test]
fn a_send_has_the_size_of_its_line_and_the_root_its_rank_in_the_communicator() {
    assert_eq!(
        example().stats(CALLS).pick("Start,End,Event,Rank,Tag,PeerRank,Size,RootRank,CollSendSize"),
        [
            "100,900,MPI_Recv,1,,,,,",
            "400,900,MPI_Send,0,7,1,4096,,",
            "900,950,MPI_Bcast,0,,,,1,64",
            "910,1000,MPI_Bcast,1,,,,,0"
        ]
    );
}

#[test]
fn times_are_in_the_unit_of_the_header() {
    for (unit, start) in [("_ns", "100"), ("_us", "100000"), ("", "100000"), ("_ms", "100000000")] {
        let sandbox = trace(&PRV.replace("_ns", unit), PCF, ROW);
        assert_eq!(sandbox.stats(CALLS).pick("Start")[0], start, "{unit}");
    }
}

#[test]
fn a_call_ends_at_the_next_and_what_a_cut_leaves_unpaired_is_counted() {
    let prv = "#Paraver (02/01/2026 at 10:30):90_ns:1(1):1:1(1:1)\n2:1:1:1:1:0:50000001:0\n\
        2:1:1:1:1:10:50000001:2\n2:1:1:1:1:20:50000002:7\n2:1:1:1:1:20:50000002:0\n\
        2:1:1:1:1:30:50000001:2\n";
    let sandbox = trace(prv, PCF, "LEVEL THREAD SIZE 1\nTHREAD 1.1.1\n");
    assert_eq!(sandbox.stats(CALLS).pick("Start,End,Event"), ["10,20,MPI_Recv", "20,20,MPI_Bcast"]);
    let outcome = sandbox.run(&format!("stats {CALLS}")).exits(0);
    let losses = [Loss::NoBegin, Loss::UnfinishedLeftOut, Loss::EndsEarly];
    assert_eq!(losses.map(|loss| outcome.noted(loss)), [1, 1, 60]);
}

#[test]
fn a_further_application_is_ranks_only_if_it_works() {
    let prv = "#Paraver (02/01/2026 at 10:30):9_ns:1(4):3:1(1:1),2(1:1,1:1),1(1:1),0\n\
        1:1:1:1:1:0:9:1\n2:2:2:1:1:1:30000000:3\n2:3:2:2:1:1:42000050:3\n1:4:3:1:1:2:9:1\n";
    let info = trace(prv, PCF, "").info("a.prv");
    assert_eq!((of_ranks(&info, "rank"), of_ranks(&info, "pid")), (json!([0, 1]), json!([1, 4])));
}

#[test]
fn without_nodes_each_task_is_a_host() {
    let prv = "#Paraver (02/01/2026 at 10:30):9_ns:0:1:2(1:1,1:1)\n1:0:1:1:1:0:9:1\n";
    let info = trace(prv, PCF, ROW).info("a.prv");
    assert_eq!(of_ranks(&info, "host_index"), json!([0, 1]));
    assert_eq!(of_ranks(&info, "host"), json!([null, null]));
}

#[test]
fn cuda_work_is_joined_with_the_call_that_its_line_meets() {
    let prv = "#Paraver (02/01/2026 at 10:30):90_ns:1(2):1:1(2:1)\n\
        2:1:1:1:1:10:63000000:1\n3:1:1:1:1:12:12:2:1:1:2:30:30:0:49370\n2:1:1:1:1:15:63000000:0\n\
        2:1:1:1:1:20:63000000:3\n2:2:1:1:2:30:63000006:1:63000011:80:63000012:128\n\
        2:2:1:1:2:50:63000006:0\n2:2:1:1:2:60:63000001:3:63000004:512\n\
        3:2:1:1:2:60:60:1:1:1:1:90:90:512:49370\n2:2:1:1:2:80:63000001:0\n2:1:1:1:1:90:63000000:0\n";
    let pcf = "EVENT_TYPE\n0 63000000 CUDA library call\nVALUES\n1 cudaLaunch\n3 cudaMemcpy\n\n\
        EVENT_TYPE\n0 63000006 CUDA kernel\nVALUES\n1 saxpy\n\n\
        EVENT_TYPE\n0 63000001 CUDA copy\nVALUES\n3 cudaMemcpy\n\n\
        EVENT_TYPE\n0 63000011 Blocks\n0 63000012 Threads\n0 63000004 Size\n0 40000001 Application\n";
    let sandbox = trace(prv, pcf, "LEVEL THREAD SIZE 2\nTHREAD 1.1.1\nCUDA-D2.S1-alpha\n");
    let work =
        sandbox.stats("a.prv -r cuda_gpu_trace").pick("Start,Duration,CorrId,GrdX,BlkX,Strm");
    assert_eq!(work, ["30,20,1,80,128,1", "60,20,2,,,1"]);
    let calls = sandbox.stats("a.prv -r cuda_api_trace").pick("Name,CorrID");
    assert_eq!(calls, ["cudaLaunch,1", "cudaMemcpy,2"]);
    assert_eq!(sandbox.info("a.prv")["events"]["link"], 0);
}

#[test]
fn convert_keeps_states_messages_communicators_and_other_types() {
    let trace = example().convert("a.prv");
    let states: Vec<_> = trace.states.iter().map(|s| (s.task, s.begin, s.end, s.state)).collect();
    assert_eq!(states, [(1, 0, 400, 1), (2, 0, 100, 1), (2, 100, 900, 3), (1, 400, 900, 4)]);
    assert_eq!(trace.state_labels[&3], "Waiting a message");
    let [line] = trace.messages[..] else { panic!("{:?}", trace.messages) };
    assert_eq!((line.from, line.to, line.bytes, line.tag), ((1, 1), (2, 1), 4096, 7));
    assert_eq!((line.logical_send, line.logical_receive, line.physical_receive), (400, 100, 880));
    assert_eq!(trace.communicators[0].tasks, [2, 1]);
    assert_eq!(trace.timeline(123), [("solve", 400..900)]);
    assert_eq!(trace.samples(42_000_050), [(100, 50), (400, 700)]);
    assert_eq!(trace.labels_at("NODE"), ["alpha", "beta"]);
}

#[test]
fn filters_cut_a_trace_and_count_what_they_leave_out() {
    let trace = example().convert("a.prv --ranks 1 --filter-time 50/500 --types state,mpi");
    let states: Vec<_> = trace.states.iter().map(|state| (state.begin, state.end)).collect();
    assert_eq!(states, [(50, 100), (100, 500)]);
    assert_eq!(trace.timeline(MPI_P2P), [("MPI_Recv", 100..500)]);
    assert!(trace.messages.is_empty());
    trace.outcome.says(&["records not converted", "type 123 Phase (2 records)"]);
    assert_eq!(example().convert("a.prv --ranks 1").noted(Loss::LinksCut), 1);
    assert_eq!(example().stats(&format!("{CALLS} --filter-time 905/")).pick("Start"), ["910"]);
}

#[test]
fn a_copied_type_whose_number_we_need_gets_another() {
    let prv = PRV.replace(":123:", ":66900001:");
    let trace = trace(&prv, &PCF.replace("123", "66900001"), ROW).convert("a.prv");
    assert_eq!(trace.timeline(trace.type_with(&["Phase"])), [("solve", 400..900)]);
    assert_eq!(trace.type_label(66_900_001), Some("Start of the time axis"));
}
