//! The plug-in for NCCL gives each kernel its communicator and bytes, once.

use serde_json::{Value, json};

use super::including;
use crate::cuda::toolkit::{NEWEST, compile};
use crate::support::{Lab, Recorded, layouts};

#[allow(dead_code)]
#[path = "../../../../../probes/devices/src/nccl/abi.rs"]
mod abi;

fn record(lab: &Lab, trace: &str, version: u32) -> Recorded {
    lab.record(&format!(
        "-t {trace} --cupti {} {} {version}",
        NEWEST.cupti(),
        compile("cuda/nccl.c")
    ))
}

fn volumes(lab: &Lab) -> Value {
    let rows = lab.table("nccl_op_sum");
    rows.iter().map(|row| json!([row["Operation"], row["Instances"], row["Volume (MB)"]])).collect()
}

#[test]
fn every_version_of_the_interface_gives_the_same_operations() {
    layouts::check(&including("cuda/nccl.h"), &[], &abi::assertions());
    for version in 1..=5 {
        let lab = Lab::new();
        let run = record(&lab, "cuda,nccl", version);
        assert_eq!(
            volumes(&lab),
            json!([["AllReduce", 20, 60.0], ["SendRecv", 4, 6.0]]),
            "{version}"
        );
        let of_second_rank = |name| {
            let mut all: Vec<_> =
                run.named(name).into_iter().filter(|span| span.values[9] == 1).collect();
            all.sort_by_key(|span| span.end);
            all.into_iter().map(|span| span.values.clone()).collect::<Vec<_>>()
        };
        let (reductions, sends) = (of_second_rank("AllReduce"), of_second_rank("Send"));
        let expected = json!([
            "NCCL plug-in",
            null,
            "NCCL communicator ID",
            "18364758544493064720",
            "Message size [bytes]",
            2_000_000,
            "Sequence number",
            19,
            "Rank",
            1,
            "Root",
            null
        ]);
        assert_eq!((reductions.len(), &reductions[19]), (21, &expected));
        assert_eq!([&reductions[20][4], &reductions[20][5]], [&json!("Bytes"), &json!(3108)]);
        assert_eq!(
            [3, 5, 7, 10, 11].map(|at| &sends[1][at]),
            [json!(42), json!(2_000_000), json!(null), json!("Peer rank"), json!(0)].each_ref()
        );
    }
}

#[test]
fn the_analyses_count_once_what_both_the_plug_in_and_nvtx_tell() {
    for (trace, sent) in
        [("cuda,nvtx", json!(null)), ("cuda,nccl", json!(6.0)), ("cuda,nvtx,nccl", json!(6.0))]
    {
        let lab = Lab::new();
        record(&lab, trace, 5);
        assert_eq!(
            volumes(&lab),
            json!([["AllReduce", 20, 60.0], ["SendRecv", 4, sent]]),
            "{trace}"
        );
        let found = lab.json("stragglers --format json run.wakeline");
        assert_eq!(found["stragglers"][0]["rank"], 1);
        // Without a communicator, the match is inferred, as those of the sends are.
        let collectives = &found["communication"]["collectives"];
        assert_eq!([&collectives["matched"], &collectives["inferred"]], [12, 2], "{trace}");
        lab.run("report -o run.html run.wakeline").exits(0);
        let shared = if sent.is_null() { "30.0 MB in 12" } else { "33.0 MB in 12" };
        assert!(std::fs::read_to_string(lab.path("run.html")).unwrap().contains(shared), "{trace}");
    }
}
