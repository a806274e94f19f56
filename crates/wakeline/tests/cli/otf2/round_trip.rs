//! An archive of ours stands in for what it was made of, and the official library reads it.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;

use crate::support::*;

const REPORTS: &str = "cuda_api_gpu_sum cuda_api_trace cuda_gpu_kern_gb_sum cuda_gpu_kern_sum:mangled \
    cuda_gpu_mem_size_sum cuda_gpu_trace cuda_kern_exec_trace mpi_event_sum mpi_event_trace \
    mpi_bandwidth_sum nvtx_sum nvtx_gpu_proj_sum nvtx_kern_sum openacc_sum osrt_sum \
    nccl_bandwidth_sum gpu_metric_kern_sum call_tree:full";

/// Ranks of two hosts have the same pids, so they are numbered anew. Priorities are not kept.
const NOT_KEPT: [&str; 5] = ["PID", "Pid", "TID", "Tid", "T-Pri"];

#[track_caller]
fn assert_same_tables(sandbox: &Sandbox, input: &str, reports: &str) -> usize {
    let same = |report| {
        let [expected, found] =
            [input, "out.otf2"].map(|input| sandbox.stats(&format!("{input} -r {report}")));
        let kept = expected.header.iter().filter(|name| !NOT_KEPT.contains(&name.as_str()));
        let columns = kept.cloned().collect::<Vec<_>>().join(",");
        assert_eq!(found.pick_sorted(&columns), expected.pick_sorted(&columns), "{report}");
        usize::from(!expected.rows.is_empty())
    };
    reports.split_whitespace().map(same).sum()
}

fn efficiency(sandbox: &Sandbox, input: &str) -> Value {
    let mut run = sandbox.json_of(&format!("efficiency {input}"))["runs"][0].take();
    // The offsets that aligned the reports are in the archive's times already.
    for field in ["name", "clocks"] {
        run[field].take();
    }
    run
}

#[test]
fn the_demo_s_tables_and_efficiency_are_the_same() {
    let sandbox = Sandbox::new();
    sandbox.job(8, 3).to_otf2("job");
    assert_eq!(assert_same_tables(&sandbox, "job", REPORTS), REPORTS.split_whitespace().count());
    assert_eq!(efficiency(&sandbox, "out.otf2"), efficiency(&sandbox, "job"));
    let [expected, found] = ["job", "out.otf2"].map(|input| sandbox.info(input));
    for field in ["hosts", "origin_utc_ns"] {
        assert_eq!(found[field], expected[field], "{field}");
    }
}

#[test]
fn the_standard_records_alone_give_the_same_lines() {
    let sandbox = Sandbox::new();
    sandbox.job(4, 3).to_otf2("job");
    let lines = |input| {
        let line = |m: &wakeline_prv_check::Message| {
            (
                m.from.0,
                m.to.0,
                m.logical_send,
                m.logical_receive,
                m.physical_receive,
                m.bytes,
                m.tag,
            )
        };
        sandbox
            .convert(&format!("{input} --types mpi"))
            .messages
            .iter()
            .map(line)
            .collect::<Vec<_>>()
    };
    // Under another creator's name, our attributes mean nothing.
    let mut anchor = sandbox.read("out.otf2");
    let creator = anchor.windows(8).position(|bytes| bytes == b"wakeline").unwrap();
    anchor[creator] = b'x';
    sandbox.write("out.otf2", anchor);
    assert!(lines("job").len() >= 12);
    assert_eq!(lines("out.otf2"), lines("job"));
}

#[test]
fn a_paraver_trace_keeps_its_states_counts_and_lines() {
    let sandbox = Sandbox::new();
    let records = "#Paraver (01/01/2026 at 10:00):120_ns:1(2):1:2(1:1,1:1)\n\
        1:1:1:1:1:0:40:1\n1:2:1:2:1:0:10:1\n1:2:1:2:1:10:60:3\n\
        2:2:1:2:1:10:50000001:2:42000050:30:42000059:20\n1:1:1:1:1:40:50:4\n\
        2:1:1:1:1:40:50000001:1:42000050:90:42000059:80\n3:1:1:1:1:40:40:2:1:2:1:10:60:64:7\n\
        2:1:1:1:1:50:50000001:0\n1:1:1:1:1:70:100:1\n2:2:1:2:1:60:50000001:0\n";
    let labels = "EVENT_TYPE\n9 50000001 MPI Point-to-point\nVALUES\n1 MPI_Send\n2 MPI_Recv\n";
    let (printed, _) = sandbox.write("a.prv", records).write("a.pcf", labels).to_otf2("a.prv");
    assert!(
        printed.contains("MPI_RECV 1 60 Sender: 0")
            && printed.contains("MPI_SEND 0 40 Receiver: 1"),
        "{printed}"
    );
    let expected = efficiency(&sandbox, "a.prv");
    assert_eq!(
        (&expected["useful_instructions"], &expected["runtime_ns"]),
        (&120.into(), &120.into())
    );
    assert_eq!(efficiency(&sandbox, "out.otf2"), expected);
    assert_eq!(assert_same_tables(&sandbox, "a.prv", "mpi_event_trace"), 1);
}

