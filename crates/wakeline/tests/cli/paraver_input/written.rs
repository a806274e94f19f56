//! What a trace holds so that it can be read back.

use crate::support::*;

const COMMUNICATOR: u32 = 50_100_004;
const REQUEST: u32 = 50_200_004;

/// Three ranks; ranks 2 and 0, in that order, also share a communicator.
fn three_ranks() -> Sandbox {
    let sandbox = Sandbox::new();
    for rank in 0..3 {
        sandbox.export(&format!("job/{rank}.sqlite"), |export| {
            export.mpi_rank(rank, 3).mpi_collective(10..20, "MPI_Allreduce", 8);
            if rank != 1 {
                export.communicator(rank, 0x70 + rank, &[2, 0]);
                export.mpi_collective(30..40, "MPI_Barrier", 0).with("commHandle", 0x70 + rank);
            }
            export.mpi_collective(50..60, "MPI_Bcast", 0).with("commHandle", 0x99);
        });
    }
    sandbox
}

#[test]
fn a_collective_names_its_communicator_if_that_is_known() {
    let trace = three_ranks().convert("job");
    let members: Vec<_> =
        trace.communicators.iter().map(|each| (each.id, &each.tasks[..])).collect();
    assert_eq!(members, [(1, &[1, 2, 3][..]), (2, &[3, 1])]);
    let named = trace.map(MPI_COLLECTIVE, |span| span.other(COMMUNICATOR));
    assert_eq!(named[..3], [Some(1), Some(2), None]);
}

#[test]
fn a_communicator_lists_only_the_ranks_that_are_kept_but_keeps_its_size() {
    let sandbox = three_ranks();
    let trace = sandbox.convert("job --ranks 0,1");
    assert_eq!(trace.communicators[1].tasks, [1]);
    sandbox.run("info out.prv").exits(0).says(&["2 of at least 3 ranks"]);
}

#[test]
fn a_wait_lists_all_its_requests_and_is_still_one_call() {
    let requests: Vec<_> = (0..3000).map(|index| -0x5400_0000 + index).collect();
    let sandbox = Sandbox::new();
    sandbox.export("a.sqlite", |export| {
        export
            .mpi_rank(0, 1)
            .mpi_p2p(0..5, "MPI_Irecv", message(-1, -1, 8))
            .with("requestHandle", requests[2999]);
        export.mpi_wait(10..20, "MPI_Waitall", &requests);
    });
    for input in ["a.sqlite", "first.prv"] {
        let name = if input == "a.sqlite" { "first.prv" } else { "second.prv" };
        let trace = sandbox.checked(name, sandbox.run(&format!("convert -o {name} {input}")));
        let [receive, wait] = trace.sorted(MPI_P2P)[..] else { panic!("{:?}", trace.spans) };
        let listed: std::collections::BTreeSet<_> = wait.others.iter().collect();
        assert_eq!(listed.len(), 3000);
        assert_eq!(wait.others[2999], (REQUEST, receive.other(REQUEST).unwrap()));
    }
    assert_eq!(sandbox.info("first.prv")["events"]["mpi"], 2);
    let calls = sandbox.stats("first.prv -r mpi_event_trace").pick("Event,PeerRank,Tag");
    assert_eq!(calls, ["MPI_Irecv,-1,-1", "MPI_Waitall,,"]);
}
