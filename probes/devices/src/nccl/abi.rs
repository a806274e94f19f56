//! The descriptors of events that NCCL gives a profiler, in versions 1 to 5 of that interface.

use std::ffi::c_char;

layouts! {
    const GROUP: u8 = 1, "GROUP";
    const COLLECTIVE: u8 = 2, "COLLECTIVE";
    const TRANSFER: u8 = 4, "TRANSFER";

    struct Descriptor = "struct event1" {
        kind: u8 = 0, "type";
        rank: i32 = 16, "rank";
    }
    struct V1 = "struct event1" {
        communicator: u64 = 32, "coll.commHash";
        sequence: u64 = 40, "coll.seqNumber";
        function: u8 = 48, "coll.func";
        count: u64 = 72, "coll.count";
        root: i32 = 80, "coll.root";
        datatype: u8 = 84, "coll.datatype";
        transfer_communicator: u64 = 32, "p2p.commHash";
        transfer_function: u8 = 40, "p2p.func";
        transfer_datatype: u8 = 56, "p2p.datatype";
        transfer_count: u64 = 64, "p2p.count";
        peer: i32 = 72, "p2p.peer";
    }
    struct V2 = "struct event2" {
        communicator: u64 = 32, "coll.commHash";
        sequence: u64 = 40, "coll.seqNumber";
        function: *const c_char = 48, "coll.func";
        count: u64 = 72, "coll.count";
        root: i32 = 80, "coll.root";
        datatype: *const c_char = 88, "coll.datatype";
        transfer_communicator: u64 = 32, "p2p.commHash";
        transfer_function: *const c_char = 40, "p2p.func";
        transfer_datatype: *const c_char = 56, "p2p.datatype";
        transfer_count: u64 = 64, "p2p.count";
        peer: i32 = 72, "p2p.peer";
    }
    struct V4 = "struct event4" {
        sequence: u64 = 24, "coll.seqNumber";
        function: *const c_char = 32, "coll.func";
        count: u64 = 56, "coll.count";
        root: i32 = 64, "coll.root";
        datatype: *const c_char = 72, "coll.datatype";
        transfer_function: *const c_char = 24, "p2p.func";
        transfer_datatype: *const c_char = 40, "p2p.datatype";
        transfer_count: u64 = 48, "p2p.count";
        peer: i32 = 56, "p2p.peer";
    }
}
