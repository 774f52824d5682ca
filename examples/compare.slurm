#!/bin/bash
# Strong scaling of the climate model on a cluster, with one and with four threads a rank.
# Submit from the top of the repository. A problem and options of examples/compare replace those
# below: sbatch --nodes=1 examples/compare.slurm himeno:S:100 --ranks 1,2 --threads 1
#SBATCH --job-name=penumbra-compare
#SBATCH --nodes=8
#SBATCH --exclusive
#SBATCH --time=02:00:00
set -euo pipefail

export OMP_PLACES=cores OMP_PROC_BIND=close
# How srun introduces the ranks to each other: pmix for Open MPI, pmi2 for MPICH.
export SLURM_MPI_TYPE=${SLURM_MPI_TYPE:-pmix}

# Slurm ends a job with SIGTERM, on which the runner keeps the runs that have finished.
exec python3 examples/compare "${1:-climate:512x512x128:100}" \
  --launcher 'srun --ntasks {ranks} --cpus-per-task {threads} --cpu-bind cores' \
  --ranks 8,16,32,64 --threads 1,4 \
  --cores $((SLURM_JOB_NUM_NODES * SLURM_CPUS_ON_NODE)) \
  --csv "compare-$SLURM_JOB_ID.csv" --plot "compare-$SLURM_JOB_ID.png" "${@:2}"
