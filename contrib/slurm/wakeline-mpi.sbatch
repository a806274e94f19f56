#!/usr/bin/env bash
# Runs one command of wakeline on several nodes:
#   sbatch --nodes=8 wakeline-mpi.sbatch report -o run.html reports/
# Load your site's MPI and wakeline first, or add the `module load` lines below.
#SBATCH --job-name=wakeline
#SBATCH --nodes=4
#SBATCH --ntasks-per-node=1
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --time=01:00:00
set -euo pipefail

if (($# == 0)); then
    echo "usage: sbatch wakeline-mpi.sbatch COMMAND [OPTIONS] INPUT..." >&2
    exit 2
fi

# One process on each node, with a thread for each core. Slurm's own variable SLURM_MPI_TYPE
# chooses pmix or pmi2 where the site's default does not suit its MPI.
cores=$((SLURM_CPUS_ON_NODE / ${SLURM_NTASKS_PER_NODE:-1}))
command=$1
shift
exec srun --kill-on-bad-exit --cpus-per-task="$cores" wakeline-mpi "$command" --jobs "$cores" "$@"
