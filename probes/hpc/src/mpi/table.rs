//! The functions that are traced, by the places of their arguments.
//!
//! Those that only read or build local state, such as `MPI_Comm_rank` and `MPI_Type_commit`, are
//! left alone. A name also stands for its `PMPI_` twin, which is all that some Fortran bindings
//! call, and for its `_c` twin with large counts.

use crate::redirect::find;

/// How a call relates to a request.
#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Blocking,
    Immediate,
    Persistent,
}

/// Which of its requests a call completes.
#[derive(Clone, Copy, PartialEq)]
pub enum Which {
    One,
    All,
    Any,
    Several,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Pattern {
    Barrier,
    Bcast,
    Gather,
    Gatherv,
    Scatter,
    Scatterv,
    Allgather,
    Allgatherv,
    Alltoall,
    Alltoallv,
    Alltoallw,
    Reduce,
    Allreduce,
    ReduceScatter,
    ReduceScatterBlock,
}

/// Numbers are places of arguments.
#[derive(Clone, Copy)]
pub enum Shape {
    Init,
    SessionInit,
    Plain,
    Send(Mode),
    Receive(Mode),
    /// With the place of the source.
    Exchange(Mode, usize),
    Probe {
        polls: bool,
        takes: bool,
    },
    ReceiveProbed(Mode),
    Start(Which),
    Wait(Which),
    Test(Which),
    Cancel,
    FreeRequest,
    /// With whether it is among neighbours.
    Collective(Pattern, Mode, bool),
    NewCommunicator {
        has_parent: bool,
        new: usize,
    },
    /// One that cannot be asked about until a request is complete.
    CopyCommunicator {
        new: usize,
    },
    FreeCommunicator,
    NewWindow {
        communicator: usize,
        new: usize,
    },
    FreeWindow,
    /// The type follows the count.
    Access {
        count: usize,
        target: usize,
        window: usize,
    },
    GetAccumulate,
    Atomic {
        datatype: usize,
        target: usize,
    },
    Target {
        target: usize,
        window: usize,
    },
    File {
        count: usize,
    },
}

use {Mode::*, Pattern::*, Shape::*, Which::*};

const fn made(has_parent: bool, new: usize) -> Shape {
    NewCommunicator { has_parent, new }
}

const CALLS: &[(Shape, &str)] = &[
    (Init, "Init Init_thread"),
    (SessionInit, "Session_init"),
    (Plain, "Finalize Abort Buffer_detach Pack Unpack Reduce_local Alloc_mem Free_mem"),
    (Plain, "Psend_init Precv_init Pready Pready_range Pready_list"),
    (Send(Blocking), "Send Bsend Ssend Rsend"),
    (Send(Immediate), "Isend Ibsend Issend Irsend"),
    (Send(Persistent), "Send_init Bsend_init Ssend_init Rsend_init"),
    (Receive(Blocking), "Recv"),
    (Receive(Immediate), "Irecv"),
    (Receive(Persistent), "Recv_init"),
    (Exchange(Blocking, 8), "Sendrecv"),
    (Exchange(Blocking, 5), "Sendrecv_replace"),
    (Exchange(Immediate, 8), "Isendrecv"),
    (Exchange(Immediate, 5), "Isendrecv_replace"),
    (Probe { polls: false, takes: false }, "Probe"),
    (Probe { polls: true, takes: false }, "Iprobe"),
    (Probe { polls: false, takes: true }, "Mprobe"),
    (Probe { polls: true, takes: true }, "Improbe"),
    (ReceiveProbed(Blocking), "Mrecv"),
    (ReceiveProbed(Immediate), "Imrecv"),
    (Start(One), "Start"),
    (Start(All), "Startall"),
    (Wait(One), "Wait"),
    (Wait(All), "Waitall"),
    (Wait(Any), "Waitany"),
    (Wait(Several), "Waitsome"),
    (Test(One), "Test"),
    (Test(All), "Testall"),
    (Test(Any), "Testany"),
    (Test(Several), "Testsome"),
    (Cancel, "Cancel"),
    (FreeRequest, "Request_free"),
    (made(true, 1), "Comm_dup"),
    (made(true, 2), "Comm_dup_with_info Comm_create Cart_sub Intercomm_merge"),
    (made(true, 3), "Comm_split Comm_create_group"),
    (made(true, 4), "Comm_split_type"),
    (made(true, 5), "Cart_create Graph_create"),
    (made(true, 8), "Dist_graph_create"),
    (made(true, 9), "Dist_graph_create_adjacent"),
    (made(false, 1), "Comm_join"),
    (made(false, 4), "Comm_create_from_group Comm_accept Comm_connect"),
    (made(false, 5), "Intercomm_create"),
    (made(false, 6), "Comm_spawn"),
    (made(false, 7), "Intercomm_create_from_groups Comm_spawn_multiple"),
    (CopyCommunicator { new: 1 }, "Comm_idup"),
    (CopyCommunicator { new: 2 }, "Comm_idup_with_info"),
    (FreeCommunicator, "Comm_free Comm_disconnect"),
    (NewWindow { communicator: 4, new: 5 }, "Win_create"),
    (NewWindow { communicator: 3, new: 5 }, "Win_allocate Win_allocate_shared"),
    (NewWindow { communicator: 1, new: 2 }, "Win_create_dynamic"),
    (FreeWindow, "Win_free"),
    (Access { count: 1, target: 3, window: 7 }, "Put Get Rput Rget"),
    (Access { count: 1, target: 3, window: 8 }, "Accumulate Raccumulate"),
    (GetAccumulate, "Get_accumulate Rget_accumulate"),
    (Atomic { datatype: 2, target: 3 }, "Fetch_and_op"),
    (Atomic { datatype: 3, target: 4 }, "Compare_and_swap"),
    (Target { target: 1, window: 3 }, "Win_lock"),
    (Target { target: 0, window: 1 }, "Win_unlock Win_flush Win_flush_local"),
    (Plain, "Win_fence Win_post Win_start Win_complete Win_wait Win_lock_all Win_unlock_all"),
    (Plain, "Win_flush_all Win_flush_local_all Win_attach Win_detach"),
    (File { count: 2 }, "File_read File_read_all File_read_shared File_read_ordered"),
    (File { count: 2 }, "File_write File_write_all File_write_shared File_write_ordered"),
    (File { count: 2 }, "File_iread File_iread_all File_iread_shared"),
    (File { count: 2 }, "File_iwrite File_iwrite_all File_iwrite_shared"),
    (File { count: 2 }, "File_read_all_begin File_read_ordered_begin"),
    (File { count: 2 }, "File_write_all_begin File_write_ordered_begin"),
    (File { count: 3 }, "File_read_at File_read_at_all File_iread_at File_iread_at_all"),
    (File { count: 3 }, "File_write_at File_write_at_all File_iwrite_at File_iwrite_at_all"),
    (File { count: 3 }, "File_read_at_all_begin File_write_at_all_begin"),
    (Plain, "File_read_all_end File_read_at_all_end File_read_ordered_end"),
    (Plain, "File_write_all_end File_write_at_all_end File_write_ordered_end"),
    (Plain, "File_open File_close File_delete File_sync File_seek File_seek_shared"),
    (Plain, "File_set_view File_set_size File_get_size File_preallocate"),
];

/// Each also has an immediate and a persistent form, and some are there for neighbours too.
const COLLECTIVES: &[(Pattern, &str)] = &[
    (Barrier, "barrier"),
    (Bcast, "bcast"),
    (Gather, "gather"),
    (Gatherv, "gatherv"),
    (Scatter, "scatter"),
    (Scatterv, "scatterv"),
    (Allgather, "allgather"),
    (Allgatherv, "allgatherv"),
    (Alltoall, "alltoall"),
    (Alltoallv, "alltoallv"),
    (Alltoallw, "alltoallw"),
    (Reduce, "reduce"),
    (Allreduce, "allreduce scan exscan"),
    (ReduceScatter, "reduce_scatter"),
    (ReduceScatterBlock, "reduce_scatter_block"),
];

/// `name` is without `MPI_` and `_c`.
pub fn shape(name: &str) -> Option<Shape> {
    // The names in capitals or in small letters are Fortran's.
    let is_of_c = name.starts_with(char::is_uppercase) && name.contains(char::is_lowercase);
    is_of_c.then_some(())?;
    find(CALLS, name).or_else(|| {
        let name = name.to_ascii_lowercase();
        let (name, mode) = match (name.strip_prefix('i'), name.strip_suffix("_init")) {
            (Some(name), _) => (name, Immediate),
            (_, Some(name)) => (name, Persistent),
            _ => (&name[..], Blocking),
        };
        let of_neighbours = name.strip_prefix("neighbor_");
        let kind = find(COLLECTIVES, of_neighbours.unwrap_or(name))?;
        Some(Shape::Collective(kind, mode, of_neighbours.is_some()))
    })
}
