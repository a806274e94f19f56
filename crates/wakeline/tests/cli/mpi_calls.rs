//! MPI calls as spans.

use crate::support::*;

#[test]
fn calls_have_the_types_and_numbers_of_extrae() {
    let trace = convert(|e| {
        e.mpi_rank(0, 2).mpi_call(0..5, "MPI_Init").mpi_call(200..205, "MPI_Finalize");
        for (start, name) in [(10, "MPI_Send"), (20, "MPI_Recv"), (30, "MPI_Isend")] {
            e.mpi_p2p(start..start + 5, name, message(1, 0, 8));
        }
        e.mpi_wait(40..45, "MPI_Wait", &[1]);
        for (start, name) in [(50, "MPI_Bcast"), (60, "MPI_Barrier"), (70, "MPI_Allreduce")] {
            e.mpi_collective(start..start + 5, name, 8);
        }
        e.mpi_call(80..85, "MPI_Win_start");
        e.mpi_collective(90..95, "MPI_File_open", 0).mpi_call(100..105, "MPI_File_read");
    });
    let p2p = [("MPI_Send", 1), ("MPI_Recv", 2), ("MPI_Isend", 3), ("MPI_Wait", 5)];
    assert_eq!(trace.values(MPI_P2P), p2p);
    let collectives = [("MPI_Bcast", 7), ("MPI_Barrier", 8), ("MPI_Allreduce", 10)];
    assert_eq!(trace.values(MPI_COLLECTIVE), collectives);
    assert_eq!(trace.values(MPI_OTHER), [("MPI_Init", 31), ("MPI_Finalize", 32)]);
    assert_eq!(trace.values(MPI_ONE_SIDED), [("MPI_Win_start", 70)]);
    assert_eq!(trace.labels(MPI_IO), ["MPI_File_open", "MPI_File_read"]);
}

#[test]
fn other_names_count_from_220() {
    let trace = convert(|e| {
        e.mpi_call(0..5, "MPI_Zzz_future").mpi_call(10..15, "MPI_Init_thread");
    });
    assert_eq!(trace.values(MPI_OTHER), [("MPI_Zzz_future", 221), ("MPI_Init_thread", 220)]);
}

#[test]
fn a_collective_has_its_bytes_and_root() {
    let trace = convert(|e| {
        e.mpi_rank(0, 4).mpi_collective(10..20, "MPI_Gather", 8);
        e.with("recvSize", 32).with("rootRank", 0).mpi_collective(30..40, "MPI_Allreduce", 16);
    });
    let fields = |call: &wakeline_prv_check::Span| {
        [0, 1, 2].map(|field| call.other(COLLECTIVE_SENT + field).unwrap_or(0))
    };
    assert_eq!(trace.map(MPI_COLLECTIVE, fields), [[8, 32, 1], [16, 16, 0]]);
}

#[test]
fn a_send_has_its_bytes_peer_and_tag() {
    let trace = convert(|e| {
        e.mpi_rank(1, 4).mpi_p2p(10..20, "MPI_Send", message(0, 7, 4096));
    });
    let fields = [0, 1, 2].map(|field| trace.only(MPI_P2P).other(MESSAGE_BYTES + field));
    assert_eq!(fields, [4096, 1, 8].map(Some));
}

#[test]
fn a_wait_for_three_requests_is_one_call() {
    let trace = convert(|e| {
        e.mpi_rank(0, 1).mpi_wait(10..50, "MPI_Waitall", &[1, 2, 3]);
    });
    assert_eq!(trace.timeline(MPI_P2P), [("MPI_Waitall", 10..50)]);
}

#[test]
fn a_call_that_never_returned_ends_with_its_report() {
    let trace = convert(|e| {
        e.mpi_collective(10..20, "MPI_Barrier", 0).with("end", Cell::Null);
        e.kernel(100..500, "gemm", 1);
    });
    assert_eq!(trace.timeline(MPI_COLLECTIVE), [("MPI_Barrier", 10..500)]);
    assert_eq!(trace.noted(Loss::Unfinished), 1);
}

#[test]
fn calls_in_the_nvtx_domain_of_old_exports_are_written_twice() {
    let trace = convert(|e| {
        e.exporter("2021.5.1.0", "2.7.0").domain(1, "MPI");
        e.registered_range(10..20, "MPI_Init").with("domainId", 1);
        e.registered_range(30..40, "MPI_Send").with("domainId", 1);
    });
    assert_eq!(trace.timeline(RANGE), [("MPI:MPI_Init", 10..20), ("MPI:MPI_Send", 30..40)]);
    assert_eq!(trace.timeline(MPI_OTHER), [("MPI_Init", 10..20)]);
    assert_eq!(trace.timeline(MPI_P2P), [("MPI_Send", 30..40)]);
    assert_eq!(trace.messages, []);
}
