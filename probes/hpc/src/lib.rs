//! The runtimes of parallel programs.
//!
//! This library exports none of their symbols. The core loads it when it sees one of their
//! libraries, whose functions are then redirected to handlers here.

mod call;
mod mpi;
mod redirect;
mod row;
mod stubs;

use wakeline_probe::loaded::{Attach, Object};

#[unsafe(no_mangle)]
pub fn wakeline_attach(symbol: &[u8], library: Object) {
    if symbol == b"PMPI_Init" {
        mpi::attach(library);
    }
}
const _: Attach = wakeline_attach;
