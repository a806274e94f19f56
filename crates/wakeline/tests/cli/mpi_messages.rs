//! Lines from MPI sends to their receives.

use crate::support::*;

type Rank<'a> = &'a dyn Fn(&mut Export);

/// One report per rank, all with one pid and one clock.
#[track_caller]
fn job(ranks: &[Rank]) -> Converted {
    let sandbox = Sandbox::new();
    for (rank, build) in (0..).zip(ranks) {
        sandbox.export(&format!("job/{rank}.sqlite"), |e| {
            build(e.host("node").mpi_rank(rank, ranks.len() as i64).mpi_call(0..1, "MPI_Init"));
        });
    }
    sandbox.convert("job")
}

/// Of each line in the order of sending: its two ranks, and the times of sending, of the
/// logical receive and of the physical one.
fn lines(trace: &Converted) -> Vec<((u32, u32), [u64; 3])> {
    let line = |line: &wakeline_prv_check::Message| {
        assert_eq!(line.logical_send, line.physical_send);
        let times = [line.physical_send, line.logical_receive, line.physical_receive];
        ((line.from.0 - 1, line.to.0 - 1), times)
    };
    trace.messages.iter().map(line).collect()
}

fn send(export: &mut Export, start: i64, peer: i64, tag: i64) -> &mut Export {
    export.mpi_p2p(start..start + 5, "MPI_Send", message(peer, tag, 64))
}

fn receive(export: &mut Export, start: i64, peer: i64, tag: i64) -> &mut Export {
    export.mpi_p2p(start..start + 5, "MPI_Recv", message(peer, tag, 64))
}

fn post(export: &mut Export, start: i64, peer: i64, tag: i64, request: i64) {
    export.mpi_p2p(start..start + 2, "MPI_Irecv", message(peer, tag, 64));
    export.with("requestHandle", request);
}

#[test]
fn a_blocking_pair_has_the_tag_and_the_bytes_sent() {
    let trace = job(&[&|e| _ = e.mpi_p2p(40..45, "MPI_Send", message(1, 7, 4096)), &|e| {
        // A receive gives the size of its buffer.
        e.mpi_p2p(10..88, "MPI_Recv", message(0, 7, 1 << 20));
    }]);
    assert_eq!(lines(&trace), [((0, 1), [40, 10, 88])]);
    assert_eq!((trace.messages[0].tag, trace.messages[0].bytes), (7, 4096));
}

#[test]
fn every_mode_of_sending_has_a_line() {
    let names = ["Bsend", "Ssend", "Rsend", "Isend", "Ibsend", "Issend", "Irsend"];
    let sender = |e: &mut Export| {
        for (start, name) in (10..).step_by(10).zip(names) {
            e.mpi_p2p(start..start + 5, &format!("MPI_{name}"), message(1, 0, 8));
        }
    };
    let receiver = |e: &mut Export| (10..17).for_each(|n| _ = receive(e, 10 * n, 0, 0));
    assert_eq!(job(&[&sender, &receiver]).messages.len(), names.len());
}

#[test]
fn a_posted_receive_arrives_when_its_wait_ends() {
    let sender = |e: &mut Export| {
        e.mpi_p2p(20..22, "MPI_Isend", message(1, 0, 8)).with("requestHandle", 5);
        e.mpi_wait(25..30, "MPI_Wait", &[5]);
    };
    let receiver = |e: &mut Export| {
        post(e, 10, 0, 0, 5);
        e.mpi_wait(50..90, "MPI_Wait", &[5]);
    };
    assert_eq!(lines(&job(&[&sender, &receiver])), [((0, 1), [20, 10, 90])]);
}

#[test]
fn one_waitall_completes_several_receives() {
    let receiver = |e: &mut Export| {
        post(e, 10, 1, 0, 0xA0);
        post(e, 15, 2, 0, 0xB0);
        e.mpi_wait(50..90, "MPI_Waitall", &[0xB0, 0xA0]);
    };
    let trace = job(&[&receiver, &|e| _ = send(e, 20, 0, 0), &|e| _ = send(e, 30, 0, 0)]);
    assert_eq!(lines(&trace), [((1, 0), [20, 10, 90]), ((2, 0), [30, 15, 90])]);
}

#[test]
fn a_request_handle_is_used_again() {
    let sender = |e: &mut Export| _ = send(send(e, 20, 1, 0), 120, 1, 0);
    let receiver = |e: &mut Export| {
        for start in [110, 10] {
            post(e, start, 0, 0, 5);
            e.mpi_wait(start + 30..start + 40, "MPI_Wait", &[5]);
        }
    };
    let expected = [((0, 1), [20, 10, 50]), ((0, 1), [120, 110, 150])];
    assert_eq!(lines(&job(&[&sender, &receiver])), expected);
}

