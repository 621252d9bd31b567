#!/usr/bin/env bash
# Checks and times lento on this machine's GPU. It needs no Go and no network.
#
# Usage: run.sh OUT_DIR
#
# Each step has a time limit, and together they stay under 6 minutes. A failed step does not stop the others, but makes
# the exit status 1. OUT_DIR/summary.txt lists the steps. LENTO_BUNDLE_SIZE=small uses sizes that the emulator finishes.
set -u

out=${1:?usage: run.sh OUT_DIR}
here=$(cd "$(dirname "$0")" && pwd)
size=${LENTO_BUNDLE_SIZE:-full}
python=${PYTHON:-python3}
mkdir -p "$out" || exit 1
rm -f "$out"/{summary.txt,machine.txt,selftest.json,sanitizer.txt,bench.json,gram.json,pytorch.txt,pytorch.json}
errors=$(mktemp) || exit 1
trap 'rm -f "$errors" "$out/lento-cu"' EXIT
status=0

say() { printf '%s\n' "$*" | tee -a "$out/summary.txt"; }

# step NAME SECONDS FILE COMMAND... appends the command's output to FILE, and its errors to the summary.
step() {
	local name=$1 limit=$2 file=$3 began=$SECONDS verdict=ok
	shift 3
	[ "$size" = small ] && limit=$((limit * 5)) # the emulator is slow
	timeout --kill-after=1 "$limit" "$@" >>"$out/$file" 2>"$errors"
	case $? in
	0) ;;
	124 | 137) verdict="FAILED (out of time)" status=1 ;;
	*) verdict=FAILED status=1 ;;
	esac
	say "$name: $verdict, $((SECONDS - began)) s, see $file"
	tail -n 20 "$errors" | sed 's/^/    /' | tee -a "$out/summary.txt"
}

timeout 5 nvidia-smi >"$out/machine.txt" 2>&1
step devices 5 machine.txt "$here/lento" devices --backend gpu

# selftest.json and gram.json get a line for each run.
selftest=(selftest --backend gpu --json --size)
bench=(bench --backend gpu --json --runs 3 --size "$size")
for products in float64 int8; do
	if [ $products = int8 ] && grep -q 'compute capability 7\.0' "$out/machine.txt"; then
		say "int8: skipped, since the card has no such tensor cores"
		continue
	fi
	step "self-test, $products" 30 selftest.json env LENTO_GPU_PRODUCTS=$products "$here/lento" "${selftest[@]}" "$size"
	step "Gram matrix, $products" 8 gram.json env LENTO_GPU_PRODUCTS=$products "$here/lento" "${bench[@]}" --only syrk
done
if [ -f "$here/lento-cu.gz" ]; then # packed, to keep the bundle small
	gunzip <"$here/lento-cu.gz" >"$out/lento-cu" && chmod +x "$out/lento-cu"
	step "self-test, gorgonia.org/cu" 10 selftest.json "$out/lento-cu" "${selftest[@]}" small
else
	say "self-test, gorgonia.org/cu: skipped, since the bundle was built without CUDA headers"
fi

step benchmarks 90 bench.json "$here/lento" "${bench[@]}"

if timeout 10 "$python" -c 'import numpy, torch' 2>/dev/null; then
	peer=("$python" -B "$here/peers/compare.py" "$here/lento" --gpu "$out/bench.json" --runs 1 --size "$size")
	step PyTorch 60 pytorch.txt "${peer[@]}" --json "$out/pytorch.json"
	step "PyTorch, sfa-large" 35 pytorch.txt "${peer[@]}" --only sfa-large
else
	say "PyTorch: skipped, since $python cannot import it"
fi

# Some virtual machines refuse the sanitizer, so it is first tried on a program that only opens the device.
sanitizer=$(command -v compute-sanitizer || echo /usr/local/cuda/bin/compute-sanitizer)
if timeout 8 "$sanitizer" --error-exitcode 1 "$here/lento" devices --backend gpu >"$out/sanitizer.txt" 2>&1; then
	for tool in memcheck racecheck; do
		step "compute-sanitizer $tool" 23 sanitizer.txt "$sanitizer" --tool "$tool" --error-exitcode 1 --print-limit 20 \
			"$here/lento" "${selftest[@]}" small
	done
else
	say "compute-sanitizer: skipped, since it is absent or does not work here; see sanitizer.txt"
fi

say "finished in $SECONDS s"
exit "$status"
