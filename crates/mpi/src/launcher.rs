//! What the launcher says, before MPI has started or if it cannot.

/// Most trusted first.
fn number(variables: &[&str]) -> Option<usize> {
    variables.iter().find_map(|name| std::env::var(name).ok()?.parse().ok())
}

/// How many processes it has started.
pub fn size() -> Option<usize> {
    number(&["OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "MV2_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS"])
}

/// Also if that is not known.
pub fn is_first_on_host() -> bool {
    let places =
        ["OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "PALS_LOCAL_RANKID", "SLURM_LOCALID"];
    number(&places).unwrap_or(0) == 0
}
