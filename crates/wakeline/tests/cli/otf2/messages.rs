//! MPI's records become the rows of calls, and those become lines.

use wakeline_synth::otf2::Field::{Byte, Number};
use wakeline_synth::otf2::{Archive, MPI, NONE, USER};

use crate::support::*;

const SEND: u8 = 14;
const ISEND: u8 = 15;
const ISEND_COMPLETE: u8 = 16;
const IRECV_REQUEST: u8 = 17;
const RECV: u8 = 18;
const IRECV: u8 = 19;
const CANCELLED: u8 = 21;

/// The ranks, the times of sending, asking and arriving, and the bytes of each line.
fn lines(ranks: u64, build: impl FnOnce(&mut Archive)) -> (Vec<[u64; 6]>, Converted) {
    let trace = Sandbox::new().otf2(ranks, build).convert("run");
    let line = |m: &wakeline_prv_check::Message| {
        let [from, to] = [m.from.0, m.to.0].map(|task| u64::from(task) - 1);
        [from, to, m.logical_send, m.logical_receive, m.physical_receive, m.bytes]
    };
    (trace.messages.iter().map(line).collect(), trace)
}

#[test]
fn a_receive_gets_the_message_that_its_completion_names() {
    let (found, trace) = lines(2, |a| {
        a.call(10..11, "MPI_Isend", &[(ISEND, &[1, 0, 5, 100, 1])]);
        a.call(12..13, "MPI_Send", &[(SEND, &[1, 0, 5, 200])]);
        a.call(14..15, "MPI_Wait", &[(ISEND_COMPLETE, &[1])]).on(1);
        (1..4).for_each(|id| _ = a.call(id..id + 1, "MPI_Irecv", &[(IRECV_REQUEST, &[id])]));
        a.call(5..6, "MPI_Test", &[(20, &[2])]).call(7..8, "MPI_Wait", &[(CANCELLED, &[1])]);
        a.call(20..30, "MPI_Waitany", &[(IRECV, &[0, 0, 5, 200, 3])]);
        a.call(40..50, "MPI_Waitall", &[(IRECV, &[0, 0, 5, 100, 2])]);
    });
    assert_eq!(found, [[0, 1, 10, 2, 50, 100], [0, 1, 12, 3, 30, 200]]);
    assert_eq!(trace.noted(Loss::UnmatchedReceives) + trace.noted(Loss::NoEnvelope), 0);
}

#[test]
fn persistent_requests_and_exchanges_with_one_half_are_followed() {
    let (found, trace) = lines(2, |a| {
        a.call(1..2, "MPI_Startall", &[(ISEND, &[1, 0, 0, 8, 1]), (IRECV_REQUEST, &[2])]);
        a.call(3..9, "MPI_Waitall", &[(ISEND_COMPLETE, &[1]), (IRECV, &[1, 0, 0, 16, 2])]);
        a.call(10..19, "MPI_Sendrecv", &[(SEND, &[1, 0, 0, 32])]).on(1);
        a.call(4..5, "MPI_Sendrecv", &[(SEND, &[0, 0, 0, 16]), (RECV, &[0, 0, 0, 8])]);
        a.call(11..12, "MPI_Sendrecv", &[(RECV, &[0, 0, 0, 32])]);
    });
    assert_eq!(found, [[0, 1, 1, 4, 5, 8], [1, 0, 4, 1, 9, 16], [0, 1, 10, 11, 12, 32]]);
    assert_eq!(trace.noted(Loss::UnmatchedReceives) + trace.noted(Loss::UnmatchedSends), 0);
}

#[test]
fn peers_are_ranks_of_their_communicator() {
    let (found, _) = lines(3, |a| {
        let (reversed, global) = (a.communicator(&[2, 0], 0), a.communicator(&[2, 1], 1));
        let (left, right) = (a.group(5, &[1], 0), a.group(5, &[2, 0], 0));
        let between = a.define(43, &[NONE, Number(left), Number(right)]);
        a.on(0).call(1..2, "MPI_Send", &[(SEND, &[0, reversed, 0, 1])]);
        a.call(7..8, "MPI_Recv", &[(RECV, &[0, between, 0, 3])]);
        a.on(1).call(3..4, "MPI_Send", &[(SEND, &[2, global, 0, 2])]);
        a.call(5..6, "MPI_Send", &[(SEND, &[1, between, 0, 3])]);
        a.on(2).call(1..2, "MPI_Recv", &[(RECV, &[1, reversed, 0, 1])]);
        a.call(3..4, "MPI_Recv", &[(RECV, &[1, global, 0, 2])]);
    });
    assert_eq!(found, [[0, 2, 1, 1, 2, 1], [1, 2, 3, 3, 4, 2], [1, 0, 5, 7, 8, 3]]);
}

#[test]
fn messages_without_a_fitting_call_are_counted() {
    let (found, trace) = lines(2, |a| {
        a.enter(1, "solve", USER).numbers(SEND, &[1, 0, 0, 8]).leave(2, "solve");
        a.call(3..4, "MPI_Put", &[(SEND, &[1, 0, 0, 9])]);
        a.on(1).call(5..6, "MPI_Wait", &[(IRECV, &[0, 0, 0, 8, 77])]);
    });
    assert_eq!(found, [[0, 1, 1, 5, 6, 8]]);
    assert_eq!([Loss::BareMessages, Loss::StrayMessages].map(|loss| trace.noted(loss)), [1, 1]);
}

#[test]
fn collectives_are_matched_whether_they_block_or_not() {
    let sandbox = Sandbox::new();
    sandbox.otf2(2, |a| {
        for rank in 0..2 {
            let sizes = [Number(0), Number(1), Number(8), Number(16), Number(9)];
            a.on(rank as usize).enter(rank * 60, "MPI_Allreduce", MPI).numbers(22, &[]);
            a.event(23, &[Byte(11), Number(0), NONE, Number(4), Number(4)])
                .leave(70, "MPI_Allreduce");
            a.call(80..81, "MPI_Ibcast", &[(85, &[9])]).enter(90, "MPI_Wait", MPI);
            a.event(86, &[&[Byte(1)], &sizes[..]].concat()).leave(100, "MPI_Wait");
        }
    });
    let rows =
        sandbox.stats("run -r mpi_event_trace").pick("Event,RootRank,CollSendSize,CollRecvSize");
    assert_eq!(
        rows[1..5],
        ["MPI_Allreduce,,4,4", "MPI_Ibcast,1,8,16", "MPI_Ibcast,1,8,16", "MPI_Wait,,,"]
    );
    let collectives = &sandbox.json_of("efficiency run")["runs"][0]["communication"]["collectives"];
    assert_eq!((&collectives["matched"], &collectives["wait_ns"]), (&2.into(), &60.into()));
}

#[test]
fn the_verdict_does_not_blame_messages_for_the_start_of_mpi() {
    let sandbox = Sandbox::new();
    for (name, key) in [("MPI_Init", "mpi_startup"), ("MPI_Comm_dup", "transfer")] {
        sandbox.otf2(2, |a| {
            (0..2).for_each(|rank| {
                _ = a.on(rank).call(0..900, name, &[]).span(900..1000, "work", USER)
            });
        });
        assert_eq!(sandbox.json_of("verdict run")["findings"][0]["key"], key);
    }
}
