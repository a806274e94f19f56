//! The reports of MPI calls.

use super::support::*;

fn calls(e: &mut Export) {
    e.mpi_rank(1, 4).mpi_call(0..400, "MPI_Init");
    e.mpi_collective(500..800, "MPI_Reduce", 64).with("recvSize", 16).with("rootRank", 2);
    e.mpi_p2p(900..1100, "MPI_Sendrecv", message(0, 5, 1000));
    e.mpi_p2p(900..1100, "MPI_Sendrecv", message(2, 6, 3000));
    e.mpi_wait(1200..1300, "MPI_Waitall", &[11, 12, 13]);
}

#[test]
fn mpi_event_sum_counts_a_call_of_several_rows_once() {
    stats("mpi_event_sum", calls).has_header("H,Instances,S,Source,Name").has_rows(&[
        "40.0,400,1,400.0,400.0,400,400,0.0,other,MPI_Init",
        "30.0,300,1,300.0,300.0,300,300,0.0,collective,MPI_Reduce",
        "20.0,200,1,200.0,200.0,200,200,0.0,p2p,MPI_Sendrecv",
        "10.0,100,1,100.0,100.0,100,100,0.0,start_wait,MPI_Waitall",
    ]);
}

#[test]
fn equal_calls_on_two_threads_are_two_calls() {
    let table = stats("mpi_event_sum", |e| {
        e.mpi_wait(0..10, "MPI_Wait", &[1]).on_thread(100, 101).mpi_wait(0..10, "MPI_Wait", &[2]);
    });
    assert_eq!(table.pick("Instances"), ["2"]);
}

#[test]
fn mpi_event_trace_keeps_both_halves_of_a_sendrecv() {
    let table = stats("mpi_event_trace", calls);
    assert_eq!(
        table.bare_header().join(","),
        "Start,End,Duration,Event,Pid,Tid,Tag,Rank,PeerRank,RootRank,Size,CollSendSize,CollRecvSize"
    );
    table.has_rows(&[
        "0,400,400,MPI_Init,100,100,,1,,,,,",
        "500,800,300,MPI_Reduce,100,100,,1,,2,,64,16",
        "900,1100,200,MPI_Sendrecv,100,100,5,1,0,,1000,,",
        "900,1100,200,MPI_Sendrecv,100,100,6,1,2,,3000,,",
        "1200,1300,100,MPI_Waitall,100,100,,1,,,,,",
    ]);
}

#[test]
fn mpi_msg_size_sum_takes_every_recorded_size() {
    let table = stats("mpi_msg_size_sum", |e| {
        calls(e);
        e.mpi_p2p(2000..2010, "MPI_Send", message(0, 1, 0));
    });
    let header = "Total Message Volume,Instances,Avg,Med,Min,Max,StdDev,Source,Name";
    assert_eq!(table.bare_header().join(","), header);
    table.has_rows(&[
        "4000,2,2000.0,2000.0,1000,3000,1414.2,p2p,MPI_Sendrecv",
        "64,1,64.0,64.0,64,64,0.0,coll_send,MPI_Reduce",
        "16,1,16.0,16.0,16,16,0.0,coll_recv,MPI_Reduce",
        "0,1,0.0,0.0,0,0,0.0,p2p,MPI_Send",
    ]);
}

#[test]
fn the_ranges_of_old_exports_are_calls_and_ranges() {
    let build = |e: &mut Export| {
        e.exporter("2021.5.1.0", "2.7.0").domain(1, "MPI");
        e.registered_range(10..50, "MPI_Send").with("domainId", 1);
    };
    assert_eq!(stats("mpi_event_sum", build).pick("Total Time,Source,Name"), ["40,nvtx,MPI_Send"]);
    assert_eq!(stats("nvtx_sum", build).pick("Total Time,Range"), ["40,MPI:MPI_Send"]);
    assert_eq!(stats("mpi_op_sum", build).pick("Volume,Bandwidth"), ["n/a,n/a"]);
}

#[test]
fn mpi_op_sum_has_the_bandwidth_of_calls_that_block() {
    let table = stats("mpi_op_sum", |e| {
        three_and_one(["MPI_Send", "MPI_Isend"], |span, name| {
            e.mpi_p2p(span, name, message(1, 0, 3000));
        });
    });
    table.has_header("H,Instances,S,Volume (MB),Bandwidth (MB/s),Operation").has_rows(&[
        format!("{THREE},0.009,100000.000,MPI_Send"),
        format!("{ONE},0.003,n/a,MPI_Isend"),
    ]);
}

#[test]
fn a_calls_size_is_that_of_its_first_row() {
    let expected = ["1,n/a,n/a,MPI_Init", "1,0.001,5000.000,MPI_Sendrecv"];
    let rows = stats("mpi_op_sum", calls).pick("Instances,Volume,Bandwidth,Operation");
    assert_eq!([&rows[0], &rows[2]], expected);
}

#[test]
fn an_unknown_cell_is_null_in_json() {
    let sandbox = Sandbox::new();
    let outcome = sandbox.export("a.sqlite", calls).run("stats a.sqlite -q -r mpi_op_sum -f json");
    let rows: serde_json::Value = serde_json::from_str(&outcome.exits(0).stdout).unwrap();
    assert_eq!(rows[0].get("Volume (MB)"), Some(&serde_json::Value::Null));
}

#[test]
fn mpi_bandwidth_sum_splits_sizes_at_powers_of_two() {
    let table = stats("mpi_bandwidth_sum", |e| {
        for (start, bytes) in [(0, 2048), (1000, 1024), (2000, 2047), (3000, 1023)] {
            e.mpi_p2p(start..start + 1000, "MPI_Send", message(1, 0, bytes));
        }
        e.mpi_collective(5000..5500, "MPI_Allreduce", 1 << 20).mpi_call(6000..9000, "MPI_Finalize");
    });
    table.has_header(
        "H,Instances,S,Volume (MB),Bandwidth (MB/s),Operation,Size From (B),Size To (B)",
    );
    let expected = [
        "MPI_Allreduce,1048576,1,2097152.000",
        "MPI_Send,512,1,1023.000",
        "MPI_Send,1024,2,1535.500",
        "MPI_Send,2048,1,2048.000",
    ];
    assert_eq!(table.pick("Operation,Size From,Instances,Bandwidth"), expected);
    assert!([2047.0, 2048.0].contains(&table.numbers("Size To")[2]), "{table:?}");
}
