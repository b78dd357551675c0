#!/bin/bash
# A Slurm job array of runners that empty a grader's queue and then leave.
#
#   sbatch --array=1-50 runners.sbatch https://grader.example.org:21680 ~/certs/cluster [RUNNER OPTION...]
#
# Every node needs gradefs, the compilers and that folder of certificates. A task may be cancelled or preempted at any
# time: the grader gives its unfinished runs to another, which skips the cases that were done.
#
#SBATCH --job-name=gradefs
#SBATCH --array=1-4
#SBATCH --cpus-per-task=1
#SBATCH --hint=nomultithread
#SBATCH --mem-per-cpu=2500M
#SBATCH --time=1:00:00
#SBATCH --requeue
#SBATCH --output=gradefs-%A_%a.log
#
# SIGTERM makes a runner finish what it holds and take no more, so ask for it ahead of the time limit.
#SBATCH --signal=B:TERM@120
set -euo pipefail

if [ $# -lt 2 ] || [ -z "${SLURM_JOB_ID:-}" ]; then
    echo "Usage: sbatch [--array=1-N] runners.sbatch URL CERTS [RUNNER OPTION...]" >&2
    exit 2
fi

# Nodes may share a home folder and yet have different compilers, so each has a cache of its own.
exec gradefs runner --url "$1" --certs "$2" --slots "$SLURM_CPUS_PER_TASK" --exit-when-idle \
    --cache "${XDG_CACHE_HOME:-$HOME/.cache}/gradefs-$SLURMD_NODENAME" "${@:3}"
