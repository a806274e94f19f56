//! The runtimes of parallel programs.
//!
//! This library exports none of their symbols. The core loads it when it sees one of their
//! libraries, whose functions are then redirected to handlers here.

mod call;
mod mpi;
mod openmp;
mod redirect;
mod row;
mod shmem;
mod stubs;

use wakeline_probe::loaded::{Attach, Object};

#[unsafe(no_mangle)]
pub fn wakeline_attach(symbol: &[u8], library: Object) {
    match symbol {
        b"PMPI_Init" => mpi::attach(library),
        b"shmem_init" => shmem::attach(library),
        b"GOMP_parallel" => openmp::gomp::attach(library),
        _ => {}
    }
}
const _: Attach = wakeline_attach;
