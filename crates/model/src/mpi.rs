//! What an MPI call does with messages, by its name.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Send,
    Receive,
    StartReceive,
    SendReceive,
    PrepareSend,
    PrepareReceive,
    Start,
    /// Completes each of its requests.
    Wait,
    /// May complete a request, so the last one to name it is taken to have done so.
    Test,
    Other,
}

impl Operation {
    pub fn of_call(name: &str) -> Self {
        let name = name.to_ascii_lowercase();
        let name = name.trim_start_matches("mpi_").trim_end_matches('_').trim_end_matches("_c");
        match name {
            "send" | "bsend" | "ssend" | "rsend" => Self::Send,
            "isend" | "ibsend" | "issend" | "irsend" => Self::Send,
            "recv" | "mrecv" => Self::Receive,
            "irecv" | "imrecv" => Self::StartReceive,
            "sendrecv" | "sendrecv_replace" => Self::SendReceive,
            "send_init" | "bsend_init" | "ssend_init" | "rsend_init" => Self::PrepareSend,
            "recv_init" => Self::PrepareReceive,
            "start" | "startall" | "isendrecv" | "isendrecv_replace" => Self::Start,
            "wait" | "waitall" => Self::Wait,
            "waitany" | "waitsome" | "test" | "testall" | "testany" | "testsome" => Self::Test,
            _ => Self::Other,
        }
    }
}
