//! Paraver traces as the input of a command, against `docs/reference/paraver.md`.

mod damaged;
mod extrae;
mod files;
mod nsys2prv;
mod round_trip;
mod written;

use crate::support::Sandbox;

/// Rank 0 sends 4,096 bytes with tag 7 to rank 1 on another node, and then broadcasts.
const PRV: &str = "\
#Paraver (02/01/2026 at 10:30):1000_ns:2(1,1):1:2(1:1,1:2),1
c:1:1:2:2:1
1:1:1:1:1:0:400:1
1:2:1:2:1:0:100:1
1:2:1:2:1:100:900:3
2:2:1:2:1:100:50000001:2:42000050:50
1:1:1:1:1:400:900:4
2:1:1:1:1:400:50000001:1:42000050:700:123:5
3:1:1:1:1:400:450:2:1:2:1:100:880:4096:7
2:1:1:1:1:900:50000001:0:123:0
2:2:1:2:1:900:50000001:0
2:1:1:1:1:900:50000002:7:50100001:64:50100002:0:50100004:1:50100003:1
2:2:1:2:1:910:50000002:7:50100001:0:50100002:64:50100004:1
2:1:1:1:1:950:50000002:0
2:2:1:2:1:1000:50000002:0
";

const PCF: &str = "\
STATES
1    Running
3    Waiting a message
4    Blocking Send


EVENT_TYPE
9   50000001    MPI Point-to-point
VALUES
1   MPI_Send
2   MPI_Recv
0   Outside MPI

EVENT_TYPE
9   50000002    MPI Collective Comm
VALUES
7   MPI_Bcast
0   Outside MPI

EVENT_TYPE
1    50100001    Send Size in MPI Global OP
1    50100002    Recv Size in MPI Global OP
1    50100003    Root in MPI Global OP
1    50100004    Communicator in MPI Global OP
7  42000050 PAPI_TOT_INS [Instr completed]

EVENT_TYPE
0 123 Phase
VALUES
0 None
5 solve
";

const ROW: &str =
    "LEVEL NODE SIZE 2\nalpha\nbeta\n\nLEVEL THREAD SIZE 2\nTHREAD 1.1.1\nTHREAD 1.2.1\n";

/// A sandbox with `a.prv` and its labels.
fn trace(prv: &str, pcf: &str, row: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("a.prv", prv).write("a.pcf", pcf).write("a.row", row);
    sandbox
}

fn example() -> Sandbox {
    trace(PRV, PCF, ROW)
}

/// One field of each of the ranks that `info` lists.
fn of_ranks(info: &serde_json::Value, field: &str) -> serde_json::Value {
    info["ranks"].as_array().unwrap().iter().map(|rank| rank[field].clone()).collect()
}