#[test]
fn mpi_ranges_helpers_files_and_open_spans_come_back() {
    let sandbox = Sandbox::new();
    sandbox.export("a.sqlite", |e| {
        e.on_thread(50, 51).process_name("mpirun").os_call(0..5, "poll");
        e.on_thread(70, 70).environment(&[("RANK", "5")]).kernel(10..30, "a", 1).kernel(
            20..40,
            "b",
            2,
        );
        e.unclosed_range(5, "stuck").openmp(70..80, "SYNC_REGION", 30, "OpenMP Barrier");
        e.domain(1, "MPI").range(10..30, "MPI_Barrier").with("domainId", 1);
        e.file(0..9, 1, "/a")
            .file_access(0..1, 1, 1, 0)
            .file_access(1..4, 1, 3, 4_000_000)
            .file_access(2..9, 1, 4, 1000);
    });
    sandbox.to_otf2("a.sqlite");
    assert_eq!(
        assert_same_tables(
            &sandbox,
            "a.sqlite",
            "mpi_event_sum nvtx_sum openmp_sum file_io_sum osrt_sum"
        ),
        5
    );
    let [expected, found] = ["a.sqlite", "out.otf2"].map(|input| sandbox.convert(input));
    assert_eq!(found.row_labels(1), expected.row_labels(1));
    assert_eq!(found.noted(Loss::Unfinished), 1);
    let rank = sandbox.info("out.otf2")["ranks"][0].take();
    assert_eq!((&rank["rank"], &rank["pid"]), (&5.into(), &70.into()));
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::with_cases(16) })]

    // A short axis makes crossing, nested, touching and empty spans common.
    #[test]
    fn random_jobs_give_the_same_paraver_records(
        ranks in vec(vec((0..9u8, 0..2i64, 0..25i64, 0..20i64, 0..3usize), 1..60), 1..4),
    ) {
        let sandbox = Sandbox::new();
        for (rank, items) in (0..).zip(&ranks) {
            sandbox.export(&format!("job/{rank}.sqlite"), |e| {
                e.on_thread(100 + rank, 100 + rank).kernel(0..50, "always", 0);
                for (&(what, lane, start, length, name), id) in items.iter().zip(1..) {
                    let (span, name) = (start..start + length, ["a", "b", "c"][name]);
                    e.on_thread(100 + rank, 100 + rank + 50 * lane).on_stream(0, 7 + lane);
                    match what {
                        0 => e.kernel(span, name, id - 1),
                        1 => e.memset(span, 8, id - 1),
                        2 => e.cuda_call(span, name, id),
                        3 => e.range(span, name).with("int64Value", id),
                        4 => e.start_end_range(span, name),
                        5 => e.mark(start, name),
                        6 => e.os_call(span, name),
                        7 => e.mpi_call(span, name),
                        _ => e.cublas(span, name),
                    };
                }
            });
        }
        sandbox.to_otf2("job");
        let [expected, found] = ["job", "out.otf2"].map(|input| {
            let trace = sandbox.convert(input);
            // Which of two equal spans moves to an extra row is not kept.
            let row = |task, thread| trace.row(task, thread).split(" (").next().unwrap().to_owned();
            let spans = trace.spans.iter().map(|s| format!("{:?}", (s.task, row(s.task, s.thread), s.event_type, &s.label, s.begin, s.end, &s.others)));
            let lines = trace.messages.iter().map(|m| format!("{:?}", (m.from.0, m.logical_send, m.physical_receive)));
            let mut all: Vec<_> = spans.chain(lines).collect();
            all.sort();
            all
        });
        prop_assert_eq!(found, expected);
    }
}