#[test]
fn another_thread_may_complete_a_receive() {
    let receiver = |e: &mut Export| {
        post(e, 10, 0, 0, 5);
        e.on_thread(100, 101).mpi_wait(50..90, "MPI_Wait", &[5]);
    };
    assert_eq!(lines(&job(&[&|e| _ = send(e, 20, 1, 0), &receiver])), [((0, 1), [20, 10, 90])]);
}

#[test]
fn a_receive_without_a_wait_ends_with_its_call() {
    let trace = job(&[&|e| _ = send(e, 20, 1, 0), &|e| post(e, 30, 0, 0, 5)]);
    assert_eq!(lines(&trace), [((0, 1), [20, 30, 32])]);
    assert_eq!(trace.noted(Loss::Incomplete), 1);
}

#[test]
fn equal_envelopes_match_in_time_order_whatever_the_row_order() {
    let sender = |e: &mut Export| [30, 10, 20].into_iter().for_each(|t| _ = send(e, t, 1, 0));
    let receiver = |e: &mut Export| [60, 70, 50].into_iter().for_each(|t| _ = receive(e, t, 0, 0));
    let expected = [[10, 50, 55], [20, 60, 65], [30, 70, 75]].map(|times| ((0, 1), times));
    assert_eq!(lines(&job(&[&sender, &receiver])), expected);
}

#[test]
fn receives_match_in_the_order_posted_not_the_order_completed() {
    let sender = |e: &mut Export| _ = send(send(e, 20, 1, 0), 30, 1, 0);
    let receiver = |e: &mut Export| {
        post(e, 5, 0, 0, 1);
        post(e, 10, 0, 0, 2);
        e.mpi_wait(50..60, "MPI_Wait", &[2]).mpi_wait(70..80, "MPI_Wait", &[1]);
    };
    let expected = [((0, 1), [20, 5, 80]), ((0, 1), [30, 10, 60])];
    assert_eq!(lines(&job(&[&sender, &receiver])), expected);
}

#[test]
fn tags_let_a_message_overtake() {
    let sender = |e: &mut Export| _ = send(send(e, 10, 1, 1), 20, 1, 2);
    let receiver = |e: &mut Export| _ = receive(receive(e, 50, 0, 2), 60, 0, 1);
    let expected = [((0, 1), [10, 60, 65]), ((0, 1), [20, 50, 55])];
    assert_eq!(lines(&job(&[&sender, &receiver])), expected);
}

#[test]
fn peers_are_relative_to_a_communicator_whose_handle_differs_by_rank() {
    let first = |e: &mut Export| {
        receive(e.communicator(0, 0xA00, &[2, 0]), 50, 0, 0).with("commHandle", 0xA00);
    };
    let third = |e: &mut Export| {
        send(e.communicator(2, 0xB00, &[2, 0]), 10, 1, 0).with("commHandle", 0xB00);
    };
    assert_eq!(lines(&job(&[&first, &|_| (), &third])), [((2, 0), [10, 50, 55])]);
}

#[test]
fn the_halves_of_a_split_share_a_handle_but_no_messages() {
    let rank = |rank: i64| {
        move |e: &mut Export| {
            e.communicator(rank, 0xA00, &[rank % 2, rank % 2 + 2]);
            let call = if rank < 2 { send(e, 10 + rank, 1, 0) } else { receive(e, 50, 0, 0) };
            call.with("commHandle", 0xA00);
        }
    };
    let trace = job(&[&rank(0), &rank(1), &rank(2), &rank(3)]);
    assert_eq!(lines(&trace), [((0, 2), [10, 50, 55]), ((1, 3), [11, 50, 55])]);
}

#[test]
fn a_duplicate_of_the_world_has_its_own_queue() {
    let sender = |e: &mut Export| {
        send(e.communicator(0, 0xA00, &[0, 1]), 10, 1, 0).with("commHandle", 0xA00);
        send(e, 20, 1, 0);
    };
    let receiver = |e: &mut Export| {
        receive(e.communicator(1, 0xB00, &[0, 1]), 50, 0, 0);
        receive(e, 60, 0, 0).with("commHandle", 0xB00);
    };
    let expected = [((0, 1), [10, 60, 65]), ((0, 1), [20, 50, 55])];
    assert_eq!(lines(&job(&[&sender, &receiver])), expected);
}

