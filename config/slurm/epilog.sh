#!/bin/bash
# Runs the health check after a job that had GPUs, unless another job is still on the node. In slurm.conf:
#
#   Epilog=/opt/gpuvet/share/gpuvet/config/slurm/epilog.sh
#
# Slurm drains a node whose epilog exits non-zero, and gives no useful reason, so this one never does.
export PATH=${PATH:+$PATH:}/usr/bin:/bin
[[ -z ${SLURM_JOB_GPUS-} ]] || "$(dirname "$(readlink -f "$0")")/health-check.sh"
exit 0
