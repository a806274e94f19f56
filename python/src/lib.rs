//! `wakeline._native`: the library's API for Python. The package around it has the public names.

mod arrow;
mod calls;
mod job;
mod results;

#[pyo3::pymodule(name = "_native")]
mod native {
    #[pymodule_export]
    use crate::job::Job;
    #[pymodule_export]
    use crate::results::{Batches, Events, Report, Table};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
