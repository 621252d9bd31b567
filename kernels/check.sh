#!/bin/sh
# Reads what nvcc made of the kernels. None may use local memory. The tensor-core kernels must hold DMMA or IMMA
# instructions, and the residue kernels must keep off the float64 units.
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

# expect ARCHITECTURE KERNEL PATTERN LEAST MOST counts the kernel's instructions that match the pattern.
expect() {
	cuobjdump --dump-sass --gpu-architecture "$1" --function "$2" "$fatbin" 2>/dev/null |
		awk -v what="$1 $2" -v pattern="$3" -v least="$4" -v most="$5" '
			/Function : / { found = 1 }
			$0 ~ " (" pattern ")" { count++ }
			END { print what ":", count + 0, pattern; exit !found || count + 0 < least || count + 0 > most }'
}

for kernel in gemm_tensor_128x128 gemm_tensor_64x64 gemm_tensor_16x64; do
	expect sm_80 $kernel DMMA.884 1 999
	expect sm_90 $kernel DMMA.16x8x4 1 999
done

float64='DADD|DMUL|DFMA|DSETP|DMNMX|[FI]2[FI][.A-Z0-9]*F64'
for architecture in sm_75 sm_80 sm_87 sm_90 sm_100 sm_120; do
	expect $architecture residue_multiply IMMA 32 999
	for kernel in residue_scales residue_convert residue_multiply; do
		expect $architecture $kernel "$float64" 0 0
	done
	expect $architecture residue_reconstruct "$float64" 1 6 # alpha and beta, for two outputs
done