#[test]
fn an_unrecorded_communicator_is_taken_to_be_the_world() {
    let sender = |e: &mut Export| _ = send(e, 10, 1, 0).with("commHandle", 0xA00);
    let receiver = |e: &mut Export| _ = receive(e, 50, 0, 0).with("commHandle", 0xB00);
    let trace = job(&[&sender, &receiver]);
    assert_eq!(lines(&trace), [((0, 1), [10, 50, 55])]);
    assert!(trace.noted(Loss::UnknownCommunicator) > 0);
}

#[test]
fn a_sendrecv_in_one_row_both_sends_and_receives() {
    let first = |e: &mut Export| _ = e.mpi_p2p(10..50, "MPI_Sendrecv", message(1, 3, 8));
    let second = |e: &mut Export| _ = e.mpi_p2p(20..60, "MPI_Sendrecv", message(0, 3, 8));
    let trace = job(&[&first, &second]);
    assert_eq!(lines(&trace), [((0, 1), [10, 20, 60]), ((1, 0), [20, 10, 50])]);
    assert_eq!(trace.values(MPI_P2P), [("MPI_Sendrecv", 41), ("MPI_Sendrecv", 41)]);
}

#[test]
fn wildcards_take_the_earliest_send_that_fits() {
    let receiver = |e: &mut Export| {
        receive(e, 50, -1, 9);
        receive(e, 60, -1, -1);
        receive(e, 70, 1, -1);
    };
    let second = |e: &mut Export| _ = send(send(e, 20, 0, 4), 30, 0, 9);
    let trace = job(&[&receiver, &second, &|e| _ = send(e, 10, 0, 5)]);
    let expected = [((2, 0), [10, 60, 65]), ((1, 0), [20, 70, 75]), ((1, 0), [30, 50, 55])];
    assert_eq!(lines(&trace), expected);
    assert_eq!(trace.messages.iter().map(|line| line.tag).collect::<Vec<_>>(), [5, 4, 9]);
    assert_eq!(trace.noted(Loss::Wildcards), 3);
}

#[test]
fn a_rank_may_send_to_itself() {
    let trace = job(&[&|e| _ = receive(send(e, 10, 0, 0), 50, 0, 0)]);
    assert_eq!(lines(&trace), [((0, 0), [10, 50, 55])]);
}

#[test]
fn unmatched_calls_are_kept_and_counted() {
    let sender = |e: &mut Export| _ = send(send(e, 10, 1, 1), 20, 7, 2);
    let trace = job(&[&sender, &|e| _ = receive(e, 50, 0, 2)]);
    assert_eq!(trace.labels(MPI_P2P), ["MPI_Send", "MPI_Send", "MPI_Recv"]);
    assert_eq!(trace.messages, []);
    assert_eq!((trace.noted(Loss::UnmatchedSends), trace.noted(Loss::UnmatchedReceives)), (2, 1));
}

#[test]
fn a_send_without_a_peer_is_counted() {
    let sender = |e: &mut Export| _ = send(e, 10, 1, 0).with("remoteRank", Cell::Null);
    let trace = job(&[&sender, &|_| ()]);
    assert_eq!(trace.messages, []);
    assert_eq!(trace.noted(Loss::NoEnvelope), 1);
}

#[test]
fn a_message_that_arrives_before_it_leaves_gets_length_zero() {
    let trace = job(&[&|e| _ = send(e, 100, 1, 0), &|e| _ = receive(e, 10, 0, 0)]);
    assert_eq!(trace.messages[0].physical_receive, trace.messages[0].physical_send);
    assert_eq!(trace.noted(Loss::LinksBackwards), 1);
}

#[test]
fn peers_are_mpi_ranks_even_when_some_reports_are_left_out() {
    let sandbox = Sandbox::new();
    sandbox.export("a.sqlite", |e| _ = send(e.mpi_rank(5, 8), 10, 2, 0));
    sandbox.export("b.sqlite", |e| _ = receive(e.mpi_rank(2, 8), 50, 5, 0));
    assert_eq!(lines(&sandbox.convert("a.sqlite b.sqlite")), [((1, 0), [10, 50, 55])]);
}

#[test]
fn ranks_in_one_report_exchange_messages() {
    let trace = convert(|e| {
        send(e.on_thread(300, 300).mpi_rank(0, 2), 10, 1, 0);
        receive(e.on_thread(200, 200).mpi_rank(1, 2), 50, 0, 0);
    });
    assert_eq!(lines(&trace), [((0, 1), [10, 50, 55])]);
}
