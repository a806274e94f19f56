//! This recorder's place in a parallel job, by its launcher's variables.

use wakeline_model::RANK_VARIABLES;

/// For each of [`RANK_VARIABLES`]: the variables that may hold the job's size and the rank on a node.
const BESIDE: [(&[&str], &str); RANK_VARIABLES.len()] = [
    (&["OMPI_COMM_WORLD_SIZE"], "OMPI_COMM_WORLD_LOCAL_RANK"),
    (&["PMI_SIZE", "SLURM_STEP_NUM_TASKS"], "SLURM_LOCALID"),
    (&["PMI_SIZE"], "MPI_LOCALRANKID"),
    (&["MV2_COMM_WORLD_SIZE"], "MV2_COMM_WORLD_LOCAL_RANK"),
    (&[], "PALS_LOCAL_RANKID"),
    (&["WORLD_SIZE"], "LOCAL_RANK"),
    (&["SLURM_STEP_NUM_TASKS"], "SLURM_LOCALID"),
];

#[derive(Clone, Copy, Debug)]
pub struct Job {
    pub rank: u32,
    pub size: Option<u32>,
    pub local_rank: Option<u32>,
}

impl Job {
    /// `None` unless a launcher has started a recorder for each rank.
    pub fn find() -> Option<Self> {
        let number = |name: &str| std::env::var(name).ok()?.parse::<u32>().ok();
        RANK_VARIABLES.into_iter().zip(BESIDE).find_map(|(name, (sizes, local))| {
            let (rank, size) = (number(name)?, sizes.iter().find_map(|name| number(name)));
            let local_rank = number(local).or_else(|| number("SLURM_LOCALID"));
            // A batch script has `SLURM_PROCID` too, though it is no rank.
            let is_rank = name != "SLURM_PROCID" || size.is_some();
            is_rank.then_some(Self { rank, size: size.filter(|&size| size > rank), local_rank })
        })
    }
}
