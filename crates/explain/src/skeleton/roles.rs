//! What an MPI call or a communication kernel does, by its name.

use serde::{Deserialize, Serialize};
use wakeline_matching::messages::Operation;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Role {
    /// A collective that nobody can leave before all have entered.
    AllToAll,
    /// A collective in which data flows towards a root.
    Reduce,
    /// Any other collective.
    Collective,
    /// A kernel for sends and receives, or for an all-to-all made of them.
    SendReceive,
    /// An MPI call that starts a message.
    Message,
    /// An MPI call that may complete others.
    Wait,
    Other,
}

impl Role {
    pub fn is_collective(self) -> bool {
        self <= Role::SendReceive
    }

    /// The role, and whether the call returns before its work is done.
    pub fn of_call(name: &str) -> (Self, bool) {
        let operation = Operation::of_call(name);
        let mut name = name.to_ascii_lowercase();
        if let Some(of_gloo) = name.strip_prefix("gloo:") {
            let joined = of_gloo.replace("all_", "all").replace("to_", "to");
            name = joined.replace("broadcast", "bcast");
        }
        if let Some(of_shmem) = name.strip_prefix("shmem_") {
            let has = |parts: &[&str]| parts.iter().any(|part| of_shmem.contains(part));
            let role = match () {
                () if has(&["barrier", "sync", "_to_all"]) => Role::AllToAll,
                () if has(&["broadcast", "collect", "alltoall"]) => Role::Collective,
                () => Role::Other,
            };
            return (role, false);
        }
        let name = name.trim_start_matches("mpi_").trim_end_matches('_').trim_end_matches("_c");
        // A buffered send is done when it returns, whatever its receiver does.
        let is_immediate = name.starts_with('i') || name == "bsend";
        let role = match name.trim_start_matches('i') {
            "barrier" | "allreduce" | "allgather" | "alltoall" | "reduce_scatter_block" => {
                Role::AllToAll
            }
            "reduce" => Role::Reduce,
            // With counts of 0, those that take a list of counts need not wait.
            "bcast" | "gather" | "gatherv" | "scatter" | "scatterv" | "scan" | "exscan"
            | "allgatherv" | "alltoallv" | "alltoallw" | "reduce_scatter" => Role::Collective,
            rest if rest.starts_with("neighbor_") && !rest.ends_with("_init") => Role::Collective,
            _ => match operation {
                Operation::Wait | Operation::Test => Role::Wait,
                Operation::Other | Operation::PrepareSend | Operation::PrepareReceive => {
                    Role::Other
                }
                _ => Role::Message,
            },
        };
        (role, operation == Operation::Start || (is_immediate && role != Role::Other))
    }

    /// NCCL reuses a kernel for other reductions and algorithms, so only the operation counts.
    pub fn of_kernel(name: &str) -> Self {
        let name = name.to_ascii_lowercase().replace('_', "");
        let has = |parts: &[&str]| parts.iter().any(|part| name.contains(part));
        match () {
            () if has(&["allreduce", "allgather", "reducescatter", "barrier"]) => Role::AllToAll,
            () if has(&["send", "recv"]) => Role::SendReceive,
            _ => Role::Collective,
        }
    }
}
