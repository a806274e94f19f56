//! Regions, clocks, streams, metrics and files.

use wakeline_synth::otf2::Field::{Byte, Full, Number};
use wakeline_synth::otf2::{CUDA, FUNCTION, NONE, USER};

use crate::support::*;

#[test]
fn ids_are_mapped_and_clocks_corrected_and_scaled() {
    let sandbox = Sandbox::new();
    sandbox.otf2(2, |a| {
        a.clock(2_000_000_000, 1000).span(1000..1100, "a", USER).span(1100..1301, "b", FUNCTION);
        a.on(1).local(5, &[Byte(3), Number(2), Byte(0), Number(1), Number(0)]);
        a.local(6, &[Full(2000), Number(-1000i64 as u64)])
            .local(6, &[Full(3000), Number(-900i64 as u64)]);
        a.span(2200..4000, "a", USER);
    });
    let rows = sandbox.stats("run -r nvtx_pushpop_trace").pick("Start,End,Name,Rank");
    assert_eq!(rows, ["0,50,User:a,0", "50,150,Function:b,0", "110,1100,Function:b,1"]);
}

#[test]
fn what_is_odd_is_kept_and_counted() {
    let sandbox = Sandbox::new();
    sandbox.otf2(1, |a| {
        a.leave(1, "never").enter(2, "a", USER).enter(3, "b", USER).leave(4, "a").leave(5, "b");
        a.event(11, &[Byte(2)]).at(8).event(11, &[Byte(1)]).numbers(57, &[0, 0]).numbers(99, &[]);
        a.enter(7, "stuck", USER).at(20).numbers(12, &[404]);
    });
    let trace = sandbox.convert("run");
    assert_eq!(trace.timeline(OVERHEAD), [("MEASUREMENT OFF", 5..8)]);
    assert_eq!(
        trace.timeline(RANGE + 100),
        [("User:a", 2..4), ("User:b", 3..5), ("User:stuck", 8..20)]
    );
    let losses = [
        Loss::NoBegin,
        Loss::MeasurementOff,
        Loss::TimeBackwards,
        Loss::MissingName,
        Loss::Unfinished,
    ];
    assert_eq!(losses.map(|loss| trace.noted(loss)), [1, 1, 1, 1, 2]);
    sandbox.run("info run").prints(&[
        "not read",
        "locks of threads (1 record)",
        "a later OTF2 (1 record)",
    ]);
}

#[test]
fn attributes_and_parameters_of_a_range_are_its_payload() {
    let sandbox = Sandbox::new();
    sandbox.otf2(1, |a| {
        let [size, phase, warm] = ["size", "phase", "warm"].map(|text| a.string(text));
        let (size, phase, region) =
            (a.define(11, &[size]), a.define(23, &[phase]), a.region("a", USER));
        a.at(1).event(6, &[Number(1), Number(size), Byte(3), Number(77)]).numbers(12, &[region]);
        a.event(32, &[Number(phase), warm]).leave(9, "a");
    });
    let trace = sandbox.convert("run");
    let range = trace.only(RANGE);
    assert_eq!(range.other(trace.type_with(&["size"])), Some(77));
    assert_eq!(trace.other_label(range, trace.type_with(&["phase"])), Some("warm"));
}

#[test]
fn kernels_meet_their_launches_in_order_and_copies_have_a_direction() {
    let sandbox = Sandbox::new();
    sandbox.otf2(1, |a| {
        let site = a.string("callsite id");
        a.define(23, &[site]);
        for start in [0, 10] {
            a.enter(start, "cudaLaunchKernel", CUDA)
                .numbers(34, &[0, 555])
                .leave(start + 5, "cudaLaunchKernel");
        }
        let context = a.define(13, &[NONE, Byte(2), Number(0), Number(0)]);
        a.location("CUDA[3:7]", 2, context).span(0..20, "COMPUTE IDLE", (5, 31));
        for start in [20, 40] {
            a.enter(start, "void n::k<int>(int)", CUDA)
                .numbers(34, &[0, 555])
                .leave(start + 9, "void n::k<int>(int)");
        }
        a.at(60).numbers(47, &[0, 0, 4_000_000, 1]).at(70).numbers(49, &[0, 1]);
    });
    let launches = sandbox
        .stats("run -r cuda_kern_exec_trace:base")
        .pick("API Start,Kernel Start,DevId,Kernel Name");
    assert_eq!(launches, ["0,20,3,k", "10,40,3,k"]);
    let work = sandbox.stats("run -r cuda_gpu_trace").pick("Duration,Strm,Bytes,Name");
    assert_eq!(work[1..], ["9,7,,void n::k<int>(int)", "10,7,4.000,[CUDA memcpy Host-to-Device]"]);
}

#[test]
fn openmp_workers_are_useful_only_inside_a_region_and_outside_its_barrier() {
    let sandbox = Sandbox::new();
    sandbox.otf2(1, |a| {
        let [instructions, cycles] = ["PAPI_TOT_INS", "PAPI_TOT_CYC"].map(|name| a.metric(name));
        let count = |a: &mut wakeline_synth::otf2::Archive, tick: u64| {
            a.at(tick).event(31, &[Number(instructions), Byte(1), Byte(4), Number(tick * 6)]);
            a.event(31, &[Number(cycles), Byte(1), Byte(4), Number(tick * 3)]);
        };
        count(a, 0);
        for (from, done) in [(0, 100), (20, 60)] {
            count(a, from);
            a.enter(from, "parallel", (3, 5));
            count(a, done);
            a.span(done..100, "barrier", (3, 16)).leave(100, "parallel").location(
                "OMP thread",
                1,
                0,
            );
        }
    });
    let run = &sandbox.json_of("efficiency run")["runs"][0];
    assert_eq!((&run["threads"], &run["useful_total_ns"]), (&2.into(), &140.into()));
    assert_eq!((&run["average_ipc"], &run["useful_cycles"]), (&2.0.into(), &420.into()));
    assert_eq!(
        sandbox.stats("run -r openmp_sum").pick("Total Time,Name"),
        ["180,parallel", "40,barrier"]
    );
}

#[test]
fn file_operations_have_their_file_and_their_bytes() {
    let sandbox = Sandbox::new();
    sandbox.otf2(1, |a| {
        let name = a.string("/data/in");
        let file = a.define(38, &[name, NONE]);
        a.define(40, &[NONE, Number(file)]);
        a.enter(0, "open", (22, 38)).numbers(69, &[0]).leave(5, "open").enter(
            10,
            "fread",
            (22, 27),
        );
        a.event(75, &[Number(0), Byte(0), Number(0), Number(9_000_000), Number(1)]);
        a.span(11..19, "read", (22, 27)).numbers(78, &[0, 2_000_000, 1]).leave(20, "fread");
    });
    let rows = sandbox.stats("run -r file_io_sum").pick("Total Time,Operation,File");
    assert_eq!(rows, ["9,Read,/data/in", "5,Open,/data/in"]);
    assert_eq!(sandbox.stats("run -r file_io_sum").pick("Volume")[0], "2.000");
    assert_eq!(sandbox.stats("run -r osrt_sum").pick("Total Time,Name"), ["10,fread", "5,open"]);
}
