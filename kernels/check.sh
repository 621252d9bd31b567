#!/bin/sh
# Reads what nvcc made of the kernels: none may use local memory, and the tensor-core ones must hold DMMA instructions.
# Usage: check.sh CUDA_HOME FATBIN
set -eu
PATH=$1/bin:$PATH
fatbin=$2

cuobjdump --dump-resource-usage "$fatbin" | awk '
	/^arch = / { arch = $3 }
	/^ Function / { kernel = $2 }
	/REG:/ {
		kernels++
		if (arch == "sm_90") print arch, kernel, $1, $2, $3
		if ($2 != "STACK:0") { print arch, kernel, "spills:", $2; failed = 1 }
	}
	END { exit failed || !kernels }'

for want in sm_80:DMMA.884 sm_90:DMMA.16x8x4; do
	cuobjdump --dump-sass --gpu-architecture "${want%:*}" "$fatbin" | awk -v arch="${want%:*}" -v op="${want#*:}" '
		/Function : / { kernel = $3; if (kernel ~ /^gemm_tensor/) count[kernel] = 0 }
		index($0, op) { count[kernel]++ }
		END {
			for (kernel in count) { kernels++; print arch, kernel ":", count[kernel], op; if (!count[kernel]) failed = 1 }
			exit failed || !kernels
		}'
done
