//! `WAKELINE_MPI_USAGE`: what each process has used, for sizing a job.

use serde_json::json;
use wakeline_engine::output::{self, Output};
use wakeline_model::{Result, Stop};
use wakeline_team::Usage;

/// Only the leader has `processes`.
pub fn write(mpi: &str, processes: &[Usage]) -> Result<()> {
    let path = std::env::var_os("WAKELINE_MPI_USAGE").filter(|path| !path.is_empty());
    let Some(path) = path.filter(|_| !processes.is_empty()) else { return Ok(()) };
    let mut file = Output::create(path.as_ref(), true)?;
    file.write(format!("{:#}\n", json!({ "mpi": mpi, "processes": processes })).as_bytes())?;
    output::commit(vec![file], &Stop::default())
}
